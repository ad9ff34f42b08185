"""How much later than asked each measured packet crossed the pod network.

Calibration uses other ports than DNS does, and a network plugin may treat those differently. So only the measured
packets can show that nothing held them up.
"""

from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from pqlab.measure.columns import LARGEST, Column, Columns, reduce_by, run_starts
from pqlab.measure.verdict import Disturbed
from pqlab.measure.waits import TAIL_FACTOR
from pqlab.parsing.quantities import show_duration
from pqlab.testbed.plan import Impairment, Link

# What this module reads of a packet log.
COLUMNS = dict.fromkeys(
    ["link", "direction", "fate", "protocol", "tcp_flags", "digest"], pa.string()
) | dict.fromkeys(["entered_ns", "left_ns", "bytes", "payload_bytes", "fragment_offset", "copy"], pa.int64())


class Lateness(NamedTuple):
    """Of each packet that arrived: when it should have, and how much later it did."""

    due_ns: Column
    late_ns: Column


def beyond_shaper(
    link: Link, shaped: Columns, observed: Columns, *, one_clock: bool, ended_ns: int
) -> Lateness:
    """The way between the shaper at the near end and the observer at the far one."""
    outward, inward = link.directions
    sent_out, sent_in = _going(shaped, outward, shaped["fate"] == "delivered"), _going(observed, inward)
    out_ns = _arrivals_ns(sent_out, _going(observed, outward))
    in_ns = _arrivals_ns(sent_in, _going(shaped, inward, shaped["copy"] < 0))
    # By each packet's own time: a fragment that lost its first may be counted to another datagram.
    own_out, own_back = (out_ns - sent_out["left_ns"])[out_ns > 0], (in_ns - sent_in["entered_ns"])[in_ns > 0]
    shift_ns = 0 if one_clock else clock_shift_ns(own_out, own_back)
    missing_out = (out_ns < 0) & (sent_out["left_ns"] <= ended_ns) & ~_orphans(_going(shaped, outward))
    missing_in = (in_ns < 0) & (sent_in["entered_ns"] + shift_ns <= ended_ns)
    if lost := _lost(sent_out, missing_out) + _lost(sent_in, missing_in):
        raise Disturbed(
            f"the pod network lost {lost} packets of the {link.name} link that the shaper did not"
        )
    due_out, due_in = _when_whole(sent_out, sent_out["left_ns"]), _when_whole(sent_in, sent_in["entered_ns"])
    due_ns = np.concatenate([due_out[out_ns > 0], due_in[in_ns > 0] + shift_ns])
    return Lateness(due_ns, np.concatenate([out_ns[out_ns > 0] + shift_ns, in_ns[in_ns > 0]]) - due_ns)


def beyond_netem(link: Impairment, joined: Columns) -> Lateness:
    """A packet is due after the longest that netem may have held it."""
    due, left = [], []
    for direction in ("request", "reply"):
        # A fragment that never arrived may have passed netem, and waited on the node for one that did not.
        sent = _going(joined, direction, (joined["fate"] != "lost") | (joined["fragment_offset"] >= 0))
        sending_ns = sending_time_ns(sent["bytes"], link)
        queued_ns = np.cumsum(sending_ns)
        delayed_ns = sent["entered_ns"] + (link.delay_us + link.jitter_us) * 1000
        # Each is sent once it has been delayed and the one before it has been sent.
        due_ns = queued_ns + np.maximum.accumulate(delayed_ns - (queued_ns - sending_ns))
        due.append(_when_whole(sent, due_ns)[sent["left_ns"] > 0])
        left.append(sent["left_ns"][sent["left_ns"] > 0])
    return Lateness(np.concatenate(due), np.concatenate(left) - np.concatenate(due))


def sending_time_ns(sizes: Any, link: Impairment) -> Any:
    """Of one packet's bytes, or of a column of them."""
    return sizes * 8 * 10**9 // link.rate_bps if link.rate_bps else 0 * sizes


