"""Figures with their 95% intervals.

An interval holds two others. One is across repetitions: the bootstrap gives the standard error and Student's t
the width, since the bootstrap's own percentiles cover far less than they claim with few repetitions. The other
takes the queries as independent draws.
"""

import math
from collections.abc import Mapping, Sequence

import numpy as np

from pqlab.analysis.bootstrap import standard_errors
from pqlab.analysis.chance import ENOUGH_EVENTS, Chance, chance_in, path_floor_ms, stalls_in
from pqlab.analysis.figures import Estimate, Figures, NoInterval
from pqlab.analysis.metrics import METRICS, Measure, Metric, Readings
from pqlab.analysis.query_noise import (
    UPPER_TAIL,
    Bounds,
    Stalls,
    group_size,
    grouped_mean_bounds,
    mean_bounds,
    percentile_bounds,
    share_bounds,
)
from pqlab.analysis.statistics import SECURITIES, NoFigure, Tally, metric_value, percentile, percentiles, pool
from pqlab.analysis.survival import survival_of

# Sums of equal numbers differ in their last bits.
ROUNDING = 1e-12
# Where a cell is repeated until its interval is narrow, Student's 95% interval holds the truth in as few as 90% of
# cells. His 98% interval holds it in 95%, with the looks of `analysis.stopping`.
_SEQUENTIAL_TAIL = 0.99


def trial_figures(
    measures: Mapping[str, Measure],
    readings: Sequence[Readings],
    tallies: Sequence[Tally],
    settings: Mapping[str, str],
    *,
    sequential: bool = False,
    metrics: Mapping[str, Metric] = METRICS,
) -> Figures:
    """Of one trial, or of a cell's repetitions. A reading that any of them lacks has no mean.

    `sequential` says that the figures so far decided how many repetitions there are.
    """
    tail = _SEQUENTIAL_TAIL if sequential else UPPER_TAIL
    figures, chance = Figures.without_queries(len(readings)), Chance.NONE
    if tallies:
        counts = (sum(each.totals[name] for each in tallies) for name in ("queries", "upstream_exchanges"))
        chance = chance_in(settings, next(counts), next(counts), len(tallies))
        floor_ms, stalls = path_floor_ms(settings), stalls_in(settings)
        figures = figures_of(tallies, chance, floor_ms, stalls=stalls, tail=tail, metrics=metrics)
    for id_, measure in measures.items():
        values = [value for each in readings if (value := each.get(id_)) is not None]
        mean = mean_of(
            values if len(values) == len(readings) else [], share=measure.unit == "share", tail=tail
        )
        # Repetitions that agree exactly may all have missed what chance does to this reading.
        unseen = chance is Chance.RARE or (chance is Chance.COMMON and not mean.standard_error)
        figures.metrics[id_] = _bare(mean.value, NoInterval.RARE) if unseen and not mean.no_interval else mean
    return figures


def figures_of(
    repetitions: Sequence[Tally],
    chance: Chance = Chance.NONE,
    floor_ms: float = 0,
    *,
    stalls: Stalls | None = None,
    tail: float = UPPER_TAIL,
    metrics: Mapping[str, Metric] = METRICS,
) -> Figures:
    """The same repetitions in the same order always give the same figures."""
    pooled, count = pool(repetitions), len(repetitions)
    totals, latencies = pooled.totals, pooled.latencies_ms
    quantiles = percentiles(latencies, int(totals["queries"]), range(1, 100))
    errors = standard_errors(repetitions, metrics) if count > 1 else {}
    quickest_ms = max(floor_ms, _quickest_ms(repetitions))
    found = {}
    for id_, metric in metrics.items():
        value = (
            metric_value(metric, totals)
            if isinstance(metric.formula, tuple)
            else percentile(latencies, int(totals["queries"]), metric.formula)
        )
        if count == 1 or not isinstance(value, float):
            found[id_] = _bare(value, NoInterval.ONE_REPETITION)
        elif stalls and chance is Chance.RARE:
            found[id_] = _bare(value, NoInterval.RARE)
        elif isinstance(drawn := _as_draws(metric, value, repetitions, pooled, chance, stalls), NoInterval):
            found[id_] = _bare(value, drawn)
        else:
            least = quickest_ms if id_.startswith("latency_") else 0
            found[id_] = _estimate(
                value, errors[id_], count, drawn, least, tail, share=metric.unit == "share"
            )
    return Figures(
        repetitions=count,
        **{name: int(totals[name]) for name in ("queries", *SECURITIES)},
        metrics=found,
        latency_quantiles_ms=[value if isinstance(value, float) else None for value in quantiles],
        latency_min_ms=float(latencies.min()) if len(latencies) else None,
        latency_max_ms=float(latencies.max()) if len(latencies) else None,
        survival=survival_of(totals, pooled.reasons),
    )


