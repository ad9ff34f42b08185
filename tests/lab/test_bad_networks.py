"""Bursts, reordering, copies, small MTUs, IPv6 and the sidecar's timer and window, on real packets."""

import subprocess
from collections import Counter
from itertools import groupby, pairwise

import pytest
from scipy.stats import binomtest

from support.lab import TOLERANT, read_csv, run

# Only the leaf's answers are large, and only its link is impaired, which keeps priming and calibration short.
LARGE_LEAF = {"algorithm": "ecdsa-p256", "zones.leaf.algorithm": "ml-dsa-44"}
COUNTS = ("round_trips", "tx_packets", "rx_packets", "tx_bytes", "rx_bytes")
CASES = {
    "plain": {"delivery": "arrf-parallel"},
    "copies": {"delivery": "arrf-parallel", "links.leaf.duplicate": "100%"},
    "copies-tcp": {"links.leaf.duplicate": "100%"},
    "copies-udp": {"delivery": "udp", "links.leaf.duplicate": "100%"},
    "reordered": {"delivery": "qbf-1rtt", "links.leaf.reorder": "50%", "workload.queries": 20},
    "reordered-udp": {
        "delivery": "udp",
        "links.leaf.reorder": "50%",
        "link.mtu": 576,
        "workload.queries": 20,
    },
    "udp": {"delivery": "udp", "link.mtu": 1280},
    "udp-6": {"delivery": "udp", "link.mtu": 1280, "ip_version": 6, "measurement.pcap": True},
    "arrf-6": {"delivery": "arrf-parallel", "ip_version": 6},
    "bare-6": {"server": "nsd", "server_sidecar": False, "ip_version": 6},
    "narrow-6": {"link.mtu": 576, "ip_version": 6},
    "window": {"delivery": "arrf-parallel", "max_udp_size": 512, "transport.window": 2},
    "timer": {
        "delivery": "arrf-parallel",
        "links.leaf.delay": "50ms",
        "transport": {"retransmit_timer": "40ms", "retries": 100},
    },
    "outages": {
        "delivery": "udp",
        "link": {"delay": "1ms", "rate": "unlimited"},
        "links.leaf": {"loss": "20%", "loss_duration": "20ms"},
        "transport": {"retransmit_timer": "50ms", "retries": 100},
        "workload": {"queries": 200, "queries_per_second": 200},
    },
    "queue": {
        "delivery": "qbf-1rtt",
        "max_udp_size": 512,
        "links.leaf": {"rate": "256kbit", "queue": 2},
        "transport": {"retransmit_timer": "200ms", "retries": 20},
        "workload.queries": 1,
    },
    "bursts": {
        "delivery": "qbf-1rtt",
        "link.delay": "1ms",
        "links.leaf": {"loss": "20%", "loss_burst": 4},
        "transport": {"retransmit_timer": "10ms", "retries": 100},
        "workload.queries": 200,
    },
}
# A stalled machine must not look like loss, nor let a reply overtake a burst of requests.
PATIENT = {"transport.retransmit_timer": "3s", "links.leaf.delay": "40ms"}


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    cases = {name: case if "transport" in case else PATIENT | case for name, case in CASES.items()}
    return run(tmp_path_factory.mktemp("networks"), LARGE_LEAF, cases={"case": cases})


def counts(results, case):
    trial = results.trial(case=case)
    assert (trial["secure"], trial["outcome"]) == (trial["queries"], "works"), trial["reason"]
    return tuple(float(trial[f"upstream_{name}"]) for name in COUNTS)


def leaf_packets(results, case, direction):
    rows = read_csv(results.file(results.trial(case=case), "packets.csv"))
    rows = [row for row in rows if (row["link"], row["direction"]) == ("leaf", direction)]
    return sorted(rows, key=lambda row: int(row["entered_ns"]))


def test_copies_count_as_received_but_neither_as_sent_nor_as_round_trips(results):
    round_trips, sent, _, sent_bytes, _ = counts(results, "plain")
    copied = counts(results, "copies")
    assert (copied[0], copied[1], copied[3]) == (round_trips, sent, sent_bytes) and round_trips == 2
    replies = leaf_packets(results, "copies", "reply")
    assert Counter(row["copy"] for row in replies) == {"": len(replies) / 2, "1": len(replies) / 2}
    assert (copied[2], copied[4]) == (len(replies) / 4, sum(int(row["bytes"]) for row in replies) / 4)
    assert (counts(results, "copies-tcp")[0], counts(results, "copies-udp")[0]) == (3, 1)


@pytest.mark.parametrize("case", ["reordered", "reordered-udp"])
def test_reordered_packets_overtake_each_other_and_cost_no_round_trip(results, case):
    left = [int(row["left_ns"]) for row in leaf_packets(results, case, "reply")]
    assert sum(earlier > later for earlier, later in pairwise(left)) >= 3
    assert counts(results, case)[0] == 1 and results.trial(case=case)["retransmissions"] == "0"


