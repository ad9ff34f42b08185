"""The figures that can be compared. Adding one takes a row here."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

# `storage` is bytes too, but so many that people read them as MB.
Unit = Literal["ms", "share", "bytes", "count", "ratio", "s", "per_s", "storage"]
# What a value is multiplied by for people, and the unit that a heading then names.
SHOWN_AS: Mapping[Unit, tuple[float, str]] = {
    "ms": (1, "ms"),
    "share": (100, "%"),
    "s": (1, "s"),
    "storage": (1e-6, "MB"),
}
Readings = Mapping[str, float | None]


@dataclass(frozen=True)
class Measure:
    id: str
    label: str
    unit: Unit
    # None where neither direction is better.
    lower_is_better: bool | None = field(default=True, kw_only=True)

    @property
    def scale(self) -> float:
        return SHOWN_AS.get(self.unit, (1, ""))[0]

    @property
    def heading(self) -> str:
        return f"{self.label} ({SHOWN_AS[self.unit][1]})" if self.unit in SHOWN_AS else self.label


@dataclass(frozen=True)
class Metric(Measure):
    """Computed from a trial's samples."""

    # A percentile of latency, or the names of two totals of a `Tally`: the first over the second.
    formula: int | tuple[str, str]
    # Whether 0 over 0 is 0, and not a missing figure.
    nothing_is_zero: bool = field(default=False, kw_only=True)


def by_id(*measures: Measure) -> dict[str, Measure]:
    return {measure.id: measure for measure in measures}


def _per_query(total: str, label: str, unit: Unit = "count", suffix: str = "") -> Metric:
    return Metric(total + suffix, f"{label} per query", unit, (total, "queries"))


METRICS = {
    metric.id: metric
    for metric in (
        Metric("latency_p50_ms", "Median latency", "ms", 50),
        Metric("latency_p95_ms", "95th percentile latency", "ms", 95),
        Metric("latency_p99_ms", "99th percentile latency", "ms", 99),
        Metric("latency_mean_ms", "Mean latency of answered queries", "ms", ("latency_ms", "timed")),
        Metric("unanswered_share", "Failed or bogus queries", "share", ("unanswered", "queries")),
        Metric("upstream_round_trips", "Round trips per query", "count", ("upstream_round_trips", "chained")),
        _per_query("upstream_tx_packets", "Packets sent"),
        _per_query("upstream_rx_packets", "Packets received"),
        _per_query("upstream_tx_bytes", "Bytes sent", "bytes"),
        _per_query("upstream_rx_bytes", "Bytes received", "bytes"),
        _per_query("upstream_bytes", "Bytes both ways", "bytes"),
        Metric("amplification", "Amplification", "ratio", ("upstream_rx_bytes", "upstream_tx_bytes")),
        Metric(
            "unproved_amplification",
            "Amplification to an unproved address",
            "ratio",
            ("unproved_rx_bytes", "unproved_tx_bytes"),
            nothing_is_zero=True,
        ),
        Metric(
            "delivery_used_share",
            "Answers that came by the delivery",
            "share",
            ("delivery_used", "upstream_answers"),
            lower_is_better=None,
        ),
        _per_query("fallbacks", "Fallbacks", suffix="_per_query"),
        _per_query("retransmissions", "Datagrams sent again", suffix="_per_query"),
        _per_query("tcp_retransmissions", "TCP segments sent again", suffix="_per_query"),
        _per_query("lost_packets", "Packets lost", suffix="_per_query"),
        _per_query("icmp_errors", "ICMP errors", suffix="_per_query"),
        _per_query("blocked_packets", "Packets blocked", suffix="_per_query"),
        Metric(
            "retransmitted_share", "Queries that needed a retransmission", "share", ("repeated", "queries")
        ),
        Metric("time_to_failure_ms", "Mean time to failure", "ms", ("failure_ms", "unanswered")),
    )
}

# What a resolution trial reports as one number each, in `Outcome.readings`. A cell gives their mean.
_PARTS = {
    "resolver": "the resolver",
    "resolver_sidecar": "the resolver's sidecar",
    "servers": "the name servers",
    "server_sidecars": "the servers' sidecars",
}
_OPERATIONS = {
    "server_signatures": "Signatures made",
    "server_decapsulations": "Decapsulations",
    "server_key_derivations": "Servers' key derivations",
    "server_macs": "MACs made",
    "resolver_encapsulations": "Encapsulations",
    "resolver_key_derivations": "Resolver's key derivations",
    "resolver_macs": "MACs checked",
}
READINGS = by_id(
    Measure("latency_floor_ms", "Least mean latency that the packets allow", "ms"),
    Measure("answers_per_second", "Answers per second", "per_s", lower_is_better=False),
    Measure("total_cpu_ms", "CPU per answer, resolver, servers and sidecars", "ms"),
    Measure("resolver_host_cpu_ms", "CPU per answer, resolver with its sidecar", "ms"),
    *(Measure(f"{id_}_cpu_ms", f"CPU per answer, {part}", "ms") for id_, part in _PARTS.items()),
    *(Measure(f"{id_}_memory_bytes", f"Memory of {part}", "storage") for id_, part in _PARTS.items()),
    Measure("cache_hit_share", "Cache hits", "share", lower_is_better=False),
    Measure("cache_entries", "Cache entries", "count", lower_is_better=None),
    Measure("cache_bytes", "Cache size", "storage"),
    Measure("validations_per_query", "Validations per query", "count"),
    *(Measure(f"{id_}_per_query", f"{label} per query", "count") for id_, label in _OPERATIONS.items()),
    Measure("validations_per_second", "Validations per second", "per_s"),
    Measure("post_quantum_validation_share", "Post-quantum validations", "share", lower_is_better=None),
    Measure("tcp_share", "Exchanges that used TCP", "share"),
    Measure("tcp_connections_peak", "Most TCP connections open", "count"),
    Measure("ladder_hits", "Ladder hits", "count", lower_is_better=None),
    Measure("full_fetches", "Full fetches of a ladder", "count"),
    Measure("ladder_hit_share", "Answers that needed no new ladder", "share", lower_is_better=False),
    Measure("classical_links", "Classical links of the chain", "count"),
    Measure("ramp_held_per_second", "Rate held, at least", "per_s", lower_is_better=False),
    Measure("ramp_highest_per_second", "Highest rate", "per_s", lower_is_better=False),
)
