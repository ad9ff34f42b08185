"""Whole testbeds: when the machine, a process or the runner fails."""

import asyncio
import os
import signal
import subprocess
import time
from pathlib import Path

import pytest

from pqlab.backends.local.deployment import LocalDeployment
from pqlab.experiment.settings import Settings
from pqlab.testbed.compile import compile_network
from support.lab import pqlab, read_csv, run, with_faulty_pqdns, write_experiment
from support.programs import PQLAB

QUICK = {"algorithm": "ecdsa-p256"}


@pytest.mark.parametrize(
    ("key", "message"), [("delay_us", "a delay of 200ms, measured"), ("loss", "a loss of 5%, measured 0 of")]
)
def test_a_shaper_that_leaves_the_path_untouched_fails_the_trial(tmp_path, key, message):
    fault = f"c = json.load(open('link.json')); c['links'][-1][{key!r}] = 0; open('link.json', 'w').write(json.dumps(c))"
    settings = QUICK | {"links": {"leaf": {"delay": "200ms", "loss": "5%"}}}
    [trial] = run(tmp_path, settings, env=with_faulty_pqdns(tmp_path, "link", fault), status=1).trials
    assert (trial["status"], trial["latency_p50_ms"]) == ("failed", "")
    assert f"calibration of the leaf link: asked for {message}" in trial["reason"]


def test_a_packet_addressed_outside_the_testbed_fails_the_trial(tmp_path):
    # To an unused address of the testbed's own range, from inside its namespaces.
    fault = "socket.socket(type=socket.SOCK_DGRAM).sendto(b'x', ('198.18.9.9', 53))"
    [trial] = run(tmp_path, QUICK, env=with_faulty_pqdns(tmp_path, "client", fault), status=1).trials
    assert trial["status"] == "failed" and "addressed outside the testbed" in trial["reason"]


def test_a_process_that_starts_slowly_is_waited_for(tmp_path):
    env = with_faulty_pqdns(tmp_path, "server-sidecar", "import time; time.sleep(3)")
    [trial] = run(tmp_path, QUICK | {"workload": {"queries": 1, "cache": "cold"}}, env=env).trials
    assert (trial["secure"], trial["retransmissions"]) == ("1", "0")


def test_a_process_that_dies_fails_its_trial_and_no_other(tmp_path):
    env = with_faulty_pqdns(
        tmp_path, "server-sidecar", "'--delivery=udp' in sys.argv and sys.exit('out of luck')"
    )
    broken, sound = run(tmp_path, QUICK, {"delivery": ["udp", "tcp-first"]}, env=env, status=1).trials
    assert (broken["status"], sound["status"]) == ("failed", "ok")
    assert broken["reason"].endswith("-sidecar ended with status 1: out of luck")


def test_a_disturbed_trial_runs_again_alone_and_is_then_invalid(tmp_path):
    results = run(tmp_path, QUICK | {"measurement": {"tolerance": "0.001ms"}}, status=1)
    [trial] = results.trials
    assert (trial["status"], trial["latency_mean_ms"], results.queries(trial)) == ("invalid", "", [])
    evidence = results.evidence(trial)
    assert evidence["ran_alone"] and evidence["run_again_because"]


def test_a_user_without_privileges_can_run(tmp_path):
    prefix = ["unshare", "--map-user=1000", "--map-group=1000"]
    assert run(tmp_path, QUICK, prefix=prefix).trials[0]["secure"] == "4"


def test_doctor_says_how_to_allow_user_namespaces(tmp_path):
    assert "can run experiments" in pqlab("doctor").stdout
    # The limit is that of a user namespace of the test's own.
    forbidden = [
        "unshare",
        "-Ur",
        "sh",
        "-c",
        'echo 0 >/proc/sys/user/max_user_namespaces && exec "$@"',
        "sh",
    ]
    remedy = "sudo sysctl -w user.max_user_namespaces="
    assert remedy in pqlab("doctor", prefix=forbidden, status=1).stdout
    assert remedy in pqlab("run", write_experiment(tmp_path), prefix=forbidden, status=1).stderr


def processes_in_other_networks():
    ours, found = Path("/proc/self/ns/net").readlink(), []
    for process in Path("/proc").glob("[0-9]*"):
        try:
            if (process / "ns/net").readlink() != ours:
                found.append(process.name)
        except OSError:
            continue
    return set(found)


def wait_for(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL], ids=lambda how: how.name)
def test_a_stopped_runner_leaves_no_process_and_keeps_finished_trials(tmp_path, how):
    before, out = processes_in_other_networks(), tmp_path / "out"
    # With this seed the short trial comes first.
    experiment = write_experiment(
        tmp_path, QUICK | {"workload": {"names": 2}}, {"workload.queries": [2, 50_000]}, seed=0
    )
    command = [PQLAB, "run", experiment, "--out", out, "--jobs=1"]
    with subprocess.Popen(
        command, env=os.environ | {"TMPDIR": str(tmp_path)}, start_new_session=True
    ) as runner:
        try:
            wait_for((out / "trials/2/answers.jsonl").exists)
            assert len(processes_in_other_networks() - before) > 10
        finally:
            os.killpg(runner.pid, how)
    if how == signal.SIGKILL:
        wait_for(lambda: processes_in_other_networks() <= before)
    else:
        assert processes_in_other_networks() <= before
        assert runner.returncode == 128 + how and not list(tmp_path.glob("pqlab-*"))
    statuses = [trial["status"] for trial in read_csv(out / "trials.csv")]
    assert statuses == (["ok"] if how == signal.SIGKILL else ["ok", "cancelled"])
    assert len(read_csv(out / "queries.csv")) == 2


@pytest.mark.timeout(120)
@pytest.mark.parametrize("turns", range(1, 6))
def test_a_testbed_cancelled_while_it_starts_a_process_still_closes(tmp_path, turns):
    async def cancel_and_close():
        (tmp_path / "logs").mkdir()
        deployment = LocalDeployment(compile_network(Settings()), tmp_path)
        starting = asyncio.create_task(deployment.open())
        for _ in range(turns):
            await asyncio.sleep(0)
        # Blocks the loop, so that the process is running before asyncio has connected its pipes.
        time.sleep(0.3)  # noqa: ASYNC251
        starting.cancel()
        await asyncio.wait([starting])
        await deployment.close()

    before = processes_in_other_networks()
    asyncio.run(cancel_and_close())
    assert processes_in_other_networks() <= before
