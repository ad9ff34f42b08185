"""Realistic load, on real packets."""

import asyncio
import re
from collections import Counter

import pytest
from scipy.stats import chisquare

from pqlab.kinds.registry import load_experiment
from pqlab.system.errors import InputError
from pqlab.zones.inputs import Inputs
from pqlab.zones.workload import plan_traffic
from support.lab import TOLERANT, read_csv, run, write_experiment

SERVERS = ["coredns", "bind", "nsd", "knot"]
POST_QUANTUM = {"example.test.", "example-1.test."}
DRAWN = {"cache": "natural", "zipf": 1, "types": "A 50%, AAAA 30%, NAPTR 20%", "missing": "20%"}


def settings_of(folder, settings):
    return load_experiment(write_experiment(folder, settings)).cells[0].settings


def traffic(folder, settings, seed="1/1"):
    return asyncio.run(plan_traffic(settings_of(folder, settings), Inputs(), seed))


@pytest.mark.parametrize("workload", [{"queries": 40}, {"replay": "domains.txt"}])
def test_a_workload_that_reaches_few_leaves_still_meets_the_post_quantum_share(tmp_path, workload):
    (tmp_path / "domains.txt").write_text("".join(f"www.domain{index}.org A\n" for index in range(40)))
    settings = {
        "algorithm": "ml-dsa-44",
        "leaves": {"count": 200, "post_quantum": "25%"},
        "workload": workload,
    }
    adopted = {"example.test.", *(f"example-{index}.test." for index in range(1, 50))}
    leaves = [query.name.split(".", 1)[1] for query in traffic(tmp_path, settings).measured]
    assert len(set(leaves)) == 40
    assert 9 <= sum(leaf in adopted for leaf in leaves) <= 11


@pytest.fixture(scope="module")
def population(tmp_path_factory):
    pace = {"queries_per_second": 200, "duration": "1s", "warm_up": "500ms", "clients": 4, "timeout": "30s"}
    settings = {
        "algorithm": "ecdsa-p256",
        "zones": {"leaf": {"algorithm": "ml-dsa-44"}},
        "leaves": {"count": 8, "post_quantum": "25%"},
        "link": {"delay": "1ms"},
        "workload": DRAWN | pace | {"names": 20},
        "measurement": TOLERANT | {"cpu": True},
    }
    return run(tmp_path_factory.mktemp("population"), settings, {"server": SERVERS})


@pytest.mark.parametrize("server", SERVERS)
def test_every_leaf_validates_and_only_the_post_quantum_share_needs_tcp(population, server):
    trial = population.trial(server=server)
    assert (trial["queries"], trial["secure"]) == ("200", "200")
    protocols = {}
    for trace in population.traces(trial):
        for packet in trace["packets"]:
            if packet["to"] == "leaf":
                protocols.setdefault(trace["exchanges"][packet["exchange"]]["zone"], set()).add(
                    packet["protocol"]
                )
    assert len(protocols) == 8
    assert {zone for zone, used in protocols.items() if "tcp" in used} == POST_QUANTUM


def test_missing_names_and_types_get_the_answers_of_their_kind(population):
    trial = population.trial(server="coredns")
    queries = population.queries(trial)
    assert all((query["rcode"] == "NXDOMAIN") == ("missing" in query["name"]) for query in queries)
    assert 25 <= sum(query["rcode"] == "NXDOMAIN" for query in queries) <= 55
    sizes = {
        trace["type"]: exchange["answer_bytes"]
        for trace in population.traces(trial)
        for exchange in trace["exchanges"]
        if re.fullmatch(r"test\d\.example-[2-7]\.test\.", exchange["name"]) and exchange["zone"] != "test."
    }
    # An address of 16 bytes in place of 4; no NAPTR record, so a signed SOA and a signed NSEC.
    assert sizes["AAAA"] - sizes["A"] == 12
    assert sizes["NAPTR"] > sizes["A"] + 64


def test_clients_take_turns_from_ports_of_their_own(population):
    packets = read_csv(population.file(population.trial(server="coredns"), "packets.csv"))
    asked = Counter(
        row["asker_port"] for row in packets if (row["link"], row["direction"]) == ("client", "request")
    )
    assert list(asked.values()) == [50] * 4


