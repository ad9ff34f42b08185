"""Whole testbeds: what a run measures."""

import json
import subprocess

import pytest

from support.lab import TOLERANT, run

# Long enough that a busy machine cannot let a reply overtake a burst of requests.
SLOW = {"delay": "40ms"}


@pytest.fixture(scope="module")
def warm(tmp_path_factory):
    settings = {"link": SLOW, "transport.retransmit_timer": "10s", "measurement": TOLERANT | {"pcap": True}}
    deliveries = [
        "udp",
        "arrf-parallel",
        "tcp-fallback",
        "tcp-first",
        "tcp-reuse",
        "qbf-2rtt",
        "qbf-1rtt",
        "sl-dnssec",
    ]
    return run(
        tmp_path_factory.mktemp("warm"),
        settings,
        {"delivery": [*deliveries, "arrf-sequential", "qbf-sequential"]},
        charts=True,
    )


@pytest.mark.parametrize(
    ("delivery", "round_trips"),
    [
        ("udp", 1),
        ("arrf-parallel", 2),
        ("arrf-sequential", 3),
        ("tcp-fallback", 3),
        ("tcp-first", 2),
        ("tcp-reuse", 1),
        ("qbf-sequential", 3),
        ("qbf-2rtt", 2),
        ("qbf-1rtt", 1),
        ("sl-dnssec", 1),
    ],
)
def test_ml_dsa_takes_the_round_trips_of_its_delivery(warm, delivery, round_trips):
    trial = warm.trial(delivery=delivery)
    assert (trial["status"], trial["secure"], trial["delivery_used_share"], trial["fallbacks"]) == (
        "ok",
        "4",
        "1",
        "0",
    )
    rows = [(row["name"], row["rcode"], row["upstream_round_trips"]) for row in warm.queries(trial)]
    assert rows == [(f"test{index}.example.test.", "NOERROR", str(round_trips)) for index in range(4)]


@pytest.mark.parametrize("delivery", ["udp", "arrf-parallel", "tcp-fallback", "qbf-1rtt"])
def test_packets_and_bytes_are_those_that_tshark_finds(warm, delivery):
    trial = warm.trial(delivery=delivery)
    for side, key in (("dst", "tx"), ("src", "rx")):
        options = ["-Y", f"ip.{side} == 198.18.0.5", "-T", "fields", "-e", "frame.len"]
        tshark = subprocess.run(
            ["tshark", "-nr", warm.file(trial, "packets.pcap"), *options], capture_output=True, check=True
        )
        frames = [int(length) for length in tshark.stdout.split()]
        assert len(frames) == 4 * float(trial[f"upstream_{key}_packets"]) > 0
        assert sum(frames) == 4 * float(trial[f"upstream_{key}_bytes"])
        assert max(frames) <= 1514


def test_a_trace_shows_who_sent_what(warm):
    trace = warm.traces(warm.trial(delivery="udp"))[0]
    hops = [
        ("client", "resolver"),
        ("resolver", "leaf"),
        ("leaf", "resolver"),
        ("leaf", "resolver"),
        ("resolver", "client"),
    ]
    assert [(packet["from"], packet["to"]) for packet in trace["packets"]] == hops


def test_a_run_keeps_its_provenance_and_charts(warm):
    provenance = json.loads((warm.folder / "run.json").read_text())
    assert provenance["versions"]["liboqs"] == "0.13.0"
    assert provenance["cells"][0]["algorithms"]["ml-dsa-44"]["number"] == 18
    assert provenance["cells"][0]["settings"]["link"]["delay"] == "40ms"
    evidence = warm.evidence(warm.trials[0])
    assert list(evidence["links"]) == ["client", "root", "tld", "leaf"]
    assert evidence["links"]["leaf"]["path"]["rtt_min_us"] >= 80_000
    assert len({zone["ds"].split()[-1] for zone in evidence["zones"].values()}) == 3
    assert all(
        (warm.folder / name).read_bytes().startswith(b"\x89PNG") for name in ("latency.png", "bytes.png")
    )
    assert (warm.trials[0]["latency_p95_ms"], warm.trials[0]["latency_note"]) == ("", "p95: too few queries")


