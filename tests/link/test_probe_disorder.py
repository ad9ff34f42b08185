"""Calibration must accept a link that has each rarer impairment, and refuse one that has another in its place."""

import pytest
from shaped import shaped

from pqlab.backends.shaper import impairment_config
from pqlab.experiment.settings import Link
from pqlab.measure.calibration import LossProbe, PathProbe, check_link
from pqlab.system.errors import PqlabError
from pqlab.testbed.probes import probe_options

PATIENT_US = 10_000_000
EVERYTHING = {"loss": "10%", "loss_burst": 5, "reorder": "20%", "duplicate": "20%"}


def link(**settings):
    return Link.model_validate({"delay": "1ms", "rate": "unlimited", **settings})


def calibrate(folder, asked, real):
    options = dict(option.removeprefix("--").partition("=")[::2] for option in probe_options(asked))
    with shaped(
        folder,
        {
            key: value
            for key, value in impairment_config(real).items()
            if key not in ("delay_us", "jitter_us", "rate_bps", "mtu")
        },
    ) as shaper:
        shaper.links[0].start_echo()
        shaper.phase(loss=False)
        path = PathProbe.model_validate(shaper.links[0].probe("path", **options))
        shaper.phase(loss=True)
        loss = LossProbe.model_validate(shaper.links[0].probe("loss", **options))
        shaper.finish()
    assert shaper.rows() == []
    check_link("leaf", asked, path, loss, PATIENT_US)
    return path, loss


def test_every_impairment_at_once_is_measured_in_both_directions(tmp_path):
    asked = link(**EVERYTHING, block=["tcp", "ip-fragments", "unknown-records", "extra-responses"])
    path, loss = calibrate(tmp_path, asked, asked)
    assert path.blocked == asked.blocks and len(loss.directions) == 2
    assert all(way.lost > 2 * way.bursts and way.reordered and way.duplicated for way in loss.directions)


@pytest.mark.parametrize(
    ("asked", "real", "message"),
    [
        ({"loss": "10%", "loss_burst": 5}, {"loss": "10%"}, "a loss burst of 5"),
        ({"loss": "20%"}, {"loss": "20%", "loss_burst": 5}, "a loss burst of 1"),
        ({"loss": "10%", "loss_burst": 5}, {}, "a loss of 10%, measured 0 of"),
        ({"reorder": "10%"}, {}, "a reordering of 10%, measured 0 of"),
        ({}, {"reorder": "20%"}, "a reordering of 0%"),
        ({"duplicate": "5%"}, {}, "a duplication of 5%, measured 0 of"),
        ({}, {"duplicate": "5%"}, "a duplication of 0%"),
        ({"block": ["tcp", "unknown-records"]}, {}, "a block of tcp.unknown-records, measured none"),
        (
            {"block": "ip-fragments"},
            {"block": "extra-responses"},
            "a block of ip-fragments, measured extra-responses",
        ),
    ],
)
def test_a_link_that_is_not_as_asked_is_refused(tmp_path, asked, real, message):
    with pytest.raises(PqlabError, match=f"asked for {message}"):
        calibrate(tmp_path, link(**asked), link(**real))
