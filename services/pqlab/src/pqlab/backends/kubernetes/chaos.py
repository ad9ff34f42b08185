"""What Chaos Mesh can be asked for, and what it says it has done."""

import asyncio
import time
from typing import Any

from pqlab.backends.kubernetes import removal
from pqlab.backends.kubernetes.cluster import Cluster, Refused
from pqlab.parsing.quantities import show_rate
from pqlab.system.errors import PqlabError
from pqlab.testbed.plan import Impairment

_POLL_S = 0.5
# Its controller tries again for ever. So many failures on one pod are no accident.
_FAILURES = 5


async def absence(cluster: Cluster) -> str | None:
    """Why NetworkChaos cannot be used in the namespace, as far as asking can tell."""
    try:
        await cluster.kubectl(
            "get", f"--raw=/apis/chaos-mesh.org/v1alpha1/namespaces/{cluster.namespace}/networkchaos?limit=1"
        )
    except Refused as error:
        if "NotFound" in str(error):
            return "Chaos Mesh is not installed"
        if "Forbidden" in str(error):
            return "this account may not use NetworkChaos"
        raise
    return None


def unsupported(name: str, link: Impairment) -> str | None:
    if link.rate_bps % 1000:
        return f"Chaos Mesh takes rates in whole kbit, and the {name} link's is {show_rate(link.rate_bps)}"
    if link.jitter_us and not link.rate_bps:
        return f"without a rate, netem's jitter reorders packets; give the {name} link a rate"
    return None


def _is_injected(chaos: Any) -> bool:
    conditions = {row["type"]: row["status"] for row in chaos.get("status", {}).get("conditions", [])}
    going = chaos["metadata"].get("deletionTimestamp")
    return not going and conditions.get("Selected") == conditions.get("AllInjected") == "True"


def _failure(chaos: Any) -> str | None:
    for record in chaos.get("status", {}).get("experiment", {}).get("containerRecords") or []:
        failures = [event for event in record.get("events") or [] if event["type"] == "Failed"]
        if len(failures) >= _FAILURES:
            return str(failures[-1].get("message"))
    return None


async def withdraw_lossy(cluster: Cluster, release: str, patience_s: int) -> None:
    """Helm would make their successors first, and the resolver's pod has no room for both."""
    chosen = f"--selector={removal.selector(release)},pqlab/lossy"
    try:
        await cluster.kubectl("delete", removal.CHAOS, chosen, f"--timeout={patience_s}s")
    except Refused as error:
        raise PqlabError(f"Chaos Mesh did not lift the impairment of {release}: {error}") from error


async def until_injected(cluster: Cluster, release: str, patience_s: int) -> None:
    """A failed injection raises no error anywhere, so this waits with a deadline."""
    deadline = time.monotonic() + patience_s
    while True:
        objects = await cluster.items(removal.CHAOS, f"--selector={removal.selector(release)}")
        waiting = [chaos for chaos in objects if not _is_injected(chaos)]
        if not waiting:
            return
        failure = next(filter(None, map(_failure, waiting)), None)
        if failure or time.monotonic() > deadline:
            cause = failure or f"not in {patience_s} s, with {await cluster.warnings(release)}"
            raise PqlabError(f"Chaos Mesh did not inject {waiting[0]['metadata']['name']}: {cause}")
        await asyncio.sleep(_POLL_S)
