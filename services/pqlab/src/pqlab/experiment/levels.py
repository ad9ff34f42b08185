"""The zones of a testbed, as the settings describe them."""

import random
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

import dns.name

from pqlab.experiment.keys import Signing
from pqlab.experiment.settings import COMPACT, LEVELS, Level, Settings, Zone
from pqlab.pqdns.catalogue import Catalogue, Delivery

MAX_UDP_PAYLOAD = 65_507
# By IP version, from the ranges kept for documentation (RFC 5737, RFC 3849).
_SERVER_PREFIXES = {"4": "192.0.2.", "6": "2001:db8:53::"}
_MORE_SERVERS: dict[str, dict[Level, tuple[str, int]]] = {
    "4": {"root": ("192.0.2.", 100), "tld": ("192.0.2.", 200), "leaf": ("198.51.100.", 0)},
    "6": {"root": ("2001:db8:53:1::", 0), "tld": ("2001:db8:53:2::", 0), "leaf": ("2001:db8:53:3::", 0)},
}


@dataclass(frozen=True)
class NameServer:
    # Its link has the same name.
    host: str
    # As glue gives it.
    address: str


@dataclass(frozen=True)
class ZonePlan:
    level: Level
    origin: str
    file: Path | None
    signing: Signing
    delivery: str
    # Only where the delivery needs one: its key makes the DNSKEY answer larger.
    kem: str | None
    max_udp_size: int
    # Its first name server's, unless the parent's file has one.
    address: str
    signs_online: bool
    # Its server's sidecar turns its NSEC chain into compact denials.
    denies_online: bool
    servers: tuple[NameServer, ...]
    catalogue: Catalogue = field(compare=False, repr=False)

    @property
    def algorithm(self) -> str:
        """The one that it stands for in results: that of its answers."""
        return self.signing.zsk_algorithm

    @property
    def has_keys_online(self) -> bool:
        return self.signs_online or self.denies_online


def carrier_of(settings: Settings, zone: ZonePlan) -> Delivery:
    """The delivery of its large answers."""
    return zone.catalogue.delivery(settings.transport.second_delivery if zone.kem else zone.delivery)


def name_servers(settings: Settings, level: Level) -> list[NameServer]:
    """All of a level. One alone has the level's name."""
    count = (
        (settings.leaves.servers if level == "leaf" else None) or getattr(settings.zones, level).servers or 1
    )
    first = f"{_SERVER_PREFIXES[settings.ip_version]}{LEVELS.index(level) + 1}"
    prefix, offset = _MORE_SERVERS[settings.ip_version][level]
    addresses = [first, *(f"{prefix}{offset + number}" for number in range(2, count + 1))]
    return [
        NameServer(f"{level}-{number}" if count > 1 else level, address)
        for number, address in enumerate(addresses, 1)
    ]


def plan_zones(settings: Settings) -> list[ZonePlan]:
    """From the root down. A leaf of one label hangs from the root, with no TLD."""
    zones = settings.zones
    leaf = zones.leaf.name or f"example.{(zones.tld.name or 'test.').lstrip('.')}"
    tld = zones.tld.name or dns.name.Name(dns.name.from_text(leaf).labels[-2:]).to_text()
    plans = [_plan(settings, "root", ".", zones.root)]
    if tld != leaf:
        plans.append(_plan(settings, "tld", tld, zones.tld))
    return [*plans, _plan(settings, "leaf", leaf, zones.leaf)]


def plan_leaf(settings: Settings) -> ZonePlan:
    return plan_zones(settings)[-1]


def plan_ancestors(settings: Settings) -> list[ZonePlan]:
    """The zones above the leaf, from the root down."""
    return plan_zones(settings)[:-1]


def post_quantum_leaves(settings: Settings) -> int:
    """How many leaves are signed as the leaf's settings say."""
    leaves = settings.leaves
    return leaves.count if leaves.post_quantum is None else round(leaves.count * leaves.post_quantum)


