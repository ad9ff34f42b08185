"""Which questions a trial asks."""

import math
import random
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import accumulate, count, cycle, islice

import dns.name

from pqlab.experiment.levels import leaf_of, plan_ancestors, plan_leaf, plan_leaves, plan_zones
from pqlab.experiment.mix import parse_mix
from pqlab.experiment.queries import Query
from pqlab.experiment.settings import Settings, Workload
from pqlab.system.errors import InputError
from pqlab.zones.inputs import Inputs
from pqlab.zones.replay import Mapped, host_name, missing_name

DEFAULT_QUERIES = 20
_DEFAULT_DRAWN_NAMES = 10
MAX_REPLAY_US = 24 * 3_600_000_000
_GOLDEN_RATIO = (1 + math.sqrt(5)) / 2


@dataclass(frozen=True)
class Traffic:
    warm_up: list[Query]
    measured: list[Query]

    @property
    def repeats(self) -> bool:
        queries = self.warm_up + self.measured
        return len({(query.name.lower(), query.type) for query in queries}) < len(queries)


@dataclass(frozen=True)
class Contents:
    """What generated leaves must hold for the workload."""

    # How many, by leaf.
    hosts: dict[str, int]
    types: list[str]
    # Of a replay, whose hosts have only the types that they are asked for.
    asked: set[tuple[str, str]] | None = None

    def records(self, leaf: str) -> Iterator[tuple[str, str]]:
        hosts = (host_name(index, leaf) for index in range(self.hosts.get(leaf, 0)))
        pairs = ((host, type_) for host in hosts for type_ in dict.fromkeys(["A", *self.types]))
        return (pair for pair in pairs if pair[1] == "A" or self.asked is None or pair in self.asked)


def _asked_count(workload: Workload) -> int | None:
    return workload.queries or workload.queries_in(workload.duration_us) or None


def _leaves_in_turn(settings: Settings) -> list[str]:
    """Post-quantum leaves come first by name. Here the first few, however many, have about the share of all."""
    leaves = [leaf.origin for leaf in plan_leaves(settings)]
    if settings.leaves.post_quantum is None:
        return leaves
    return [
        leaves[index] for index in sorted(range(len(leaves)), key=lambda index: index * _GOLDEN_RATIO % 1)
    ]


async def _replayed(settings: Settings, inputs: Inputs) -> Mapped | None:
    if not settings.workload.replay:
        return None
    return await inputs.replayed(settings.workload.replay, tuple(_leaves_in_turn(settings)))


async def generated_contents(settings: Settings, inputs: Inputs) -> Contents:
    workload, leaves = settings.workload, [leaf.origin for leaf in plan_leaves(settings)]
    asked = None
    if replayed := await _replayed(settings, inputs):
        asked = {(query.name, query.type) for query in replayed.queries}
        counts, types = dict(replayed.hosts), {type_ for _, type_ in asked}
    else:
        total = (None if workload.file else _asked_count(workload)) or DEFAULT_QUERIES
        enough = math.ceil((total + workload.queries_in(workload.warm_up_us)) / len(leaves))
        each = workload.names or (enough if workload.zipf is None else _DEFAULT_DRAWN_NAMES)
        counts, types = dict.fromkeys(leaves, each), set(parse_mix(workload.types or "A"))
    return Contents(counts, sorted(types), asked)


async def plan_traffic(settings: Settings, inputs: Inputs, seed: str = "") -> Traffic:
    """Raises `InputError` where a warm cache would not stay as the method says."""
    workload = settings.workload
    traffic = await traffic_at(settings, workload, inputs, seed)
    if workload.open_loop and workload.cache == "warm" and traffic.repeats:
        source = (
            workload.file
            or workload.replay
            or ("workload.names" if workload.zipf is None else "workload.zipf")
        )
        cause = "the workload repeats a query, which at a rate would come from the cache"
        raise InputError(f"{source}: {cause}; set workload.cache to natural")
    return traffic


def warn_of_idle_zones(settings: Settings, traffic: Traffic, inputs: Inputs) -> None:
    """Who brings a root or a TLD takes the figures to be about it."""
    if not (files := [zone.file for zone in plan_ancestors(settings) if zone.file]):
        return
    leaves = {leaf.origin.lower() for leaf in plan_leaves(settings)}
    if above := sum(not leaf_of(query.name, query.type, leaves) for query in traffic.measured):
        cause = "any that is delegated to a server outside the testbed will fail"
        inputs.warn(f"{settings.workload.file}: {above:,} queries are for names above the leaf; {cause}")
    elif settings.workload.cache != "cold":
        for file in files:
            cause = "every query is for the leaf, whose delegation the resolver keeps"
            inputs.warn(f"{file}: {cause}; to measure this zone, set workload.cache to cold")


async def traffic_at(settings: Settings, pace: Workload, inputs: Inputs, seed: str) -> Traffic:
    """For the zones of `settings`, as much as `pace` asks. Lists start again if they are too short."""
    workload, length = settings.workload, DEFAULT_QUERIES
    replayed = await _replayed(settings, inputs)
    if replayed and pace.replay_speed:
        return _as_recorded(replayed.queries, pace, pace.replay_speed)
    stream: Iterator[Query]
    if listed := replayed.queries if replayed else workload.file and inputs.queries(workload.file):
        stream, length = cycle(Query(query.name, query.type) for query in listed), len(listed)
    else:
        stream = await _drawn_from_zones(settings, inputs, seed)
    warm_up = list(islice(stream, pace.queries_in(pace.warm_up_us)))
    return Traffic(warm_up, list(islice(stream, _asked_count(pace) or length)))


