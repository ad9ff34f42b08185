"""Runs of made-up samples, put into a store by its own recorder. Only their size matters."""

import numpy as np
import pyarrow as pa

from pqlab.kinds.registry import load_experiment
from pqlab.measure.outcome import Status
from pqlab.measure.samples import SCHEMA
from pqlab.measure.survival import Fared
from pqlab.store.plans import RunPlan, add_run
from pqlab.store.recorder import Recorder
from pqlab.store.states import Origin, RunStatus
from pqlab.store.store import Store
from pqlab.store.tables import now

TAG = "bench"
# Any other column of text is null.
TEXTS = {"name": "test.", "type": "A", "rcode": "NOERROR", "security": "secure", "outcome": Fared.WORKS.value}
# One stream for all runs, so that no two that are compared are alike.
RANDOM = np.random.default_rng(1)


def samples(trial: int, count: int) -> pa.Table:
    """Numbers are random, so that the file is no cheaper to read than a real one."""
    columns: dict[str, object] = {
        field.name: [TEXTS.get(field.name)] * count
        if field.type == pa.string()
        else RANDOM.integers(1, 2000, count)
        for field in SCHEMA
    }
    columns["latency_ms"] = 40 + trial % 60 + RANDOM.exponential(10, count)
    return pa.Table.from_pydict(columns, SCHEMA)  # type: ignore[arg-type]


def record(store: Store, experiment: str, queries: int) -> str:
    """Gives each trial of the experiment that many samples, and returns the run's id."""
    file = store.folder / "experiment.yaml"
    file.write_text(experiment)
    plan = RunPlan.of(load_experiment(file), {})
    with store.writing() as session:
        run_id = add_run(
            session,
            plan,
            [TAG],
            owner="local",
            origin=Origin.IMPORT,
            backend="local",
            status=RunStatus.RUNNING,
        ).id
        recorder = Recorder(store, run_id, session)
    for number in range(1, plan.trials + 1):
        recorder.add(number, Status.OK, None, {}, samples(number, queries), now())
    with store.writing() as session:
        recorder.end(session)
    return run_id
