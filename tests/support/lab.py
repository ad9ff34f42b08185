"""Runs experiments with the built `pqlab`, as a user does."""

import csv
import json
import os
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import yaml

from support.programs import PQDNS, PQLAB

# Tests of function must not depend on a quiet machine.
TOLERANT = {"tolerance": "10s"}


def read_csv(path):
    with path.open(newline="") as file:
        return list(csv.DictReader(file))


@dataclass
class Results:
    folder: Path
    output: str

    @property
    def trials(self):
        return read_csv(self.folder / "trials.csv")

    def trial(self, **columns):
        [row] = [row for row in self.trials if columns.items() <= row.items()]
        return row

    def queries(self, trial):
        return [row for row in read_csv(self.folder / "queries.csv") if row["trial"] == trial["trial"]]

    def file(self, trial, name):
        return self.folder / "trials" / trial["trial"] / name

    def evidence(self, trial):
        return json.loads(self.file(trial, "trial.json").read_text())

    def traces(self, trial):
        return [json.loads(line) for line in self.file(trial, "traces.jsonl").read_text().splitlines()]


def write_experiment(folder, settings=None, matrix=None, **head):
    settings = {"workload": {"queries": 4}, "measurement": TOLERANT} | (settings or {})
    path = folder / "experiment.yaml"
    path.write_text(
        yaml.safe_dump({"version": 1, **head, "settings": settings, "matrix": matrix or {}}, sort_keys=False)
    )
    return path


def with_faulty_pqdns(folder, command, fault):
    """An environment in which `fault`, a Python statement, runs before that pqdns command."""
    wrapper = folder / "pqdns"
    lines = [f"#!{sys.executable}", "import json, os, socket, sys", f"if sys.argv[1] == {command!r}: {fault}"]
    wrapper.write_text("\n".join([*lines, f"os.execv({str(PQDNS)!r}, sys.argv)"]))
    wrapper.chmod(0o755)
    return os.environ | {"PQLAB_BIN": str(folder)}


def pqlab(*args, status=0, prefix=(), env=None):
    done = subprocess.run(
        [*prefix, PQLAB, *map(str, args)], capture_output=True, text=True, env=env, check=False
    )
    assert status in (done.returncode, None), done.stdout + done.stderr
    assert "Traceback" not in done.stderr, done.stderr
    return done


def run_file(experiment, *options, **how):
    """Its results go beside it."""
    done = pqlab("run", experiment, "--out", out := experiment.parent / "out", *options, **how)
    return Results(out, done.stdout + done.stderr)


def run(folder, settings=None, matrix=None, *, status=0, prefix=(), env=None, charts=False, **head):
    experiment = write_experiment(folder, settings, matrix, **head)
    return run_file(
        experiment, "--charts" if charts else "--no-charts", status=status, prefix=prefix, env=env
    )
