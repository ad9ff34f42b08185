"""The change of each figure from a baseline's, with its 95% interval."""

import math
from typing import NamedTuple

from pqlab.analysis.figures import Change, Estimate, Figures, Verdict
from pqlab.analysis.intervals import ROUNDING, student


class _Side(NamedTuple):
    value: float
    low: float
    high: float
    error: float
    repetitions: int

    @property
    def is_students(self) -> bool:
        """Whether the standard error accounts for all of the interval."""
        reach = max(self.high - self.value, self.value - self.low)
        return reach <= student(self.repetitions - 1) * self.error + self.value * ROUNDING


def changes(figures: Figures, baseline: Figures) -> dict[str, Change]:
    found = {
        id_: _change(estimate, figures.repetitions, baseline.metrics[id_], baseline.repetitions)
        for id_, estimate in figures.metrics.items()
        if id_ in baseline.metrics
    }
    return {id_: change for id_, change in found.items() if change}


def _side(estimate: Estimate, count: int) -> _Side | None:
    value, low, high, error = estimate.value, estimate.low, estimate.high, estimate.standard_error
    if value is None or low is None or high is None or error is None:
        return None
    return _Side(value, low, high, error, count)


def _change(this: Estimate, count: int, base: Estimate, base_count: int) -> Change | None:
    if this.value is None or base.value is None:
        return None
    difference = this.value - base.value
    difference = difference if abs(difference) > base.value * ROUNDING else 0.0
    change = Change(
        difference=difference,
        low=None,
        high=None,
        relative=difference / base.value if base.value else None,
        relative_low=None,
        relative_high=None,
        verdict=Verdict.UNKNOWN,
        no_interval=this.no_interval or base.no_interval,
    )
    if not (ours := _side(this, count)) or not (theirs := _side(base, base_count)):
        return change
    below, above = _margins(ours, theirs)
    change.low, change.high = difference - below, difference + above
    change.verdict = (
        Verdict.HIGHER if change.low > 0 else Verdict.LOWER if change.high < 0 else Verdict.WITHIN_NOISE
    )
    # A ratio has no bounded interval while its divisor's reaches zero.
    if theirs.low:
        change.relative_low, change.relative_high = (ratio - 1 for ratio in _ratios(ours, theirs))
    return change


def _margins(this: _Side, base: _Side) -> tuple[float, float]:
    """Below and above their difference. Welch's, or else Zou and Donner's (2008), which keeps the intervals' skew."""
    if this.is_students and base.is_students:
        return _welch(this, base), _welch(this, base)
    return (
        math.hypot(this.value - this.low, base.high - base.value),
        math.hypot(this.high - this.value, base.value - base.low),
    )


def _welch(this: _Side, base: _Side) -> float:
    if not (variance := this.error**2 + base.error**2):
        return 0.0
    freedom = 1 / sum((side.error**2 / variance) ** 2 / (side.repetitions - 1) for side in (this, base))
    return student(freedom) * math.sqrt(variance)


def _ratios(this: _Side, base: _Side) -> tuple[float, float]:
    """The bounds of this over the baseline: by the delta method, or else as above, on logarithms."""
    ratio = this.value / base.value
    if this.is_students and base.is_students:
        margin = _welch(this, base._replace(error=base.error * ratio)) / base.value
        return max(ratio - margin, 0), ratio + margin
    if not this.value:
        return 0, this.high / base.low
    above = math.hypot(math.log(this.high / this.value), math.log(base.value / base.low))
    below = math.hypot(
        math.log(this.value / this.low) if this.low else math.inf, math.log(base.high / base.value)
    )
    return ratio * math.exp(-below), ratio * math.exp(above)
