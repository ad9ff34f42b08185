"""The figures that can be compared. Adding one takes a row here."""

from dataclasses import dataclass
from typing import Literal

Unit = Literal["ms", "share", "bytes", "count", "ratio"]


@dataclass(frozen=True)
class Metric:
    id: str
    label: str
    unit: Unit
    # A percentile of latency, or the names of two totals of a `Tally`: the first over the second.
    formula: int | tuple[str, str]
    # None where neither direction is better.
    lower_is_better: bool | None = True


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
        Metric("amplification", "Amplification", "ratio", ("upstream_rx_bytes", "upstream_tx_bytes")),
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
    )
}