def mean_of(values: Sequence[float], *, share: bool = False, tail: float = UPPER_TAIL) -> Estimate:
    """Of one reading per repetition. The standard error is the sample's deviation over the root of its size."""
    if len(values) < 2:
        return _bare(float(values[0]) if values else None, NoInterval.ONE_REPETITION)
    value, error = math.fsum(values) / len(values), float(np.std(values, ddof=1)) / math.sqrt(len(values))
    return _estimate(value, error, len(values), Bounds(value, value, 0), 0, tail, share=share)


def student(degrees_of_freedom: float, tail: float = UPPER_TAIL) -> float:
    # SciPy is always imported late: it takes a second, and one repetition needs none of it.
    from scipy.special import stdtrit

    return float(stdtrit(degrees_of_freedom, tail))


def _as_draws(
    metric: Metric,
    value: float,
    repetitions: Sequence[Tally],
    pooled: Tally,
    chance: Chance,
    stalls: Stalls | None,
) -> Bounds | NoInterval:
    """Shares and percentiles have exact bounds. A mean's rest on having seen what its rare events cost."""
    if not isinstance(metric.formula, tuple):
        # Around the median every repetition has many groups, so the spread between repetitions shows them.
        group = group_size(pooled.latencies_ms, metric.formula) if stalls and metric.formula != 50 else 1
        bounds = percentile_bounds(pooled.latencies_ms, int(pooled.totals["queries"]), metric.formula, group)
        return bounds or NoInterval.TOO_FEW
    part, whole = (pooled.totals[name] for name in metric.formula)
    if metric.unit == "share":
        return share_bounds(part, whole)
    if chance is Chance.RARE:
        return NoInterval.RARE
    if chance is Chance.NONE or not whole:
        return Bounds(value, value, 0)
    if whole < ENOUGH_EVENTS:
        return NoInterval.TOO_FEW
    if (
        stalls
        and metric.id == "latency_mean_ms"
        and (bounds := grouped_mean_bounds([each.latencies_ms for each in repetitions], value, stalls))
    ):
        return bounds
    spreads = [each.spreads[metric.id] for each in repetitions]
    return mean_bounds(spreads, value, whole, counts_events=metric.unit == "count")


def _quickest_ms(repetitions: Sequence[Tally]) -> float:
    """No latency figure lies below a repetition's quickest answer, and so none below that one's interval."""
    each = [float(tally.latencies_ms.min()) for tally in repetitions if len(tally.latencies_ms)]
    return min([mean_of(each).low or 0, *each])


def _bare(value: float | NoFigure | None, why: NoInterval) -> Estimate:
    return Estimate(
        value=None if isinstance(value, NoFigure) else value,
        no_value=value if isinstance(value, NoFigure) else None,
        low=None,
        high=None,
        standard_error=None,
        no_interval=why if isinstance(value, float) else None,
    )


def _estimate(
    value: float, error: float, count: int, drawn: Bounds, least: float, tail: float, *, share: bool
) -> Estimate:
    if not math.isfinite(error + drawn.high):
        return _bare(value, NoInterval.NOT_IN_EVERY_RESAMPLE)
    error = error if error > value * ROUNDING else 0.0
    margin = student(count - 1, tail) * error
    high = max(value + margin, drawn.high)
    return Estimate(
        value=value,
        no_value=None,
        low=min(value, max(min(value - margin, drawn.low), least)),
        high=min(high, 1.0) if share else high,
        standard_error=max(error, drawn.standard_error),
        no_interval=None,
    )
