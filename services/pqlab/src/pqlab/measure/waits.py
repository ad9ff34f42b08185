"""Whether a testbed's processes had a core when they needed one. Time spent waiting would pass for latency."""

import re
from collections.abc import Mapping
from dataclasses import astuple, dataclass
from typing import Any

from pqlab.parsing.quantities import show_duration

# The 99th percentile of lateness may be this many times the tolerance. A longer wait for a core is a stall.
TAIL_FACTOR = 5
_STALLED_SHARE = 0.01
# Even an idle core takes a while to wake, so each turn on one may wait this long.
_WAKING_US = 100
# Above this share of its latency, a query does not mostly wait.
_COMPUTING_SHARE = 0.1


@dataclass(frozen=True)
class Waits:
    """Of one process with its threads and children, during the workload, as its agent gives them."""

    cpu_ns: int
    waited_ns: int
    turns: int
    stalls: int
    stalled_ns: int


def waits_in(stats: Mapping[str, Any]) -> dict[str, Waits]:
    """By process, but for those of which the kernel keeps no account."""
    return {name: Waits(**each) for name, each in stats["processes"].items() if each}


def by_level(waits: Mapping[str, Waits]) -> dict[str, Waits]:
    """`leaf-1-server` and `leaf-2-server` as one. Each has a part of the queries, so its waits alone seem few."""
    alike: dict[str, list[tuple[int, ...]]] = {}
    for name, each in waits.items():
        alike.setdefault(re.sub(r"-\d+-", "-", name), []).append(astuple(each))
    return {name: Waits(*map(sum, zip(*rows, strict=True))) for name, rows in alike.items()}


def waiting_fault(
    waits: Mapping[str, Waits], queries: int, sending_us: float, tolerance_us: int
) -> str | None:
    """`sending_us` is from the first query to the last."""
    for name, each in sorted(waits.items(), key=lambda pair: -pair[1].waited_ns):
        if each.waited_ns / 1000 > tolerance_us * queries + each.turns * _WAKING_US:
            waited, limit = show_duration(round(each.waited_ns / 1000 / queries)), show_duration(tolerance_us)
            return f"{name} waited {waited} a query for a core; measurement.tolerance allows {limit}"
        # A stall holds up the query that it meets, and those that are sent while it lasts.
        held_up = each.stalls + each.stalled_ns / 1000 * (queries - 1) / max(sending_us, 1)
        if held_up > queries * _STALLED_SHARE:
            waited = show_duration(round(each.stalled_ns / 1000 / each.stalls))
            limit = show_duration(tolerance_us * TAIL_FACTOR)
            return f"{name} waited {waited} at a time for a core; measurement.tolerance allows {limit}"
    return None


def sharing_fault(
    waits: Mapping[str, Waits], queries: int, latency_us: float, tolerance_us: int
) -> str | None:
    """For a trial beside others. Cores share caches, power and often circuits, so work slows without waiting.

    `latency_us` is that of all queries together.
    """
    cpu_us = sum(each.cpu_ns for name, each in waits.items() if name != "shaper") / 1000
    if cpu_us > max(queries * tolerance_us * TAIL_FACTOR, latency_us * _COMPUTING_SHARE):
        return f"a query took {show_duration(round(cpu_us / queries))} of CPU, which other trials can slow"
    return None