def test_counters_cover_the_measured_phase_and_agree_with_the_packets(population):
    trial = population.trial(server="coredns")
    traces, counters = population.traces(trial), population.evidence(trial)["usage"]["resolver"]
    exchanges = [(trace, index) for trace in traces for index in range(len(trace["exchanges"]))]
    assert (counters["queries"], counters["upstream_asks"]) == (200, len(exchanges))
    assert population.evidence(trial)["processes"]["resolver"]["queries"] == 300
    # A query that waits for another's exchange has none of its own, and is no hit either.
    silent = sum(not trace["exchanges"] for trace in traces)
    assert silent - counters["shared_waits"] <= round(float(trial["cache_hit_share"]) * 200) <= silent
    assert 0 < silent < 200
    over_tcp = sum(
        any(packet["exchange"] == index and packet["protocol"] == "tcp" for packet in trace["packets"])
        for trace, index in exchanges
    )
    assert float(trial["tcp_share"]) == pytest.approx(over_tcp / len(exchanges), abs=1e-6)
    assert 1 <= int(trial["tcp_connections_peak"]) <= over_tcp
    assert 0 < float(trial["post_quantum_validation_share"]) < 1
    assert float(trial["validations_per_query"]) * 200 >= len(exchanges)


@pytest.mark.parametrize("server", SERVERS)
def test_every_part_has_its_cpu_and_memory(population, server):
    trial = population.trial(server=server)
    for part in ("resolver", "resolver_sidecar", "servers", "server_sidecars"):
        assert float(trial[f"{part}_cpu_ms"]) > 0
        assert int(trial[f"{part}_memory_bytes"]) > 1_000_000
    used = population.evidence(trial)["usage"]["processes"]
    # The root is asked nothing once the cache is warm. What it took to start must not count.
    assert used["root-sidecar"]["cpu_s"] < used["leaf-sidecar"]["cpu_s"] / 4


def test_a_name_is_fetched_again_only_once_its_ttl_has_run_out(tmp_path):
    workload = {"cache": "natural", "names": 1, "queries_per_second": 10, "duration": "2s", "timeout": "30s"}
    matrix = {"ttl": [{"hosts": "1h"}, {"hosts": "1s"}, {"hosts": "1s", "keys": "1s"}]}
    results = run(tmp_path, {"algorithm": "ed25519", "link": {"delay": "0ms"}, "workload": workload}, matrix)
    asked = [
        Counter(
            each["type"]
            for trace in results.traces(trial)
            for each in trace["exchanges"]
            if each["server"] == "leaf"
        )
        for trial in results.trials
    ]
    assert [(each["A"] > 1, each["DNSKEY"] > 1) for each in asked] == [
        (False, False),
        (True, False),
        (True, True),
    ]


def test_leaves_and_names_are_drawn_by_zipfs_law(tmp_path):
    settings = {"leaves": {"count": 20}, "workload": DRAWN | {"queries": 20_000, "names": 5, "zipf": 0.8}}
    queries = traffic(tmp_path, settings).measured
    present = [query.name.split(".", 1) for query in queries if "missing" not in query.name]
    for part, size in ((0, 5), (1, 20)):
        seen = [count for _, count in Counter(name[part] for name in present).most_common()]
        weights = [rank**-0.8 for rank in range(1, size + 1)]
        assert chisquare(seen, [len(present) * weight / sum(weights) for weight in weights]).pvalue > 1e-4
    types = Counter(query.type for query in queries)
    assert chisquare([types["A"], types["AAAA"], types["NAPTR"]], [10_000, 6_000, 4_000]).pvalue > 1e-4
    assert len(present) == pytest.approx(16_000, abs=200)


