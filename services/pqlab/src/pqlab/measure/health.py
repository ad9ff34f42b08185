"""Checks that a trial measured the testbed, and not the machine under it."""

from collections.abc import Mapping
from typing import Any

from pqlab.experiment.keys import NONE
from pqlab.experiment.levels import plan_leaves, plan_zones
from pqlab.experiment.quantities import show_duration
from pqlab.experiment.settings import Settings
from pqlab.measure.attribution import Attribution
from pqlab.measure.records import Observations
from pqlab.measure.round_trips import fragmented
from pqlab.measure.usage import Usage
from pqlab.measure.verdict import Busy, Disturbed
from pqlab.measure.waits import TAIL_FACTOR, sharing_fault, waiting_fault, waits_in
from pqlab.programs.program import SERVERS
from pqlab.system.errors import PqlabError

# How much of its rate a client may lose to its own stalls.
_SLIP_SHARE = 0.01
# How much of one core a hypervisor may take.
_STOLEN_SHARE = 0.05
# How many of a warm trial's queries may fetch keys, as a long one outlives a real zone's TTL.
_UNWARM_SHARE = 0.01


def check_warm(attribution: Attribution) -> None:
    """A zone whose keys are never to be had is asked nothing else. That is a result, and not a cold cache.

    Nor is it one where keys fail every time, as behind a middlebox, and a stock resolver asks the rest first.
    But keys that were still arriving when the client gave up are to be had.
    """
    records = [exchange.record for query in attribution.queries for exchange in query.exchanges]
    keys = [record for record in records if record.type == "DNSKEY"]
    usable = {record.zone for record in records if record.type != "DNSKEY"}
    usable &= {record.zone for record in keys if not record.failure}
    usable |= {
        each.record.zone
        for query in attribution.queries
        for each in query.exchanges
        if query.answer.rcode is None and each.record.follows_reference and not each.record.failure
    }
    fetched = [
        {each.record.zone for each in query.exchanges if each.record.type == "DNSKEY"} & usable
        for query in attribution.queries
        if query.answer.type != "DNSKEY"
    ]
    if (count := sum(map(bool, fetched))) > len(attribution.queries) * _UNWARM_SHARE:
        zones = ", ".join(sorted({zone for each in fetched for zone in each}))
        raise PqlabError(
            f"the cache was not warm: {count} of {len(attribution.queries)} queries fetched the keys of {zones} "
            "as priming failed (see priming.jsonl) or their TTL ran out; "
            "raise the TTL of the zone's SOA or key_chunk_size, or set workload.cache to natural"
        )


def check_bogus(attribution: Attribution, settings: Settings) -> None:
    """Where only the lab's own programs handle zones that nobody strips, every answer must validate."""
    zones = [*plan_zones(settings), *plan_leaves(settings)]
    has_cause = (
        any(zone.signing.strip != NONE for zone in zones)
        or settings.validation != "any-signature"
        or settings.is_stock
        or SERVERS[settings.server].package is not None
    )
    bogus = [query.answer for query in attribution.queries if query.answer.security == "bogus"]
    if bogus and not has_cause:
        raise PqlabError(
            f"{len(bogus)} of {len(attribution.queries)} answers were bogus, which nothing in the experiment "
            f"explains, so the fault is pqlab's; {bogus[0].name} {bogus[0].type}: {bogus[0].extended_error_text}"
        )


def check_reassembly(observations: Observations, attribution: Attribution) -> None:
    if observations.reassembled is None:
        return
    whole = 0
    for query in attribution.queries:
        for exchange in query.exchanges:
            replies = [packet for packet in exchange.packets if not packet.is_request]
            came = [bool(packet.left_ns and packet.left_ns <= observations.ended_ns) for packet in replies]
            whole += sum(all(came[index] for index in datagram) for datagram in fragmented(replies))
    if (drops := whole - observations.reassembled) > 0:
        raise Disturbed(
            f"this machine failed to reassemble {drops} datagrams whose IP fragments all arrived; "
            "lower the loss or the rate of queries"
        )


def check_health(
    observations: Observations, attribution: Attribution, tolerance_us: int, *, alone: bool
) -> None:
    shaper, client = observations.stats["shaper"], observations.stats["client"]
    if shaper["strays"]:
        raise PqlabError(f"{shaper['strays']} packets were addressed outside the testbed; none left it")
    if too_big := attribution.fates["too-big"]:
        raise PqlabError(f"{too_big} frames were over the MTU; segmentation offload is still on")
    if drops := (shaper["kernel_drops"] or 0) + client["kernel_drops"] + observations.socket_drops:
        raise Busy(f"this machine dropped {drops} packets that the link did not")
    check_reassembly(observations, attribution)
    if attribution.unexplained:
        raise Disturbed(f"{attribution.unexplained} upstream packets belong to no query")
    sent_ns = [query.answer.sent_ns for query in attribution.queries]
    sending_us, waits = (max(sent_ns) - min(sent_ns)) / 1000, waits_in(observations.stats["waits"])
    faults = [slip_fault(client, sending_us, tolerance_us)]
    faults.append(waiting_fault(waits, len(sent_ns), sending_us, tolerance_us))
    if not alone:
        latency_us = sum(query.answer.latency_ms or 0 for query in attribution.queries) * 1000
        faults.append(sharing_fault(waits, len(sent_ns), latency_us, tolerance_us))
    faults += [lateness_fault(part, observations.stats[part], tolerance_us) for part in ("shaper", "client")]
    faults += [theft_fault(observations.usage, len(sent_ns), tolerance_us)] if observations.usage else []
    if fault := next(filter(None, faults), None):
        raise Busy(fault)


def slip_fault(client: Mapping[str, Any], sending_us: float, tolerance_us: int) -> str | None:
    if (slipped_us := client["slipped_us"] or 0) > max(tolerance_us * TAIL_FACTOR, sending_us * _SLIP_SHARE):
        return f"the client could not hold its rate: it fell {show_duration(round(slipped_us))} behind"
    return None


def theft_fault(usage: Usage, queries: int, tolerance_us: int) -> str | None:
    """It holds up every process, so a look-up can be far later than the shaper or the client alone."""
    if usage.stolen_s > max(usage.elapsed_s * _STOLEN_SHARE, queries * tolerance_us * TAIL_FACTOR / 1e6):
        return f"the hypervisor took the cores away for {show_duration(round(usage.stolen_s * 1000) * 1000)}"
    return None


def lateness_fault(part: str, stats: Mapping[str, Any], tolerance_us: int) -> str | None:
    for percentile, limit_us in (("p50", tolerance_us), ("p99", tolerance_us * TAIL_FACTOR)):
        if (late_us := stats[f"lateness_{percentile}_us"] or 0) > limit_us:
            late, limit = show_duration(round(late_us)), show_duration(limit_us)
            return f"the {part} ran {late} late at {percentile}; measurement.tolerance allows {limit}"
    return None
