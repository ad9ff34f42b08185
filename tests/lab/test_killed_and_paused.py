"""Each process of a testbed is killed, or paused, while its trial measures."""

import asyncio
import json
import os
import signal
import subprocess
import time
from contextlib import suppress
from pathlib import Path

import pytest

from pqlab.backends.local.backend import LocalBackend
from pqlab.backends.local.deployment import LocalDeployment
from pqlab.experiment.settings import Settings
from pqlab.kinds.context import Run
from pqlab.kinds.machine import Machine
from pqlab.kinds.registry import load_experiment
from pqlab.runner.run import check_inputs, run_trials
from pqlab.system.errors import PqlabError
from pqlab.testbed.agent import supervised
from pqlab.testbed.compile import compile_network
from pqlab.testbed.plan import Process
from pqlab.zones.cache import ZoneCache
from support.lab import Results, write_experiment
from support.programs import PQLAB

# A leaf that hangs from the root, so that each testbed has fewer processes to start.
SMALL = {"algorithm": "ecdsa-p256", "zones.leaf.name": "example", "link.rate": "unlimited"}
# It outlasts any wait for the signal.
ENDLESS = {"workload.queries": 2000}
NAMES = ["root-server", "root-sidecar", "leaf-server", "leaf-sidecar", "leaf-key-server"]
NAMES += ["resolver", "resolver-sidecar", "shaper", "workload"]
KILLED, PAUSED = "was ended by SIGKILL", "was paused by a signal during the workload"
# By case: whose log the process has, the signals that it gets, its settings, and the start of the reason.
FAULTS = {
    f"{name} {how.name}": (name, [how], {}, f"{name.replace('workload', 'the workload client')} {what}")
    for name in NAMES
    for how, what in ((signal.SIGKILL, KILLED), (signal.SIGSTOP, PAUSED))
} | {
    "an agent": ("agent", [signal.SIGKILL], {}, "agent "),
    "process 1": ("network", [signal.SIGKILL], {}, "network "),
    "resolver for a moment": ("resolver", [signal.SIGSTOP, signal.SIGCONT], {}, f"resolver {PAUSED}"),
    "a worker of NSD killed": (
        "leaf-server",
        [signal.SIGKILL],
        {"server": "nsd"},
        "a worker process of leaf-server",
    ),
    "a worker of NSD paused": ("leaf-server", [signal.SIGSTOP], {"server": "nsd"}, f"leaf-server {PAUSED}"),
}


def logging_in(folder):
    """The processes whose standard error is a file under that folder, with its path."""
    found = {}
    for process in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            if (log := (process / "fd/2").readlink()).is_relative_to(folder):
                found[int(process.name)] = log
    return found


def innermost(pid):
    children = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
    return innermost(int(children[0])) if children else pid


def is_stopped(pid):
    try:
        return "T (stopped)" in Path(f"/proc/{pid}/status").read_text()
    except (FileNotFoundError, ProcessLookupError):
        # A process that has ended leaves nothing to wait for.
        return True


def strike(log, signals):
    pids = [pid for pid, path in logging_in(log.parent).items() if path == log]
    # Agents share a log.
    victim = max(pids) if log.stem == "agent" else innermost(min(pids))
    os.kill(victim, signals[0])
    if signal.SIGCONT in signals:
        # SIGCONT would withdraw a stop that nobody has seen yet.
        while not all(map(is_stopped, pids)):
            time.sleep(0.01)
        # The trial may have failed already, and taken its processes with it.
        with suppress(ProcessLookupError):
            os.kill(victim, signal.SIGCONT)


