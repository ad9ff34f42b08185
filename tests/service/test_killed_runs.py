"""Runs whose process got SIGKILL, with no service to notice."""

import os
import subprocess
from contextlib import contextmanager

from served import experiment, serving

from pqlab.client import open_data
from support import kinds
from support.lab import pqlab, read_csv
from support.processes import eventually
from support.programs import PQLAB

ENDLESS = {"workload.queries": 50_000, "workload.names": 2}


@contextmanager
def killed_afterwards(folder, file):
    """Gives the run's identifier, once there is one."""
    (folder / "tmp").mkdir()
    command = [PQLAB, "run", file, "--out", folder / "out", "--data", folder / "data", "--jobs=1"]
    with subprocess.Popen(command, env=os.environ | {"TMPDIR": str(folder / "tmp")}) as runner:
        try:
            yield eventually(lambda: list(folder.glob("data/runs/*")))[0].name
        finally:
            runner.kill()


def test_a_killed_run_is_ended_by_the_next_command_and_its_testbed_folder_goes(tmp_path):
    data = f"--data={tmp_path / 'data'}"
    # With this seed the short trial comes first.
    text = experiment({"workload.names": 2}, {"workload.queries": [2, 50_000]}, seed=0)
    (file := tmp_path / "e.yaml").write_text(text)
    with killed_afterwards(tmp_path, file) as run:
        eventually((tmp_path / "out/trials/2/answers.jsonl").exists)
        assert " running " in pqlab("list", data).stdout and list(tmp_path.glob("tmp/pqlab-*"))
    pqlab("export", run, "trials", tmp_path / "trials.csv", data)
    assert [(row["status"], row["reason"]) for row in read_csv(tmp_path / "trials.csv")] == [
        ("ok", ""),
        ("cancelled", "`pqlab run` was killed"),
    ]
    assert list(tmp_path.glob("tmp/*")) == []
    pqlab("delete", run, data)
    assert list(tmp_path.glob("data/runs/*")) == [] and len(read_csv(tmp_path / "out/queries.csv")) == 2


def test_the_zones_of_a_killed_signing_run_go(tmp_path):
    settings = {"zone.scale": 0.01, "algorithm": "sphincs-sha2-128s"} | kinds.ANY_INTERFERENCE
    with killed_afterwards(tmp_path, kinds.write(tmp_path, "signing", settings)) as run:
        eventually(lambda: list(tmp_path.glob("out/trials/1/work/*.zone")))
    pqlab("delete", run, "--data", tmp_path / "data")
    assert list(tmp_path.glob("out/trials/*/work")) == [] and (tmp_path / "out/run.json").exists()


def test_a_killed_services_run_can_be_cancelled_without_a_service(tmp_path):
    (scratch := tmp_path / "tmp").mkdir()
    env = {"TMPDIR": str(scratch)}
    with serving(tmp_path / "data", env=env) as service:
        run = service.launch(experiment(ENDLESS))
        eventually((tmp_path / f"data/runs/{run}/trials/1/answers.jsonl").exists)
        service.process.kill()
    with open_data(tmp_path / "data") as lab:
        assert lab.run(run).status == "running"
    pqlab("cancel", run, "--data", tmp_path / "data", env=os.environ | env)
    assert list(scratch.iterdir()) == [] and list(tmp_path.glob("data/runs/*/trials/*")) == []
    with open_data(tmp_path / "data") as lab:
        assert lab.run(run).status == "cancelled"
