"""Runs that are resumed, extended, or repeated to a precision."""

import json
import os
import signal
import subprocess
from contextlib import closing

import pytest
from served import TOKENS, experiment, serving
from sqlalchemy import select, text, update

from pqlab.client import open_data
from pqlab.measure.outcome import Status
from pqlab.service.compare import percentiles
from pqlab.store.recorder import Recorder
from pqlab.store.states import Origin, RunStatus
from pqlab.store.store import Store
from pqlab.store.tables import CellRow, RunRow, TrialRow, now
from pqlab.system.errors import InputError
from support import made_up
from support.lab import pqlab, read_csv
from support.processes import eventually
from support.programs import PQLAB

DELAYS = {"link.delay": ["10ms", "11ms"]}


def stopped_run(folder, yaml, stop, trials):
    """The identifier of a `pqlab run` that got the signal once so many trials were stored."""
    (folder / "e.yaml").write_text(yaml)
    command = [
        PQLAB,
        "run",
        folder / "e.yaml",
        "--out",
        folder / "out",
        "--data",
        folder / "data",
        "--jobs=1",
    ]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as runner:
        try:
            eventually(lambda: len(list(folder.glob("data/runs/*/trials/*/samples.parquet"))) >= trials)
            run = next(folder.glob("data/runs/*")).name
            # The next trial's folder is made after the last one's row.
            eventually(lambda: len(list(folder.glob("out/trials/*"))) > trials)
        finally:
            runner.send_signal(stop)
            runner.communicate()
    return run


def test_a_killed_run_is_resumed_and_extended_with_each_trial_once(tmp_path):
    (tmp_path / "q.txt").write_text("test0.example.test A\ntest1.example.test A\n")
    yaml = experiment({"workload.file": "q.txt"}, DELAYS)
    run, data, out = stopped_run(tmp_path, yaml, signal.SIGKILL, 1), tmp_path / "data", tmp_path / "out"
    [first] = read_csv(out / "trials.csv")
    queries = read_csv(out / "queries.csv")
    with closing(Store(data)) as store, store.writing() as session:
        row = session.get_one(RunRow, run)
        row.environment = row.environment | {"machine.kernel": "2.6"}
    (tmp_path / "q.txt").unlink()

    said = pqlab("resume", run, "--out", out, "--data", data).stderr
    resumed = read_csv(out / "trials.csv")
    assert [(row["trial"], row["status"]) for row in resumed] == [("1", "ok"), ("2", "ok")]
    assert first in resumed and said.count("] trial ") == 1 and "machine.kernel was 2.6" in said
    assert [row for row in read_csv(out / "queries.csv") if row["trial"] == first["trial"]] == queries

    pqlab("extend", run, "--repetitions=1", "--out", out, "--data", data)
    rows = read_csv(out / "trials.csv")
    assert rows[:2] == resumed and len(read_csv(out / "queries.csv")) == 4 * len(queries)
    assert [(row["link.delay"], row["repetition"]) for row in rows[2:]] == [("10ms", "2"), ("11ms", "2")]
    seeds = [json.loads((out / f"trials/{n}/trial.json").read_text())["link_seeds"] for n in (1, 3)]
    assert seeds[0] != seeds[1]
    described = json.loads((out / "run.json").read_text())
    assert [each["trials"] for each in described["resumed"]] == [[3 - int(first["trial"])], [3, 4]]
    assert "machine.kernel was 2.6" in described["warnings"][0]

    with open_data(data) as lab:
        lab.download(f"/runs/{run}/export/bundle", tmp_path / "run.zip")
        copy = lab.request("POST", "/imports", content=(tmp_path / "run.zip").read_bytes()).json()["id"]
        for table in (lab.cells, lab.trials, lab.samples):
            assert table(copy).equals(table(run))
        assert [cell.trials for cell in lab.run(copy).cells] == [[1, 3], [2, 4]]
        assert set(
            lab.samples(run).query("trial == 4")[["repetition", "link.delay"]].itertuples(index=False)
        ) == {(2, "11ms")}
        assert lab.compare(f"{run}.t3").rows[0].round_trip_ms == 20
        assert "other software or on another machine" in " ".join(lab.compare(copy).warnings)
        assert lab.resume(run).status == "done"


def test_precision_goes_on_after_ctrl_c_and_names_the_cells_that_miss_it(tmp_path):
    # Sizes over UDP agree exactly. So few queries give a mean no interval under loss.
    precision = {"metric": "upstream_tx_packets", "within": "5%", "max_repetitions": 4}
    yaml = experiment({"workload.queries": 2}, {"link.loss": ["0%", "0.01%"]}, precision=precision)
    run, data, out = stopped_run(tmp_path, yaml, signal.SIGINT, 2), tmp_path / "data", tmp_path / "out"
    rows = read_csv(out / "trials.csv")
    assert len(rows) == 6 and "cancelled" in {row["status"] for row in rows}

    with serving(data) as service:
        assert "only local or an" in service.ask("POST", f"/runs/{run}/resume", 403).json()["message"]
        service.ask("POST", f"/runs/{run}/resume", user="root")
        ended = service.ended(run)
        assert ended["status"] == "done" and ended["trials"]["ok"] == ended["trials"]["total"] == 7
        assert [cell["trials"] for cell in ended["cells"]] == [[1, 3, 4], [2, 5, 6, 7]]
        why = "upstream_tx_packets is not within 5%: too few queries for so rare an event"
        assert [cell["precision_not_reached"] for cell in ended["cells"]] == [None, why]
        assert ended["warnings"] == [f"link.loss 0.01%: {why}."] and why in service.table(run)
        remote = os.environ | {"PQLAB_TOKEN": TOKENS["root"]}
        pqlab("resume", run, "--server", service.url, "--out", out, env=remote)
    missed = json.loads((out / "run.json").read_text())["precision_not_reached"]
    assert missed == [{"cell": 2, "matrix": {"link.loss": "0.01%"}, "reason": why}]


