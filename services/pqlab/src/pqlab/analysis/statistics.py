"""Every reported figure is computed here, from samples."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum

import numpy as np
import pyarrow as pa
from numpy.typing import ArrayLike, NDArray

from pqlab.analysis.metrics import METRICS, PERCENTILES, Metric
from pqlab.analysis.query_noise import Spread
from pqlab.analysis.survival import Reasons, Survival, survival_of

Floats = NDArray[np.float64]
_SUMMED = (
    "upstream_tx_packets",
    "upstream_rx_packets",
    "upstream_tx_bytes",
    "upstream_rx_bytes",
    "upstream_exchanges",
    "upstream_answers",
    "delivery_used",
    "fallbacks",
    "retransmissions",
    "tcp_retransmissions",
    "reconnects",
    "lost_packets",
    "blocked_packets",
    "icmp_errors",
    "unproved_tx_bytes",
    "unproved_rx_bytes",
)
_REASON_COLUMNS = ("outcome", "outcome_reason")
TALLIED_COLUMNS = [*_SUMMED, *_REASON_COLUMNS, "security", "latency_ms", "upstream_round_trips"]
SECURITIES = ("secure", "insecure", "bogus", "failed")


class NoFigure(StrEnum):
    """Why a percentile is not a number."""

    AMONG_FAILURES = "among failures"
    TOO_FEW = "too few queries"


def percentiles(latencies_ms: ArrayLike, total: int, percents: Sequence[float]) -> list[float | NoFigure]:
    """Nearest rank among `total` queries, of which those without a latency rank last."""
    known = np.asarray(latencies_ms, dtype=float)
    ranked = np.concatenate([known, np.full(max(total, 1) - len(known), np.inf)])
    # 7% of 100 is a little over 7 in floating point, which would be rank 8.
    values = np.percentile(ranked, np.asarray(percents) - 1e-10, method="inverted_cdf")
    figures = [float(value) if np.isfinite(value) else NoFigure.AMONG_FAILURES for value in values]
    return [
        NoFigure.TOO_FEW if round(total * (100 - percent), 4) < 100 else figure
        for percent, figure in zip(percents, figures, strict=True)
    ]


def percentile(latencies_ms: ArrayLike, total: int, percent: float) -> float | NoFigure:
    return percentiles(latencies_ms, total, [percent])[0]


@dataclass(frozen=True)
class Tally:
    """All that figures need of some samples. Tallies add up, which is how repetitions are pooled."""

    totals: Mapping[str, float]
    # Of answered queries.
    latencies_ms: Floats
    reasons: Reasons
    # By metric. A pool has none.
    spreads: Mapping[str, Spread] = field(default_factory=dict)


def stored_totals(totals: Mapping[str, float | None]) -> dict[str, float]:
    """JSON has no NaN, which is the total of a field that the samples lack."""
    return {name: np.nan if total is None else total for name, total in totals.items()}


def _reasons(column: Callable[[str], ArrayLike]) -> Reasons:
    pairs = zip(*(np.asarray(column(name)).tolist() for name in _REASON_COLUMNS), strict=True)
    return Counter(pair for pair in pairs if all(pair))


def ranked_latencies(column: Callable[[str], ArrayLike]) -> Floats:
    """Each query's latency, and infinity for one without an answer: a quick SERVFAIL is not a quick answer."""
    security, latencies = np.asarray(column("security")), np.asarray(column("latency_ms"), dtype=float)
    answered = (security == "secure") | (security == "insecure")
    return np.where(answered & ~np.isnan(latencies), latencies, np.inf)


def tally_columns(column: Callable[[str], ArrayLike]) -> Tally:
    """`column` gives one field of every sample."""
    ranked = ranked_latencies(column)
    answered = np.isfinite(ranked)
    each = _per_query(column, answered)
    spreads = {
        id_: Spread.of(*(each[name] for name in metric.formula))
        for id_, metric in METRICS.items()
        if isinstance(metric.formula, tuple)
    }
    totals = {name: float(values.sum()) for name, values in each.items()}
    return Tally(totals, ranked[answered], _reasons(column), spreads)


def _per_query(column: Callable[[str], ArrayLike], answered: NDArray[np.bool_]) -> dict[str, Floats]:
    """What each query adds to each total."""

    def numbers(name: str) -> Floats:
        return np.asarray(column(name), dtype=float)

    security = np.asarray(column("security"))
    latencies, round_trips = numbers("latency_ms"), numbers("upstream_round_trips")
    each = {name: numbers(name) for name in _SUMMED}
    counts: dict[str, ArrayLike] = {
        **{name: security == name for name in SECURITIES},
        "queries": np.ones(len(security)),
        "unanswered": (security == "bogus") | (security == "failed"),
        "upstream_bytes": each["upstream_tx_bytes"] + each["upstream_rx_bytes"],
        "timed": answered,
        "latency_ms": np.where(answered, latencies, 0),
        "chained": ~np.isnan(round_trips),
        "upstream_round_trips": np.nan_to_num(round_trips),
        "fell_back": answered & (each["fallbacks"] > 0),
        "repeated": np.minimum(each["retransmissions"] + each["tcp_retransmissions"], 1),
        "timeouts": ~answered & np.isnan(latencies),
        # NaN if any timed out: a mean of the others would look quicker than failure was.
        "failure_ms": np.where(answered, 0, latencies),
    }
    return each | {name: np.asarray(values, dtype=float) for name, values in counts.items()}


