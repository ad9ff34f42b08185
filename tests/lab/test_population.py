"""Several name servers for a zone, and a population of them on paths of their own."""

import asyncio
import json
import re
from collections import Counter
from pathlib import Path

import dns.zone
import jsonschema_rs
import pytest

from pqlab.backends.local.network import setup_script
from pqlab.experiment.describe import flat_settings
from pqlab.experiment.levels import leaf_of, plan_leaves
from pqlab.experiment.population import paths_by_leaf, plan_hosts
from pqlab.experiment.schema import experiment_schema
from pqlab.kinds.registry import KINDS, kind_of, load_experiment, parse_experiment
from pqlab.measure.waits import Waits, by_level, waiting_fault
from pqlab.runner.run import check_inputs
from pqlab.system.errors import InputError
from pqlab.testbed.compile import compile_network
from pqlab.testbed.probes import probed_links
from pqlab.zones.cache import ZoneCache
from pqlab.zones.hierarchy import build_hierarchy
from pqlab.zones.inputs import Inputs
from support.lab import read_csv, run, write_experiment

PATHS = [{"share": "75%", "delay": "8ms"}, {"share": "25%", "delay": "45ms", "loss": "1%"}]
AS_TEXT = "delay=8ms share=75%; delay=45ms loss=1% share=25%"
PATIENT = {"retransmit_timer": "2s"}


def settings_of(**settings):
    return parse_experiment(json.dumps({"settings": settings}), Path("e.yaml")).cells[0].settings


def population(servers, **leaves):
    return {"count": servers, "servers": servers, **leaves}


def test_each_leafs_keys_and_delegation_have_a_ttl_of_their_own_and_the_zones_above_keep_theirs(tmp_path):
    settings = settings_of(algorithm="ed25519", leaves={"count": 8}, ttl={"leaf_keys": "60s"})
    _, tld, leaf = asyncio.run(build_hierarchy(settings, Inputs(), ZoneCache(tmp_path)))

    def ttl(zone, name, type_):
        records = dns.zone.from_file(str(zone.signed.file), zone.plan.origin, relativize=False)
        return records.find_rdataset(name, type_).ttl

    keys = {each.plan.origin: ttl(each, each.plan.origin, "DNSKEY") for each in (leaf, *leaf.siblings)}
    assert len(set(keys.values())) == 8 and keys["example.test."] == 60
    assert 30 <= min(keys.values()) < 40 and 80 <= max(keys.values()) <= 90
    for type_ in ("DS", "NS"):
        assert {origin: ttl(tld, origin, type_) for origin in keys} == keys
    assert ttl(tld, "test.", "DNSKEY") == 86_400


def from_file(folder, content, **leaves):
    (folder / "paths.csv").write_bytes(content if isinstance(content, bytes) else content.encode())
    return load_experiment(
        write_experiment(folder, {"leaves": population(4, paths_file="paths.csv", **leaves)})
    )


def test_paths_are_dealt_by_share_among_the_first_servers_too_and_keep_what_they_do_not_name():
    settings = settings_of(leaves=population(40, paths=PATHS), links={"leaf": {"mtu": 1400, "loss": "2%"}})
    links = [link.impairment for link in compile_network(settings).links[3:]]
    assert Counter((link.delay_us, link.loss, link.mtu) for link in links) == {
        (8000, 0.02, 1400): 30,
        (45_000, 0.01, 1400): 10,
    }
    assert Counter(link.delay_us for link in links[:8]) == {8000: 6, 45_000: 2}
    assert kind_of("resolution").subject(settings).round_trip_ms is None


def test_each_leaf_has_its_servers_on_different_hosts_and_the_hosts_share_the_leaves_evenly():
    leaves = plan_leaves(settings_of(zones={"leaf": {"servers": 3}}, leaves={"count": 10, "servers": 4}))
    assert {len(set(leaf.servers)) for leaf in leaves} == {3}
    assert sorted(Counter(each.host for leaf in leaves for each in leaf.servers).values()) == [7, 7, 8, 8]