def test_cells_of_a_repetition_ask_the_same_and_repetitions_favour_other_leaves(tmp_path):
    def asked(share, seed):
        leaves = {"count": 100, "post_quantum": share}
        return traffic(tmp_path, {"leaves": leaves, "workload": DRAWN | {"queries": 300}}, seed).measured

    assert asked("5%", "1/1") == asked("25%", "1/1")
    favourites = {
        Counter(query.name.split(".")[1] for query in asked("5%", f"1/{n}")).most_common(1)[0][0]
        for n in range(3)
    }
    assert len(favourites) == 3


@pytest.mark.parametrize(
    "text", ["A 60%, AAAA 40%", "a: 60 %; aaaa=40%", "A 60,0% TYPE28 40%", {"A": "60%", "AAAA": "40%"}]
)
def test_a_mix_of_types_is_read_as_people_write_it(tmp_path, text):
    assert settings_of(tmp_path, {"workload": {"types": text}}).workload.types == "A 60%, AAAA 40%"


RATE = {"queries_per_second": 100}


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"workload": {"types": "A 60%, AAAA 30%"}}, "add up to 90%"),
        ({"workload": {"types": "A 0.6, AAAA 0.4"}}, "needs a unit"),
        ({"workload": {"types": "AXFR"}}, "cannot be asked for AXFR"),
        ({"workload": {"zipf": "nan"}}, "use 0 to 4"),
        ({"workload": RATE | {"zipf": 1}}, "set workload.cache to natural"),
        ({"workload": {"duration": "1s"}}, "it needs a rate"),
        ({"workload": RATE | {"duration": "1h"}}, "360,000 queries; the limit is 100,000"),
        ({"workload": RATE | {"duration": "1s", "queries": 5}}, "already sets the length"),
        ({"workload": {"replay_speed": 1}}, "nothing to replay"),
        ({"ramp": {"p99": "1s"}}, "in steps of workload.duration"),
        ({"ramp": {"p99": "1s"}, "workload": RATE | {"duration": "500ms", "names": 9}}, "needs 100 queries"),
        ({"ramp": {"p99": "1s"}, "workload": RATE | {"duration": "1s"}}, "set workload.names"),
        ({"ttl": {"hosts": "1.5s"}}, "whole number of seconds"),
        ({"ttl": {"missing": "4min", "leaf_keys": "5min"}}, "half of ttl.leaf_keys"),
        ({"ttl": {"missing": "1h", "keys": "5min"}}, "no longer than its SOA"),
        ({"leaves": {"count": 5, "post_quantum": "5%"}}, "rounds to all or none"),
        ({"leaves": {"count": 2, "post_quantum": "50%"}, "algorithm": "ed25519"}, "is classical"),
        ({"leaves": {"classical": "falcon-512"}}, "use a classical algorithm"),
        ({"leaves": {"count": 10_000}, "workload": {"names": 101}}, "the limit is 1,000,000"),
    ],
)
def test_a_workload_that_cannot_be_meant_is_refused_with_the_cause(tmp_path, settings, cause):
    with pytest.raises(InputError, match=cause):
        traffic(tmp_path, settings)


def test_a_trial_ends_at_its_precision_or_at_its_count_and_is_judged_every_ten_queries(tmp_path):
    settings = {"algorithm": "ecdsa-p256", "link": {"jitter": "2ms"}, "workload": {"queries": 25}}
    results = run(tmp_path, settings, {"workload.precision": ["100%", "0.001%"]})
    assert [(trial["status"], trial["secure"]) for trial in results.trials] == [("ok", "10"), ("ok", "25")]
    assert [len(results.queries(trial)) for trial in results.trials] == [10, 25]


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"link.loss": "1%"}, "loss"),
        ({"links.root.loss": "1%"}, "loss"),
        ({"algorithm": "ml-dsa-44-mtl", "zone_change": "5%"}, "a zone that changes"),
        ({"workload.missing": "10%"}, "a mix"),
        ({"zones.leaf.servers": 2}, "several"),
        ({"workload.queries_per_second": 10}, "a rate"),
    ],
)
def test_a_trial_may_not_end_early_where_slow_queries_are_rare(tmp_path, settings, cause):
    with pytest.raises(InputError, match=f"workload.precision.*with {cause}.*by luck"):
        settings_of(tmp_path, settings | {"workload.precision": "1%"})