@pytest.fixture
def stored(tmp_path):
    """A run of the service's, of 3 trials with 2,000 queries each, which took 1 to 2,000 ms and a little more."""

    def trial(_, number):
        return made_up.Trial(made_up.samples([ms + number / 8 for ms in range(1, 2001)]))

    with closing(Store(tmp_path)) as store:
        run = made_up.store_run(store, experiment(repetitions=3), trial)
        with store.writing() as session:
            session.execute(update(RunRow).values(origin=Origin.SERVICE))
        with open_data(tmp_path) as lab:
            yield store, lab, run


def test_further_repetitions_narrow_an_interval(stored):
    store, lab, run = stored

    def width():
        found = lab.run(run).cells[0].figures.metrics["latency_p99_ms"]
        return found.high - found.low

    before = width()
    assert lab.extend(run, 9).trials.pending == 9
    with store.reading() as session:
        recorder = Recorder(store, run, session)
    for number in range(4, 13):
        recorder.add(number, Status.OK, None, {}, made_up.samples(range(1, 2001)), now())
    assert width() < 0.6 * before


@pytest.mark.parametrize(
    ("table", "values", "repetitions", "refusal"),
    [
        (RunRow, {"status": RunStatus.QUEUED}, 1, "has not ended"),
        (RunRow, {"origin": Origin.IMPORT}, 1, "was imported"),
        (RunRow, {"backend": "kubernetes"}, 1, "began on the kubernetes backend"),
        (CellRow, {"settings": {"algorithm": "ed25519"}}, 1, "algorithm was ed25519 at its start"),
        (RunRow, {"name": "any"}, 998, "1,001 repetitions of a cell"),
        (RunRow, {"name": "any"}, 0, "repetitions"),
    ],
)
def test_a_run_takes_no_trials_that_would_not_be_its_repetitions(stored, table, values, repetitions, refusal):
    store, lab, run = stored
    with store.writing() as session:
        session.execute(update(table).values(values))
    with pytest.raises(InputError, match=refusal):
        lab.extend(run, repetitions)
    assert lab.run(run).trials.total == 3


def test_tails_are_in_the_tables_and_any_percentile_in_a_comparison(stored):
    _, lab, run = stored
    assert lab.trials(run).loc[0, ["latency_p99_ms", "latency_p999_ms"]].tolist() == [1980.125, 1998.125]
    assert "99.9th percentile" in lab.request("GET", f"/runs/{run}/export/table?format=md").text
    cell, trial = lab.compare(run, f"{run}.t1", percentiles=[97.5]).rows
    found = cell.figures.metrics["latency_p975_ms"]
    assert found.low < found.value == 1950.375 < found.high
    assert trial.changes["latency_p975_ms"].difference == -0.25
    asked = {"select": run, "metric": "latency_p975_ms", "format": "json"}
    assert lab.request("GET", "/export/comparison", params=asked).json()[0]["latency_p975_ms"] == 1950.375
    assert "1950.375" in lab.request("GET", "/export/plot", params=asked | {"plot": "bars"}).text
    with pytest.raises(InputError, match="use 1 to"):
        lab.compare(run, percentiles=[100])


def test_a_percentile_is_not_computed_from_too_many_queries(stored, monkeypatch):
    _, lab, run = stored
    monkeypatch.setattr(percentiles, "MAX_QUERIES_READ", 5999)
    assert lab.compare(run, percentiles=[99.9]).rows
    with pytest.raises(InputError, match="needs 6,000 queries read"):
        lab.compare(run, percentiles=[90])


def test_a_store_from_before_the_tails_gets_them(stored, tmp_path):
    store, lab, run = stored
    before = lab.cells(run), lab.trials(run)
    with store.writing() as session:
        for row in [*session.scalars(select(CellRow)), *session.scalars(select(TrialRow))]:
            metrics = {id_: each for id_, each in row.figures["metrics"].items() if id_ != "latency_p999_ms"}
            row.figures = row.figures | {"metrics": metrics}
        session.execute(text("UPDATE alembic_version SET version_num = '0007'"))
    assert lab.trials(run)["latency_p999_ms"].isna().all()
    with store.writing() as session:
        session.execute(text("ALTER TABLE runs DROP COLUMN expect"))
    Store(tmp_path).close()
    assert lab.cells(run).equals(before[0]) and lab.trials(run).equals(before[1])
