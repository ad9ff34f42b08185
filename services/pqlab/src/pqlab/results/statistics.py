"""Every reported figure is computed here, from samples."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import StrEnum
from statistics import fmean

import numpy as np

from pqlab.measure.samples import Sample


class NoFigure(StrEnum):
    """Why a percentile is not a number."""

    AMONG_FAILURES = "among failures"
    TOO_FEW = "too few queries"


def percentile(latencies_ms: Sequence[float], total: int, percent: int) -> float | NoFigure:
    """Nearest rank among `total` queries, of which those without a latency rank last."""
    if total * (100 - percent) < 100:
        return NoFigure.TOO_FEW
    ranked = np.concatenate(
        [np.asarray(latencies_ms, dtype=float), np.full(total - len(latencies_ms), np.inf)]
    )
    value = float(np.percentile(ranked, percent, method="inverted_cdf"))
    return value if np.isfinite(value) else NoFigure.AMONG_FAILURES


@dataclass(frozen=True)
class Summary:
    """The figures of trials.csv."""

    queries: int
    secure: int
    insecure: int
    bogus: int
    failed: int
    latency_mean_ms: float | None
    latency_p50_ms: float | NoFigure
    latency_p95_ms: float | NoFigure
    upstream_round_trips: float | None
    upstream_tx_packets: float | None
    upstream_rx_packets: float | None
    upstream_tx_bytes: float | None
    upstream_rx_bytes: float | None
    delivery_used_share: float | None
    fallbacks: int
    upstream_exchanges: float | None
    amplification: float | None
    retransmissions: int
    tcp_retransmissions: int
    reconnects: int
    lost_packets: int


def summarise(samples: Sequence[Sample]) -> Summary:
    def total(field: str) -> int:
        return sum(getattr(sample, field) for sample in samples)

    def mean(field: str) -> float | None:
        return _mean(getattr(sample, field) for sample in samples)

    def ratio(part: str, whole: str) -> float | None:
        return total(part) / total(whole) if total(whole) else None

    security = Counter(sample.security for sample in samples)
    # A quick SERVFAIL is not a quick answer.
    latencies = [sample.latency_ms for sample in samples if sample.answered and sample.latency_ms is not None]
    return Summary(
        queries=len(samples),
        secure=security["secure"],
        insecure=security["insecure"],
        bogus=security["bogus"],
        failed=security["failed"],
        latency_mean_ms=_mean(latencies),
        latency_p50_ms=percentile(latencies, len(samples), 50),
        latency_p95_ms=percentile(latencies, len(samples), 95),
        upstream_round_trips=mean("upstream_round_trips"),
        upstream_tx_packets=mean("upstream_tx_packets"),
        upstream_rx_packets=mean("upstream_rx_packets"),
        upstream_tx_bytes=mean("upstream_tx_bytes"),
        upstream_rx_bytes=mean("upstream_rx_bytes"),
        delivery_used_share=ratio("delivery_used", "upstream_answers"),
        fallbacks=total("fallbacks"),
        upstream_exchanges=mean("upstream_exchanges"),
        amplification=ratio("upstream_rx_bytes", "upstream_tx_bytes"),
        retransmissions=total("retransmissions"),
        tcp_retransmissions=total("tcp_retransmissions"),
        reconnects=total("reconnects"),
        lost_packets=total("lost_packets"),
    )


def _mean(values: Iterable[float | None]) -> float | None:
    known = [value for value in values if value is not None]
    return fmean(known) if known else None
