"""Signs each level, from the leaf up, with its child's DS grafted in."""

import asyncio
import itertools
import os
from collections.abc import Iterator
from dataclasses import asdict, dataclass, field, replace

from pqlab.experiment.key_delivery import web_server_name
from pqlab.experiment.levels import ZonePlan, plan_leaves, plan_zones
from pqlab.experiment.population import plan_hosts
from pqlab.experiment.settings import Settings, Ttl
from pqlab.system.tasks import together
from pqlab.zones.cache import SignedZone, Source, ZoneCache, digest_of
from pqlab.zones.inputs import Inputs, UserZone
from pqlab.zones.workload import Contents, generated_contents

# By type; `{}` is the host itself. A query for another type gets no data.
_HOST_DATA = {
    "A": "203.0.113.1",
    "AAAA": "2001:db8::1",
    "HTTPS": "1 . alpn=h2,h3",
    "MX": "10 {}",
    "PTR": "{}",
    "SRV": "0 0 443 {}",
    "TXT": '"v=spf1 ip4:203.0.113.0/24 -all"',
}
_CHANGED_DATA = _HOST_DATA | {"A": "203.0.113.2"}
# Longer than a trial, so that a warm cache stays warm.
_TTL = 86_400
_GOLDEN_RATIO = (1 + 5**0.5) / 2


@dataclass(frozen=True)
class ServedZone:
    plan: ZonePlan
    signed: SignedZone
    # The addresses by which its parent, or the root hint, names its servers: one for each of `plan.servers`.
    addresses: list[str]
    # The other leaves, which its level's servers hold too.
    siblings: list["ServedZone"] = field(default_factory=list)
    # Its next version, under `zone_change`.
    changed: SignedZone | None = None

    def after_change(self) -> "ServedZone":
        return replace(self, signed=self.changed or self.signed, changed=None)

    def by_host(self) -> dict[str, list["ServedZone"]]:
        """It and its siblings, as their servers hold them."""
        held: dict[str, list[ServedZone]] = {}
        for zone in (self, *self.siblings):
            for server in zone.plan.servers:
                held.setdefault(server.host, []).append(zone)
        return held

    def describe(self) -> dict[str, object]:
        plan, signed = self.plan, self.signed
        return {
            "name": plan.origin,
            "algorithm": plan.algorithm,
            "delivery": plan.delivery,
            "key_delivery": plan.signing.key_delivery,
            "kem": plan.kem,
            "signs_online": plan.signs_online,
            "ds": signed.ds,
            "signatures_expire": signed.expiration,
            "keys": [asdict(key) for key in plan.signing.served_keys()],
            "siblings": len(self.siblings),
        }


async def read_user_zones(settings: Settings, inputs: Inputs) -> list[UserZone | None]:
    plans = plan_zones(settings)
    return [await inputs.zone(plan, child) for plan, child in zip(plans, [*plans[1:], None], strict=True)]


async def build_hierarchy(settings: Settings, inputs: Inputs, cache: ZoneCache) -> list[ServedZone]:
    """From the root down."""
    plans, users = plan_zones(settings), await read_user_zones(settings, inputs)
    kept = _kept_glue(settings, users)
    contents = await generated_contents(settings, inputs)
    leaves = plan_leaves(settings)
    ttls = {plan.origin: settings.ttl for plan in plans} | {
        leaf.origin: _leaf_ttl(settings.ttl, index) for index, leaf in enumerate(leaves)
    }
    cores = asyncio.Semaphore(len(os.sched_getaffinity(0)))

    async def sign(plan: ZonePlan, user: UserZone | None, graft: str, glue: list[str]) -> ServedZone:
        ttl = ttls[plan.origin]
        addresses = glue or [server.address for server in plan.servers]
        if name := web_server_name(plan):
            graft += f"$TTL {_seconds(ttl.keys_us)}\n"
            graft += "".join(_address_record(name, address) for address in addresses)
        async with cores:
            source = user.source if user else _generate(plan, ttl, contents)
            # The URIs of keys on a web server hold the address by which the parent names the server.
            named = replace(plan, address=glue[0]) if glue else plan
            signed = await cache.signed(named, source, graft, settings.chain)
            changed = None
            if settings.zone_change and plan.level == "leaf":
                source = _generate(plan, ttl, contents, settings.zone_change)
                changed = await cache.signed(named, source, graft, settings.chain, signed)
        return ServedZone(plan, signed, addresses, changed=changed)

    siblings = await together(*(sign(plan, None, "", []) for plan in leaves[1:]))
    served: list[ServedZone] = []
    graft = ""
    for plan, user, glue in reversed(list(zip(plans, users, kept, strict=True))):
        zone = await sign(plan, user, graft, glue)
        graft = _delegation(zone, ttls[plan.origin], with_server=not glue)
        if siblings and not served:
            graft += "".join(
                _delegation(sibling, ttls[sibling.plan.origin], with_server=True) for sibling in siblings
            )
            zone = replace(zone, siblings=siblings)
        served.insert(0, zone)
    return served


