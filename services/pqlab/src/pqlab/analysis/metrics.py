"""The figures that can be compared."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

# `storage` is bytes too, but so many that people read them as MB.
Unit = Literal["ms", "share", "bytes", "count", "ratio", "s", "per_s", "storage", "us", "mbit_s"]
# What a value is multiplied by for people, and the unit that a heading then names.
SHOWN_AS: Mapping[Unit, tuple[float, str]] = {
    "ms": (1, "ms"),
    "share": (100, "%"),
    "s": (1, "s"),
    "storage": (1e-6, "MB"),
    "us": (1, "µs"),
    "mbit_s": (1, "Mbit/s"),
}
Readings = Mapping[str, float | None]


@dataclass(frozen=True)
class Measure:
    id: str
    label: str
    unit: Unit
    # None where neither direction is better.
    lower_is_better: bool | None = field(default=True, kw_only=True)
    # For the manual's reference, which takes no column without one.
    description: str = field(default="", kw_only=True)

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
    formula: float | tuple[str, str]
    # Whether 0 over 0 is 0, and not a missing figure.
    nothing_is_zero: bool = field(default=False, kw_only=True)


def by_id(*measures: Measure) -> dict[str, Measure]:
    return {measure.id: measure for measure in measures}


def _per_query(total: str, label: str, unit: Unit = "count", suffix: str = "", *, description: str) -> Metric:
    return Metric(total + suffix, f"{label} per query", unit, (total, "queries"), description=description)


def percentile_metric(percent: float) -> Metric:
    """From 1 to 99.999. Its identifier drops the point, so below 10 it must be whole."""
    text = f"{percent:g}"
    last = "th" if text[-2:-1] == "1" else {"1": "st", "2": "nd", "3": "rd"}.get(text[-1], "th")
    label = "Median latency" if percent == 50 else f"{text}{last} percentile latency"
    description = f"The {label.lower()} of all queries, with failed and bogus ones ranked last."
    metric = Metric(f"latency_p{text.replace('.', '')}_ms", label, "ms", percent, description=description)
    if percent_of(metric.id) != percent:
        raise ValueError("use 1 to 99.999, with at most three decimals, and none below 10")
    return metric


def percent_of(metric_id: str) -> float | None:
    """99.9 for `latency_p999_ms`. None for what is no percentile."""
    match = re.fullmatch(r"latency_p([1-9][0-9]?)([0-9]{0,2}[1-9])?_ms", metric_id)
    return float(f"{match[1]}.{match[2] or 0}") if match else None


METRICS = {
    metric.id: metric
    for metric in (
        *map(percentile_metric, (50, 95, 99, 99.9)),
        Metric(
            "latency_mean_ms",
            "Mean latency of answered queries",
            "ms",
            ("latency_ms", "timed"),
            description="The mean latency of the secure and insecure answers.",
        ),
        Metric(
            "unanswered_share",
            "Failed or bogus queries",
            "share",
            ("unanswered", "queries"),
            description="The share of queries that failed or were bogus.",
        ),
        Metric(
            "upstream_round_trips",
            "Round trips per query",
            "count",
            ("upstream_round_trips", "chained"),
            description="The mean number of round trips to name servers, over the queries that have a count.",
        ),
        _per_query(
            "upstream_tx_packets",
            "Packets sent",
            description="The mean number of packets that the resolver sent to name servers for a query.",
        ),
        _per_query(
            "upstream_rx_packets",
            "Packets received",
            description="The mean number of packets that the resolver received from name servers for a query.",
        ),
        _per_query(
            "upstream_tx_bytes",
            "Bytes sent",
            "bytes",
            description="The mean number of bytes that the resolver sent to name servers for a query.",
        ),
        _per_query(
            "upstream_rx_bytes",
            "Bytes received",
            "bytes",
            description="The mean number of bytes that the resolver received from name servers for a query.",
        ),
        _per_query(
            "upstream_bytes",
            "Bytes both ways",
            "bytes",
            description="The mean number of bytes between resolver and name servers for a query, both ways.",
        ),
        Metric(
            "amplification",
            "Amplification",
            "ratio",
            ("upstream_rx_bytes", "upstream_tx_bytes"),
            description="The bytes that the resolver received from name servers, divided by those that it sent.",
        ),
        Metric(
            "unproved_amplification",
            "Amplification to an unproved address",
            "ratio",
            ("unproved_rx_bytes", "unproved_tx_bytes"),
            nothing_is_zero=True,
            description=(
                "Amplification, counting only packets from before a handshake, a token or a "
                "server's cookie proved the resolver's address. It is 0 if there were none, as on "
                "a kept connection. A DNS cookie counts only for an answer in fragments, since "
                "the server sends any other answer without one. A `cold` trial shows what a first "
                "query gets."
            ),
        ),
        Metric(
            "delivery_used_share",
            "Answers that came by the delivery",
            "share",
            ("delivery_used", "upstream_answers"),
            lower_is_better=None,
            description=(
                "The share of the name servers' answers that came by the delivery's own "
                "mechanism. An answer that fits `max_udp_size` needs neither TCP fallback, `udp` "
                "nor fragments, so ECDSA shows 0 for those deliveries."
            ),
        ),
        _per_query(
            "fallbacks",
            "Fallbacks",
            suffix="_per_query",
            description="`fallbacks`, divided by the number of queries.",
        ),
        _per_query(
            "retransmissions",
            "Datagrams sent again",
            suffix="_per_query",
            description="`retransmissions`, divided by the number of queries.",
        ),
        _per_query(
            "tcp_retransmissions",
            "TCP segments sent again",
            suffix="_per_query",
            description="`tcp_retransmissions`, divided by the number of queries.",
        ),
        _per_query(
            "lost_packets",
            "Packets lost",
            suffix="_per_query",
            description="`lost_packets`, divided by the number of queries.",
        ),
        _per_query(
            "icmp_errors",
            "ICMP errors",
            suffix="_per_query",
            description="`icmp_errors`, divided by the number of queries.",
        ),
        _per_query(
            "blocked_packets",
            "Packets blocked",
            suffix="_per_query",
            description="`blocked_packets`, divided by the number of queries.",
        ),
        Metric(
            "retransmitted_share",
            "Queries that needed a retransmission",
            "share",
            ("repeated", "queries"),
            description=(
                "The share of queries for which a datagram or a TCP segment was sent again. It is "
                "empty under QUIC, whose retransmissions are encrypted."
            ),
        ),
        Metric(
            "time_to_failure_ms",
            "Mean time to failure",
            "ms",
            ("failure_ms", "unanswered"),
            description=(
                "The mean time until the client had its SERVFAIL, over failed and bogus queries. "
                "It is empty if any query timed out."
            ),
        ),
    )
}
# The percent of each that is a percentile.
PERCENTILES = {id_: percent for id_ in METRICS if (percent := percent_of(id_))}
# Most trials have too few queries for these.
TAILS = ("latency_p99_ms", "latency_p999_ms")