def test_both_servers_of_a_leaf_are_on_a_rare_path_as_often_as_by_chance():
    leaves = {"count": 1000, "servers": 40, "paths": [PATHS[0], PATHS[1] | {"name": "far"}]}
    paths = Counter(paths_by_leaf(settings_of(zones={"leaf": {"servers": 2}}, leaves=leaves)).values())
    # 1000 * 10/40 * 9/39 is 58.
    assert 40 <= paths["far"] <= 76


@pytest.mark.parametrize("version", ["4", "6"])
def test_the_largest_testbed_gives_no_address_twice_and_has_only_real_mac_addresses(version):
    zones = {level: {"servers": 13} for level in ("root", "tld")}
    settings = settings_of(zones=zones, leaves=population(250), ip_version=version)
    assert len({host.server.address for host in plan_hosts(settings)}) == 276
    words = setup_script(compile_network(settings)).split()
    assert {len(word) for word in words if word.startswith("02:00:")} == {17}


def test_a_query_counts_for_the_paths_to_all_servers_of_its_zone():
    leaves = {"count": 2, "servers": 4, "paths": [PATHS[0] | {"name": "near"}, PATHS[1]]}
    by_leaf = paths_by_leaf(settings_of(zones={"leaf": {"servers": 2}}, leaves=leaves))
    assert by_leaf == {"example.test.": "near", "example-1.test.": "near | delay=45ms loss=1%"}
    questions = [
        ("A.b.Example.test.", "A"),
        ("example.test", "SOA"),
        ("example.test.", "DS"),
        ("test.", "NS"),
    ]
    assert [leaf_of(*each, by_leaf) for each in questions] == ["example.test.", "example.test.", None, None]


def test_paths_come_back_from_the_line_that_stores_and_forms_hold():
    named = [PATHS[0] | {"name": "New York", "block": ["tcp", "ip-fragments"], "rate": "unlimited"}, PATHS[1]]
    settings = settings_of(leaves=population(4, paths=named))
    assert settings_of(leaves=population(4, paths=flat_settings(settings)["leaves.paths"])) == settings


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"leaves": population(251)}, "use 1 to 250"),
        ({"zones": {"root": {"servers": 14}}}, "use 1 to 13"),
        ({"leaves": {"count": 3, "servers": 4}}, "some would hold no zone; raise leaves.count to 4"),
        ({"leaves": population(2), "zones": {"leaf": {"servers": 3}}}, "each leaf has 3 servers"),
        ({"leaves": {"count": 9, "paths": PATHS}}, "loss=1% gets none of the servers; raise leaves.servers"),
        ({"zones": {"tld": {"paths": PATHS}}}, "raise zones.tld.servers"),
        ({"leaves": population(4, paths=PATHS[:1])}, "the shares add up to 75%"),
        ({"leaves": population(4, paths=[PATHS[0], {"delay": "1ms"}])}, "give every path a share"),
        ({"leaves": population(4, paths=[{"delay": "1ms"}] * 1001)}, "give 1 to 1,000 paths"),
        (
            {"leaves": population(4, paths=[PATHS[0], {"dealy": "1ms"}])},
            r"paths.2.dealy .* did you mean delay",
        ),
        ({"leaves": population(4, paths=[{"name": "n" * 65}])}, "up to 64 characters"),
        ({"leaves": population(4, paths=["8ms"])}, "give it keys"),
        ({"leaves": population(4, paths=PATHS[0])}, "write a list"),
        ({"leaves": population(4, paths="delay=8ms delay=9ms")}, "put a semicolon between paths"),
        (
            {"leaves": population(4, paths=PATHS), "link": {"jitter": "9ms"}},
            "on the path delay=8ms, link.jitter",
        ),
        ({"leaves": population(4, paths=PATHS), "zones": {"leaf": {"paths": PATHS}}}, "remove one of them"),
    ],
)
def test_a_population_that_cannot_be_meant_is_refused_with_the_cause(settings, cause):
    with pytest.raises(InputError, match=cause):
        settings_of(**settings)


