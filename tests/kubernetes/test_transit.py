"""Judging each packet's way across the pod network. Needs no cluster."""

import numpy as np
import pyarrow as pa
import pytest

from pqlab.backends.kubernetes import transit
from pqlab.measure.columns import Columns
from pqlab.measure.verdict import Disturbed
from pqlab.testbed.plan import Impairment, Link

MS = 1_000_000
# 1,000 bytes take 8 ms.
SLOW = Impairment.model_validate({"delay": "10ms", "rate": "1Mbit"})
LINK = Link("leaf", "resolver", "leaf", "leaf", "leaf", SLOW)
USUAL = {"link": "leaf", "fate": "delivered", "protocol": "udp", "bytes": 1000, "payload_bytes": 958}


def log(*packets, skew_ms=0):
    """Each is a digest, a direction, when it entered and left in milliseconds, and any other columns."""
    rows = [
        USUAL
        | {"digest": digest, "direction": direction, "entered_ns": (entered + skew_ms) * MS}
        | {"left_ns": left and (left + skew_ms) * MS}
        | dict(*more)
        for digest, direction, entered, left, *more in packets
    ]
    return Columns(pa.Table.from_pylist(rows, pa.schema(transit.COLUMNS)))


def beyond_shaper(shaped, observed, skew_ms=0):
    _, late_ns = transit.beyond_shaper(
        LINK, log(*shaped), log(*observed, skew_ms=skew_ms), one_clock=not skew_ms, ended_ns=1000 * MS
    )
    return (late_ns // MS).tolist()


@pytest.mark.parametrize("skew_ms", [0, 700, -3])
def test_only_the_time_outside_the_shaper_counts(skew_ms):
    shaped = [("q", "request", 5, 15), ("r", "reply", 20, 30), ("q", "request", 40, 50)]
    observed = [("q", "request", 15, 15), ("r", "reply", 20, 20), ("q", "request", 87, 87)]
    assert beyond_shaper(shaped, observed, skew_ms) == [0, 37, 0]


def test_a_stall_of_every_query_is_not_taken_for_a_difference_of_clocks():
    shaped, observed = (
        [("q", "request", 5, 15), ("r", "reply", 56, 66)],
        [("q", "request", 55, 55), ("r", "reply", 56, 56)],
    )
    assert beyond_shaper(shaped, observed, skew_ms=9) == [20, 20]


def test_what_the_shaper_dropped_or_copied_is_not_blamed_on_the_network():
    shaped = [("q", "request", 5, None, {"fate": "lost"}), ("r", "reply", 20, None, {"fate": "lost"})]
    shaped += [("s", "reply", 40, 50), ("s", "reply", 40, 51, {"copy": 1})]
    assert beyond_shaper(shaped, [("r", "reply", 20, 20), ("s", "reply", 40, 40)]) == [0, 0]


@pytest.mark.parametrize(
    "kind",
    [
        {},
        {"fragment_offset": 0},
        *({"protocol": "tcp", "payload_bytes": 0, "tcp_flags": each} for each in ("S", "SA")),
    ],
)
def test_a_packet_that_only_the_network_lost_disturbs_the_trial(kind):
    for shaped, observed in (([("q", "request", 5, 15, kind)], []), ([], [("r", "reply", 5, 5, kind)])):
        with pytest.raises(Disturbed, match="lost 1 packets of the leaf link"):
            beyond_shaper(shaped, observed)


def test_a_node_may_drop_a_stale_acknowledgement_and_the_rest_of_a_broken_datagram():
    shaped = [("a", "request", 5, 15, {"protocol": "tcp", "payload_bytes": 0, "tcp_flags": "A"})]
    shaped += [("b", "request", 20, None, {"fragment_offset": 0, "fate": "lost"})]
    shaped += [("c", "request", 20, 30, {"fragment_offset": 960})]
    assert beyond_shaper(shaped, []) == []


def test_a_fragment_may_wait_on_the_node_for_the_last_of_its_datagram():
    shaped = [
        ("a", "request", 5, 15, {"fragment_offset": 0}),
        ("b", "request", 6, 23, {"fragment_offset": 960}),
    ]
    assert beyond_shaper(shaped, [("a", "request", 23, 23), ("b", "request", 23, 23)]) == [0, 0]


def test_a_fragment_that_lost_its_first_does_not_move_the_clock():
    first, later = {"fragment_offset": 0}, {"fragment_offset": 960}
    shaped = [("a", "request", 5, 15, first), ("b", "request", 5, 15, later), ("r", "reply", 20, 30)]
    shaped += [("c", "request", 90, None, first | {"fate": "lost"}), ("d", "request", 90, 100, later)]
    observed = [
        ("a", "request", 15, 15),
        ("b", "request", 15, 15),
        ("r", "reply", 20, 20),
        ("d", "request", 100, 100),
    ]
    assert max(beyond_shaper(shaped, observed, skew_ms=700)) == 0


def test_under_netem_the_wait_behind_other_packets_is_no_lateness():
    packets = [("a", "reply", 1, 19), ("x", "reply", 2, None, {"fate": "lost"}), ("b", "reply", 2, 27)]
    packets += [("c", "reply", 100, 148)]
    assert (transit.beyond_netem(SLOW, log(*packets)).late_ns // MS).tolist() == [0, 0, 30]


def test_a_few_stalls_among_quick_packets_are_refused():
    quick = log(*((str(n), "request", 100 * n, 100 * n + 18) for n in range(1, 51)))
    lateness = transit.beyond_netem(SLOW, quick)
    assert set(transit.judge("leaf", lateness, 1000, 50).values()) == {50, 0}
    lateness.late_ns[7] = 6 * MS
    with pytest.raises(Disturbed, match="up for 6ms at p99"):
        transit.judge("leaf", lateness, 1000, 50)


def twenty_queries(packets_each):
    due_ns = np.repeat(np.arange(1, 21), packets_each) * 1000 * MS
    return transit.Lateness(due_ns, 0 * due_ns)


@pytest.mark.parametrize(
    ("packets_each", "stalled", "by_ms", "added"),
    [(18, 3, 90, "13.5ms"), (40, 7, 90, "31.5ms"), (18, 20, 4.9, "4.9ms")],
)
def test_many_quick_packets_do_not_hide_the_one_that_holds_up_its_query(packets_each, stalled, by_ms, added):
    lateness = twenty_queries(packets_each)
    lateness.late_ns[: stalled * packets_each : packets_each] = round(by_ms * MS)
    with pytest.raises(Disturbed, match=f"up for {added} a query"):
        transit.judge("leaf", lateness, 1000, 20)


def test_packets_that_are_held_together_are_one_stall():
    lateness = twenty_queries(18)
    lateness.late_ns[:18] = 4 * MS
    assert transit.judge("leaf", lateness, 1000, 20)["stalled_per_query_us"] == 200
