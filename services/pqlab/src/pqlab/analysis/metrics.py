"""The figures that can be compared."""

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