def columns_of(samples: pa.Table) -> Callable[[str], ArrayLike]:
    return lambda name: samples[name].to_numpy()


def tally(samples: pa.Table) -> Tally:
    return tally_columns(columns_of(samples))


def pool(tallies: Sequence[Tally]) -> Tally:
    totals = {name: sum(each.totals[name] for each in tallies) for name in tallies[0].totals}
    reasons: Reasons = Counter()
    for each in tallies:
        reasons.update(each.reasons)
    return Tally(totals, np.concatenate([each.latencies_ms for each in tallies]), reasons)


def quotient(metric: Metric, part: ArrayLike, whole: ArrayLike) -> Floats:
    """A total is NaN where the samples lack that field, as they do when nobody saw the packets."""
    nothing = np.full(np.shape(whole), 0.0 if metric.nothing_is_zero else np.nan)
    return np.asarray(np.divide(part, whole, out=nothing, where=np.not_equal(whole, 0)))


def metric_value(metric: Metric, totals: Mapping[str, float]) -> float | None:
    """Of one that is no percentile."""
    assert isinstance(metric.formula, tuple)
    value = float(quotient(metric, *(totals[name] for name in metric.formula)))
    return None if np.isnan(value) else value


def _metrics(*ids: str) -> dict[str, str]:
    return {id_: METRICS[id_].description for id_ in ids}


# The figures of trials.csv, and what they mean. Each is the metric of that name, or else the total, unless
# `summary_of` says otherwise.
SUMMARY_COLUMNS = {
    "queries": "The number of measured queries.",
    **{each: f"The number of queries whose `security` was `{each}`." for each in SECURITIES},
    **_metrics("latency_mean_ms", *PERCENTILES, "upstream_round_trips"),
    **_metrics("upstream_tx_packets", "upstream_rx_packets", "upstream_tx_bytes", "upstream_rx_bytes"),
    **_metrics("delivery_used_share"),
    "fallbacks": (
        "How often the delivery gave way to another. TCP after a truncated answer is the "
        "mechanism of `tcp-fallback`, so it is no fallback there."
    ),
    "upstream_exchanges": "The mean number of questions put to name servers for a query.",
    **_metrics("amplification"),
    "retransmissions": (
        "The number of datagrams that the resolver's sidecar sent again because no reply came."
    ),
    "tcp_retransmissions": "The number of TCP segments that either side sent again. It is empty under QUIC.",
    "reconnects": "The number of reused connections that had to be opened again.",
    "lost_packets": "The number of packets that the links to name servers lost.",
    "blocked_packets": "The number of packets that a middlebox dropped. They are not among `lost_packets`.",
    **_metrics("retransmitted_share"),
    "outcome": "The worst outcome of any query: `works`, `falls back` or `fails`.",
    "outcome_reason": "The most common reason for that outcome.",
    **_metrics("time_to_failure_ms"),
    "icmp_errors": "The number of ICMP errors on the links to name servers.",
    **_metrics("unproved_amplification"),
}
Summary = dict[str, float | str | None]


def summarise(samples: pa.Table) -> Summary:
    counted = tally(samples)
    found = percentiles(counted.latencies_ms, len(samples), list(PERCENTILES.values()))
    latencies = dict(zip(PERCENTILES, found, strict=True))
    return summary_of(counted.totals, latencies, survival_of(counted.totals, counted.reasons))


def summary_of(
    totals: Mapping[str, float], latencies: Mapping[str, float | NoFigure | None], survival: Survival | None
) -> Summary:
    given: Summary = {
        **{id_: latencies.get(id_) for id_ in PERCENTILES},
        "upstream_exchanges": totals["upstream_exchanges"] / totals["queries"] if totals["queries"] else None,
        "outcome": survival.outcome if survival else None,
        "outcome_reason": survival.reason if survival else None,
    }

    def figure(name: str) -> float | None:
        if name in METRICS:
            return metric_value(METRICS[name], totals)
        return None if np.isnan(totals[name]) else int(totals[name])

    return {name: given[name] if name in given else figure(name) for name in SUMMARY_COLUMNS}


def show_figure(value: float) -> str:
    """Three significant digits, or the whole number."""
    if abs(value) >= 100:
        return f"{value:,.0f}"
    return np.format_float_positional(value, precision=3, fractional=False, trim="-")