def test_the_cache_setting_decides_what_each_query_costs(tmp_path):
    settings = {"algorithm": "ecdsa-p256", "workload": {"queries": 3, "names": 2}}
    results = run(tmp_path, settings, {"workload.cache": ["cold", "warm", "natural"]})
    costs = [[int(row["upstream_round_trips"]) for row in results.queries(trial)] for trial in results.trials]
    assert costs == [[6, 6, 6], [1, 1, 1], [6, 1, 0]]
    assert [trial["delivery_used_share"] for trial in results.trials] == ["0"] * 3


def test_slow_start_adds_a_round_trip_unless_the_window_is_larger(tmp_path):
    zones = {"root": {"algorithm": "ed25519"}, "tld": {"algorithm": "ed25519"}}
    settings = {"algorithm": "sphincs-sha2-128f", "zones": zones, "link": SLOW, "tcp": {"mss": 1220}}
    results = run(tmp_path, settings, {"tcp.initial_window": [10, 32]})
    assert [trial["upstream_round_trips"] for trial in results.trials] == ["4", "3"]
    assert max(packet["bytes"] for packet in results.traces(results.trials[0])[0]["packets"]) == 1220 + 54


def test_each_level_has_its_own_algorithm_and_delivery(tmp_path):
    zones = {
        "root": {"algorithm": "ecdsa-p256"},
        "tld": {"delivery": "sl-dnssec"},
        "leaf": {"delivery": "qbf-2rtt"},
    }
    numbers = {"ml-dsa-44": 200, "ml-kem-512": 18}
    results = run(
        tmp_path, {"zones": zones, "algorithm_numbers": numbers, "workload": {"queries": 1, "cache": "cold"}}
    )
    [trace] = results.traces(results.trials[0])
    assert trace["security"] == "secure"
    questions = [
        (each["server"], each["delivery"], each["used"]) for each in trace["exchanges"] if each["type"] == "A"
    ]
    assert questions == [
        ("root", "tcp-fallback", False),
        ("tld", "sl-dnssec", True),
        ("leaf", "qbf-2rtt", True),
    ]
    assert results.evidence(results.trials[0])["zones"]["leaf"]["ds"].split()[-3] == "200"


def test_what_cannot_be_measured_is_unsupported_with_its_reason(tmp_path):
    results = run(tmp_path, {}, {"algorithm": ["uov-ip", "uov-ip-pkc", "mayo-2"], "max_udp_size": [256, 512]})
    assert [trial["status"] for trial in results.trials] == ["unsupported"] * 5 + ["ok"]
    assert "needs at least 512" in results.trials[4]["reason"]
    assert all("a DNS message holds 65,535" in results.trials[index]["reason"] for index in (1, 3))
    assert results.trials[1]["queries"] == results.trials[1]["latency_p50_ms"] == ""


def test_a_full_answer_that_no_message_holds_is_unsupported(tmp_path):
    [trial] = run(tmp_path, {"algorithm": "sphincs-sha2-256s", "answers": {"minimal": False}}).trials
    assert trial["status"] == "unsupported" and "need 89,376 bytes" in trial["reason"]


def test_timeouts_stay_in_the_denominator(tmp_path):
    workload = {"queries": 100, "timeout": "2s", "queries_per_second": 100}
    results = run(
        tmp_path, {"algorithm": "ecdsa-p256", "links": {"client": {"loss": "8%"}}, "workload": workload}
    )
    [trial] = results.trials
    lost = [row for row in results.queries(trial) if row["security"] == "failed"]
    assert 5 < len(lost) == int(trial["failed"]) == 100 - int(trial["secure"]) < 50
    assert {(row["rcode"], row["latency_ms"], row["error"]) for row in lost} == {("", "", "timeout")}
    assert (trial["status"], trial["latency_p95_ms"], trial["latency_note"]) == (
        "ok",
        "",
        "p95: among failures",
    )
    assert float(trial["latency_p50_ms"]) >= 40


def test_loss_follows_seed_and_repetition(tmp_path):
    settings = {"algorithm": "ecdsa-p256", "links": {"client": {"loss": "20%"}}}
    settings["workload"] = {"queries": 30, "timeout": "2s", "queries_per_second": 100}
    results = run(tmp_path, settings, {"delivery": ["udp", "tcp-fallback"]}, repetitions=2)
    lost = [[trace["packets"][0]["fate"] for trace in results.traces(trial)] for trial in results.trials]
    assert lost[0] == lost[2] != lost[1] == lost[3]
