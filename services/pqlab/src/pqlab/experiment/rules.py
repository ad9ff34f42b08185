"""What settings cannot say together."""

from collections.abc import Iterator

import dns.name

from pqlab.experiment.conflict import Conflict
from pqlab.experiment.key_delivery import key_field_bytes, unsupported_references
from pqlab.experiment.keys import INLINE, Key
from pqlab.experiment.levels import ZonePlan, plan_leaf, plan_zones
from pqlab.experiment.migration_rules import migration_limits
from pqlab.experiment.network_rules import network_limits, network_mistakes, unsupported_by_resolver
from pqlab.experiment.online_rules import unsupported_online
from pqlab.experiment.population_rules import population_limits, population_mistakes
from pqlab.experiment.program_rules import unsupported_by_programs
from pqlab.experiment.settings import Settings
from pqlab.experiment.stand_in_rules import unsupported_stand_ins
from pqlab.experiment.workload_rules import workload_limits, workload_mistakes
from pqlab.system.errors import InputError

MAX_MESSAGE_BYTES = 65_535


def mistakes(settings: Settings) -> Iterator[Conflict]:
    """Contradictions: bad input wherever they stand."""
    try:
        catalogue = settings.catalogue
    except InputError as error:
        yield Conflict("algorithm_numbers", str(error))
        return
    yield from _zone_mistakes(settings)
    yield from workload_mistakes(settings)
    yield from network_mistakes(settings)
    yield from population_mistakes(settings)
    if catalogue.delivery(settings.transport.second_delivery).needs_kem:
        yield Conflict("transport.second_delivery", "it carries the KEM key, so it cannot need one itself")


def _zone_mistakes(settings: Settings) -> Iterator[Conflict]:
    zones = settings.zones
    if zones.root.name not in (None, "."):
        yield Conflict("zones.root.name", "the root's name is always .")
    for level, zone in (("tld", zones.tld), ("leaf", zones.leaf)):
        if zone.name == ".":
            yield Conflict(f"zones.{level}.name", "use a name below the root")
    leaf = plan_leaf(settings).origin
    name = dns.name.from_text(leaf)
    if zones.tld.name and (
        zones.tld.name == leaf or not name.is_subdomain(dns.name.from_text(zones.tld.name))
    ):
        yield Conflict("zones.tld.name", f"the leaf, {leaf}, must lie below it")
    if len(name) == 2:
        unused = [f"zones.tld.{key}" for key, value in zones.tld if value is not None]
        if any(value is not None for _, value in settings.links.tld):
            unused.append("links.tld")
        for setting in unused:
            yield Conflict(setting, f"the leaf, {leaf}, hangs from the root, so there is no TLD")


def out_of_range(settings: Settings) -> Iterator[Conflict]:
    """Limits that one setting puts on another. A matrix may cross them; a whole experiment may not."""
    yield from workload_limits(settings)
    yield from migration_limits(settings)
    if settings.zone_change and settings.zones.leaf.file:
        yield Conflict("zone_change", "it changes generated leaves; remove it, or zones.leaf.file")
    zones = plan_zones(settings)
    deliveries = [zone.delivery for zone in zones]
    if any(zone.kem for zone in zones):
        deliveries.append(settings.transport.second_delivery)
    for delivery in map(settings.catalogue.delivery, deliveries):
        if settings.max_udp_size < delivery.min_udp_size and not delivery.ignores_max_udp_size:
            yield Conflict("max_udp_size", f"{delivery.id} needs at least {delivery.min_udp_size}")
    yield from network_limits(settings)
    yield from population_limits(settings)


def unsupported(settings: Settings) -> str | None:
    """Why no testbed can measure these settings."""
    if conflict := next(out_of_range(settings), None):
        return f"{conflict.setting}: {conflict.cause}"
    if (
        reason := unsupported_by_resolver(settings)
        or unsupported_online(settings)
        or unsupported_references(settings)
        or unsupported_stand_ins(settings)
    ):
        return reason
    for zone in plan_zones(settings):
        if (size := _key_answer_bytes(zone)) > MAX_MESSAGE_BYTES:
            limit = f"a DNS message holds {MAX_MESSAGE_BYTES:,}"
            if zone.signing.key_delivery == INLINE:
                limit += "; set key_delivery to chunked or http"
            return (
                f"the DNSKEY answer of {_algorithms(zone.signing.own_keys())} needs {size:,} bytes; {limit}"
            )
    answers = settings.answers
    # Servers would silently leave records out, and the result would pass for a full answer's.
    signers = [key for key in plan_leaf(settings).signing.own_keys() if key.signs_data]
    size = sum(settings.catalogue.algorithm(key.algorithm).least_answer_bytes(3) for key in signers)
    if not answers.minimal and size > MAX_MESSAGE_BYTES:
        limit = f"a DNS message holds {MAX_MESSAGE_BYTES:,}; set answers.minimal to true"
        return f"the three signatures of a full {_algorithms(signers)} answer need {size:,} bytes; {limit}"
    return unsupported_by_programs(settings)


def _algorithms(keys: list[Key]) -> str:
    return " and ".join(dict.fromkeys(key.algorithm for key in keys))


def _key_answer_bytes(zone: ZonePlan) -> int:
    """With compression: the published keys, any KEM key, and the KSKs' signatures."""
    catalogue = zone.catalogue
    held = [(key, catalogue.algorithm(key.algorithm)) for key in zone.signing.own_keys()]
    name = len(dns.name.from_text(zone.origin).to_wire() or b"")
    keys = [key_field_bytes(zone, key) for key, _ in held if key.published]
    keys += [catalogue.kem(zone.kem).public_key_bytes] if zone.kem else []
    record = min(name, 2) + 10
    header_question_and_opt = 12 + name + 4 + 11
    signatures = sum(
        record + 18 + name + algorithm.lone_signature_bytes for key, algorithm in held if key.signs_keys
    )
    return header_question_and_opt + sum(record + 4 + key for key in keys) + signatures