def test_a_mistake_in_a_path_is_named_with_its_line():
    text = "settings:\n  leaves.paths:\n    - {share: 50%}\n    - {share: 50%, loss: 150%}\n"
    with pytest.raises(InputError, match=r"e\.yaml:4: leaves\.paths\.2\.loss is 150%; use 0% to 100%"):
        parse_experiment(text, Path("e.yaml"))


def test_the_schema_knows_the_keys_of_a_path():
    is_valid = jsonschema_rs.validator_for(experiment_schema(KINDS)).is_valid
    assert is_valid({"settings": {"leaves": {"paths": PATHS}, "zones.tld.paths": AS_TEXT}})
    assert is_valid({"matrix": {"leaves.paths": [PATHS, [{"block": ["tcp"]}]]}})
    assert not is_valid({"settings": {"leaves": {"paths": [{"dealy": "8ms"}]}}})


@pytest.mark.parametrize(
    "content",
    [
        "share,delay,loss\n75%,8ms,\n25%,45ms,1%\n",
        '\ufeffsep=;\r\nShare;Delay;Loss;\r\n"75,00 %";8 ms\r\n;;;\r\n25,00 %;45,0 ms;1%;\r\n',
        "Our paths, May\n\nshare (%),delay_ms,Loss [%]\n75,8,\n# far\n25,45,1\n0,99,\n",
        "share\tdelay\tloss\n75%\t8ms\n25%\t45ms\t1%".encode("utf-16"),
    ],
)
def test_a_paths_file_is_read_as_spreadsheets_save_it(tmp_path, content):
    assert flat_settings(from_file(tmp_path, content).cells[0].settings)["leaves.paths"] == AS_TEXT


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("share,dealy\n100%,8ms\n", "paths.csv:1: the column dealy is not known; did you mean delay"),
        ("share,delay (RTT)\n100%,80ms\n", r"paths.csv:1: the column delay_\(rtt\) is not known"),
        ("delay,delay\n1ms,8ms\n", "paths.csv:1: there are two columns delay"),
        ("share,delay\n\n100%,8\n", "paths.csv:3: delay is 8; it needs a unit"),
        ("delay (ms)\n8,5\n", "paths.csv:2: 5 is under no heading"),
        ("share,delay\n75%,8ms\n", "paths.csv: the shares add up to 75%"),
        ("75%,8ms\n25%,45ms\n", "no line names the columns"),
        pytest.param("delay\n" + "8ms\n" * 1001, "paths.csv:1002: the limit is 1,000 paths", id="rows"),
        pytest.param("delay\n" + "\n" * 262_144, "over the limit of 262,144 bytes", id="bytes"),
    ],
)
def test_a_bad_paths_file_is_refused_with_its_line(tmp_path, content, cause):
    with pytest.raises(InputError, match=cause):
        from_file(tmp_path, content)


def test_a_paths_file_beside_paths_is_refused(tmp_path):
    with pytest.raises(InputError, match=r"leaves\.paths is set too"):
        from_file(tmp_path, "delay\n8ms\n", paths=PATHS)


