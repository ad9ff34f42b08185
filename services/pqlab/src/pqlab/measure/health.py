"""Checks that a trial measured the testbed, and not the machine under it."""

from collections import Counter
from collections.abc import Mapping
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from pqlab.experiment.keys import NONE
from pqlab.experiment.levels import plan_leaves, plan_zones
from pqlab.experiment.program_rules import programs_of
from pqlab.experiment.settings import Settings
from pqlab.measure.attribution import Attribution, Batch
from pqlab.measure.records import Observations
from pqlab.measure.round_trips import datagrams_of
from pqlab.measure.survival import distinct_by_query
from pqlab.measure.usage import Usage
from pqlab.measure.verdict import Busy, Disturbed
from pqlab.measure.waits import TAIL_FACTOR, by_level, sharing_fault, waiting_fault, waits_in
from pqlab.parsing.quantities import show_duration
from pqlab.system.errors import PqlabError

# How much of its rate a client may lose to its own stalls.
_SLIP_SHARE = 0.01
# How much of one core a hypervisor may take.
_STOLEN_SHARE = 0.05
# How many of a warm trial's queries may fetch keys, as a long one outlives a real zone's TTL.
_UNWARM_SHARE = 0.01


class KeyFetches:
    """A zone whose keys are never to be had is asked nothing else. That is a result, and not a cold cache.

    Nor is it one where keys fail every time, as behind a middlebox, and a stock resolver asks the rest first.
    But keys that were still arriving when the client gave up are to be had.
    """

    def __init__(self) -> None:
        self._asked, self._fetched, self._arriving = set[str](), set[str](), set[str]()
        # Queries, by the zones whose keys they fetched.
        self._queries = Counter[frozenset[str]]()

    def add(self, batch: Batch) -> None:
        answers, exchanges = batch.answers, batch.exchanges
        zones, queries, keys = exchanges["zone"], exchanges["query"], exchanges["type"] == "DNSKEY"
        fetched = keys & ~exchanges.has("failure")
        self._asked.update(zones[~keys])
        self._fetched.update(zones[fetched])
        # A key's chunks and its file have other names than the zone.
        self._arriving.update(zones[fetched & (exchanges["name"] != zones) & ~answers.has("rcode")[queries]])
        by_query = distinct_by_query(exchanges, keys & (answers["type"] != "DNSKEY")[queries], "zone")
        self._queries.update(frozenset(zone for (zone,) in each) for each in by_query.values())

    def check_warm(self, queries: int) -> None:
        usable = (self._asked & self._fetched) | self._arriving
        count = sum(number for zones, number in self._queries.items() if zones & usable)
        if count > queries * _UNWARM_SHARE:
            zones = ", ".join(sorted(usable & set().union(*self._queries)))
            raise PqlabError(
                f"the cache was not warm: {count} of {queries} queries fetched the keys of {zones} "
                "as priming failed (see priming.jsonl) or their TTL ran out; "
                "raise the TTL of the zone's SOA or key_chunk_size, or set workload.cache to natural"
            )


def check_bogus(samples: pa.Table, settings: Settings) -> None:
    """Where only the lab's own programs handle zones that nobody strips, every answer must validate."""
    zones = [*plan_zones(settings), *plan_leaves(settings)]
    has_cause = (
        any(zone.signing.strip != NONE for zone in zones)
        or settings.validation != "any-signature"
        or [program.id for program in programs_of(settings)] != [Settings().server]
    )
    bogus = samples.filter(pc.equal(samples["security"], pa.scalar("bogus")))
    if bogus and not has_cause:
        [first] = bogus.slice(0, 1).to_pylist()
        raise PqlabError(
            f"{len(bogus)} of {len(samples)} answers were bogus, which nothing in the experiment "
            f"explains, so the fault is pqlab's; {first['name']} {first['type']}: {first['error']}"
        )


def whole_datagrams(batch: Batch, ended_ns: float) -> int:
    """Replies in IP fragments, all of which reached the resolver."""
    fragments, datagrams = datagrams_of(batch.packets, ~batch.packets["is_request"])
    left_ns = batch.packets["left_ns"][fragments]
    return len(np.setdiff1d(datagrams, datagrams[(left_ns <= 0) | (left_ns > ended_ns)]))


def check_reassembly(observations: Observations, whole: int) -> None:
    if observations.reassembled is not None and (drops := whole - observations.reassembled) > 0:
        raise Disturbed(
            f"this machine failed to reassemble {drops} datagrams whose IP fragments all arrived; "
            "lower the loss or the rate of queries"
        )


def check_health(
    observations: Observations, attribution: Attribution, whole: int, tolerance_us: int, *, alone: bool
) -> None:
    shaper, client = observations.stats["shaper"], observations.stats["client"]
    if shaper["strays"]:
        raise PqlabError(f"{shaper['strays']} packets were addressed outside the testbed; none left it")
    if too_big := attribution.too_big:
        raise PqlabError(f"{too_big} frames were over the MTU; segmentation offload is still on")
    if drops := (shaper["kernel_drops"] or 0) + client["kernel_drops"] + observations.socket_drops:
        raise Busy(f"this machine dropped {drops} packets that the link did not")
    check_reassembly(observations, whole)
    if attribution.unexplained:
        raise Disturbed(f"{attribution.unexplained} upstream packets belong to no query")
    queries, sending_us = attribution.queries, attribution.sending_ns / 1000
    waits = waits_in(observations.stats["waits"])
    faults = [slip_fault(client, sending_us, tolerance_us)]
    faults.append(waiting_fault(by_level(waits), queries, sending_us, tolerance_us))
    if not alone:
        faults.append(sharing_fault(waits, queries, attribution.latency_ms * 1000, tolerance_us))
    faults += [lateness_fault(part, observations.stats[part], tolerance_us) for part in ("shaper", "client")]
    if observations.usage:
        faults.append(theft_fault(observations.usage, queries, tolerance_us))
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
