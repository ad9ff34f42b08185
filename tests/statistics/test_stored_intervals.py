"""A run under rare loss, from its samples to its exports, and as 0.1.0 stored it."""

import json
import sqlite3

import pytest

from pqlab.client import open_data
from support.lab import TOLERANT, pqlab, read_csv, write_experiment

RARE = "too few queries for so rare an event"


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    folder = tmp_path_factory.mktemp("run")
    settings = {"algorithm": "ecdsa-p256", "workload": {"queries": 4}, "measurement": TOLERANT}
    experiment = write_experiment(folder, settings, {"link.loss": ["0%", "1%"]}, repetitions=2)
    pqlab("run", experiment, "--out", folder / "out", "--data", folder / "data")
    return folder / "data"


def cells(data, file):
    with open_data(data) as lab:
        [run] = lab.runs()
    pqlab("export", run.id, "cells", file, "--data", data)
    return read_csv(file)


def test_a_mean_under_rare_loss_has_no_interval_and_says_why(data, tmp_path):
    lossless, lossy = cells(data, tmp_path / "cells.csv")
    assert float(lossless["latency_mean_ms_low"]) >= 40 and RARE not in lossless["note"]
    assert lossy["latency_mean_ms"] and not lossy["latency_mean_ms_low"] and RARE in lossy["note"]
    assert float(lossy["retransmitted_share_high"]) > 0.3


def test_intervals_that_were_stored_too_narrow_are_computed_again(data, tmp_path):
    right = cells(data, tmp_path / "right.csv")
    with sqlite3.connect(data / "pqlab.db") as database:
        [(text,)] = database.execute("select figures from cells where number = 2")
        figures = json.loads(text)
        figures["metrics"]["latency_mean_ms"] |= {"low": 40.8, "high": 41.4, "no_interval": None}
        database.execute("update cells set figures = ? where number = 2", [json.dumps(figures)])
        for column in ("added", "precision", "expect"):
            database.execute(f"alter table runs drop column {column}")
        database.execute("update alembic_version set version_num = '0002'")
    assert cells(data, tmp_path / "again.csv") == right