def _leaf_ttl(ttl: Ttl, index: int) -> Ttl:
    """Steps of the golden ratio spread any number of leaves evenly. The first has `ttl.leaf_keys` itself."""
    if not ttl.leaf_keys_us:
        return ttl
    seconds = max(1, round(_seconds(ttl.leaf_keys_us) * (0.5 + (0.5 + index * _GOLDEN_RATIO) % 1)))
    return ttl.model_copy(update={"keys_us": seconds * 1_000_000})


def _delegation(zone: ServedZone, ttl: Ttl, *, with_server: bool) -> str:
    data = (line.partition(" IN DS ")[2] for line in zone.signed.ds.split("\n"))
    records = f"$TTL {_seconds(ttl.keys_us)}\n" + "".join(f"{zone.plan.origin} IN DS {ds}\n" for ds in data)
    return records + _server_records(zone.plan) if with_server else records


def _kept_glue(settings: Settings, users: list[UserZone | None]) -> list[list[str]]:
    """Per level, the glue that its parent's file already has for it.

    Keeping a real delegation keeps the referral's real size. It gives way to ours when it has too few
    addresses that stand for no other level. Each server takes one: with more, the resolver would try
    a server again as if it were another. A stock resolver gets ours too: it has no address book, and would
    spend its time on the delegation's other servers, which are not there.
    """
    kept: list[list[str]] = [[]]
    taken = {host.server.address for host in plan_hosts(settings)}
    for parent, child in zip(users[:-1], plan_zones(settings)[1:], strict=True):
        named = dict.fromkeys(parent.child_addresses if parent else [])
        free, count = [address for address in named if address not in taken], len(child.servers)
        glue = [] if settings.is_stock or len(free) < count else free[:count]
        taken.update(glue)
        kept.append(glue)
    return kept


def _below(label: str, origin: str) -> str:
    return f"{label}.{'' if origin == '.' else origin}"


def _address_record(name: str, address: str) -> str:
    return f"{name} IN {'AAAA' if ':' in address else 'A'} {address}\n"


def _server_records(plan: ZonePlan) -> str:
    records = ""
    for number, server in enumerate(plan.servers, 1):
        name = _below(f"ns{number}", plan.origin)
        records += f"{plan.origin} IN NS {name}\n{_address_record(name, server.address)}"
    return records


def _seconds(ttl_us: int | None) -> int:
    return ttl_us // 1_000_000 if ttl_us else _TTL


def _versions(change: float) -> Iterator[dict[str, str]]:
    """The data of each host in turn. At 10%, the tenth is the first to change."""
    parts = round(change * 10**9)
    for place in itertools.count(1):
        yield _CHANGED_DATA if place * parts % 10**9 < parts else _HOST_DATA


def _generate(plan: ZonePlan, ttl: Ttl, contents: Contents, change: float = 0) -> Source:
    """With `change`, the next version: that share of the hosts, evenly spread, have another address.

    The signer gives the keys the SOA's TTL.
    """
    people = f"{_below('ns1', plan.origin)} {_below('hostmaster', plan.origin)}"
    soa = f"{people} {2 if change else 1} 7200 3600 1209600 {_seconds(ttl.missing_us or ttl.keys_us)}"
    text = f"$TTL {_seconds(ttl.keys_us)}\n{plan.origin} IN SOA {soa}\n{_server_records(plan)}"
    if plan.level == "leaf":
        text += f"$TTL {_seconds(ttl.hosts_us)}\n"
        records = ((host, type_) for host, type_ in contents.records(plan.origin) if type_ in _HOST_DATA)
        versions = _versions(change)
        text += "".join(
            f"{host} IN {type_} {(next(versions) if type_ == 'A' else _HOST_DATA)[type_].format(host)}\n"
            for host, type_ in records
        )
    return Source(digest_of(text), text=text)
