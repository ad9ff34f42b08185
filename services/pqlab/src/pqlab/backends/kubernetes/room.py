"""How many testbeds fit into the namespace's quota, and onto the nodes, beside what runs there now."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Mapping
from typing import Any

from pqlab.backends.kubernetes.cluster import Cluster, Refused
from pqlab.testbed.backend import TESTBEDS_PER_CORE

# Where neither a quota nor the nodes can be read.
_UNKNOWN_ROOM = 4
# Each takes the runner eleven kubectl processes: about 200 MB, and 33 open files of the usual 1,024.
MOST_TESTBEDS = 12
_FACTORS = {
    "": 1,
    "n": 1e-9,
    "u": 1e-6,
    "m": 1e-3,
    "k": 1e3,
    "M": 1e6,
    "G": 1e9,
    "T": 1e12,
    "P": 1e15,
    "E": 1e18,
}
_FACTORS |= {f"{prefix}i": 1024**power for power, prefix in enumerate("KMGTPE", 1)}
_COUNTED = {"Pod": "pods", "ConfigMap": "configmaps", "NetworkPolicy": "networkpolicies.networking.k8s.io"}

# By a quota's names for them, without `count/` and `requests.`.
Amounts = Mapping[str, float]


def _amounts(quantities: Mapping[str, Any], prefix: str = "") -> dict[str, float]:
    found = {}
    for name, quantity in quantities.items():
        number, suffix = re.split(r"(?<=[\d.])(?=[a-zA-Z]*$)", str(quantity))
        found[re.sub(r"^(count/|requests\.)", "", prefix + name)] = float(number) * _FACTORS[suffix]
    return found


def _sum(parts: Iterable[Amounts]) -> dict[str, float]:
    total: dict[str, float] = {}
    for part in parts:
        total |= {name: total.get(name, 0) + amount for name, amount in part.items()}
    return total


def _pod_demand(pod: Any) -> Amounts:
    """Init containers run one at a time, before the others."""

    def demand(container: Any) -> Amounts:
        resources = container.get("resources") or {}
        return _amounts(resources.get("requests", {})) | _amounts(resources.get("limits", {}), "limits.")

    phases = [
        _sum(map(demand, pod["spec"]["containers"])),
        *map(demand, pod["spec"].get("initContainers", [])),
    ]
    return {name: max(phase.get(name, 0) for phase in phases) for name in _sum(phases)} | {"pods": 1}


def demand_of(objects: list[Any]) -> Amounts:
    """Of one release. Helm keeps up to two records of it in Secrets."""
    counts = Counter(_COUNTED[each["kind"]] for each in objects if each["kind"] in _COUNTED)
    return _sum(_pod_demand(each) for each in objects if each["kind"] == "Pod") | counts | {"secrets": 2}


def _fitting(demand: Amounts, whole: Amounts, used: Amounts) -> float:
    free = {name: amount - used.get(name, 0) for name, amount in whole.items()}
    # Sums of thousandths are not exact.
    shares = (
        max(free[name], 0) / amount + 1e-9 for name, amount in demand.items() if amount and name in free
    )
    return min(shares, default=math.inf)


def under_quotas(demand: Amounts, quotas: list[Any]) -> float:
    """One with scopes may not count our pods, and is left out."""
    statuses = (
        each.get("status", {}) for each in quotas if not {"scopes", "scopeSelector"} & each["spec"].keys()
    )
    return min(
        (
            _fitting(demand, _amounts(each.get("hard", {})), _amounts(each.get("used", {})))
            for each in statuses
        ),
        default=math.inf,
    )


def on_nodes(demand: Amounts, spec: Any, nodes: list[Any], pods: list[Any]) -> int:
    """`spec` is that of any of the testbed's pods. They prefer to share a node."""
    total = 0
    for node in (each for each in nodes if _takes(each, spec)):
        whole = _amounts(node["status"]["allocatable"])
        used = _sum(
            _pod_demand(pod) for pod in pods if pod["spec"].get("nodeName") == node["metadata"]["name"]
        )
        # Requests say little of what a trial needs while it does not wait.
        by_cores = max(whole["cpu"] - used.get("cpu", 0), 0) * TESTBEDS_PER_CORE
        total += int(min(_fitting(demand, whole, used), by_cores))
    return total


def _takes(node: Any, spec: Any) -> bool:
    """A node that is cordoned, or not ready, has a taint for that."""

    def tolerates(toleration: Any, taint: Any) -> bool:
        compared = ("key", "effect") if toleration.get("operator") == "Exists" else ("key", "effect", "value")
        return all(toleration[key] == taint.get(key) for key in compared if toleration.get(key))

    taints = (each for each in node["spec"].get("taints", []) if each["effect"] != "PreferNoSchedule")
    return spec["nodeSelector"].items() <= node["metadata"]["labels"].items() and all(
        any(tolerates(toleration, taint) for toleration in spec["tolerations"]) for taint in taints
    )


async def _readable(cluster: Cluster, kinds: str, *options: str) -> list[Any] | None:
    try:
        return await cluster.items(kinds, *options)
    except Refused as error:
        if "Forbidden" not in str(error):
            raise
        return None


async def room_for(cluster: Cluster, objects: list[Any]) -> int:
    """`objects` are one testbed's. An account of one namespace may read no nodes, and then only its quota counts."""
    demand, spec = demand_of(objects), next(each["spec"] for each in objects if each["kind"] == "Pod")
    room = under_quotas(demand, await _readable(cluster, "resourcequotas") or [])
    running = "--field-selector=status.phase!=Succeeded,status.phase!=Failed"
    if nodes := await _readable(cluster, "nodes"):
        pods = await _readable(cluster, "pods", "--all-namespaces", running)
        room = min(room, on_nodes(demand, spec, nodes, pods or []))
    return _UNKNOWN_ROOM if room == math.inf else int(room)