def plan_leaves(settings: Settings) -> list[ZonePlan]:
    """The leaf and its siblings, which take the level's servers in turn. Those left classical come last."""
    leaf = plan_leaf(settings)
    name, adopted = dns.name.from_text(leaf.origin), post_quantum_leaves(settings)
    siblings = (
        dns.name.Name([b"%s-%d" % (name[0], index), *name[1:]]) for index in range(1, settings.leaves.count)
    )
    chosen, classical = _signing(settings, settings.zones.leaf), _classical(settings)
    groups, leaves = _server_groups(name_servers(settings, "leaf"), len(leaf.servers)), []
    for index, origin in enumerate([leaf.origin, *map(str, siblings)]):
        servers = next(groups)
        signing = chosen if index < adopted else classical
        leaves.append(
            replace(leaf, origin=origin, signing=signing, address=servers[0].address, servers=servers)
        )
    return leaves


def _server_groups(servers: list[NameServer], size: int) -> Iterator[tuple[NameServer, ...]]:
    """Each round gives every server one leaf. Partners are drawn, so that two rare paths meet as often as by chance."""
    draw = random.Random(0)

    def next_round(of: range) -> list[int]:
        return draw.sample(of, len(of)) if size > 1 else list(of)

    # The first leaf has the first servers, as a level's only zone does.
    waiting = [*range(size), *next_round(range(size, len(servers)))]
    while True:
        if len(waiting) < size:
            waiting += next_round(range(len(servers)))
        group = sorted(list(dict.fromkeys(waiting))[:size])
        for number in group:
            waiting.remove(number)
        yield tuple(servers[number] for number in group)


def most_leaves_on_a_server(settings: Settings) -> int:
    places = settings.leaves.count * len(plan_leaf(settings).servers)
    return -(-places // len(name_servers(settings, "leaf")))


def _classical(settings: Settings) -> Signing:
    return Signing(settings.leaves.classical, settings.leaves.classical)


def _signing(settings: Settings, zone: Zone) -> Signing:
    """What is set for the level goes before what is set for all, and a key's algorithm before the zone's."""
    return Signing(
        ksk_algorithm=zone.ksk_algorithm or zone.algorithm or settings.ksk_algorithm or settings.algorithm,
        zsk_algorithm=zone.zsk_algorithm or zone.algorithm or settings.zsk_algorithm or settings.algorithm,
        combined_key=settings.combined_key if zone.combined_key is None else zone.combined_key,
        hybrid=zone.hybrid or settings.hybrid,
        rollover=zone.rollover or settings.rollover,
        rollover_from=zone.rollover_from or settings.rollover_from,
        strip=zone.strip or settings.strip,
        key_delivery=zone.key_delivery or settings.key_delivery,
        key_chunk_size=settings.key_chunk_size,
    )


def _plan(settings: Settings, level: Level, origin: str, zone: Zone) -> ZonePlan:
    catalogue = settings.catalogue
    delivery = catalogue.delivery(zone.delivery or settings.delivery)
    stays_classical = level == "leaf" and not post_quantum_leaves(settings)
    servers = tuple(name_servers(settings, level)[: zone.servers or 1])
    return ZonePlan(
        level=level,
        origin=origin,
        file=zone.file,
        signing=_classical(settings) if stays_classical else _signing(settings, zone),
        address=servers[0].address,
        servers=servers,
        catalogue=catalogue,
        delivery=delivery.id,
        signs_online=(zone.signing or settings.signing) == "online",
        denies_online=settings.denial == COMPACT,
        kem=settings.kem if delivery.needs_kem else None,
        max_udp_size=MAX_UDP_PAYLOAD
        if delivery.ignores_max_udp_size
        else min(settings.max_udp_size, MAX_UDP_PAYLOAD),
    )


def leaf_of(name: str, type_: str, leaves: Collection[str]) -> str | None:
    """A DS set lives in the zone above its name."""
    name = name.lower().removesuffix(".") + "."
    above = (name.split(".", depth)[-1] for depth in range(int(type_ == "DS"), name.count(".")))
    return next((origin for origin in above if origin in leaves), None)
