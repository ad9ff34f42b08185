"""Rank tests between cells, which assume no distribution of their repetitions."""

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

ALPHA = 0.05
# Both tests approximate their statistic's distribution. With three values a group, two groups that do not
# overlap would get p = 0.0495, where the exact figure is 0.1.
MIN_REPETITIONS = 5


@dataclass(frozen=True)
class Pair:
    first: int
    second: int
    # Positive if the first group ranks higher.
    z: float
    p: float
    adjusted_p: float


@dataclass(frozen=True)
class RankTest:
    h: float
    p: float
    pairs: list[Pair]

    def differs(self, pair: Pair) -> bool:
        """Dunn's test is post hoc: it counts only once Kruskal and Wallis's has found a difference."""
        return self.p < ALPHA and pair.adjusted_p < ALPHA


def rank_test(groups: Sequence[Sequence[float]]) -> RankTest | None:
    """Kruskal-Wallis, then Dunn's two-sided test of each pair, adjusted by Benjamini-Hochberg.

    Both are corrected for ties. None if there is nothing to rank, or too little.
    """
    values = [value for group in groups for value in group]
    if len(groups) < 2 or min(map(len, groups)) < MIN_REPETITIONS or len(set(values)) < 2:
        return None
    # Imported late: it takes a second.
    from scipy import stats

    ranks = stats.rankdata(values)
    means = [float(part.mean()) for part in np.split(ranks, np.cumsum([len(group) for group in groups])[:-1])]
    # This is Dunn's N(N + 1) / 12, less her term for ties.
    variance = float(ranks.var(ddof=1))
    indexes = list(itertools.combinations(range(len(groups)), 2))
    zs = [
        (means[a] - means[b]) / math.sqrt(variance * (1 / len(groups[a]) + 1 / len(groups[b])))
        for a, b in indexes
    ]
    ps = 2 * stats.norm.sf(np.abs(zs))
    adjusted = stats.false_discovery_control(ps, method="bh")
    overall = stats.kruskal(*groups)
    pairs = [
        Pair(a, b, z, float(p), float(q)) for (a, b), z, p, q in zip(indexes, zs, ps, adjusted, strict=True)
    ]
    return RankTest(float(overall.statistic), float(overall.pvalue), pairs)
