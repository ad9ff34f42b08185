"""Orders cells by a figure, as far as they can be told apart."""

from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from pqlab.analysis.chance import Chance, chance_in
from pqlab.analysis.metrics import METRICS
from pqlab.analysis.report import ReportedCell
from pqlab.experiment.quantities import parse_duration_us

# Figures this near each other share a rank, however small their intervals.
NEGLIGIBLE = 0.02
# The median lies between the quickest and the slowest of this many draws, 97% of the time.
_DRAWS_AROUND_A_MEDIAN = 6


class Span(NamedTuple):
    value: float
    # Between which the true figure lies; None if nothing says how far off it may be.
    bounds: tuple[float, float] | None


def ranks(spans: Sequence[Span | None]) -> list[int | None]:
    """Lower is better, and None takes no part. Figures without bounds share first place among themselves; beside
    figures with bounds they have no rank, since first place would then claim that they beat those.
    """
    known = [(span.value, span.bounds[1]) for span in spans if span and span.bounds]

    def rank(span: Span) -> int | None:
        if span.bounds is None:
            return None if known else 1
        low = span.bounds[0]
        return 1 + sum(high < low and value < span.value * (1 - NEGLIGIBLE) for value, high in known)

    return [rank(span) if span else None for span in spans]


def span_of(cell: ReportedCell, metric_id: str) -> Span | None:
    """Its interval, or else what the packets and queries themselves show."""
    figures = cell.figures
    if not figures or not (estimate := figures.metrics.get(metric_id)) or estimate.value is None:
        return None
    value = estimate.value
    if estimate.low is not None and estimate.high is not None:
        return Span(value, (estimate.low, estimate.high))
    is_fixed = chance_in(cell.settings, 1, 1, 1) is Chance.NONE
    if metric_id == "latency_p50_ms" and (is_fixed or figures.queries >= _DRAWS_AROUND_A_MEDIAN):
        quickest, slowest = figures.latency_min_ms or 0, figures.latency_max_ms or value
        with suppress(KeyError, ValueError):
            tolerance_ms = parse_duration_us(cell.settings["measurement.tolerance"]) / 1000
            return Span(value, (quickest - tolerance_ms, slowest + tolerance_ms))
    repeats = figures.metrics.get("retransmitted_share")
    counts_bytes = metric_id in METRICS and METRICS[metric_id].unit in ("bytes", "ratio")
    # A timer that fires makes even the bytes depend on the machine.
    is_exact = counts_bytes and is_fixed and repeats and repeats.value == 0
    return Span(value, (value, value) if is_exact else None)
