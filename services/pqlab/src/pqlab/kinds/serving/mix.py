"""The queries that the client goes round: the user's, or a weighted sample that keeps their mix."""

import bisect
import itertools
import math
import random
from collections import Counter
from typing import NamedTuple

from pqlab.experiment.queries import Query, Recording

_GOLDEN_SECTION = (math.sqrt(5) - 1) / 2


class Asked(NamedTuple):
    """Its order puts queries together whose answers are likely to be alike."""

    # dig's.
    options: str
    is_missing: bool
    type: str
    reversed_name: str

    @property
    def line(self) -> str:
        return Query(self.reversed_name[::-1], self.type).counted_line(1, self.options)


def weights_of(recording: Recording, origin: str) -> tuple[Counter[Asked], int]:
    """Of the queries for the zone, and how many are for other names."""
    weights, outside = Counter[Asked](), 0
    for query, count, options in recording.counted():
        if query.is_within(origin):
            is_missing = query.name in recording.missing
            weights[Asked(options, is_missing, query.type, query.name[::-1])] += count
        else:
            outside += count
    return weights, outside


def draw(weights: Counter[Asked], most: int, seed: int) -> list[Asked]:
    """Each as often as it was asked or, beyond `most` in all, a systematic sample.

    A trial may send only the first of them. Steps of the golden section give any such part nearly the same mix.
    """
    kinds, total = sorted(weights), weights.total()
    ends = list(itertools.accumulate(weights[each] for each in kinds))
    count, start = min(total, most), random.Random(seed).randrange(total)
    step = next(
        each for each in itertools.count(round(count * _GOLDEN_SECTION)) if math.gcd(each, count) == 1
    )
    places = ((start + turn * step % count * total // count) % total for turn in range(count))
    return [kinds[bisect.bisect_right(ends, place)] for place in places]
