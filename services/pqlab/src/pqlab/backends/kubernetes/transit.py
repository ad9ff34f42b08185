"""How much later than asked each measured packet crossed the pod network.

Calibration uses other ports than DNS does, and a network plugin may treat those differently. So only the measured
packets can show that nothing held them up.
"""

from typing import Any

import numpy as np
import pyarrow as pa

from pqlab.experiment.quantities import show_duration
from pqlab.measure.columns import LARGEST, Column, Columns, reduce_by, run_starts
from pqlab.measure.verdict import Disturbed
from pqlab.measure.waits import TAIL_FACTOR
from pqlab.testbed.plan import Impairment, Link

# What this module reads of a packet log.
COLUMNS = dict.fromkeys(["link", "direction", "fate", "protocol", "digest"], pa.string()) | dict.fromkeys(
    ["entered_ns", "left_ns", "bytes", "payload_bytes", "fragment_offset", "copy"], pa.int64()
)


def beyond_shaper_ns(
    link: Link, shaped: Columns, observed: Columns, *, one_clock: bool, ended_ns: int
) -> Column:
    """For each packet, its time between the shaper at the near end and the observer at the far one."""
    outward, inward = link.directions
    sent_out, sent_in = _going(shaped, outward, shaped["fate"] == "delivered"), _going(observed, inward)
    out_ns = _arrivals_ns(sent_out, _going(observed, outward))
    in_ns = _arrivals_ns(sent_in, _going(shaped, inward, shaped["copy"] < 0))
    out = (out_ns - _when_whole(sent_out, sent_out["left_ns"]))[out_ns > 0]
    back = (in_ns - _when_whole(sent_in, sent_in["entered_ns"]))[in_ns > 0]
    # By each packet's own time: a fragment that lost its first may be counted to another datagram.
    own_out, own_back = (out_ns - sent_out["left_ns"])[out_ns > 0], (in_ns - sent_in["entered_ns"])[in_ns > 0]
    shift_ns = 0 if one_clock else clock_shift_ns(own_out, own_back)
    lost = _lost(sent_out, (out_ns < 0) & (sent_out["left_ns"] <= ended_ns))
    lost += _lost(sent_in, (in_ns < 0) & (sent_in["entered_ns"] + shift_ns <= ended_ns))
    if lost:
        raise Disturbed(
            f"the pod network lost {lost} packets of the {link.name} link that the shaper did not"
        )
    return np.concatenate([out + shift_ns, back - shift_ns])


def beyond_netem_ns(link: Impairment, joined: Columns) -> Column:
    """For each packet that arrived, its time beyond the longest that netem may have held it."""
    late = []
    for direction in ("request", "reply"):
        # A fragment that never arrived may have passed netem, and waited on the node for one that did not.
        sent = _going(joined, direction, (joined["fate"] != "lost") | (joined["fragment_offset"] >= 0))
        sending_ns = sending_time_ns(sent["bytes"], link)
        queued_ns = np.cumsum(sending_ns)
        delayed_ns = sent["entered_ns"] + (link.delay_us + link.jitter_us) * 1000
        # Each is sent once it has been delayed and the one before it has been sent.
        due_ns = queued_ns + np.maximum.accumulate(delayed_ns - (queued_ns - sending_ns))
        late.append((sent["left_ns"] - _when_whole(sent, due_ns))[sent["left_ns"] > 0])
    return np.concatenate(late)


def sending_time_ns(sizes: Any, link: Impairment) -> Any:
    """Of one packet's bytes, or of a column of them."""
    return sizes * 8 * 10**9 // link.rate_bps if link.rate_bps else 0 * sizes


def judge(name: str, late_ns: Column, tolerance_us: int) -> dict[str, Any]:
    """By the rule for the shaper's own lateness. Gives the figures, for the evidence."""
    figures: dict[str, Any] = {"packets": len(late_ns)}
    for percent, limit_us in ((50, tolerance_us), (99, tolerance_us * TAIL_FACTOR)) if len(late_ns) else ():
        late_us = max(int(np.percentile(late_ns, percent, method="higher")) // 1000, 0)
        figures[f"lateness_p{percent}_us"] = late_us
        if late_us > limit_us:
            raise Disturbed(
                f"the pod network held the {name} link's packets up for {show_duration(late_us)} at p{percent}; "
                f"measurement.tolerance allows {show_duration(limit_us)}. If its plugin enforces NetworkPolicy in "
                "user space, as kind's does, set networkPolicy.enabled to false in the testbed's values"
            )
    return figures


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


def _when_whole(sent: Columns, due_ns: Column) -> Column:
    """A node that reassembles passes no fragment on before it has the last."""
    fragments = sent["fragment_offset"] >= 0
    datagrams = np.cumsum(((sent["fragment_offset"] == 0) & (sent["copy"] < 0))[fragments])
    whole_ns = due_ns.copy()
    whole_ns[fragments] = reduce_by(np.maximum, datagrams, due_ns[fragments], sent.rows + 1, -LARGEST)[
        datagrams
    ]
    return whole_ns


def clock_shift_ns(out: Column, back: Column) -> int:
    """What to add to the far clock, if the quickest packets each way took equally long (as NTP assumes)."""
    if len(out) and len(back):
        return int(back.min() - out.min()) // 2
    return int(-out.min() if len(out) else back.min() if len(back) else 0)


def _lost(sent: Columns, missing: Column) -> int:
    """A node's connection tracking rightly drops the rest: stale acknowledgements and errors, and orphaned fragments."""
    carries = (sent["payload_bytes"] > 0) & (sent["protocol"] != "icmp") & (sent["fragment_offset"] < 0)
    return int(np.sum(missing & carries & (sent["copy"] < 0)))
