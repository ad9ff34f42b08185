"""`expect`, `pqlab compare --fail-if-worse`, and the commands for scripts."""

import json
from contextlib import closing
from pathlib import Path
from xml.etree import ElementTree

import pytest

from pqlab.analysis.bounds import Judged, judge_validation
from pqlab.analysis.figures import Figures
from pqlab.cli.worse import judge
from pqlab.client import open_data
from pqlab.kinds.registry import parse_experiment
from pqlab.store.store import Store
from pqlab.system.errors import InputError
from support.bundles import record
from support.lab import pqlab, run_file, write_experiment
from support.own_programs import RESOLVER, programs_folder

MATRIX = "matrix: {delivery: [udp, qbf-1rtt], link.delay: [5ms, 20ms]}\ncases: {case: {a: {}, b: {denial: nsec3}}}\n"
LATENCIES = [40.0 + index / 10 for index in range(100)]
# The median stays, and the 95th percentile rises by 87%.
SLOW_TAIL = [each * 1.87 if each > 48 else each for each in LATENCIES]


def expectation(text):
    return parse_experiment(f"{MATRIX}expect:\n  - {text}\n", Path("e.yaml")).expect[0]


@pytest.mark.parametrize(
    ("where", "cells"),
    [
        ("{}", [1, 2, 3, 4, 5, 6, 7, 8]),
        ("{delivery: udp, case: b}", [2, 4]),
        ("{link: {delay: 0.02 s}, denial: NSEC3}", [4, 8]),
        ("{link.delay: [5ms, 0.005s], algorithm: ml-dsa-44}", [1, 2, 5, 6]),
    ],
)
def test_where_chooses_cells_by_axis_or_by_what_a_setting_means(where, cells):
    assert expectation(f"{{metric: bogus, at_most: 0, where: {where}}}").cells == cells


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("{metric: latency_p95, at_most: 1}", "did you mean latency_p95_ms?"),
        ("{metric: bogus}", "give at_most, at_least or both"),
        ("{metric: bogus, at_mots: 1}", "did you mean at_most?"),
        ("{metric: latency_p50_ms, at_most: 1s}", "write a number in the metric's own unit"),
        ("{metric: latency_p50_ms, at_most: 5%}", "is no share"),
        ("{metric: unanswered_share, at_most: 5}", "write 5% if that is meant"),
        ("{metric: bogus, at_most: 0, where: {delivery: atr}}", "matches no cell"),
        ("{metric: bogus, at_most: 0, where: {delivery: [udp, qbf-1rt]}}", "qbf-1rt, which matches no cell"),
        ("{metric: bogus, at_most: 0, where: {case: a, denial: nsec3}}", "matches no cell"),
        ("{metric: bogus, at_most: 0, where: {case: c}}", "matches no cell"),
        ("{metric: bogus, at_most: 0, where: {delivry: udp}}", "did you mean delivery?"),
    ],
)
def test_an_expectation_that_could_not_do_its_work_is_refused_with_its_line(text, message):
    with pytest.raises(InputError, match=r"^e\.yaml:4: ") as raised:
        expectation(text)
    assert message in str(raised.value)


def test_over_100_expectations_are_refused():
    with pytest.raises(InputError, match="use at most 100"):
        expectation("\n  - ".join(["{metric: bogus, at_most: 0}"] * 101))


def failures(junit):
    return [each.get("message") for each in ElementTree.parse(junit).iter("failure")]


def test_a_missed_or_missing_figure_fails_the_run_and_every_command_that_reports_it(tmp_path):
    expect = [
        {"metric": "secure", "at_least": 4, "where": {"delivery": "udp"}},
        {"metric": "upstream_round_trips", "at_most": 1},
        {"metric": "latency_p95_ms", "at_most": 1e6, "where": {"delivery": "udp"}},
    ]
    settings = {"zones.leaf.name": "example.", "transport.retransmit_timer": "10s"}
    file = write_experiment(tmp_path, settings, {"delivery": ["udp", "tcp-fallback"]}, expect=expect)
    data, junit = f"--data={tmp_path}/data", tmp_path / "junit.xml"
    missed = [
        "tcp-fallback: upstream_round_trips is 3; expected at most 1",
        "udp: latency_p95_ms is missing (too few queries); expected at most 1000000",
    ]
    done = pqlab("run", file, data, f"--out={tmp_path}/out", f"--junit={junit}", status=1)
    assert done.stderr.endswith("2 of 4 expectations were missed:\n  {}\n  {}\n".format(*missed))
    assert failures(junit) == missed

    [listed] = json.loads(pqlab("list", "--json", data).stdout)
    assert (listed["status"], listed["missed"]) == ("done", 2)
    shown = json.loads(pqlab("show", listed["id"], "--json", data).stdout)
    assert shown["expectations"] == json.loads((tmp_path / "out/run.json").read_text())["expectations"]
    junit.unlink()
    pqlab("wait", listed["id"], data, f"--junit={junit}", status=1)
    assert failures(junit) == missed


