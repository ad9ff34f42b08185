"""A user's resolver, name server and delivery in a testbed, beside pqlab's own."""

import json
import os
import re
import sys

import pytest

from support.lab import TOLERANT, pqlab, run
from support.own_programs import RESOLVER, programs_folder, shipped

COUNTS = ["upstream_round_trips", "upstream_tx_packets", "upstream_rx_packets", "upstream_rx_bytes"]
# Each name twice, so that a resolver must forget.
TWICE = {"queries": 4, "names": 2, "timeout": "60s"}
CLASSICAL = {"algorithm": "ecdsa-p256", "zones": {"leaf": {"name": "example.test."}}}


def run_with(folder, programs, settings, cases, **more):
    env = os.environ | {"PQLAB_PROGRAMS": str(programs)}
    return run(folder, settings, env=env, cases={"case": cases}, **more)


def python(code, **more):
    return {"command": [sys.executable, "-u", "-c", code], **more}


@pytest.fixture(scope="module")
def compared(tmp_path_factory):
    folder = tmp_path_factory.mktemp("own")
    programs = programs_folder(folder, mine=RESOLVER, my_server=shipped("nsd"))
    cases = {
        "ours": {"transport.retransmit_timer": "10s"},
        "resolver": {"resolver": "mine", "measurement.cpu": True},
        "server": {"server": "my-server"},
        "slices": {"algorithm": "ml-dsa-44", "delivery": "slices"},
        "slices, cold": {"algorithm": "ml-dsa-44", "delivery": "slices", "workload.cache": "cold"},
        "slices for a resolver": {
            "hybrid": "ml-dsa-44",
            "delivery": "slices",
            "resolver": "mine",
            "resolver_sidecar": True,
        },
        "knot": {"resolver": "knot-resolver"},
        "knot, cold": {"resolver": "knot-resolver", "workload.cache": "cold"},
        "knot, hybrid": {"resolver": "knot-resolver", "hybrid": "ml-dsa-44"},
        "powerdns": {"resolver": "powerdns", "zones.root.servers": 2},
        "powerdns, hybrid": {"resolver": "powerdns", "hybrid": "ml-dsa-44", "workload.cache": "cold"},
    }
    return run_with(folder, programs, CLASSICAL | {"workload": TWICE}, cases)


def test_every_program_validates_every_answer(compared):
    assert [(trial["status"], trial["secure"]) for trial in compared.trials] == [("ok", "4")] * 11


@pytest.mark.parametrize("case", ["resolver", "server", "knot", "powerdns"])
def test_a_warm_query_costs_what_it_costs_with_our_programs(compared, case):
    """In one query of each name's second turn at least: a stall of the machine can fire a resolver's timer."""
    [ours] = {tuple(row[key] for key in COUNTS) for row in compared.queries(compared.trial(case="ours"))[:1]}
    again = compared.queries(compared.trial(case=case))[2:]
    assert ours in {tuple(row[key] for key in COUNTS) for row in again}


def test_a_restart_empties_a_cache_on_disk_and_its_cpu_is_no_querys(compared):
    for trace in compared.traces(compared.trial(case="knot, cold")):
        keys = {
            each["name"] for each in trace["exchanges"] if each["type"] == "DNSKEY" and each["started_ms"] > 0
        }
        assert keys == {".", "test.", "example.test."}
    restarted = compared.trial(case="resolver")
    assert compared.file(restarted, "logs/resolver.log").read_text().count("start of service") == 4
    assert float(restarted["resolver_cpu_ms"]) > 0


def test_a_deliverys_packets_are_counted_on_the_link(compared):
    for row in compared.queries(compared.trial(case="slices")):
        # Its timer may fire on a busy machine, and then everything is sent again.
        times = 1 + int(row["retransmissions"])
        assert [int(row[key]) for key in COUNTS] == [1, times, 3 * times, 2677 * times]
    cold = compared.trial(case="slices, cold")
    assert (cold["upstream_round_trips"], cold["upstream_exchanges"]) == ("6", "6")
    assert compared.file(cold, "logs/resolver-leaf-proxy.log").read_text().count("listening") == 2 + 4


def test_a_run_records_a_users_hash_and_a_shipped_version(compared):
    versions = json.loads((compared.folder / "run.json").read_text())["versions"]
    assert all(re.fullmatch("sha256:[0-9a-f]{64}", versions[id_]) for id_ in ("mine", "my-server", "slices"))
    assert all(re.fullmatch(r"\d+\.\d+\.\d+", versions[id_]) for id_ in ("knot-resolver", "powerdns"))