def judge(name: str, lateness: Lateness, tolerance_us: int, queries: int) -> dict[str, Any]:
    """By the rule for the shaper's own lateness, and by the query: one late packet of many holds up an answer.

    Gives the figures, for the evidence.
    """
    figures: dict[str, Any] = {"packets": len(lateness.late_ns)}
    if not figures["packets"]:
        return figures
    median_ns, tail_ns = np.percentile(lateness.late_ns, [50, 99], method="higher")
    for key, words, found_ns, limit_us in (
        ("lateness_p50_us", "at p50", median_ns, tolerance_us),
        ("lateness_p99_us", "at p99", tail_ns, tolerance_us * TAIL_FACTOR),
        ("stalled_per_query_us", "a query", _stalled_ns(lateness, tolerance_us) / queries, tolerance_us),
    ):
        figures[key] = late_us = max(int(found_ns) // 1000, 0)
        if late_us > limit_us:
            raise Disturbed(
                f"the pod network held the {name} link's packets up for {show_duration(late_us)} {words}; "
                f"measurement.tolerance allows {show_duration(limit_us)}. If its plugin enforces NetworkPolicy in "
                "user space, as kind's does, set networkPolicy.enabled to false in the testbed's values"
            )
    return figures


def _stalled_ns(lateness: Lateness, tolerance_us: int) -> int:
    """How long any packet that came later than the tolerance was overdue. Those held together count once."""
    due_ns, late_ns = (each[lateness.late_ns > tolerance_us * 1000] for each in lateness)
    order = np.argsort(due_ns)
    until_ns = np.maximum.accumulate((due_ns + late_ns)[order])
    return int(np.sum(until_ns - np.maximum(due_ns[order], np.append(0, until_ns)[:-1])))


def _going(log: Columns, direction: str, among: Column | bool = True) -> Columns:
    """In the order in which they were sent."""
    chosen = among & (log["direction"] == direction) & (log["fate"] != "stray")
    return Columns(log.table.filter(chosen).sort_by("entered_ns"))


def _arrivals_ns(sent: Columns, seen: Columns) -> Column:
    """When each was seen, or -1. Identical packets are paired in their order."""
    digests: Any = pa.concat_tables([sent.table, seen.table])["digest"].combine_chunks()
    numbers = digests.dictionary_encode().indices.to_numpy().astype(np.int64)
    ours, theirs = _numbered(numbers[: sent.rows]), _numbered(numbers[sent.rows :])
    _, places, partners = np.intersect1d(ours, theirs, assume_unique=True, return_indices=True)
    arrivals_ns = np.full(sent.rows, -1)
    arrivals_ns[places] = seen["entered_ns"][partners]
    return arrivals_ns


def _numbered(numbers: Column) -> Column:
    """Each number made unique, by how many of its kind came before."""
    order, places = np.argsort(numbers, kind="stable"), np.arange(len(numbers))
    before = np.empty_like(places)
    before[order] = places - np.maximum.accumulate(places * run_starts(numbers[order]))
    return numbers << 32 | before


def _datagrams(sent: Columns) -> tuple[Column, Column]:
    """Which are IP fragments, and a number for the datagram of each."""
    fragments = sent["fragment_offset"] >= 0
    return fragments, np.cumsum(((sent["fragment_offset"] == 0) & (sent["copy"] < 0))[fragments])


def _when_whole(sent: Columns, due_ns: Column) -> Column:
    """A node that reassembles passes no fragment on before it has the last."""
    (fragments, datagrams), whole_ns = _datagrams(sent), due_ns.copy()
    last_ns = reduce_by(np.maximum, datagrams, due_ns[fragments], sent.rows + 1, -LARGEST)
    whole_ns[fragments] = last_ns[datagrams]
    return whole_ns


def _orphans(shaped: Columns) -> Column:
    """Of the packets that the shaper delivered, the fragments whose datagram it did not deliver whole."""
    (fragments, datagrams), delivered = _datagrams(shaped), shaped["fate"] == "delivered"
    orphans = np.zeros(shaped.rows, bool)
    orphans[fragments] = np.isin(datagrams, datagrams[~delivered[fragments]])
    return np.asarray(orphans[delivered])


def clock_shift_ns(out: Column, back: Column) -> int:
    """What to add to the far clock, if the quickest packets each way took equally long (as NTP assumes)."""
    if len(out) and len(back):
        return int(back.min() - out.min()) // 2
    return int(-out.min() if len(out) else back.min() if len(back) else 0)


def _lost(sent: Columns, missing: Column) -> int:
    """A node's connection tracking rightly drops the rest: stale acknowledgements and errors."""
    needed = (sent["payload_bytes"] > 0) | np.isin(sent["tcp_flags"], ["S", "SA"])
    return int(np.sum(missing & needed & (sent["protocol"] != "icmp") & (sent["copy"] < 0)))
