"""Writes the experiment that assesses a zone. `pqlab assess` and the dashboard's form both run it."""

from collections.abc import Mapping, Sequence

import yaml

from pqlab.experiment.model import Experiment
from pqlab.kinds.assessment.settings import AssessmentSettings
from pqlab.kinds.assessment.today import Today
from pqlab.kinds.zone import suite_settings
from pqlab.programs.registry import programs
from pqlab.testbed.backend import Backend
from pqlab.testbed.checks import remedy_on
from pqlab.zones.inputs import Inputs

# One of each family that has a standard or is near one, and the two candidates with the shortest signatures.
ALGORITHMS = ("falcon-512", "ml-dsa-44", "slh-dsa-sha2-128s", "mayo-2", "sqisign-1")
DENIALS = ("nsec", "nsec3", "nsec3-opt-out")
# What most zones are signed with. It stands for today if the file is not signed.
USUAL_ALGORITHM = "ecdsa-p256"


def usual_server(backend: Backend) -> str:
    """NSD, as many TLDs run. Without it, the one that comes with pqlab."""
    return "coredns" if remedy_on(backend.name, programs().servers["nsd"]) else "nsd"


def settings_text(settings: Mapping[str, str]) -> str:
    """Without cases: enough to check the settings, and to find the zone."""
    return _text({"kind": "assessment", "settings": dict(settings)})


async def experiment_text(
    bare: Experiment[AssessmentSettings],
    settings: Mapping[str, str],
    algorithms: Sequence[str],
    denials: Sequence[str],
    inputs: Inputs,
) -> str:
    """`bare` is what `settings_text` gives for the flat `settings`. Today's algorithm and denial come first."""
    inspected = await inputs.inspected(*bare.cells[0].settings.zone_file)
    today = Today.of(inspected)
    if not denials:
        # Opt-out changes nothing where every delegation is signed.
        denials = DENIALS if inspected["signed_delegations"] < inspected["delegations"] else DENIALS[:2]
    suites = _once(today.suite if today else USUAL_ALGORITHM, *(algorithms or ALGORITHMS))
    cases = {suite: suite_settings(suite) for suite in suites}
    # One key cannot have two algorithms.
    has_split = any("ksk_algorithm" in case for case in cases.values())
    layout = {"keys": today.keys} if today and not (today.keys == "csk" and has_split) else {}
    return _text(
        {
            "version": 1,
            "name": f"assess {settings['zone.name']}"[:200],
            "description": "What would post-quantum DNSSEC cost this zone?",
            "kind": "assessment",
            **({"algorithms": today.stand_ins} if today and today.stand_ins else {}),
            "settings": {**settings, **layout},
            "cases": {"signing": cases},
            "matrix": {"denial": _once(*([today.denial] if today else []), *denials)},
        }
    )


def _once(*names: str) -> list[str]:
    return list(dict.fromkeys(name.strip().lower() for name in names))


def _text(document: Mapping[str, object]) -> str:
    return yaml.safe_dump(dict(document), sort_keys=False, allow_unicode=True)
