"""What a cell's settings leave to chance, and whether its queries are enough to have met it.

Samples cannot tell: sixty queries that lost nothing look the same at 1% loss as at none.
"""

import math
from collections.abc import Iterator, Mapping
from enum import Enum, auto

import numpy as np

from pqlab.analysis.links import LinkPath, any_path_sets, paths_on
from pqlab.analysis.query_noise import Stalls
from pqlab.experiment.mix import parse_mix
from pqlab.experiment.settings import LEVELS, MAX_LEAVES
from pqlab.parsing.quantities import parse_duration_us, parse_share

# An event that is expected this often is missed by under 1% of cells.
ENOUGH_EVENTS = 5
# What is assumed between queries where the settings do not say, as in a replay.
_LEAST_GAP_US = 100


class Chance(Enum):
    NONE = auto()
    # Each kind of random event is expected often enough for the samples to show what it costs.
    COMMON = auto()
    RARE = auto()


def chance_in(settings: Mapping[str, str], queries: float, exchanges: float, repetitions: int) -> Chance:
    """`settings` are flat. Queries and upstream exchanges are those of all repetitions."""
    try:
        expected = [
            *_impairments(settings, queries, exchanges, repetitions),
            *_draws(settings, queries, repetitions),
        ]
    except (ValueError, ArithmeticError):
        # An imported run may come from a version that writes other values.
        return Chance.RARE
    rarest = min((count for count in expected if count > 0), default=None)
    return Chance.NONE if rarest is None else Chance.COMMON if rarest >= ENOUGH_EVENTS else Chance.RARE


def strikes_in_groups(settings: Mapping[str, str]) -> bool:
    """Whether one random event can change many queries: a run of losses, an outage, a stalled connection, a
    popular leaf.
    """
    return (
        any_path_sets(settings, "loss_duration")
        or any_path_sets(settings, "loss_burst", "1")
        or any(f"workload.{key}" in settings for key in ("queries_per_second", "replay_speed", "zipf"))
    )


def stalls_in(settings: Mapping[str, str]) -> Stalls | None:
    """None where no event strikes a group of queries."""

    def repeated_loss(path: LinkPath) -> float:
        loss = parse_share(path.get("loss", "0%"))
        comes_in_runs = path.get("loss_duration") or path.get("loss_burst", "1") != "1"
        return 1 if loss and comes_in_runs else 1 - (1 - loss) ** 2

    if not strikes_in_groups(settings):
        return None
    try:
        timeout_ms = parse_duration_us(settings.get("workload.timeout", "5s")) / 1000
        return Stalls(max(map(repeated_loss, paths_on(settings))), timeout_ms)
    except (ValueError, ArithmeticError):
        return Stalls(1)


def path_floor_ms(settings: Mapping[str, str]) -> float:
    """No answer is quicker: the client's round trip, and one to a name server unless the cache may answer."""

    def round_trip_ms(link: str) -> float:
        delays = (
            parse_duration_us(path.get("delay", "0ms")) - parse_duration_us(path.get("jitter", "0ms"))
            for path in paths_on(settings, link)
        )
        return max(min(delays), 0) / 500

    try:
        cached = (
            settings.get("workload.cache", "natural") == "natural"
            or settings.get("aggressive_denial") == "true"
        )
        return round_trip_ms("client") + (0 if cached else min(map(round_trip_ms, ("root", "tld", "leaf"))))
    except (ValueError, ArithmeticError):
        return 0.0


def _impairments(
    settings: Mapping[str, str], queries: float, exchanges: float, repetitions: int
) -> Iterator[float]:
    """By exchange and not by packet: the packet whose loss costs most, such as a SYN, is sent once in each."""
    above = {"cold": queries, "natural": repetitions}.get(settings.get("workload.cache", ""), 0)
    uses = {"client": queries, "root": above, "tld": above, "leaf": min(queries, exchanges)}
    for key in ("loss", "reorder", "duplicate"):
        yield sum(
            count
            * parse_share(path.get(key, "0%"))
            / (_losses_per_event(settings, path, count / queries) if key == "loss" else 1)
            for path in paths_on(settings)
            if (count := uses[path.link] * path.share)
        )


def _losses_per_event(settings: Mapping[str, str], path: LinkPath, uses_per_query: float) -> float:
    """A burst has its length. An outage takes every exchange that falls in it, and at least one if it is met."""
    if not (duration := path.get("loss_duration")):
        return int(path.get("loss_burst", "1"))
    if "workload.queries_per_second" in settings:
        gap_us = 1e6 / float(settings["workload.queries_per_second"])
    elif "workload.replay_speed" in settings:
        gap_us = _LEAST_GAP_US
    else:
        gap_us = max(path_floor_ms(settings) * 1000, _LEAST_GAP_US)
    return -1 / math.expm1(-gap_us / uses_per_query / parse_duration_us(duration))


def _draws(settings: Mapping[str, str], queries: float, repetitions: int) -> Iterator[float]:
    """Of the workload's questions."""

    def rarer(share: float) -> float:
        return min(share, 1 - share)

    yield queries * rarer(parse_share(settings.get("workload.missing", "0%")))
    yield from (queries * rarer(share) for share in parse_mix(settings.get("workload.types", "A")).values())
    if any(settings.get(f"zones.{level}.servers", "1") != "1" for level in LEVELS):
        # The resolver draws among a zone's servers.
        yield math.inf
    if "workload.zipf" in settings:
        yield math.inf
        # Each repetition deals popularity to the leaves anew, and a few of them get most of the queries.
        count = min(int(settings.get("leaves.count", "1")), MAX_LEAVES)
        weights = np.arange(1.0, count + 1) ** -float(settings["workload.zipf"])
        draws = min(queries, repetitions * weights.sum() ** 2 / (weights**2).sum())
        yield draws * rarer(round(count * parse_share(settings.get("leaves.post_quantum", "0%"))) / count)
        yield draws * rarer(max(path.share for path in paths_on(settings, "leaf")))