@pytest.fixture(scope="module")
def struck(tmp_path_factory):
    folder = tmp_path_factory.mktemp("struck").resolve()
    cases = {
        case: ENDLESS | settings | ({"key_delivery": "http"} if "key" in name else {})
        for case, (name, _, settings, _) in FAULTS.items()
    }
    experiment = write_experiment(
        folder, SMALL | {"workload": {"names": 2}}, cases={"case": cases | {"sound": {}}}
    )
    trials = load_experiment(experiment).running_order()
    waiting = {
        folder / f"out/trials/{trial.number}": FAULTS[case]
        for trial in trials
        if (case := trial.cell.labels["case"]) in FAULTS
    }
    command = [PQLAB, "run", experiment, "--out", folder / "out", "--jobs=8"]
    with subprocess.Popen(command, env=os.environ | {"TMPDIR": str(folder)}) as runner:
        try:
            while runner.poll() is None:
                for trial in [trial for trial in waiting if (trial / "answers.jsonl").exists()]:
                    name, signals, *_ = waiting.pop(trial)
                    strike(trial / f"logs/{name}.log", signals)
                time.sleep(0.1)
        finally:
            runner.kill()
    assert runner.returncode == 1
    return Results(folder / "out", "")


@pytest.mark.parametrize("case", FAULTS)
def test_the_trial_names_the_process_and_has_no_figures(struck, case):
    trial = struck.trial(case=case)
    assert (trial["status"], struck.queries(trial)) == ("failed", [])
    assert trial["reason"].startswith(FAULTS[case][-1]), trial["reason"]
    assert {trial[column] for column in ("queries", "secure", "latency_mean_ms", "upstream_rx_bytes")} == {""}


def test_the_run_goes_on_and_leaves_nothing(struck):
    assert struck.trial(case="sound")["secure"] == "20"
    assert logging_in(struck.folder) == {} and list(struck.folder.parent.glob("pqlab-*")) == []


def deployed(folder):
    (folder / "logs").mkdir()
    return LocalDeployment(compile_network(Settings()), folder)


def test_the_cause_is_named_and_not_the_failure_that_it_led_to(tmp_path):
    async def fail():
        deployment = deployed(tmp_path)
        try:
            await deployment.open()
            await deployment.agents["root"].start(
                Process("cause", "root", ["sh", "-c", f"echo '{ready}'; exec sleep 600"])
            )

            async def victim():
                strike(tmp_path.resolve() / "logs/cause.log", [signal.SIGKILL])
                while tmp_path.resolve() / "logs/cause.log" in logging_in(tmp_path.resolve()).values():
                    time.sleep(0.01)  # noqa: ASYNC251
                raise ConnectionResetError

            await supervised(deployment.agents.values(), victim(), "the workload")
        finally:
            await deployment.close()

    ready = json.dumps({"event": "ready"})
    with pytest.raises(PqlabError, match=f"cause {KILLED}"):
        asyncio.run(fail())


def test_a_step_that_does_not_end_fails_with_its_limit(tmp_path):
    async def hang():
        deployment = deployed(tmp_path)
        try:
            await deployment.guard(asyncio.Event().wait(), "priming", 0.1)
        finally:
            await deployment.close()

    with pytest.raises(PqlabError, match="priming did not end within 0 s"):
        asyncio.run(hang())


def test_a_stopped_run_keeps_a_trial_that_waits_for_its_neighbour(tmp_path):
    settings = SMALL | {"workload": {"names": 2}}
    experiment = load_experiment(write_experiment(tmp_path, settings, {"workload.queries": [2, 2000, 3]}))
    machine, outcomes = Machine(2), []

    class Listener:
        """Stands in for a neighbour of another run too, which measures on after this run has stopped."""

        finished = outcomes.append
        measuring, measured = asyncio.Event(), asyncio.Event()

        def progress(self, trial, phase, *_):
            if trial.number == 1 and phase.startswith(("measuring", "waiting")):
                (self.measuring if phase == "measuring" else self.measured).set()

    async def run_and_stop():
        inputs, cache = await check_inputs(experiment), ZoneCache(tmp_path / "zones")
        run = Run(inputs, LocalBackend(), machine, cache, tmp_path / "trials", Listener())
        running = asyncio.create_task(run_trials(run, experiment.trials()))
        await Listener.measuring.wait()
        async with machine.phase("measure"):
            await Listener.measured.wait()
            running.cancel()
            await asyncio.wait([running])
        assert running.cancelled()

    asyncio.run(run_and_stop())
    assert [(each.trial.number, each.status, len(each.samples)) for each in outcomes] == [(1, "ok", 2)]
    assert logging_in(tmp_path) == {} and not (tmp_path / "trials/3").exists()