def test_a_broken_program_fails_its_trial_with_its_last_lines(tmp_path):
    waits = {"command": ["sh", "-c", "echo starting up; exec sleep 600"]}
    listens = "import socket, time; s = socket.create_server(('{{ address }}', {{ port }})); print('up'); time.sleep(600)"
    # The address is kept for documentation, and is no host of the testbed.
    leaves = "import socket; socket.create_connection(('203.0.113.9', 53))"
    broken = {
        "missing": {"command": ["no-such-resolver"]},
        "exits": python("raise SystemExit('bad configuration')"),
        "unready": waits | {"ready": {"log": "ready", "within": "10s"}},
        "unasked": waits | {"ready": {"within": "10s"}},
        "silent": waits | {"ready": {"log": "starting up"}},
        "leaves": python(leaves),
    }
    programs = {name: {"role": "resolver", **each} for name, each in broken.items()}
    programs["forgetless"] = shipped("unbound", control={"forget_answer": [["true"]]})
    programs["uncontrolled"] = shipped("unbound", control={"forget_answer": [["false"]]})
    programs["lukewarm"] = shipped("unbound", control={"forget_everything": [["true"]]})
    cases = {name: {"resolver": name} for name in programs} | {"dumb": {"delivery": "dumb"}}
    cases["lukewarm"] |= {"workload.cache": "cold", "workload.names": 4}
    proxy = python(listens, ready={"log": "up"})
    programs["dumb"] = {"role": "delivery", "resolver": proxy, "server": proxy}
    short = {"algorithm": "ecdsa-p256", "zones": {"leaf": {"name": "example."}}, "workload": TWICE}
    results = run_with(tmp_path, programs_folder(tmp_path, **programs), short, cases, status=1)

    reasons = {trial["case"]: trial["reason"] for trial in results.trials if trial["status"] == "failed"}
    expected = {
        "missing": "cannot find the program no-such-resolver",
        "exits": "resolver ended with status 1: bad configuration",
        "unready": "did not print 'ready' within 10s; the last lines of resolver: starting up",
        "unasked": "sent no reply within 10000 ms; the last lines of resolver: starting up",
        "silent": "silent answers nothing: 198.18.0.2:53 sent no reply within 30000 ms; the last lines of",
        "leaves": "Network is unreachable",
        "forgetless": "from its cache, after it was told to forget",
        "lukewarm": "without asking the root, after it was told to forget",
        "uncontrolled": "resolver-control ended with status 1",
        "dumb": "no reply within 30000 ms; the last lines of resolver-root-proxy: up",
    }
    assert {case: reasons.get(case) for case in expected if expected[case] not in reasons.get(case, "")} == {}


def test_a_program_that_changes_during_the_run_fails_its_trial(tmp_path):
    script = {"command": ["sh", "./start.sh"], "run_from_copy": False}
    programs = programs_folder(tmp_path, changing=shipped("nsd", **script))
    (programs / "start.sh").write_text(f"echo '# more' >>{programs}/start.sh\nexec nsd -d -c nsd.conf\n")
    results = run_with(tmp_path, programs, CLASSICAL, {"only": {"server": "changing"}}, status=1)
    assert "the files of changing changed during the run" in results.trials[0]["reason"]


def test_a_program_gets_copies_of_what_it_brings_and_nothing_else(tmp_path):
    server = shipped("nsd", command=["./own/start.sh"], include=["own"], run_from_copy=False)
    server["files"] |= {"own/note": "made"}
    (own := programs_folder(tmp_path, copied=server) / "own").mkdir()
    (own / "note").write_text("mine")
    (own.parent / "unlisted").touch()
    (own / "start.sh").write_text(
        '#!/bin/sh -e\ngrep made own/note\ntest ! -e "$(dirname "$(realpath "$0")")/../unlisted"\n'
        "exec nsd -d -c nsd.conf\n"
    )
    (own / "start.sh").chmod(0o755)
    run_with(tmp_path, own.parent, CLASSICAL, {"only": {"server": "copied"}})
    assert (own / "note").read_text() == "mine"


def test_a_program_is_unknown_without_its_folder(tmp_path):
    (file := programs_folder(tmp_path) / "e.yaml").write_text(
        json.dumps({"settings": {"delivery": "slices", "measurement": TOLERANT}})
    )
    assert "name its folder with --programs" in pqlab("check", file, status=2).stderr
    assert "1 cell, 1 trial" in pqlab("check", file, "--programs", file.parent).stdout
