"""What a trial cost its resolver and servers, as one number each."""

from collections import Counter
from collections.abc import Callable

import numpy as np

from pqlab.experiment.settings import Settings
from pqlab.experiment.stand_in_rules import untimed_stand_ins
from pqlab.measure.attribution import Attribution, Batch
from pqlab.measure.columns import LARGEST, Column, run_starts
from pqlab.measure.operations import operations_per_query
from pqlab.measure.records import Observations
from pqlab.measure.usage import ProcessUsage, Usage
from pqlab.measure.verdict import Disturbed

_INSTRUMENTS = ("client", "shaper")
# Which processes make up each part, by their names.
PARTS: dict[str, Callable[[str], bool]] = {
    "resolver": lambda name: name == "resolver",
    "resolver_sidecar": lambda name: name.startswith("resolver-"),
    "servers": lambda name: name.endswith("-server"),
    "server_sidecars": lambda name: (
        name.endswith(("-sidecar", "-proxy")) and not name.startswith("resolver-")
    ),
}
# As the sidecar words it for UDP, and the kernel for TCP.
NO_PORTS = "every UDP port was used"
_NO_TCP_PORTS = "Cannot assign requested address"
OUT_OF_PORTS = "the resolver's sidecar ran out of ports, each of which rests after an exchange"
_CONNECTION_PACKET = np.dtype([("flow", int), ("entered_ns", int), ("opens", bool), ("closes", bool)])


def ran_out_of_ports(observations: Observations) -> bool:
    log = observations.folder / "exchanges.jsonl"
    if not log.exists():
        return False
    with log.open() as lines:
        return any(NO_PORTS in line or _NO_TCP_PORTS in line for line in lines)


def check_ports(observations: Observations) -> None:
    """Its failures would pass for the delivery's."""
    if ran_out_of_ports(observations):
        raise Disturbed(
            f"{OUT_OF_PORTS}; keep answers in fragments under 4,000 a second, or by TCP in pods under 900"
        )


def exchange_counts(batch: Batch) -> dict[str, int]:
    asked, (flows, owners) = batch.exchanges.has("host"), batch.exchanges.items_of("flows")
    over_tcp = asked[np.unique(owners[flows["protocol"] == "tcp"])]
    return {
        "exchanges": int(asked.sum()),
        "over_tcp": int(over_tcp.sum()),
        "answered": int(batch.answered.sum()),
    }


def readings_of(
    observations: Observations,
    attribution: Attribution,
    counts: Counter[str],
    connections: list[Column],
    settings: Settings,
    *,
    alone: bool,
) -> dict[str, float | None]:
    """Rates need an open loop. CPU needs the machine to itself, as neighbours share its cores' caches."""
    queries, answered, open_loop = attribution.queries, counts["answered"], settings.workload.open_loop
    readings = {"tcp_share": _ratio(counts["over_tcp"], counts["exchanges"])}
    if observations.saw_packets:
        readings["tcp_connections_peak"] = _peak_connections(np.concatenate(connections))
    # The queries span one interval less than they fill.
    seconds = _ratio(attribution.sending_ns / 1e9 * queries, queries - 1) if open_loop else None
    readings["answers_per_second"] = _ratio(answered, seconds)
    if (usage := observations.usage) and (open_loop or settings.measures_cpu):
        readings |= _memory_readings(usage) | (_cpu_readings(usage, answered) if alone else {})
        if untimed_stand_ins(settings, "verify_time_us"):
            readings |= dict.fromkeys(("resolver_cpu_ms", "resolver_host_cpu_ms", "total_cpu_ms"))
    readings |= operations_per_query(usage, queries)
    if usage and (counters := usage.resolver):
        checks = counters["signature_checks"]
        readings |= {
            "cache_hit_share": _ratio(counters["cache_hits"], counters["queries"]),
            "cache_entries": counters["cache_entries"],
            "cache_bytes": counters["cache_bytes"],
            "validations_per_query": checks / queries,
            "validations_per_second": _ratio(checks, seconds),
            "post_quantum_validation_share": _ratio(counters["post_quantum_checks"], checks),
        }
    return readings


def _ratio(part: float | None, whole: float | None) -> float | None:
    return part / whole if whole and part is not None else None


def _parts(usage: Usage) -> dict[str, list[ProcessUsage]]:
    return {
        part: [each for name, each in usage.processes.items() if has(name)] for part, has in PARTS.items()
    }


def _memory_readings(usage: Usage) -> dict[str, float | None]:
    return {
        f"{part}_memory_bytes": sum(each.memory_bytes or 0 for each in processes) or None
        for part, processes in _parts(usage).items()
    }


def _cpu_readings(usage: Usage, answered: int) -> dict[str, float | None]:
    def cpu_ms(processes: list[ProcessUsage]) -> float | None:
        return _ratio(sum(each.cpu_s for each in processes) * 1000 if processes else None, answered)

    parts = _parts(usage)
    readings = {"resolver_host_cpu_ms": cpu_ms(parts["resolver"] + parts["resolver_sidecar"])}
    readings["total_cpu_ms"] = cpu_ms(
        [each for name, each in usage.processes.items() if name not in _INSTRUMENTS]
    )
    return readings | {f"{part}_cpu_ms": cpu_ms(processes) for part, processes in parts.items()}


def connection_packets(batch: Batch) -> Column:
    """Those that may open or close one: its first in the batch, a SYN of the resolver, a FIN or a RST."""
    packets = batch.packets
    opens, closes = packets["is_request"] & packets["syn"], packets["fin"] | packets["rst"]
    rows = np.rec.fromarrays(
        [packets["flow"], packets["entered_ns"], opens, closes], dtype=_CONNECTION_PACKET
    )
    return _opening_or_closing(rows[(packets["protocol"] == "tcp") & ~packets["blocked"]])


def _opening_or_closing(packets: Column) -> Column:
    packets = packets[np.lexsort([packets["entered_ns"], packets["flow"]])]
    return np.asarray(packets[run_starts(packets["flow"]) | packets["opens"] | packets["closes"]])


def _peak_connections(packets: Column) -> int:
    """Each is open from the resolver's SYN, or from before the phase if that was not seen, to a FIN or RST."""
    packets = _opening_or_closing(packets)
    first, times_ns = run_starts(packets["flow"]), packets["entered_ns"]
    was_open = ~first & ~np.roll(packets["closes"], 1)
    opening = first | (packets["opens"] & ~was_open)
    opened_ns = np.sort(np.where(packets["opens"], times_ns, -LARGEST)[opening])
    closed_ns = np.sort(times_ns[packets["closes"] & (was_open | opening)])
    still_open = np.arange(1, len(opened_ns) + 1) - np.searchsorted(closed_ns, opened_ns, "right")
    return int(still_open.max(initial=0))