@pytest.fixture(scope="module")
def stored(tmp_path_factory):
    runs = {
        "base": [LATENCIES],
        "same": [[each * 1.02 for each in LATENCIES]],
        "slow": [SLOW_TAIL],
        "short": [LATENCIES[:5]],
        "invalid": [None],
    }
    folder = tmp_path_factory.mktemp("stored")
    with closing(Store(folder, None)) as store:
        return folder, {name: record(store, f"name: {name}", trials) for name, trials in runs.items()}


def test_compare_fails_on_a_tail_that_rose_and_names_it(stored, tmp_path):
    folder, runs = stored
    options = ["--fail-if-worse", f"--data={folder}", f"--junit={tmp_path}/junit.xml"]
    done = pqlab("compare", runs["base"], runs["slow"], *options, status=1)
    [message] = failures(tmp_path / "junit.xml")
    assert message in done.stderr and message.startswith("slow: latency_p95_ms is 92.")
    assert "(+87%); expected at most 54." in message


@pytest.mark.parametrize(
    ("select", "options", "status"),
    [
        (["base", "same"], {}, 0),
        (["base", "same"], {"tolerance": "1%"}, 1),
        (["slow", "base"], {}, 0),
        (["base", "slow"], {"metric": ["latency_p50_ms"]}, 0),
        (["base", "short"], {}, 1),
        (["short", "base"], {"tolerance": "20%"}, 0),
        (["short", "base"], {"metric": ["latency_p95_ms"]}, 1),
        (["base", "invalid"], {}, 1),
    ],
    ids=str,
)
def test_only_a_worse_or_missing_figure_fails_a_comparison(stored, select, options, status):
    folder, runs = stored
    given = {"select": [runs[name] for name in select], "baseline": None, "metric": [], "percentile": []}
    with open_data(folder) as client:
        assert judge(client, given | options, options.get("tolerance", "10%"), None) == status


def test_a_comparison_with_nothing_to_judge_is_refused(stored):
    folder, runs = stored
    assert (
        "nothing to judge"
        in pqlab("compare", runs["base"], "--fail-if-worse", f"--data={folder}", status=2).stderr
    )


def compared(folder, before, after, status):
    """Each is an experiment's text and its trials."""
    with closing(Store(folder, None)) as store:
        runs = [record(store, *each) for each in (before, after)]
    return pqlab("compare", *runs, "--fail-if-worse", f"--data={folder}", status=status).stderr


def test_a_repetition_that_did_not_end_well_fails_a_comparison(tmp_path):
    twice = "repetitions: 2"
    told = compared(tmp_path, (twice, [LATENCIES] * 2), (twice, [LATENCIES, None]), 1)
    assert "trial 2: invalid: the shaper ran late" in told


def test_a_cell_that_only_one_run_has_fails_a_comparison(tmp_path):
    before, after = "matrix: {delivery: [udp, atr]}", "matrix: {delivery: [qbf-1rtt]}"
    told = compared(tmp_path, (before, [LATENCIES] * 2), (after, [LATENCIES]), 1)
    assert "a baseline with the same matrix values" in told
    assert told.count("no later run has this cell") == 2


def test_a_rise_that_passes_as_noise_is_printed(tmp_path):
    noisy = [[each * factor for each in LATENCIES] for factor in (1.5, 2.2)]
    told = compared(tmp_path, ("repetitions: 2", [LATENCIES] * 2), ("repetitions: 2", noisy), 0)
    assert "Within noise, which more repetitions would narrow" in told


@pytest.mark.parametrize(("secure", "insecure", "missed"), [(50, 0, False), (0, 100, True)])
def test_a_resolver_that_stops_validating_is_worse(secure, insecure, missed):
    def cell(**counts):
        return Judged("cell", Figures.without_queries(1).model_copy(update=counts))

    [finding] = judge_validation(cell(secure=secure, insecure=insecure), cell(secure=100), 0.1)
    assert finding.missed is missed


def test_a_resolver_that_rejects_answers_without_saying_why_misses_a_bound_on_bogus(tmp_path):
    """It trusts another key than the root's, and sends no extended errors."""
    wrong = RESOLVER.replace("ede: yes", "ede: no").replace(
        'trust-anchor-file: "{{ trust_anchor }}"', f'trust-anchor: ". DS 1 13 2 {"00" * 32}"'
    )
    settings = {"resolver": "mine", "algorithm": "ecdsa-p256", "workload": {"queries": 2, "cache": "cold"}}
    experiment = write_experiment(tmp_path, settings, expect=[{"metric": "bogus", "at_most": 0}])
    results = run_file(experiment, "--programs", programs_folder(tmp_path, mine=wrong), status=1)
    assert "bogus is missing (the resolver answered SERVFAIL with no extended error" in results.output