def test_burst_loss_comes_in_runs_and_every_answer_still_arrives(results):
    fates = [row["fate"] for row in leaf_packets(results, "bursts", "request")]
    runs = [len(list(group)) for fate, group in groupby(fates) if fate == "lost"]
    # Independent loss of 20% has runs of 1.25.
    assert 2.5 < sum(runs) / len(runs) < 6 and 0.1 < sum(runs) / len(fates) < 0.3
    assert counts(results, "bursts")


def test_an_outage_takes_all_the_fragments_of_an_answer_or_none(results):
    replies = leaf_packets(results, "outages", "reply")
    fates = [
        {row["fate"] for row in group}
        for _, group in groupby(replies, lambda row: (row["asker_port"], row["dns_id"]))
    ]
    # Independent loss of 20% would take part of a third of them, and all of one in 25.
    assert fates.count({"lost"}) > fates.count({"lost", "delivered"})
    assert results.trial(case="outages")["status"] == "ok"


def test_what_a_shallow_queue_drops_counts_as_lost(results):
    trial = results.trial(case="queue")
    fates = Counter(
        row["fate"] for way in ("request", "reply") for row in leaf_packets(results, "queue", way)
    )
    assert (trial["secure"], set(fates)) == ("1", {"delivered", "queue-full"}), trial["reason"]
    assert float(trial["lost_packets"]) == fates["queue-full"]


def test_ipv6_adds_20_bytes_a_packet_and_8_a_fragment(results):
    trips, sent, received, sent_bytes, received_bytes = counts(results, "plain")
    assert counts(results, "arrf-6") == (
        trips,
        sent,
        received,
        sent_bytes + 20 * sent,
        received_bytes + 20 * received,
    )
    datagram = counts(results, "udp")[4] - counts(results, "udp")[2] * (14 + 20)
    fragments = -(-datagram // (1280 - 48))
    assert counts(results, "udp-6")[2::2] == (fragments, datagram + fragments * (14 + 48)) and fragments == 3
    assert counts(results, "bare-6")[0] == 3


def test_tshark_reads_the_ipv6_fragments_as_the_answers(results):
    pcap = results.file(results.trial(case="udp-6"), "packets.pcap")
    command = ["tshark", "-r", pcap, "-Tfields", "-eip.src", "-eipv6.fragment.count", "-edns.rrsig.algorithm"]
    rows = subprocess.run(command, capture_output=True, text=True, check=True).stdout.splitlines()
    assert set(rows) == {"\t\t", "\t3\t18"} and rows.count("\t3\t18") == 4


def test_ipv6_below_its_smallest_mtu_is_unsupported(results):
    trial = results.trial(case="narrow-6")
    assert (trial["status"], trial["reason"]) == ("unsupported", "link.mtu: IPv6 needs at least 1,280")


def test_a_small_mtu_bounds_every_frame(results):
    assert max(int(row["bytes"]) for row in leaf_packets(results, "reordered-udp", "reply")) == 14 + 572


def test_the_window_bounds_the_requests_of_a_round_trip(results):
    round_trips, sent, *_ = counts(results, "window")
    assert sent == 6 and 1 + 3 <= round_trips < sent


def test_a_timer_below_the_round_trip_repeats_requests_though_none_is_lost(results):
    trial = results.trial(case="timer")
    assert (trial["lost_packets"], trial["retransmitted_share"]) == ("0", "1")
    assert counts(results, "timer")[1] == counts(results, "plain")[1] + int(trial["retransmissions"]) / 4


def test_the_share_of_qbf_exchanges_that_lose_a_packet_is_as_the_paper_expects(tmp_path):
    settings = {
        "algorithm": "ecdsa-p256",
        "zones.leaf.algorithm": "sphincs-sha2-128s",
        "delivery": "qbf-1rtt",
        "answers": {"minimal": False, "compression": False},
        "links.leaf.loss": "1%",
        "workload": {"queries": 60, "names": 1},
        "measurement": TOLERANT,
    }
    results = run(tmp_path, settings | {"transport.retransmit_timer": "500ms"}, repetitions=4)
    queries = read_csv(results.folder / "queries.csv")
    assert {query["security"] for query in queries} == {"secure"}
    [packets] = {
        int(query["upstream_tx_packets"]) + int(query["upstream_rx_packets"])
        for query in queries
        if query["retransmissions"] == query["lost_packets"] == "0"
    }
    repeated = sum(query["retransmissions"] != "0" for query in queries)
    interval = binomtest(repeated, len(queries)).proportion_ci(0.95)
    # The paper's 37% is for 46 packets; this answer takes one fragment more.
    assert packets == 48 and interval.low < 1 - 0.99**packets < interval.high
    assert sum(float(trial["retransmitted_share"]) for trial in results.trials) * 60 == pytest.approx(
        repeated, abs=0.01
    )
