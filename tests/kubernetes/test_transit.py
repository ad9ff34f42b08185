"""Judging each packet's way across the pod network. Needs no cluster."""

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
    late_ns = transit.beyond_shaper_ns(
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


def test_a_packet_that_only_the_network_lost_disturbs_the_trial():
    with pytest.raises(Disturbed, match="lost 1 packets of the leaf link"):
        beyond_shaper([("q", "request", 5, 15)], [])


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
    assert (transit.beyond_netem_ns(SLOW, log(*packets)) // MS).tolist() == [0, 0, 30]


def test_a_few_stalls_among_quick_packets_are_refused():
    quick = log(*((str(n), "request", 100 * n, 100 * n + 18) for n in range(1, 51)))
    late_ns = transit.beyond_netem_ns(SLOW, quick)
    assert transit.judge("leaf", late_ns, 1000) == {"packets": 50, "lateness_p50_us": 0, "lateness_p99_us": 0}
    late_ns[7] = 6 * MS
    with pytest.raises(Disturbed, match="up for 6ms at p99"):
        transit.judge("leaf", late_ns, 1000)
