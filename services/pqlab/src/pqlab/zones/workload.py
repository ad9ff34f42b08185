"""Which questions a trial asks."""

from itertools import cycle, islice

import dns.name

from pqlab.errors import InputError
from pqlab.experiment.levels import plan_zones
from pqlab.experiment.queries import Query
from pqlab.experiment.settings import Settings
from pqlab.zones.inputs import Inputs

DEFAULT_QUERIES = 20


def generated_hosts(settings: Settings) -> list[str]:
    workload = settings.workload
    count = workload.names or (None if workload.file else workload.queries) or DEFAULT_QUERIES
    origin = plan_zones(settings)[-1].origin
    return [f"test{index}.{origin}" for index in range(count)]


async def measured_queries(settings: Settings, inputs: Inputs) -> list[Query]:
    """The names in their order, from the start again if they are too few."""
    workload, leaf = settings.workload, plan_zones(settings)[-1]
    if workload.file:
        listed = inputs.queries(workload.file)
    else:
        user = await inputs.zone(leaf, None)
        hosts = user.hosts[: workload.names] if user else generated_hosts(settings)
        listed = [Query(host, "A") for host in hosts]
    if not listed:
        raise InputError(f"{leaf.file}: the zone has no A record to ask for; list queries in workload.file")
    count = workload.queries or (len(listed) if workload.file else DEFAULT_QUERIES)
    queries = list(islice(cycle(listed), count))
    repeats = len({(query.name.lower(), query.type) for query in queries}) < len(queries)
    if repeats and workload.queries_per_second and workload.cache == "warm":
        cause = "the workload repeats a query, which at a rate would come from the cache"
        raise InputError(f"{workload.file or 'workload.names'}: {cause}; set workload.cache to natural")
    return queries


def priming_queries(settings: Settings, queries: list[Query]) -> list[Query]:
    """One per zone and type, twice: once to fetch delegations and keys, once more as it will be measured."""
    origins = [dns.name.from_text(zone.origin) for zone in plan_zones(settings)]
    firsts: dict[tuple[int, str], Query] = {}
    for query in queries:
        name = dns.name.from_text(query.name)
        # A DS set lives in the zone above its name.
        if query.type == "DS" and name != dns.name.root:
            name = name.parent()
        firsts.setdefault((sum(map(name.is_subdomain, origins)), query.type), query)
    return list(firsts.values()) * 2
