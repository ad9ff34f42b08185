"""Stock Unbound and BIND in the resolver's place, alone and behind the sidecar."""

import pytest

from support.lab import read_csv, run

# A validator needs the classical half, and the other half makes the leaf's answers large.
HYBRID = {"zones.leaf.hybrid": "ml-dsa-44", "delivery": "arrf-parallel"}
OUTSIDE = ("203.0.113.77", "2001:db8:77::1")
TLD = f"""\
$TTL 3600
@ SOA ns admin 1 2 3 4 500
@ NS ns
ns A {OUTSIDE[0]}
example NS ns1.example
ns1.example A 198.51.100.53
elsewhere NS ns.elsewhere
ns.elsewhere A {OUTSIDE[0]}
ns.elsewhere AAAA {OUTSIDE[1]}
"""
CASES = {
    "alone": HYBRID,
    "behind": {**HYBRID, "resolver_sidecar": True, "transport.retransmit_timer": "3s"},
    "post-quantum": {"algorithm": "ml-dsa-44", "ip_version": 6, "workload.cache": "cold"},
    "own-zone": {"zones.tld.file": "tld.zone", "workload": {"file": "queries.txt", "cache": "natural"}},
    # Queries overlap, and their answers share TCP segments.
    "rate": {
        "zones.leaf.hybrid": "ml-dsa-44",
        "links.leaf.delay": "50ms",
        "workload": {"queries": 40, "queries_per_second": 400},
    },
    "gives up": {
        "links.leaf.loss": "20%",
        "workload": {"queries": 60, "queries_per_second": 100, "timeout": "100ms"},
    },
    "timer": {"transport.retransmit_timer": "1s"},
    "reuse": {"delivery": "tcp-reuse"},
}
each_resolver = pytest.mark.parametrize("resolver", ["unbound", "bind"])


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    folder = tmp_path_factory.mktemp("stock")
    (folder / "tld.zone").write_text(TLD)
    (folder / "queries.txt").write_text("test0.example.test. A\nwww.elsewhere.test. A\n")
    settings = {"algorithm": "ecdsa-p256", "workload": {"queries": 2, "timeout": "30s"}}
    return run(folder, settings, {"resolver": ["unbound", "bind"]}, cases={"case": CASES})


def upstream(results, trial):
    return [row for row in read_csv(results.file(trial, "packets.csv")) if row["link"] != "client"]


def test_unbound_follows_arrfs_first_response_to_tcp_and_validates(results):
    trial = results.trial(case="alone", resolver="unbound")
    assert (trial["outcome"], trial["secure"], trial["delivery_used_share"]) == ("falls back", "2", "0")
    assert trial["outcome_reason"] == (
        "unbound does not speak arrf-parallel, and asked over TCP; "
        "unbound cannot validate ml-dsa-44, and checked only classical signatures"
    )
    received = [int(row["bytes"]) for row in upstream(results, trial) if row["direction"] == "reply"]
    assert float(trial["upstream_rx_bytes"]) * 2 == sum(received) and trial["tcp_share"] == "1"


def test_bind_gives_servfail_on_arrfs_first_response(results):
    trial = results.trial(case="alone", resolver="bind")
    assert (trial["status"], trial["outcome"]) == ("ok", "fails")
    assert {query["rcode"] for query in results.queries(trial)} == {"SERVFAIL"}
    assert "bind could not use the truncated reply of arrf-parallel" in results.output
    assert {row["protocol"] for row in upstream(results, trial)} == {"udp"}


@each_resolver
def test_behind_the_sidecar_each_answer_takes_one_arrf_exchange(results, resolver):
    trial = results.trial(case="behind", resolver=resolver)
    assert (trial["outcome"], trial["secure"], trial["delivery_used_share"]) == ("works", "2", "1")
    assert (trial["upstream_exchanges"], trial["upstream_round_trips"]) == ("1", "2")
    assert {row["protocol"] for row in upstream(results, trial)} == {"udp"}


@each_resolver
def test_a_post_quantum_chain_is_insecure_and_the_results_say_why(results, resolver):
    trial = results.trial(case="post-quantum", resolver=resolver)
    assert (trial["secure"], trial["insecure"]) == ("0", "2")
    assert f"{resolver} cannot validate ml-dsa-44, and checked nothing" in trial["outcome_reason"]
    for trace in results.traces(trial):
        assert {exchange["server"] for exchange in trace["exchanges"]} == {"root", "tld", "leaf"}
        assert max(exchange["answer_bytes"] or 0 for exchange in trace["exchanges"]) > 2420


@each_resolver
def test_at_a_rate_each_query_gets_its_own_exchange(results, resolver):
    trial = results.trial(case="rate", resolver=resolver)
    assert (trial["status"], trial["secure"], trial["tcp_share"]) == ("ok", "40", "1"), trial["reason"]
    for query, trace in zip(results.queries(trial), results.traces(trial), strict=True):
        [exchange] = (each for each in trace["exchanges"] if each["name"].startswith("test"))
        assert exchange["name"] == query["name"] and 2420 < exchange["answer_bytes"] < 2800
        assert 2420 < int(query["upstream_rx_bytes"]) < 5000
    received = [int(row["bytes"]) for row in upstream(results, trial) if row["direction"] == "reply"]
    assert float(trial["upstream_rx_bytes"]) * 40 == pytest.approx(sum(received))


def test_a_retry_after_a_time_out_stays_with_its_query(results):
    trial = results.trial(case="gives up", resolver="unbound")
    assert int(trial["failed"]) > 0, trial["reason"]
    for query, trace in zip(results.queries(trial), results.traces(trial), strict=True):
        assert {each["name"] for each in trace["exchanges"] if each["name"].startswith("test")} <= {
            query["name"]
        }


@each_resolver
def test_a_server_that_a_users_zone_names_is_sent_no_packet(results, resolver):
    trial = results.trial(case="own-zone", resolver=resolver)
    assert [query["rcode"] for query in results.queries(trial)] == ["NOERROR", "SERVFAIL"]
    assert trial["secure"] == "1" and results.evidence(trial)["processes"]["shaper"]["strays"] == 0
    asked = {row["destination"] for row in upstream(results, trial) if row["direction"] == "request"}
    assert asked == {"192.0.2.1", "192.0.2.2", "192.0.2.3"}


@each_resolver
@pytest.mark.parametrize(
    ("case", "reason"),
    [("timer", "retransmit_timer"), ("reuse", "tcp-reuse")],
)
def test_a_setting_that_a_stock_resolver_would_ignore_is_unsupported(results, resolver, case, reason):
    trial = results.trial(case=case, resolver=resolver)
    assert trial["status"] == "unsupported" and reason in trial["reason"]
