"""Figures and records that could look right and be wrong."""

import json
import subprocess

import pytest

from support.lab import TOLERANT, read_csv, run, with_faulty_pqdns

COOKIES = {"transport.cookies": True}
APPROACHES = {
    "udp": {"delivery": "udp"},
    "udp, cookies": {"delivery": "udp"} | COOKIES,
    "small, cookies": {"delivery": "qbf-1rtt", "algorithm": "ecdsa-p256"} | COOKIES,
    "qbf": {"delivery": "qbf-1rtt"},
    "qbf, patient": {"delivery": "qbf-1rtt", "workload.timeout": "50s"},
    "qbf, cookies": {"delivery": "qbf-1rtt"} | COOKIES,
    "first cookie": {"delivery": "message-fragments", "workload.cache": "cold"} | COOKIES,
    "tcp-reuse": {"delivery": "tcp-reuse"},
    "tcp-first": {"delivery": "tcp-first"},
}


@pytest.fixture(scope="module")
def ranked(tmp_path_factory):
    settings = {
        "transport": {"retransmit_timer": "10s"},
        "workload": {"queries": 2, "timeout": "30s"},
        "measurement": TOLERANT | {"cpu": True},
    }
    return run(tmp_path_factory.mktemp("run"), settings, cases={"approach": APPROACHES})


def ranking(results, column):
    return {row["approach"]: row[column] for row in read_csv(results.folder / "ranking.csv")}


def test_one_repetition_tells_no_approach_apart_by_cpu(ranked):
    assert set(ranking(ranked, "cpu_rank").values()) == {"1"}
    by_bytes = ranking(ranked, "bytes_rank")
    assert by_bytes["small, cookies"] == "1" != by_bytes["qbf"] == by_bytes["qbf, patient"]


def test_amplification_is_ranked_by_what_an_unproved_address_gets(ranked):
    unproved, whole = (
        {trial["approach"]: float(trial[column]) for trial in ranked.trials}
        for column in ("unproved_amplification", "amplification")
    )
    # The server asks for no cookie before it sends a whole answer.
    for approach in ("udp", "qbf", "udp, cookies", "small, cookies"):
        assert unproved[approach] == whole[approach]
    assert (unproved["tcp-reuse"], unproved["qbf, cookies"], unproved["tcp-first"]) == (0, 0, 1)
    assert 1 <= unproved["first cookie"] < 2 < whole["first cookie"]
    assert whole["tcp-reuse"] > whole["qbf"]
    ranks = {name: int(rank) for name, rank in ranking(ranked, "amplification_rank").items()}
    assert 1 == ranks["tcp-reuse"] < ranks["tcp-first"] < ranks["qbf"] < ranks["udp"]


def test_asking_again_with_a_cookie_is_no_retransmission(ranked):
    trial = ranked.trial(approach="first cookie")
    # Each of the three servers answers its first query with BADCOOKIE.
    assert (trial["upstream_exchanges"], trial["upstream_round_trips"]) == ("6", "9")
    assert (trial["retransmissions"], trial["retransmitted_share"]) == ("0", "0")


def test_the_record_of_tcp_is_what_the_hosts_had(tmp_path):
    seen = tmp_path / "seen.json"
    fault = (
        "import glob; json.dump({name.replace('/', '.')[10:]: ' '.join(open(name).read().split()) "
        f"for name in glob.glob('/proc/sys/net/ipv4/tcp_*') if 'key' not in name}}, open({str(seen)!r}, 'w'))"
    )
    settings = {"algorithm": "ecdsa-p256", "tcp": {"congestion_control": "cubic"}}
    results = run(tmp_path, settings, env=with_faulty_pqdns(tmp_path, "resolver", fault))
    recorded, had = (
        json.loads((results.folder / "run.json").read_text())["sysctls"],
        json.loads(seen.read_text()),
    )
    assert recorded["net.ipv4.tcp_congestion_control"] == "cubic"
    for name in ("early_retrans", "recovery", "syn_linear_timeouts", "rto_min_us", "rmem", "wmem"):
        assert recorded[f"net.ipv4.tcp_{name}"] == had.get(f"net.ipv4.tcp_{name}", "not in this kernel")


def test_a_bogus_answer_that_the_experiment_does_not_explain_fails_the_trial(tmp_path):
    # The resolver is given another trust anchor than the root's.
    fault = (
        "at = next(each for each in sys.argv if each.startswith('--trust-anchor=')).partition('=')[2]; "
        "text = open(at).read().rstrip(); os.unlink(at); open(at, 'w').write(text[:-8] + '0' * 8 + chr(10))"
    )
    settings = {"algorithm": "ecdsa-p256", "workload": {"queries": 2, "cache": "cold"}}
    [trial] = run(tmp_path, settings, env=with_faulty_pqdns(tmp_path, "resolver", fault), status=1).trials
    assert trial["status"] == "failed" and "2 of 2 answers were bogus" in trial["reason"]


# Stands in for a scheduler that takes the core away just before every other reading of the Unix clock.
PREEMPTED_CLOCK = """
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>
int clock_gettime(clockid_t clock, struct timespec *time) {
    static int readings;
    if (clock == CLOCK_REALTIME && readings++ % 2) usleep(2000);
    return syscall(SYS_clock_gettime, clock, time);
}
"""


def test_a_pause_between_two_readings_of_clocks_changes_no_figure(tmp_path, ranked):
    library = tmp_path / "preempted.so"
    compiler = ["cc", "-shared", "-fPIC", "-x", "c", "-", "-o", library]
    subprocess.run(compiler, input=PREEMPTED_CLOCK, text=True, check=True)
    env = with_faulty_pqdns(tmp_path, "resolver-sidecar", f"os.environ['LD_PRELOAD'] = {str(library)!r}")
    settings = {
        "transport": {"retransmit_timer": "10s"},
        "workload": {"queries": 2, "timeout": "30s"},
        "measurement": TOLERANT,
    }
    cases = {"approach": {"first cookie": APPROACHES["first cookie"]}}
    [paused] = run(tmp_path, settings, cases=cases, env=env).trials
    plain = ranked.trial(approach="first cookie")
    for column in ("status", "unproved_amplification", "amplification", "upstream_round_trips"):
        assert paused[column] == plain[column], column
