"""Online signing on whole testbeds, the operations of each side, and the ranking."""

import pytest

from pqlab.kinds.registry import load_experiment
from pqlab.pqdns.catalogue import load_catalogue
from support.lab import TOLERANT, read_csv, run
from support.programs import ROOT

ONLINE = {"signing": "online"}
CASES = {
    "offline": {},
    "online": ONLINE,
    "sl-dnssec": {"delivery": "sl-dnssec"},
    "twice": ONLINE | {"delivery": "tcp-fallback"},
    "hybrid": ONLINE | {"hybrid": "ecdsa-p256", "combined_key": True, "validation": "post-quantum"},
    "rolling": ONLINE | {"rollover": "zsk-switched", "leaves.count": 2, "delivery": "arrf-parallel"},
    "large keys": {"zones.leaf": ONLINE | {"algorithm": "uov-ip", "key_delivery": "chunked"}},
    "no sidecar": ONLINE | {"server_sidecar": False},
    "macs": ONLINE | {"delivery": "sl-dnssec"},
    "ladders": ONLINE | {"algorithm": "ml-dsa-44-mtl"},
}
SERVER = [f"server_{name}_per_query" for name in ("signatures", "decapsulations", "key_derivations", "macs")]
RESOLVER = [f"resolver_{name}_per_query" for name in ("encapsulations", "key_derivations", "macs")]


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    settings = {
        "delivery": "qbf-1rtt",
        "zones": {"leaf": {"name": "example."}},
        "transport": {"retransmit_timer": "10s"},
        "workload": {"queries": 4, "timeout": "30s"},
        "measurement": TOLERANT | {"cpu": True},
    }
    return run(tmp_path_factory.mktemp("run"), settings, cases={"approach": CASES}, charts=True)


@pytest.mark.parametrize(
    ("approach", "server", "resolver", "verifications"),
    [
        ("offline", "0000", "000", "1"),
        ("online", "1000", "000", "1"),
        ("sl-dnssec", "0111", "111", "0"),
        # Once for the answer that is then truncated, and once over TCP.
        ("twice", "2000", "000", "1"),
        ("hybrid", "2000", "000", "1"),
        ("rolling", "1000", "000", "1"),
        ("large keys", "1000", "000", "1"),
    ],
)
def test_each_side_does_the_operations_of_the_papers_table(
    results, approach, server, resolver, verifications
):
    trial = results.trial(approach=approach)
    assert (trial["status"], trial["secure"]) == ("ok", "4"), trial
    assert [trial[column] for column in SERVER + RESOLVER] == [*server, *resolver]
    assert trial["validations_per_query"] == verifications


@pytest.mark.parametrize(
    ("approach", "reason"), [("no sidecar", "server_sidecar"), ("macs", "MAC"), ("ladders", "MTL")]
)
def test_what_cannot_be_signed_online_says_why(results, approach, reason):
    trial = results.trial(approach=approach)
    assert trial["status"] == "unsupported" and reason in trial["reason"]


def test_an_axis_named_approach_is_ranked(results):
    rows = {row["approach"]: row for row in read_csv(results.folder / "ranking.csv")}
    assert rows.keys() == CASES.keys() and "Approaches, ranked" in results.output
    assert (rows["large keys"]["bytes_rank"], rows["sl-dnssec"]["bytes_rank"]) == ("1", "2")
    assert rows["offline"]["bytes_rank"] == rows["online"]["bytes_rank"]
    assert (rows["sl-dnssec"]["amplification_rank"], rows["macs"]["amplification_rank"]) == ("1", "")
    trial = results.trial(approach="online")
    parts = sum(float(trial[f"{part}_cpu_ms"]) for part in ("resolver_host", "servers", "server_sidecars"))
    assert float(rows["online"]["total_cpu_ms"]) == pytest.approx(parts, rel=1e-3)


def test_the_ready_ranking_leaves_no_approach_out():
    cells = [cell.settings for cell in load_experiment(ROOT / "experiments/every-approach.yaml").cells]
    catalogue = load_catalogue()
    lacking = {row.id for row in catalogue.deliveries} - {each.delivery for each in cells}
    assert not lacking, "give each a case in experiments/every-approach.yaml"
    assert {each.key_delivery for each in cells} == {row.id for row in catalogue.key_deliveries}
    assert {each.algorithm for each in cells} >= {row.id for row in catalogue.algorithms if row.ladder}
    assert {each.signing for each in cells} == {"offline", "online"}
