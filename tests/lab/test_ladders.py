"""Merkle Tree Ladder mode on real packets."""

import json

import pytest

from pqlab.pqdns.catalogue import load_catalogue
from support.lab import pqlab, read_csv, run
from support.servers import SERVERS

MTL = "ml-dsa-44-mtl"
# Nothing is lost, so a timer that ran out on a busy machine would only add packets.
FAST = {
    "link": {"delay": "1ms"},
    "zones": {"leaf": {"name": "example."}},
    "transport": {"retransmit_timer": "30s"},
}
# Of 8 hosts, test3 and test7 change.
CHANGING = FAST | {"algorithm": MTL, "zone_change": "25%", "workload": {"queries": 8, "timeout": "60s"}}


def counts(trial):
    return trial["status"], trial["secure"], float(trial["ladder_hits"]), float(trial["full_fetches"])


def exchanges(results, trial):
    causes = {json.loads(line)["cause"] for line in results.file(trial, "answers.jsonl").open()}
    return [
        row
        for row in map(json.loads, results.file(trial, "exchanges.jsonl").open())
        if row["cause"] in causes
    ]


def answer_bytes(name, signature_bytes):
    """Header, question, the A record, its RRSIG by `example.`, and OPT."""
    return 12 + (len(name) + 1 + 4) + (12 + 4) + (12 + 18 + 9 + signature_bytes) + 11


def test_a_warm_ladder_answers_1000_names_in_one_udp_round_trip_at_the_formulas_sizes(tmp_path):
    results = run(
        tmp_path,
        FAST
        | {"algorithm": MTL, "delivery": "tcp-fallback", "workload": {"queries": 1000, "timeout": "60s"}},
    )
    trial = results.trial()
    assert counts(trial) == ("ok", "1000", 1000, 0)
    columns = ("upstream_round_trips", "upstream_tx_packets", "upstream_rx_packets", "tcp_share")
    assert [float(trial[column]) for column in columns] == [1, 1, 1, 0]

    # The apex has 3 leaves, then each host in canonical order has its A and its NSEC: 2,005 in all.
    hosts = sorted(["ns1", *(f"test{number}" for number in range(1000))])
    heights = [height for height in (10, 9, 8, 7, 6, 4, 2, 0) for _ in range(2**height)]
    siblings = {f"{host}.example.": heights[3 + 2 * place] for place, host in enumerate(hosts)}
    expected = {
        name: answer_bytes(name, 77 + 16 * count) for name, count in siblings.items() if "test" in name
    }
    assert {row["name"]: row["answer_bytes"] for row in exchanges(results, trial)} == expected
    assert float(trial["upstream_rx_bytes"]) == pytest.approx(42 + sum(expected.values()) / 1000, abs=0.01)

    primed = [json.loads(line) for line in results.file(trial, "exchanges.jsonl").open()]
    [full] = (row for row in primed if (row["zone"], row["type"], row["ladder"]) == ("example.", "A", "full"))
    assert full["answer_bytes"] == answer_bytes("test0.example.", 2537 + 16 * 10 + 32 * 8)
    assert len(read_csv(results.folder / "ladders.csv")) == 1


def test_after_the_zone_changes_every_delivery_fetches_one_new_ladder(tmp_path):
    deliveries = load_catalogue().deliveries
    results = run(tmp_path, CHANGING, {"delivery": [row.id for row in deliveries]})
    for delivery in deliveries:
        trial = results.trial(delivery=delivery.id)
        if delivery.needs_kem:
            # MACs stand in for every signature.
            assert (trial["secure"], trial["ladder_hits"], trial["full_fetches"]) == ("8", "", "")
            continue
        assert (*counts(trial), float(trial["fallbacks"])) == ("ok", "8", 7, 1, 0), delivery.id
        # The old ladder serves until a changed record is asked for.
        assert [row["name"] for row in exchanges(results, trial) if row["ladder"] == "full"] == [
            "test3.example."
        ]


def test_every_name_server_serves_the_changed_zone(tmp_path):
    results = run(tmp_path, CHANGING, {"server": [id_ for id_ in SERVERS if id_ != "coredns"]})
    assert {counts(trial) for trial in results.trials} == {("ok", "8", 7, 1)}


def test_hits_follow_the_cache_the_option_and_the_sidecar(tmp_path):
    # Cold, the root and the leaf each send their keys and an answer.
    expected = {
        "cold": ({"workload": {"cache": "cold"}}, 0, 16),
        "natural": ({"workload": {"cache": "natural"}}, 3, 4),
        "no option": ({"sig_tag": False}, 0, 4),
        "no sidecar": ({"server_sidecar": False, "zone_change": "50%"}, 3, 1),
    }
    cases = {"case": {name: settings for name, (settings, _, _) in expected.items()}}
    results = run(
        tmp_path, FAST | {"algorithm": MTL, "workload": {"queries": 4, "timeout": "60s"}}, cases=cases
    )
    found = {name: counts(results.trial(case=name)) for name in expected}
    assert found == {name: ("ok", "4", hits, full) for name, (_, hits, full) in expected.items()}


@pytest.mark.parametrize(("kind", "reason"), [("sizes", "ladders"), ("primitives", "whole zone")])
def test_kinds_that_need_one_signature_size_are_unsupported(tmp_path, kind, reason):
    (tmp_path / "experiment.yaml").write_text(f"version: 1\nkind: {kind}\nsettings: {{algorithm: {MTL}}}\n")
    pqlab("run", tmp_path / "experiment.yaml", "--out", tmp_path / "out")
    [trial] = read_csv(tmp_path / "out/trials.csv")
    assert trial["status"] == "unsupported"
    assert reason in trial["reason"]
