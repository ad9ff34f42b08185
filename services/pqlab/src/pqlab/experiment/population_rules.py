"""What the settings of a zone's servers and of their paths cannot say together."""

import math
from collections.abc import Iterator

from pqlab.experiment.conflict import Conflict
from pqlab.experiment.levels import name_servers, plan_zones
from pqlab.experiment.network_rules import network_limits
from pqlab.experiment.population import paths_of, server_counts
from pqlab.experiment.settings import Level, Settings


def population_mistakes(settings: Settings) -> Iterator[Conflict]:
    if settings.zones.leaf.paths and settings.leaves.paths:
        yield Conflict("zones.leaf.paths", f"{_leaves_key(settings)} gives the same; remove one of them")


def _leaves_key(settings: Settings) -> str:
    return "leaves.paths_file" if settings.leaves.paths_file else "leaves.paths"


def population_limits(settings: Settings) -> Iterator[Conflict]:
    leaves, each = settings.leaves, settings.zones.leaf.servers or 1
    if leaves.servers and leaves.servers < each:
        yield Conflict("leaves.servers", f"each leaf has {each} servers; use at least as many")
    if leaves.servers and leaves.servers > leaves.count * each:
        cause = f"some would hold no zone; raise leaves.count to {math.ceil(leaves.servers / each)}"
        yield Conflict("leaves.servers", cause)
    for zone in plan_zones(settings):
        yield from _path_limits(settings, zone.level)


def _path_limits(settings: Settings, level: Level) -> Iterator[Conflict]:
    paths, servers = paths_of(settings, level), len(name_servers(settings, level))
    is_own = bool(getattr(settings.zones, level).paths)
    key = f"zones.{level}.paths" if is_own else _leaves_key(settings)
    counts = server_counts(paths, servers)
    # A file of measurements may have more rows than any testbed has servers, which are then a sample of it.
    if 0 in counts and (key != "leaves.paths_file" or servers == 1):
        are_shared = level == "leaf" and (settings.leaves.servers or settings.leaves.count > 1)
        more = "leaves.servers" if are_shared else f"zones.{level}.servers"
        yield Conflict(key, f"the path {paths[counts.index(0)].label} gets none of the servers; raise {more}")
    own, elsewhere = getattr(settings.links, level), set(network_limits(settings))
    for path in (path for path, count in zip(paths, counts, strict=True) if count):
        links = settings.links.model_copy(update={level: own.model_copy(update=path.changes)})
        for conflict in network_limits(settings.model_copy(update={"links": links})):
            if conflict not in elsewhere:
                setting = conflict.setting.removeprefix(f"links.{level}.")
                yield Conflict(key, f"on the path {path.label}, {setting}: {conflict.cause}")


def sampling_warning(settings: Settings) -> str | None:
    paths, servers = paths_of(settings, "leaf"), len(name_servers(settings, "leaf"))
    if unused := server_counts(paths, servers).count(0):
        cause = f"{unused:,} of its {len(paths):,} paths get none of the {servers} servers"
        return f"{settings.leaves.paths_file}: {cause}; the others are picked at even steps of share"
    return None
