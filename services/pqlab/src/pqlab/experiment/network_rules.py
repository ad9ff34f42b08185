"""What the settings of the links and of the resolver cannot say together."""

from collections.abc import Iterator

from pqlab.experiment.blocks import NOTHING
from pqlab.experiment.conflict import Conflict
from pqlab.experiment.levels import carrier_of, plan_zones
from pqlab.experiment.mix import parse_mix
from pqlab.experiment.settings import LinkName, Settings, Transport
from pqlab.parsing.quantities import show_duration, show_share
from pqlab.programs.registry import programs

# RFC 8200, section 5.
_SMALLEST_IPV6_MTU = 1280
_IP_AND_TCP_HEADERS = {"4": 40, "6": 60}
_RESOLVER_SIDE_TRANSPORT = (
    "tcp_fallback",
    "window",
    "retries",
    "timers",
    "kept_connections",
    "retransmit_timer_us",
    "key_exchange",
)


def network_mistakes(settings: Settings) -> Iterator[Conflict]:
    if settings.links.client.block not in (None, NOTHING):
        yield Conflict("links.client.block", "middleboxes stand on the links to name servers")


def network_limits(settings: Settings) -> Iterator[Conflict]:
    names: list[LinkName] = ["client", *(zone.level for zone in plan_zones(settings))]
    for name in names:
        yield from _link_limits(settings, name)
    if not settings.is_stock and not settings.has_resolver_sidecar:
        yield Conflict(
            "resolver_sidecar",
            "pqlab's resolver has no other way out; set resolver to another, such as unbound",
        )


def _link_limits(settings: Settings, name: LinkName) -> Iterator[Conflict]:
    link, own = (
        settings.link_to(name),
        getattr(settings.links, name).model_dump(by_alias=True, exclude_none=True),
    )

    def conflict(key: str, cause: str) -> Conflict:
        return Conflict(f"links.{name}.{key}" if key in own else f"link.{key}", cause)

    if link.jitter_us > link.delay_us:
        yield conflict("jitter", f"use at most the {name} link's delay, {show_duration(link.delay_us)}")
    if settings.ip_version == "6" and link.mtu < _SMALLEST_IPV6_MTU:
        yield conflict("mtu", f"IPv6 needs at least {_SMALLEST_IPV6_MTU:,}")
    if name != "client" and (settings.tcp.mss or 0) > (
        room := link.mtu - _IP_AND_TCP_HEADERS[settings.ip_version]
    ):
        yield Conflict("tcp.mss", f"the {name} link's MTU allows at most {room:,}")
    if link.loss_burst > 1 and link.loss > 1 - 1 / link.loss_burst:
        yield conflict("loss_burst", f"independent loss of {show_share(link.loss)} has longer runs; raise it")
    if link.loss_burst > 1 and link.loss_duration_us:
        yield conflict(
            "loss_duration", f"the {name} link also has loss_burst; use runs of time or of packets, not both"
        )
    if link.queue and not link.rate_bps:
        yield conflict("queue", f"no packet waits on the {name} link, whose rate is unlimited; set a rate")
    if link.reorder and link.reorder_delay_us < (least_us := link.overtaking_us * 3 // 2):
        cause = (
            f"at this rate and jitter, packets overtake one only after {show_duration(least_us)}; raise it"
        )
        yield conflict("reorder_delay", cause)


def _kept_when_warm(settings: Settings) -> str | None:
    """A stock resolver is made to forget only the answer that is asked for next, and pqlab's forgets them all."""
    workload = settings.workload
    if workload.cache != "warm" or workload.open_loop:
        return None
    if settings.aggressive_denial:
        return "the records that aggressive_denial uses"
    # A generated name is one label below its zone, so with type A it is its own minimised question.
    is_generated = not (workload.file or workload.replay or settings.zones.leaf.file)
    if settings.qname_minimisation and not (is_generated and set(parse_mix(workload.types or "A")) == {"A"}):
        return "the answers to qname_minimisation's questions"
    return None


def unsupported_by_resolver(settings: Settings) -> str | None:
    if not settings.is_stock:
        return None
    resolver = settings.resolver
    if settings.validation != Settings().validation:
        return f"{resolver} has no post-quantum validation policy"
    if kept := _kept_when_warm(settings):
        return f"{resolver} cannot forget {kept} before each query; set workload.cache to natural or cold"
    for delivery in (carrier_of(settings, zone) for zone in plan_zones(settings)):
        if delivery.needs_zone_facts:
            return f"{delivery.id} goes by each zone's algorithms, which {resolver} does not tell the sidecar"
        if delivery.needs_resolver_sidecar and not settings.has_resolver_sidecar:
            return f"{delivery.id} is the work of the resolver's sidecar; set resolver_sidecar to true"
    if settings.has_resolver_sidecar:
        return None
    for key in _RESOLVER_SIDE_TRANSPORT:
        if getattr(settings.transport, key) != getattr(Transport(), key):
            setting = f"transport.{key.removesuffix('_us')}"
            return f"{setting} is a setting of the resolver's sidecar; set resolver_sidecar to true"
    if settings.max_udp_size < (smallest := programs().resolvers[resolver].udp_sizes[0]):
        return f"{resolver} offers an EDNS size of at least {smallest}; raise max_udp_size"
    return None
