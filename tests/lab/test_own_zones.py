"""Whole testbeds: users' zone files, and the cache of signed zones."""

import os
import re
import subprocess
from pathlib import Path

import dns.zone
import pytest

from support.lab import TOLERANT, pqlab, read_csv, run, with_faulty_pqdns, write_experiment
from support.record_types import EVERY_TYPE, TROUBLES_NSD, numbered, rare_served_by
from support.servers import SERVERS

SOA = "$TTL 1h\n@ SOA ns.provider.net. admin 1 2 3 4 500\n@ NS ns.provider.net.\n"


def test_the_real_root_resolves_from_cold_with_no_packet_addressed_outside(tmp_path, outside_data):
    (tmp_path / "queries").write_text("test0.example.nl A\nnowhere A\nse DS\nwww.example.org A\n")
    zones = {"root": {"file": str(outside_data / "root.zone")}, "leaf": {"name": "example.nl"}}
    settings = {
        "zones": zones,
        "workload": {"file": "queries", "cache": "cold"},
        "measurement": TOLERANT | {"pcap": True},
    }
    results = run(tmp_path, settings)
    [trial] = results.trials
    rows = results.queries(trial)
    answers = [("NOERROR", "secure"), ("NXDOMAIN", "secure"), ("NOERROR", "secure"), ("SERVFAIL", "failed")]
    assert [(row["rcode"], row["security"]) for row in rows] == answers
    assert "outside the testbed" in rows[3]["error"]
    command = ["tshark", "-nr", results.file(trial, "packets.pcap"), "-T", "fields", "-e", "ip.dst"]
    destinations = set(subprocess.run(command, capture_output=True, text=True, check=True).stdout.split())
    assert destinations == {f"198.18.0.{host}" for host in range(1, 6)}
    # The real delegation, with its glue, is kept: only the DS is ours.
    assert results.traces(trial)[0]["exchanges"][1]["answer_bytes"] > 2700


@pytest.mark.parametrize("server", SERVERS)
def test_every_registered_type_is_served_as_secure(tmp_path, server):
    common = re.sub(TROUBLES_NSD, "", EVERY_TYPE.read_text()) if server == "nsd" else EVERY_TYPE.read_text()
    rare = rare_served_by(server)
    (tmp_path / "leaf.zone").write_text(common + "$ORIGIN example.test.\n" + numbered(rare))
    zone = dns.zone.from_text(common, relativize=False, origin="example.test.")
    asked = [f"{name} TYPE{rdataset.rdtype:d}" for name, rdataset in zone.iterate_rdatasets()]
    # The child's server is not in the testbed, and only the DS is the parent's.
    asked = [query for query in asked if "child." not in query or query.endswith("TYPE43")]
    asked += [f"r{number}.example.test {record.split()[0]}" for number, record in enumerate(rare)]
    (tmp_path / "queries").write_text("\n".join(asked))
    workload = {"file": "queries", "cache": "natural"}
    settings = {
        "algorithm": "ed25519",
        "server": server,
        "zones.leaf.file": "leaf.zone",
        "workload": workload,
    }
    results = run(tmp_path, settings | {"link": {"delay": "1ms"}})
    rows = results.queries(results.trial(status="ok"))
    assert len(rows) == len(asked) > 90
    assert [row for row in rows if (row["rcode"], row["security"]) != ("NOERROR", "secure")] == []


def test_every_level_may_be_the_users_file(tmp_path):
    (tmp_path / "root.zone").write_text(
        SOA
        + "ns.provider.net A 203.0.113.6\nnl NS ns.nl.\nns.nl A 203.0.113.7\nnl DS 1 13 2 "
        + "ab" * 32
        + "\n"
    )
    (tmp_path / "nl.zone").write_text(SOA + "shop NS ns.provider.net.\n")
    (tmp_path / "my shop.zone").write_text(SOA + "=cmd A 203.0.113.9\nwww A 203.0.113.8\n")
    zones = {
        "root": {"file": "root.zone"},
        "tld": {"file": "nl.zone"},
        "leaf": {"name": "Shop.NL", "file": "my shop.zone"},
    }
    results = run(tmp_path, {"zones": zones, "workload": {"queries": 2, "cache": "cold"}})
    rows = results.queries(results.trials[0])
    assert [(row["name"], row["security"]) for row in rows] == [
        (r"\061cmd.shop.nl.", "secure"),
        ("www.shop.nl.", "secure"),
    ]


def test_a_leaf_hidden_by_another_delegation_is_refused(tmp_path):
    (tmp_path / "nl.zone").write_text(SOA + "shop NS ns.provider.net.\n")
    experiment = write_experiment(
        tmp_path, {"zones": {"tld": {"file": "nl.zone"}, "leaf": {"name": "a.shop.nl"}}}
    )
    assert "its NS record at shop.nl. leaves no place" in pqlab("check", experiment, status=2).stderr


