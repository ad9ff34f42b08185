import asyncio

import pytest

from pqlab.analysis.statistics import NoFigure, percentile
from pqlab.experiment.settings import Link
from pqlab.kinds.machine import Machine
from pqlab.measure.calibration import LossProbe, PathProbe, check_link
from pqlab.measure.health import theft_fault
from pqlab.measure.usage import Usage
from pqlab.measure.verdict import Disturbed
from pqlab.system.errors import PqlabError


def test_ten_failures_in_a_hundred_leave_no_p95():
    latencies = [float(ms) for ms in range(1, 91)]
    assert percentile(latencies, 100, 95) is NoFigure.AMONG_FAILURES
    assert percentile(latencies, 100, 50) == 50


def test_five_failures_in_a_hundred_leave_the_slowest_answer_as_p95():
    assert percentile([float(ms) for ms in range(1, 96)], 100, 95) == 95


def test_p95_needs_twenty_queries():
    assert percentile([1.0] * 19, 19, 95) is NoFigure.TOO_FEW
    assert percentile([1.0] * 18 + [2.0, 3.0], 20, 95) == 2


ASKED = Link.model_validate({"delay": "10ms", "rate": "10Mbit", "loss": "5%"})
RIGHT = {
    "rtt_min_us": 20_100,
    "rtt_median_us": 20_200,
    "rtt_spread_us": 50,
    "rtt_samples": 9,
    "rate_bps": 9.9e6,
    "mtu": 1500,
}


def test_a_link_as_asked_passes_calibration():
    check_link("leaf", ASKED, PathProbe(**RIGHT), LossProbe(sent=1000, lost=60), 1000)


@pytest.mark.parametrize(
    ("found", "lost", "message", "may_be_noise"),
    [
        ({"rtt_min_us": 100}, 50, "a delay of 10ms, measured 0.05ms", False),
        ({"rtt_median_us": 40_000}, 50, "a delay of 10ms, measured 20ms", True),
        ({"rate_bps": 20e6}, 50, "a rate of 10Mbit, measured 20Mbit", True),
        ({"mtu": 9000}, 50, "an MTU of 1500, measured 9000", False),
        ({}, 0, "a loss of 5%, measured 0 of 1000", False),
        ({}, 100, "a loss of 5%, measured 100 of 1000", True),
    ],
)
def test_a_link_that_differs_fails_calibration(found, lost, message, may_be_noise):
    with pytest.raises(PqlabError, match=message) as error:
        check_link("leaf", ASKED, PathProbe(**RIGHT | found), LossProbe(sent=1000, lost=lost), 1000)
    assert isinstance(error.value, Disturbed) == may_be_noise


def test_trials_share_a_phase_but_never_mix_phases_or_disturb_one_that_must_be_alone():
    machine, active, seen = Machine(4), {}, []

    async def trial(number):
        async with machine.places(4 if number == 5 else 1):
            for phase in ("work", "calibrate", "measure", "work"):
                async with machine.phase(phase):
                    active[number] = phase
                    seen.append(dict(active))
                    for _ in range(1 + number % 3):
                        await asyncio.sleep(0)
                    del active[number]

    async def everything():
        await asyncio.gather(*map(trial, range(12)))

    asyncio.run(everything())
    assert all(len(set(moment.values())) == 1 for moment in seen)
    assert all(len(moment) == 1 for moment in seen if 5 in moment)
    assert max(len(moment) for moment in seen if "measure" in moment.values()) == 4


def test_a_hypervisor_disturbs_a_trial_only_beyond_both_its_share_and_the_tolerance():
    def fault(elapsed_s, stolen_s, tolerance_us=1000):
        return theft_fault(Usage(elapsed_s, {}, stolen_s, None), 10, tolerance_us)

    assert fault(4, 1.09) == "the hypervisor took the cores away for 1.09s"
    assert [fault(4, 0.19), fault(0.4, 0.04), fault(4, 1.09, 30_000)] == [None] * 3
