"""Stored runs with the figures that a test wants, and no trial."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import pyarrow as pa

from pqlab.kinds.registry import kind_of, parse_experiment
from pqlab.measure.outcome import Status
from pqlab.measure.samples import SCHEMA
from pqlab.store.plans import RunPlan, add_run
from pqlab.store.recorder import Recorder
from pqlab.store.states import Origin, RunStatus
from pqlab.store.tables import now
from pqlab.store.uploads import keep_copy

QUERIES = 10
_SAMPLE = {column.name: None if column.type == pa.string() else 0 for column in SCHEMA}
_SAMPLE |= {"name": "test.", "type": "A", "rcode": "NOERROR", "security": "secure", "outcome": "works"}


@dataclass
class Cell:
    """What each repetition gives. A list has a value for each, and a latency is that of all its queries."""

    latency_ms: float | Sequence[float] = 40
    bytes: int = 1000
    failed: int = 0
    readings: dict = field(default_factory=lambda: {"tcp_share": 0})
    evidence: dict = field(default_factory=dict)
    status: Status = Status.OK


@dataclass
class Trial:
    samples: pa.Table | None = None
    readings: dict | None = None
    evidence: dict = field(default_factory=dict)
    status: Status = Status.OK
    reason: str | None = None


def samples(latencies_ms, failed=0, **fields):
    """The last `failed` queries time out."""
    rows = [_SAMPLE | fields | {"latency_ms": ms} for ms in latencies_ms]
    lost = {"security": "failed", "outcome": "fails", "rcode": None, "latency_ms": None}
    answered = len(rows) - failed
    return pa.Table.from_pylist(rows[:answered] + [row | lost for row in rows[answered:]], SCHEMA)


def store_run(store, text, trial_of, started_at=None, status=None):
    """`trial_of` gives a trial from the plan and its number, or None if it has not ended. Gives the run's identifier."""
    experiment = parse_experiment(text, store.folder / "made-up.yaml")
    files = {name: keep_copy(store, file, name, "local") for name, file in experiment.files.items()}
    plan = RunPlan.of(experiment, files)
    fields = {"owner": "local", "origin": Origin.IMPORT, "backend": "local", "status": RunStatus.RUNNING}
    with store.writing() as session:
        id_ = add_run(session, plan, [], started_at=started_at or now(), **fields).id
        recorder = Recorder(store, id_, session)
    # Trials end in any order.
    for number in range(plan.trials, 0, -1):
        if each := trial_of(plan, number):
            recorder.add(number, each.status, each.reason, each.evidence, each.samples, now(), each.readings)
    if status is not RunStatus.RUNNING:
        with store.writing() as session:
            recorder.end(session, status)
    return id_


def record(store, text, cells):
    """`cells` are in the experiment's order."""

    def trial_of(plan, number):
        def own(value):
            return value[(number - 1) % plan.repetitions] if isinstance(value, Sequence) else value

        assert len(cells) == len(plan.cells)
        cell = cells[plan.numbering().cell_of(number) - 1]
        traffic = {"upstream_tx_bytes": 100, "upstream_rx_bytes": cell.bytes - 100, "upstream_exchanges": 1}
        is_sampled = kind_of(plan.kind).sampled and cell.status is Status.OK
        queries = samples([own(cell.latency_ms)] * QUERIES, cell.failed, **traffic) if is_sampled else None
        return Trial(
            queries, {key: own(value) for key, value in cell.readings.items()}, cell.evidence, cell.status
        )

    return store_run(store, text, trial_of)
