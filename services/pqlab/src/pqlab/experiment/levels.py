"""The zones of a testbed, as the settings describe them."""

from dataclasses import dataclass
from pathlib import Path

import dns.name

from pqlab.catalogue import load_catalogue
from pqlab.experiment.settings import Level, Settings, Zone

MAX_UDP_PAYLOAD = 65_507


@dataclass(frozen=True)
class ZonePlan:
    level: Level
    origin: str
    file: Path | None
    algorithm: str
    delivery: str
    # Only where the delivery needs one: its key makes the DNSKEY answer larger.
    kem: str | None
    max_udp_size: int


def plan_zones(settings: Settings) -> list[ZonePlan]:
    """From the root down. A leaf of one label hangs from the root, with no TLD."""
    zones = settings.zones
    leaf = zones.leaf.name or f"example.{(zones.tld.name or 'test.').lstrip('.')}"
    tld = zones.tld.name or dns.name.Name(dns.name.from_text(leaf).labels[-2:]).to_text()
    plans = [_plan(settings, "root", ".", zones.root)]
    if tld != leaf:
        plans.append(_plan(settings, "tld", tld, zones.tld))
    return [*plans, _plan(settings, "leaf", leaf, zones.leaf)]


def _plan(settings: Settings, level: Level, origin: str, zone: Zone) -> ZonePlan:
    delivery = load_catalogue().delivery(zone.delivery or settings.delivery)
    return ZonePlan(
        level=level,
        origin=origin,
        file=zone.file,
        algorithm=zone.algorithm or settings.algorithm,
        delivery=delivery.id,
        kem=settings.kem if delivery.needs_kem else None,
        max_udp_size=MAX_UDP_PAYLOAD
        if delivery.ignores_max_udp_size
        else min(settings.max_udp_size, MAX_UDP_PAYLOAD),
    )
