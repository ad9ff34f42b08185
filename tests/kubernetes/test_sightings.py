"""Joining two observers' logs, as the kubernetes backend does under Chaos Mesh. Needs no cluster."""

import pytest

from pqlab.backends.kubernetes import sightings
from pqlab.experiment.settings import Link
from pqlab.measure.verdict import Disturbed
from pqlab.system.errors import PqlabError
from pqlab.testbed import plan

MS = 1_000_000
LINK = Link.model_validate({"delay": "10ms", "loss": "10%"})


def logs(packets, skew_ms=0):
    """From (digest, direction, sent, arrived or None), in true milliseconds: the resolver's log and a server's."""
    near, far = [], []
    for digest, direction, sent, arrived in packets:
        for log, time in zip(
            (near, far) if direction == "request" else (far, near), (sent, arrived), strict=True
        ):
            if time is not None:
                seen_ns = str((time + skew_ms * (log is far)) * MS)
                fields = {
                    "fate": "delivered",
                    "bytes": "1250" if digest == "large" else "125",
                    "fragment_offset": "",
                    "entered_ns": seen_ns,
                    "left_ns": seen_ns,
                }
                log.append({"digest": digest, "direction": direction, **fields})
    return near, far


def join(packets, skew_ms=0, link=LINK):
    return sightings.join(
        plan.Link("leaf", "resolver", "leaf", "leaf", "leaf", link),
        *logs(packets, skew_ms),
        one_clock=not skew_ms,
        ended_ns=1000 * MS,
    )


def as_packets(rows):
    def ms(text):
        return int(text) // MS if text else None

    return sorted(
        (row["digest"], row["direction"], ms(row["entered_ns"]), ms(row["left_ns"])) for row in rows
    )


@pytest.mark.parametrize("skew_ms", [0, 700, -3])
def test_times_come_out_by_the_resolvers_clock(skew_ms):
    packets = [
        ("a", "request", 5, 15),
        ("b", "reply", 16, 26),
        ("c", "reply", 16, 41),
        ("d", "request", 50, None),
    ]
    assert as_packets(join(packets, skew_ms)) == packets


def test_a_reply_that_takes_longer_to_send_does_not_move_the_clock():
    slow = Link.model_validate({"delay": "10ms", "rate": "1Mbit"})
    packets = [("a", "request", 5, 16), ("large", "reply", 17, 37)]
    assert as_packets(join(packets, 700, slow)) == packets


def test_of_identical_packets_the_one_that_had_time_to_cross_arrived():
    rows = join([("a", "request", 0, None), ("a", "request", 30, 40), ("a", "request", 35, None)])
    assert [(int(row["entered_ns"]) // MS, row["fate"]) for row in rows] == [
        (0, "lost"),
        (30, "delivered"),
        (35, "lost"),
    ]


def test_a_packet_sent_after_the_last_answer_is_not_taken_for_lost():
    assert [row["fate"] for row in join([("a", "request", 1001, None)])] == ["in-flight"]


def test_an_arrival_that_nobody_sent_is_refused():
    with pytest.raises(Disturbed, match="not seen to send"):
        join([("a", "reply", None, 5)])


def crossing(count, transit_ms, lose_every):
    return [(str(n), "request", n, None if n % lose_every == 1 else n + transit_ms) for n in range(count)]


def test_packets_that_bear_the_link_out_pass():
    sightings.check("leaf", join(crossing(500, 10, 10)), LINK, slack_us=0)


@pytest.mark.parametrize(
    ("packets", "error", "words"),
    [
        (crossing(500, 1, 10), PqlabError, "a delay of 10ms, but a packet crossed in 1ms"),
        (crossing(500, 10, 1), PqlabError, "a loss of 10%, but lost 0 of 500"),
        (crossing(500, 10, 2), Disturbed, "lost 250 of 500"),
    ],
)
def test_packets_that_contradict_the_link_are_refused(packets, error, words):
    with pytest.raises(PqlabError, match=words) as refusal:
        sightings.check("leaf", join(packets), LINK, slack_us=0)
    assert refusal.type is error
