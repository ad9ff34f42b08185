"""Whether one step of a ramp held its rate and, if not, whose limit that was."""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import StrEnum
from typing import Any

from pqlab.experiment.settings import Link
from pqlab.measure.cost import OUT_OF_PORTS, PARTS
from pqlab.measure.health import lateness_fault, slip_fault
from pqlab.measure.usage import Usage
from pqlab.parsing.quantities import show_duration, show_rate

# A process that waits for a core for more than this share of a step did not have one to itself.
WAITING_SHARE = 0.1
# From this share of a core or of a link's rate, queues grow.
BUSY_SHARE = 0.8


class Bottleneck(StrEnum):
    # A part under test used a whole core, and had it to itself. Only this limit gives a highest rate.
    SATURATED = "saturated"
    HOST = "host-limited"
    CLIENT = "client-limited"
    SHAPER = "shaper-limited"
    LINK = "link-limited"
    PORTS = "port-limited"
    # The 99th percentile was too high although nothing was busy.
    LATENCY = "latency-limited"
    # Of `kind: serving`: too many queries got no answer.
    FAILURES = "failing"
    # Every rate that could be tried was held.
    NOT_REACHED = "not-reached"


@dataclass(frozen=True)
class Step:
    per_second: int
    # None if it held.
    limit: Bottleneck | None
    cause: str | None = None
    # What the client achieved. These three are None for a step that could not be tried.
    sent_per_second: float | None = None
    p99_ms: float | None = None
    # CPU-seconds per second of sending, by process. A backlog is worked off later, so they may exceed the cores.
    cores: dict[str, float] | None = None


@dataclass(frozen=True)
class RampResult:
    steps: list[Step]
    held_per_second: float | None
    limit: Bottleneck
    cause: str


@dataclass(frozen=True)
class StepRecord:
    """All that a step is judged by."""

    # None if it falls among failures.
    p99_ms: float | None
    # From the first query's scheduled send to the last one's.
    sending_us: float
    stats: Mapping[str, Any]
    usage: Usage
    out_of_ports: bool


def judge_step(
    step: StepRecord, links: Mapping[Any, Link], target_us: int, tolerance_us: int
) -> tuple[Bottleneck, str] | None:
    """None if it held. A late instrument only adds latency, so it cannot make a step seem to hold."""
    slip = slip_fault(step.stats["client"], step.sending_us, tolerance_us)
    if step.out_of_ports:
        return Bottleneck.PORTS, OUT_OF_PORTS
    if not slip and step.p99_ms is not None and step.p99_ms * 1000 <= target_us:
        return None
    # Whatever the machine did, such a link could not have carried more.
    if not slip and (full := _full_link(step, links)):
        return Bottleneck.LINK, full
    # Not over the whole step: once queries are lost, it ends with an idle wait for their timeouts.
    seconds, processes = max(step.sending_us / 1e6, 1e-6), step.usage.processes
    waits = {
        name: None if each.waited_s is None else each.waited_s / seconds for name, each in processes.items()
    }
    name = max(waits, key=lambda name: waits[name] or 0)
    if (waited := waits[name] or 0) > WAITING_SHARE:
        return Bottleneck.HOST, f"{name} waited for a core for {min(waited, 1):.0%} of the step"
    stolen_s = step.usage.stolen_s
    if stolen_s / seconds > WAITING_SHARE or (slip and stolen_s * 1e6 >= step.stats["client"]["slipped_us"]):
        return (
            Bottleneck.HOST,
            f"the hypervisor took the cores away for {show_duration(round(stolen_s * 1e6))}",
        )
    for part, limit in (("client", Bottleneck.CLIENT), ("shaper", Bottleneck.SHAPER)):
        if fault := (slip if part == "client" else None) or _instrument_fault(
            part, step, seconds, tolerance_us
        ):
            return limit, fault
    tested = [name for name in processes if any(has(name) for has in PARTS.values())]
    name = max(tested, key=lambda name: processes[name].cpu_s)
    busy = processes[name].cpu_s / seconds
    if busy < BUSY_SHARE:
        p99 = (
            "fell among failures"
            if step.p99_ms is None
            else f"was {show_duration(round(step.p99_ms * 1000))}"
        )
        return (
            Bottleneck.LATENCY,
            f"the 99th percentile {p99}, while the busiest part, {name}, used {busy:.0%} of a core",
        )
    if waits[name] is None:
        return Bottleneck.HOST, f"this kernel does not tell whether {name} had a core to itself"
    return Bottleneck.SATURATED, f"{name} used {min(busy, 1):.0%} of a core, and had it to itself"


def _instrument_fault(part: str, step: StepRecord, seconds: float, tolerance_us: int) -> str | None:
    if drops := step.stats[part]["kernel_drops"]:
        return f"the {part} did not read {drops:,} packets in time"
    # A shaper in the kernel is no process.
    if (used := step.usage.processes.get(part)) and (busy := used.cpu_s / seconds) >= BUSY_SHARE:
        return f"the {part} used {min(busy, 1):.0%} of a core"
    return lateness_fault(part, step.stats[part], tolerance_us)


def _full_link(step: StepRecord, links: Mapping[Any, Link]) -> str | None:
    for name, link in links.items():
        for counters in step.stats["shaper"].get("links", {}).get(name, {}).values():
            offered_bps = counters["bytes"] * 8e6 / max(step.sending_us, 1)
            # A shallow queue drops bursts long before the link is full.
            overflowed = counters["queue_full"] and not link.queue
            if overflowed or (link.rate_bps and offered_bps >= link.rate_bps * BUSY_SHARE):
                offered, rate = show_rate(float(f"{offered_bps:.3g}")), show_rate(link.rate_bps)
                return f"the {name} link was offered {offered}, and its rate is {rate}"
    return None