def test_an_answer_over_65535_bytes_is_a_named_failure(tmp_path):
    (tmp_path / "leaf.zone").write_text(
        SOA + "".join(f"c{step} CNAME c{step + 1}\n" for step in range(3)) + "c3 A 192.0.2.9\n"
    )
    (tmp_path / "queries").write_text("c0.example A\nc3.example A\n")
    zones = {"leaf": {"name": "example", "file": "leaf.zone", "algorithm": "sphincs-sha2-128f"}}
    results = run(tmp_path, {"zones": zones, "workload": {"file": "queries"}})
    large, small = results.queries(results.trials[0])
    assert (large["rcode"], large["security"], small["security"]) == ("SERVFAIL", "failed", "secure")
    assert "65535" in large["error"].replace(",", "")


def test_zones_are_signed_again_only_when_content_changes_or_signatures_run_low(tmp_path):
    env = os.environ | {"PQLAB_ZONE_CACHE": str(tmp_path / "cache")}
    (tmp_path / "leaf.zone").write_text(SOA + "$INCLUDE hosts\n")

    def signed_after_a_run(host):
        (tmp_path / "hosts").write_text(f"{host} A 192.0.2.9\n")
        zones = {"leaf": {"name": "example", "file": "leaf.zone"}}
        results = run(tmp_path, {"zones": zones, "workload": {"queries": 1}}, env=env)
        assert [(row["name"], row["rcode"]) for row in results.queries(results.trials[0])] == [
            (f"{host}.example.", "NOERROR")
        ]
        return {path.stat().st_mtime_ns for path in Path(tmp_path, "cache").glob("signed/*/signed.zone")}

    first = signed_after_a_run("a")
    assert len(first) == 2 and signed_after_a_run("a") == first
    second = signed_after_a_run("b")
    assert len(second - first) == 1
    for stamp in Path(tmp_path, "cache").glob("signed/*/expiration"):
        stamp.write_text(str(int(stamp.read_text()) - 29 * 86_400))
    assert len(signed_after_a_run("b") - second) == 2
    # Each earlier run's results were kept.
    assert read_csv(tmp_path / "out/earlier-1/queries.csv")[0]["name"] == "a.example."


def test_a_tld_that_would_not_be_measured_gets_a_warning(tmp_path):
    (tmp_path / "nl.zone").write_text(SOA + "shop NS ns.provider.net.\n")
    (tmp_path / "queries").write_text("test0.example.nl A\nwww.shop.nl A\n")
    zones = {"tld": {"file": "nl.zone"}, "leaf": {"name": "example.nl"}}

    def warnings(**workload):
        return pqlab("check", write_experiment(tmp_path, {"zones": zones, "workload": workload})).stderr

    assert "nl.zone: every query is for the leaf" in warnings()
    assert "1 queries are for names above the leaf" in warnings(file="queries")
    assert warnings(cache="cold") == ""


def test_a_file_of_another_origin_names_the_setting_to_change(tmp_path):
    (tmp_path / "nl.zone").write_text("$ORIGIN nl.\n" + SOA)
    experiment = write_experiment(tmp_path, {"zones.tld.file": "nl.zone"})
    assert "or set zones.tld.name" in pqlab("check", experiment, status=2).stderr


def test_records_that_a_parser_might_change_validate_from_every_server(tmp_path):
    (tmp_path / "leaf.zone").write_text(SOA + 'i ISDN "150862028003217"\ns SVCB 1 . key65535\n')
    (tmp_path / "queries").write_text("i.example ISDN\ns.example SVCB\n")
    settings = {
        "algorithm": "ecdsa-p256",
        "zones": {"leaf": {"name": "example", "file": "leaf.zone"}},
        "workload": {"file": "queries"},
    }
    results = run(tmp_path, settings, {"server": list(SERVERS)})
    assert [trial["secure"] for trial in results.trials] == ["2"] * len(SERVERS)


def test_an_origin_with_the_punctuation_of_zone_files_resolves_from_every_server(tmp_path):
    settings = {"algorithm": "ecdsa-p256", "zones": {"leaf": {"name": r"a\(b\;\"\032.test"}}}
    results = run(tmp_path, settings, {"server": list(SERVERS)})
    assert [trial["secure"] for trial in results.trials] == ["4"] * len(SERVERS)


def test_a_cell_that_cannot_be_signed_fails_alone(tmp_path):
    fault = "'--origin=bad.test.' in sys.argv and (print('no such luck', file=sys.stderr), sys.exit(2))"
    env = with_faulty_pqdns(tmp_path, "sign", fault) | {"PQLAB_ZONE_CACHE": str(tmp_path / "cache")}
    matrix = {"zones.leaf.name": ["bad.test", "good.test"]}
    bad, good = run(tmp_path, {"algorithm": "ecdsa-p256"}, matrix, env=env, status=1).trials
    assert (bad["status"], bad["reason"], good["status"]) == ("failed", "signing: no such luck", "ok")
