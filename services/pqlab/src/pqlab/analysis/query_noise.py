"""How far a figure may be off if its queries are independent draws. A few repetitions can agree by luck."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

UPPER_TAIL = 0.975
_NORMAL = 1.959964
_BATCHES = 30
_WIDER_TAILS = (1, 3, 10)
# Independent queries stay below this size.
_CLEAR_GROUPS = 2
# A timer that doubles makes the largest groups rare, so those that were seen understate the size.
_UNSEEN_GROUPS = 2


class Bounds(NamedTuple):
    low: float
    high: float
    standard_error: float


@dataclass(frozen=True)
class Stalls:
    """What is known of the stalls that are too long, and so too rare, to have been seen."""

    # The chance that a retransmission is lost too.
    repeated_loss: float = 0
    timeout_ms: float = math.inf

    def growth(self, longest_ms: float) -> float:
        """How many times the costliest that was seen one more may cost.

        When a timer doubles, twice as many queries wait twice as long. Over all doublings that is a geometric series,
        of which one doubling is allowed for at most. No query waits beyond the client's timeout.
        """
        expected = 1 / max(1 - 4 * self.repeated_loss, 1 / 4)
        return max(1, min(expected, (self.timeout_ms / longest_ms) ** 2))


@dataclass(frozen=True)
class Spread:
    """Of one repetition's queries, for a figure that is the sum of their parts over the sum of their wholes."""

    parts_squared: float
    products: float
    wholes_squared: float
    # The part and the whole of the queries that lie furthest above and below the figure.
    extremes: tuple[tuple[float, float], ...]

    @classmethod
    def of(cls, parts: NDArray[np.float64], wholes: NDArray[np.float64]) -> Self:
        residuals = parts - wholes * (parts.sum() / (wholes.sum() or 1))
        places = (residuals.argmax(), residuals.argmin()) if len(parts) else ()
        return cls(
            float((parts**2).sum()),
            float((parts * wholes).sum()),
            float((wholes**2).sum()),
            tuple((float(parts[place]), float(wholes[place])) for place in places),
        )


def mean_bounds(spreads: Sequence[Spread], value: float, whole: float, *, counts_events: bool) -> Bounds:
    """Most of the variance may lie in a few costly queries, which makes the normal interval too short on their
    side. So each side allows for one more of its most extreme query, as Fay and Feuer's interval (1997) does
    for a weighted count. For a plain count this is within 8% of the exact Poisson bound.
    """
    squares = sum(
        each.parts_squared - 2 * value * each.products + value**2 * each.wholes_squared for each in spreads
    )
    # What is left of equal numbers is rounding.
    variance = squares if squares > 1e-12 * sum(each.parts_squared for each in spreads) else 0.0
    seen = [part - value * of for each in spreads for part, of in each.extremes]
    # Queries that all agree may have missed one that fails and costs nothing, or is repeated and costs double.
    residuals = seen if variance else [-value, value]
    below, above = -min([*residuals, 0]), max([*residuals, 1 if counts_events else 0])
    return Bounds(
        value - _reach(below, variance) / whole,
        value + _reach(above, variance) / whole,
        math.sqrt(variance) / whole,
    )


def grouped_mean_bounds(
    repetitions_ms: Sequence[NDArray[np.float64]], value: float, stalls: Stalls
) -> Bounds | None:
    """Of the mean of two or more repetitions' latencies, in the order of sending, with batches as the draws.

    None unless slow queries clearly come in groups, as behind a stalled connection: one more stall then costs far
    more than one more query. Each batch is set against the same stretch of the other repetitions, since what happens
    at the same time in all of them, such as a key's expiry, is no noise.
    """
    count = len(repetitions_ms)
    stretches = math.ceil(_BATCHES / count)
    if (queries := sum(map(len, repetitions_ms))) < _BATCHES:
        return None
    batches = [batch for each in repetitions_ms for batch in np.array_split(each, stretches)]
    excess = np.array([(batch - value).sum() for batch in batches]).reshape(count, stretches)
    residuals = (excess - excess.mean(axis=0)) * count / (count - 1)
    variance = float((residuals**2).sum()) * (count - 1) / count
    if variance <= _CLEAR_GROUPS * sum(((each - value) ** 2).sum() for each in repetitions_ms):
        return None
    growth = stalls.growth(batches[residuals.argmax()].max(initial=value))
    below, above = (
        _reach(extreme, variance) / queries for extreme in (-residuals.min(), growth * residuals.max())
    )
    return Bounds(value - below, value + above, math.sqrt(variance) / queries)


def _reach(extreme: float, variance: float) -> float:
    return float(2 * extreme + _NORMAL * math.sqrt(variance + extreme**2))


def share_bounds(part: float, whole: float) -> Bounds:
    """Clopper and Pearson's, which has width also where nothing, or everything, was seen."""
    from scipy.special import betaincinv

    low = betaincinv(part, whole - part + 1, 1 - UPPER_TAIL) if part else 0
    high = betaincinv(part + 1, whole - part, UPPER_TAIL) if part < whole else 1
    return Bounds(float(low), float(high), math.sqrt(max(part * (whole - part), 0) / whole**3))


def percentile_bounds(
    latencies_ms: NDArray[np.float64], queries: int, percent: float, group: float = 1
) -> Bounds | None:
    """Between two ranks, whatever the distribution; infinite among failures. None if queries are too few.

    Each `group` queries count as one draw.
    """
    from scipy.stats import binom

    draws = max(int(queries / group), 1)
    low, high = (int(binom.ppf(tail, draws, percent / 100)) for tail in (1 - UPPER_TAIL, UPPER_TAIL))
    if low < 1 or high >= draws:
        return None
    ranked = np.concatenate([np.sort(latencies_ms), np.full(queries - len(latencies_ms), np.inf)])
    first, last = float(ranked[low * queries // draws - 1]), float(ranked[high * queries // draws])
    return Bounds(first, last, (last - first) / (2 * _NORMAL))


def group_size(latencies_ms: NDArray[np.float64], percent: float) -> float:
    """How many of the queries beyond a percentile come together, from latencies in the order of sending.

    It is Kish's design effect, by batch means. A far tail may hold only one or two groups, which cannot show
    how large groups get, so wider tails are looked at too.
    """
    beyond = min(percent, 100 - percent) / 100
    if len(latencies_ms) < _BATCHES:
        return 1.0
    signed = latencies_ms if percent > 50 else -latencies_ms
    starts = np.arange(_BATCHES) * len(signed) // _BATCHES
    sizes = [1.0]
    for share in {min(beyond * wider, 0.5) for wider in _WIDER_TAILS}:
        is_beyond = signed > np.quantile(signed, 1 - share, method="lower")
        if 0 < (seen := is_beyond.mean()) < 1:
            batches = np.add.reduceat(is_beyond - seen, starts)
            sizes.append(float(batches.var(ddof=1) * _BATCHES / (len(signed) * seen * (1 - seen))))
    return max(sizes) * (_UNSEEN_GROUPS if max(sizes) > _CLEAR_GROUPS else 1)