def test_a_file_with_more_rows_than_servers_is_sampled_evenly_with_a_warning_and_kept_with_the_run(tmp_path):
    experiment = from_file(tmp_path, "delay\n" + "".join(f"{ms}ms\n" for ms in range(1, 101)))
    hosts, inputs = plan_hosts(experiment.cells[0].settings), asyncio.run(check_inputs(experiment))
    assert sorted(host.link.delay_us // 1000 for host in hosts[2:]) == [13, 38, 63, 88]
    assert "96 of its 100 paths get none of the 4 servers" in inputs.warnings[0]
    assert list(inputs.sha256) == list(experiment.files.values()) == [tmp_path / "paths.csv"]


def test_a_small_testbed_has_every_link_probed_and_a_large_one_a_link_of_each_kind():
    def probed(servers):
        links = compile_network(settings_of(leaves=population(servers, paths=PATHS))).links
        return [link.impairment.delay_us for link in probed_links(links)]

    assert len(probed(37)) == 40
    assert probed(38) == [10_000, 10_000, 8000, 45_000]


def test_stalls_that_are_spread_over_many_servers_still_disturb_a_trial():
    waits = {f"leaf-{number}-server": Waits(0, 6_000_000, 50, 1, 6_000_000) for number in range(1, 101)}
    assert waiting_fault(waits, 1000, 1e8, 1000) is None
    assert "leaf-server waited 6ms at a time" in waiting_fault(by_level(waits), 1000, 1e8, 1000)


def test_each_query_crosses_its_own_servers_link_and_is_reported_with_its_path(tmp_path):
    (tmp_path / "paths.csv").write_text("name,delay,block\nnear,1ms\nfar,30ms\nwalled,1ms,tcp\n")
    settings = {
        "link": {"delay": "1ms", "rate": "unlimited"},
        "zones": {"root": {"servers": 2}},
        "leaves": {"count": 3, "servers": 3, "paths_file": "paths.csv"},
        "workload": {"queries": 6, "cache": "cold", "timeout": "60s"},
        "transport": PATIENT,
        "delivery": "qbf-1rtt",
    }
    results = run(tmp_path, settings)
    trial = results.trial(status="ok")
    hosts = {"near": "leaf-1", "walled": "leaf-2", "far": "leaf-3"}
    assert [query["path"] for query in results.queries(trial)] == [*hosts] * 2
    floors_ms = []
    for trace, host in zip(results.traces(trial), [*hosts.values()] * 2, strict=True):
        assert {packet["to"] for packet in trace["packets"] if "leaf" in packet["to"]} == {host}
        asked = (each for each in trace["packets"] if each["from"] == "resolver" and each.get("round_trip"))
        servers = {each["round_trip"]: each["to"] for each in asked}
        floors_ms.append(2 * (1 + sum(30 if server == "leaf-3" else 1 for server in servers.values())))
    assert float(trial["latency_floor_ms"]) == pytest.approx(sum(floors_ms) / 6, abs=0.5)
    assert results.evidence(trial)["links"]["leaf-2"]["path"]["blocked"] == ["tcp"]


def test_sl_dnssec_has_a_key_for_each_leaf_of_a_server_and_a_dead_path_has_its_failures(tmp_path):
    paths = [{"share": "50%", "name": "alive"}, {"share": "50%", "name": "dead", "loss": "100%"}]
    settings = {
        "link": {"delay": "1ms"},
        "leaves": {"count": 4, "servers": 2, "paths": paths},
        "workload": {"queries": 4, "timeout": "3s"},
        "transport": {"retransmit_timer": "500ms", "retries": 0, "tcp_fallback": False},
        "delivery": "sl-dnssec",
    }
    results = run(tmp_path, settings)
    queries = results.queries(results.trial(status="ok"))
    assert [(each["path"], each["security"], each["delivery_used"]) for each in queries] == [
        ("alive", "secure", "1"),
        ("dead", "failed", "0"),
    ] * 2
    [table] = results.folder.rglob("paths.csv")
    assert [(row["path"], row["queries"], row["unanswered"]) for row in read_csv(table)] == [
        ("alive", "2", "0"),
        ("dead", "2", "2"),
    ]


def test_unbound_answers_every_query_though_one_of_two_servers_drops_everything(tmp_path):
    paths = [{"share": "50%", "loss": "100%"}, {"share": "50%"}]
    settings = {
        "resolver": "unbound",
        "algorithm": "ecdsa-p256",
        "link": {"delay": "1ms"},
        "zones": {"leaf": {"servers": 2, "paths": paths}},
        "workload": {"queries": 12, "timeout": "60s"},
    }
    results = run(tmp_path, settings)
    trial = results.trial(status="ok", secure="12")
    packets = [packet for trace in results.traces(trial) for packet in trace["packets"]]
    assert {packet["from"] for packet in packets} == {"client", "resolver", "leaf-2"}


@pytest.mark.parametrize(
    ("delivery", "timers", "fault"),
    [
        ("tcp-fallback", "bind", {"loss": "100%"}),
        ("tcp-fallback", "bind", {"block": "tcp"}),
        ("tcp-reuse", "unbound", {"loss": "100%"}),
        ("sl-dnssec", "unbound", {"loss": "100%"}),
    ],
)
def test_every_query_is_answered_though_one_of_two_servers_is_out_of_reach(tmp_path, delivery, timers, fault):
    settings = {
        "delivery": delivery,
        "transport": {"timers": timers},
        "link": {"delay": "1ms"},
        "zones": {"leaf": {"servers": 2, "paths": [{"share": "50%"} | fault, {"share": "50%"}]}},
        "workload": {"queries": 8, "cache": "natural", "timeout": "60s"},
    }
    results = run(tmp_path, settings)
    for trace in results.traces(results.trial(status="ok", secure="8")):
        answers = {each["from"] for each in trace["packets"] if each["to"] == "resolver"}
        assert "leaf-2" in answers


def test_a_dead_server_costs_a_query_one_wait_on_tcp_and_keys_come_from_the_other_web_server(tmp_path):
    settings = {
        # So far that the live server's timer comes near a dead one's that has merely doubled.
        "link": {"delay": "25ms"},
        "zones": {"leaf": {"servers": 2, "paths": [{"share": "50%", "loss": "100%"}, {"share": "50%"}]}},
        "leaves": {"count": 20},
        "workload": {"queries": 20, "cache": "natural", "queries_per_second": 20, "timeout": "60s"},
    }
    cases = {"tcp": {"delivery": "tcp-reuse"}, "web": {"algorithm": "falcon-512", "key_delivery": "http"}}
    results = run(tmp_path, settings, cases={"case": cases})
    assert results.trial(case="web")["secure"] == "20"
    trial = results.trial(case="tcp", secure="20", tcp_share="1")
    for trace in results.traces(trial):
        assert sum(bool(each.get("failure")) for each in trace["exchanges"]) <= 1


def test_a_warm_cache_has_primed_every_server_of_the_zone(tmp_path):
    settings = {"delivery": "tcp-reuse", "link": {"delay": "1ms"}, "zones": {"leaf": {"servers": 6}}}
    results = run(tmp_path, settings | {"workload": {"queries": 30}}, repetitions=2)
    # The choice is random, and priming misses a server once in a hundred trials.
    assert "1" in [trial["upstream_round_trips"] for trial in results.trials]


def test_on_many_paths_an_approach_that_fails_is_ranked_too_and_after_the_others(tmp_path):
    settings = {
        "link": {"delay": "1ms"},
        "leaves": population(2, paths=[{"share": "50%"}, {"share": "50%", "block": "tcp"}]),
        "workload": {"queries": 40, "queries_per_second": 40, "cache": "natural", "timeout": "4s"},
        "transport": PATIENT,
    }
    cases = {name: {"delivery": name} for name in ("tcp-first", "qbf-1rtt")}
    results = run(tmp_path, settings, cases={"approach": cases}, repetitions=2)
    rows = read_csv(results.folder / "ranking.csv")
    assert [(row["approach"], row["unanswered_rank"]) for row in rows] == [
        ("qbf-1rtt", "1"),
        ("tcp-first", "2"),
    ]
    assert re.search(r"^tcp-first +ml-dsa-44 +2 +50% +50 ", results.output, re.MULTILINE)