async def _drawn_from_zones(settings: Settings, inputs: Inputs, seed: str) -> Iterator[Query]:
    leaf = plan_leaf(settings)
    if not (user := await inputs.zone(leaf, None)):
        sizes = (await generated_contents(settings, inputs)).hosts
        leaves = _leaves_in_turn(settings) if settings.workload.zipf is None else list(sizes)
        return _drawn(leaves, sizes[leaf.origin], host_name, settings.workload, seed)
    if not user.hosts:
        raise InputError(f"{leaf.file}: the zone has no A record to ask for; list queries in workload.file")
    hosts = user.hosts[: settings.workload.names]
    return _drawn([leaf.origin], len(hosts), lambda index, _: hosts[index], settings.workload, seed)


def _drawn(
    leaves: list[str], size: int, name_of: Callable[[int, str], str], workload: Workload, seed: str
) -> Iterator[Query]:
    """Every leaf has `size` hosts. Each draw has its own generator, so that one setting moves no other's."""
    mix = parse_mix(workload.types or "A")
    if workload.zipf is None:
        picks: Iterator[tuple[str, int]] = cycle((leaf, host) for host in range(size) for leaf in leaves)
    else:
        # Post-quantum leaves come first by name, and must be no more popular than the others.
        random.Random(f"{seed}/ranks").shuffle(leaves)
        ranks, hosts = (
            _zipf(len(leaves), workload.zipf, f"{seed}/leaf"),
            _zipf(size, workload.zipf, f"{seed}/host"),
        )
        picks = ((leaves[rank], host) for rank, host in zip(ranks, hosts, strict=True))
    types, absences = _choices(list(mix.values()), f"{seed}/type"), random.Random(f"{seed}/missing")
    names = list(mix)
    for index, (leaf, host), place in zip(count(), picks, types):
        absent = absences.random() < workload.missing
        yield Query(missing_name(index, leaf) if absent else name_of(host, leaf), names[place])


def _zipf(size: int, exponent: float, seed: str) -> Iterator[int]:
    return _choices([rank**-exponent for rank in range(1, size + 1)], seed)


def _choices(weights: list[float], seed: str) -> Iterator[int]:
    generator, sums = random.Random(seed), list(accumulate(weights))
    while True:
        yield from generator.choices(range(len(sums)), cum_weights=sums, k=256)


def _as_recorded(queries: list[Query], pace: Workload, speed: float) -> Traffic:
    if queries[0].at_us is None:
        raise InputError(
            f"{pace.replay}: a query file has no times; set workload.queries_per_second, or replay a capture"
        )
    start_us = pace.warm_up_us or 0
    times = [round((query.at_us or 0) / speed) for query in queries]

    def between(low_us: int, high_us: float) -> list[Query]:
        pairs = zip(queries, times, strict=True)
        return [query._replace(at_us=at_us - low_us) for query, at_us in pairs if low_us <= at_us < high_us]

    measured = between(start_us, start_us + (pace.duration_us or math.inf))[: pace.queries]
    if not measured:
        raise InputError(f"{pace.replay}: it has no query after workload.warm_up, within workload.duration")
    if (measured[-1].at_us or 0) > MAX_REPLAY_US:
        cause = f"its replay would take over {MAX_REPLAY_US // 3_600_000_000} hours"
        raise InputError(f"{pace.replay}: {cause}; raise workload.replay_speed, or set workload.duration")
    return Traffic(between(0, start_us), measured)


def priming_rounds(settings: Settings) -> int:
    """One to fetch delegations and keys. Then enough that a choice at random misses a server of under 1% of zones."""
    servers = len(plan_leaf(settings).servers)
    return 1 + (math.ceil(math.log(0.01 / servers) / math.log(1 - 1 / servers)) if servers > 1 else 1)


def _firsts(settings: Settings, queries: list[Query]) -> dict[tuple[dns.name.Name, str], Query]:
    """By zone and type."""
    origins = {dns.name.from_text(zone.origin) for zone in (*plan_zones(settings), *plan_leaves(settings))}
    firsts: dict[tuple[dns.name.Name, str], Query] = {}
    for query in queries:
        name = dns.name.from_text(query.name)
        # A DS set lives in the zone above its name.
        if query.type == "DS" and name != dns.name.root:
            name = name.parent()
        while name not in origins:
            name = name.parent()
        firsts.setdefault((name, query.type), Query(query.name, query.type))
    return firsts


def priming_queries(settings: Settings, queries: list[Query]) -> list[Query]:
    """One per zone and type, repeated."""
    return list(_firsts(settings, queries).values()) * priming_rounds(settings)


def apex_queries(settings: Settings, queries: list[Query]) -> list[Query]:
    """One per zone. They fetch its delegation and keys, and the answer to none of `queries`."""
    asked = {dns.name.from_text(query.name) for query in queries if query.type == "SOA"}
    zones = dict.fromkeys(zone for zone, _ in _firsts(settings, queries))
    # Its NS set is cached in any case.
    return [Query(zone.to_text(), "NS" if zone in asked else "SOA") for zone in zones]
