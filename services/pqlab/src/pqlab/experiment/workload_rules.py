"""What the settings of a workload and of its leaves cannot say together."""

from collections.abc import Iterator

import dns.name

from pqlab.experiment.conflict import Conflict
from pqlab.experiment.levels import plan_leaf, post_quantum_leaves
from pqlab.experiment.population import plan_hosts
from pqlab.experiment.settings import MAX_LEAVES, MAX_QUERIES, Settings, Workload
from pqlab.parsing.quantities import show_share
from pqlab.pqdns.catalogue import load_catalogue

MAX_HOSTS = 1_000_000
_P99_QUERIES = 100
_MAX_LABEL_BYTES = 63 - len(f"-{MAX_LEAVES}")


def workload_mistakes(settings: Settings) -> Iterator[Conflict]:
    yield from _source_mistakes(settings)
    yield from _pace_mistakes(settings.workload)
    leaves, workload = settings.leaves, settings.workload
    if not load_catalogue().is_classical(leaves.classical):
        yield Conflict("leaves.classical", "use a classical algorithm, such as ecdsa-p256")
    if leaves.count > 1 and len(dns.name.from_text(plan_leaf(settings).origin)[0]) > _MAX_LABEL_BYTES:
        yield Conflict(
            "zones.leaf.name", f"for many leaves, keep its first label to {_MAX_LABEL_BYTES} bytes"
        )
    if settings.ramp.p99_us and not (workload.queries_per_second and workload.duration_us):
        cause = "a ramp starts at workload.queries_per_second, in steps of workload.duration; set both"
        yield Conflict("ramp.p99", cause)
    sized = workload.names or workload.zipf is not None or workload.file or workload.replay
    if settings.ramp.p99_us and not (sized or settings.zones.leaf.file):
        yield Conflict("ramp.p99", "the zones would have names for its first step alone; set workload.names")
    if settings.ramp.up_to and not settings.ramp.p99_us:
        yield Conflict("ramp.up_to", "there is no ramp; set ramp.p99")


def _source_mistakes(settings: Settings) -> Iterator[Conflict]:
    workload = settings.workload
    if workload.file and workload.replay:
        yield Conflict("workload.replay", "workload.file already gives the names; remove one of them")
    drawn = {
        "names": workload.names,
        "zipf": workload.zipf is not None,
        "types": workload.types,
        "missing": workload.missing,
    }
    if source := "file" if workload.file else "replay" if workload.replay else None:
        for key in filter(drawn.get, drawn):
            yield Conflict(
                f"workload.{key}", f"workload.{source} already gives the names; remove one of them"
            )
    if workload.replay_speed and not workload.replay:
        yield Conflict("workload.replay_speed", "there is nothing to replay; set workload.replay")
    if settings.zones.leaf.file:
        generated = {
            "leaves.count": settings.leaves.count > 1,
            "workload.replay": workload.replay,
            "ttl.hosts": settings.ttl.hosts_us,
            "ttl.missing": settings.ttl.missing_us,
            "ttl.keys": settings.ttl.keys_us,
            "ttl.leaf_keys": settings.ttl.leaf_keys_us,
        }
        for key in filter(generated.get, generated):
            yield Conflict(key, "it needs generated leaves; remove zones.leaf.file")


def _pace_mistakes(workload: Workload) -> Iterator[Conflict]:
    if workload.queries_per_second and workload.replay_speed:
        yield Conflict(
            "workload.replay_speed", "workload.queries_per_second sets the pace; remove one of them"
        )
    if workload.queries and workload.duration_us:
        yield Conflict("workload.duration", "workload.queries already sets the length; remove one of them")
    paced = {
        "clients": workload.clients > 1,
        "duration": workload.duration_us,
        "warm_up": workload.warm_up_us,
    }
    for key in filter(paced.get, paced) if not workload.open_loop else ():
        yield Conflict(f"workload.{key}", "it needs a rate; set workload.queries_per_second")
    if workload.open_loop and workload.cache == "cold":
        yield Conflict(
            "workload.cache", "queries at a rate overlap, so none starts cold; use warm or natural"
        )


def workload_limits(settings: Settings) -> Iterator[Conflict]:
    leaves, workload, ttl = settings.leaves, settings.workload, settings.ttl
    for key, length_us in (("duration", workload.duration_us), ("warm_up", workload.warm_up_us)):
        if (count := workload.queries_in(length_us)) > MAX_QUERIES:
            yield Conflict(f"workload.{key}", f"that is {count:,} queries; the limit is {MAX_QUERIES:,}")
    if (hosts := leaves.count * (workload.names or 1)) > MAX_HOSTS:
        yield Conflict("workload.names", f"the leaves would have {hosts:,} names; the limit is {MAX_HOSTS:,}")
    if (share := leaves.post_quantum) is not None:
        if 0 < share < 1 and post_quantum_leaves(settings) in (0, leaves.count):
            cause = (
                f"{show_share(share)} of {leaves.count:,} leaves rounds to all or none; raise leaves.count"
            )
            yield Conflict("leaves.post_quantum", cause)
        if share and not any(key.post_quantum for key in plan_leaf(settings).signing.own_keys()):
            yield Conflict(
                "leaves.post_quantum", "the leaf's algorithm is classical; choose a post-quantum one"
            )
    if workload.precision and (reason := _why_queries_differ(settings)):
        advice = "remove it, and use the experiment's precision, which repeats whole trials"
        yield Conflict("workload.precision", f"with {reason}, ten queries can agree by luck; {advice}")
    shortest = {"ttl.keys": ttl.keys_us, "as little as half of ttl.leaf_keys": (ttl.leaf_keys_us or 0) // 2}
    for words, soa_us in shortest.items():
        if ttl.missing_us and soa_us and ttl.missing_us > soa_us:
            yield Conflict("ttl.missing", f"a denial lasts no longer than its SOA, which has {words}")
    if settings.ramp.p99_us and workload.queries_in(workload.duration_us) < _P99_QUERIES:
        yield Conflict(
            "workload.duration", f"a ramp's first step needs {_P99_QUERIES} queries for a 99th percentile"
        )
    if settings.ramp.up_to and settings.ramp.up_to < (workload.queries_per_second or 0):
        yield Conflict("ramp.up_to", "the ramp starts above it, at workload.queries_per_second")


def _why_queries_differ(settings: Settings) -> str | None:
    """A cause of slow queries that the first ten may not meet."""
    workload, hosts = settings.workload, plan_hosts(settings)
    links = [settings.link_to("client"), *(host.link for host in hosts)]
    causes = {
        "a rate": workload.open_loop,
        "a natural cache": workload.cache == "natural",
        "a mix of queries": workload.file or workload.replay or workload.types or workload.missing,
        "your own zone": settings.zones.leaf.file,
        "several leaves or servers": settings.leaves.count > 1
        or len({host.zone.level for host in hosts}) < len(hosts),
        "short TTLs": settings.ttl.keys_us or settings.ttl.leaf_keys_us,
        "a zone that changes": settings.zone_change,
        "loss, reordering, duplication or a middlebox": any(
            link.loss or link.beyond_plain_loss for link in links
        ),
    }
    return next(filter(causes.get, causes), None)
