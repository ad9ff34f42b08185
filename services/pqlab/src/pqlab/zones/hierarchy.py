"""Signs each level, from the leaf up, with its child's DS grafted in."""

from dataclasses import dataclass

from pqlab.experiment.levels import ZonePlan, plan_zones
from pqlab.experiment.settings import Level, Settings
from pqlab.zones.cache import SignedZone, Source, ZoneCache, digest_of
from pqlab.zones.inputs import Inputs, UserZone
from pqlab.zones.workload import generated_hosts

# From a range kept for documentation (RFC 5737). No packet goes to them: the address book maps them to hosts.
ADDRESSES: dict[Level, str] = {"root": "192.0.2.1", "tld": "192.0.2.2", "leaf": "192.0.2.3"}
_HOST_ADDRESS = "203.0.113.1"
# Longer than a trial, so that a warm cache stays warm.
_TTL = 86_400


@dataclass(frozen=True)
class ServedZone:
    plan: ZonePlan
    signed: SignedZone
    # The addresses by which its parent, or the root hint, names its server.
    addresses: list[str]

    def describe(self) -> dict[str, object]:
        plan, signed = self.plan, self.signed
        return {
            "name": plan.origin,
            "algorithm": plan.algorithm,
            "delivery": plan.delivery,
            "kem": plan.kem,
            "ds": signed.ds,
            "signatures_expire": signed.expiration,
        }


async def read_user_zones(settings: Settings, inputs: Inputs) -> list[UserZone | None]:
    plans = plan_zones(settings)
    return [await inputs.zone(plan, child) for plan, child in zip(plans, [*plans[1:], None], strict=True)]


async def build_hierarchy(settings: Settings, inputs: Inputs, cache: ZoneCache) -> list[ServedZone]:
    """From the root down."""
    plans, users = plan_zones(settings), await read_user_zones(settings, inputs)
    kept = _kept_glue(users)
    served: list[ServedZone] = []
    graft = ""
    for plan, user, glue in reversed(list(zip(plans, users, kept, strict=True))):
        source = user.source if user else _generate(plan, generated_hosts(settings) if not served else [])
        signed = await cache.signed(plan, source, graft, settings.denial, settings.algorithm_numbers)
        served.insert(0, ServedZone(plan, signed, glue or [ADDRESSES[plan.level]]))
        ds = signed.ds.partition(" IN DS ")[2]
        graft = f"$TTL {_TTL}\n{plan.origin} IN DS {ds}\n" + ("" if glue else _server_records(plan))
    return served


def _kept_glue(users: list[UserZone | None]) -> list[list[str]]:
    """Per level, the glue that its parent's file already has for it.

    Keeping a real delegation keeps the referral's real size. It gives way to ours when it has no glue, or
    when its addresses all stand for other levels. One address is enough: with more, the resolver would try
    the one server again as if it were another.
    """
    kept: list[list[str]] = [[]]
    taken = set(ADDRESSES.values())
    for parent in users[:-1]:
        glue = [address for address in (parent.child_addresses if parent else []) if address not in taken][:1]
        taken.update(glue)
        kept.append(glue)
    return kept


def _below(label: str, origin: str) -> str:
    return f"{label}.{'' if origin == '.' else origin}"


def _server_records(plan: ZonePlan) -> str:
    server = _below("ns1", plan.origin)
    return f"{plan.origin} IN NS {server}\n{server} IN A {ADDRESSES[plan.level]}\n"


def _generate(plan: ZonePlan, hosts: list[str]) -> Source:
    people = f"{_below('ns1', plan.origin)} {_below('hostmaster', plan.origin)}"
    text = f"$TTL {_TTL}\n{plan.origin} IN SOA {people} 1 7200 3600 1209600 {_TTL}\n{_server_records(plan)}"
    text += "".join(f"{host} IN A {_HOST_ADDRESS}\n" for host in hosts)
    return Source(digest_of(text), text=text)
