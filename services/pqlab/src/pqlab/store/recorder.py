"""Writes one run's results as they come. One recorder at a time owns a run."""

import math
import time
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Any

import pyarrow as pa
from sqlalchemy import insert, select, update
from sqlalchemy.orm import Session

from pqlab.analysis.factors import own_labels
from pqlab.analysis.figures import Figures
from pqlab.analysis.intervals import trial_figures
from pqlab.analysis.metrics import Readings
from pqlab.analysis.standings import MeasuredCell
from pqlab.analysis.statistics import tally
from pqlab.experiment.describe import flatten
from pqlab.experiment.model import Trial
from pqlab.kinds.registry import kind_of
from pqlab.measure.outcome import Outcome, Status
from pqlab.runner.folder import timestamp
from pqlab.store.headlines import headline_of
from pqlab.store.plans import storable
from pqlab.store.pooling import pooled_figures
from pqlab.store.samples import write_samples
from pqlab.store.states import RunStatus
from pqlab.store.store import Store
from pqlab.store.tables import CellRow, ProvenanceRow, RunRow, TrialRow, now

# In each warning that a run was carried on elsewhere. Stored runs have no other sign of it, so never reword it.
_CHANGED_SINCE = "at the start, and"
_ACTIVITY_PERIOD_S = 0.5
# Pooling reads every repetition. Doing so only once they have grown by this much keeps the cost linear.
_POOL_GROWTH = 1.25
# The headline reads every cell. With more than this many, it is written for only some of them, and at the end.
_HEADLINE_CELLS = 50


def environment_of(described: Mapping[str, Any]) -> dict[str, str]:
    """What bears on figures besides the settings."""
    environment = {key: described.get(key) for key in ("backend", "shaper", "machine", "versions")}
    return flatten(environment | {"default_mtu": (described.get("cluster") or {}).get("default_mtu")})


def changed_when_resumed(warnings: Sequence[str]) -> bool:
    """Whether the run with these warnings was carried on with other software or on another machine."""
    return any(_CHANGED_SINCE in warning for warning in warnings)


class Recorder:
    def __init__(self, store: Store, run_id: str, session: Session) -> None:
        self._store = store
        self._id = run_id
        run = session.get_one(RunRow, run_id)
        self.numbering, self._kind = run.numbering(), kind_of(run.kind)
        self._is_sequential = run.precision is not None
        self._labels: dict[int, dict[str, str]] = {}
        self._settings: dict[int, dict[str, str]] = {}
        self._findings: dict[int, MeasuredCell] = {}
        self._pooled: Counter[int] = Counter()
        for cell in session.scalars(select(CellRow).filter_by(run_id=run_id)):
            self._labels[cell.number] = own_labels(cell.labels, cell.algorithm, cell.delivery)
            self._settings[cell.number] = cell.settings
            if cell.figures:
                self._note(cell.number, Figures.model_validate(cell.figures))
        rows = session.execute(select(TrialRow.number, TrialRow.status).filter_by(run_id=run_id))
        self.ended: set[int] = set()
        # Trials by status, in the run and in each cell.
        self._counts: Counter[str] = Counter()
        self._cell_counts: defaultdict[int, Counter[str]] = defaultdict(Counter)
        for number, status in rows:
            self._count(number, status)
        self._since_headline = 0
        self._active: dict[int, dict[str, Any]] = {}
        self._told_at = 0.0

    def start(self, described: dict[str, Any]) -> list[str]:
        """A run that is carried on keeps its first provenance. Gives what has changed since, as warnings."""
        with self._store.writing() as session:
            run = session.get_one(RunRow, self._id)
            if (row := session.get(ProvenanceRow, self._id)) is None:
                session.add(ProvenanceRow(run_id=self._id, content=described | {"resumed": []}))
                run.backend, run.warnings = described["backend"], described["warnings"]
                run.environment = environment_of(described)
                return []
            entry = {"at": described["started"], **{key: described[key] for key in ("versions", "machine")}}
            entry["trials"] = [n for n in range(1, self.numbering.total + 1) if n not in self.ended]
            first = run.environment | row.content.get("sysctls", {})
            changes = [
                f"{key} was {first.get(key)} {_CHANGED_SINCE} {value} for trials after {entry['at']}"
                for key, value in (environment_of(described) | described.get("sysctls", {})).items()
                if first.get(key) != value
            ]
            run.warnings = run.warnings + changes
            row.content = row.content | {
                "resumed": [*row.content["resumed"], entry],
                "warnings": run.warnings,
            }
            return changes

    def figures(self, cell: int) -> Figures | None:
        """Of all its repetitions, once they have ended."""
        return self._findings[cell].figures if cell in self._findings else None

    def add_trials(self, cells: Sequence[int]) -> None:
        with self._store.writing() as session:
            added = [*self.numbering.added, *cells]
            self._update(session, added=added, trials=self.numbering.total + len(cells))
        self.numbering.add(cells)

    def progress(self, trial: Trial, phase: str, done: int, total: int) -> None:
        before = self._active.get(trial.number)
        # Signing is for one trial at a time, and says nothing when it ends.
        self._active = {number: entry for number, entry in self._active.items() if entry["queries_total"]}
        self._active[trial.number] = {
            "trial": trial.number,
            "labels": self._labels[self.numbering.cell_of(trial.number)],
            "phase": phase,
            "queries_done": done,
            "queries_total": total,
        }
        if not before or before["phase"] != phase or time.monotonic() > self._told_at + _ACTIVITY_PERIOD_S:
            self._told_at = time.monotonic()
            with self._store.writing() as session:
                self._update(session, activity=list(self._active.values()))

    def finished(self, outcome: Outcome) -> None:
        number, samples = outcome.trial.number, outcome.samples or None
        self.add(number, outcome.status, outcome.reason, outcome.evidence, samples, now(), outcome.readings)

    def add(
        self,
        number: int,
        status: Status,
        reason: str | None,
        evidence: dict[str, Any],
        samples: pa.Table | None,
        finished_at: datetime,
        readings: Readings | None = None,
    ) -> None:
        """The trial, its cell's figures and the run's counts change together, or not at all."""
        cell = self.numbering.cell_of(number)
        row = TrialRow(run_id=self._id, number=number, cell=cell, status=status, evidence=evidence)
        row.reason, row.finished_at = reason and storable(reason), finished_at
        tallies = []
        if samples is not None:
            folder = self._store.trial_folder(self._id, number)
            folder.mkdir(parents=True, exist_ok=True)
            write_samples(folder, samples)
            counted = tally(samples)
            # JSON has no NaN, which is the total of a field that the samples lack.
            row.totals = {
                name: None if math.isnan(total) else total for name, total in counted.totals.items()
            }
            tallies.append(counted)
        own: dict[int, Readings] = {}
        if status is Status.OK:
            row.readings = dict(readings or {})
            alone = trial_figures(self._kind.readings, [row.readings], tallies, self._settings[cell])
            row.figures, own[number] = alone.model_dump(mode="json"), row.readings
        this, figures = Counter[str]([status]), None
        in_cell = self._cell_counts[cell] + this
        whole = in_cell.total() == self.numbering.repetitions_of(cell)
        if in_cell[Status.OK] > self._pooled[cell] * (1 if whole else _POOL_GROWTH):
            with self._store.reading() as session:
                repetitions = self._readings(session, cell) | own
            # Outside the transaction: SQLite has one writer at a time.
            figures = self._pool(cell, repetitions)
        self._active.pop(number, None)
        with self._store.writing() as session:
            session.add(row)
            if figures:
                self._keep(session, cell, figures)
            counts, active = self._counts + this, list(self._active.values())
            self._update(session, counts=counts, activity=active, fruitless_starts=0)
        self._count(number, status)

    def _count(self, number: int, status: str) -> None:
        self.ended.add(number)
        self._counts[status] += 1
        self._cell_counts[self.numbering.cell_of(number)][status] += 1

    def end(self, session: Session, status: RunStatus | None = None, reason: str | None = None) -> RunStatus:
        """Without a `status`, the trials decide it. Those that have not ended are cancelled."""
        run, reason = session.get_one(RunRow, self._id), reason and storable(reason)
        rest = [
            {
                "run_id": run.id,
                "number": n,
                "cell": self.numbering.cell_of(n),
                "status": Status.CANCELLED,
                "reason": reason,
            }
            for n in range(1, run.trials + 1)
            if n not in self.ended
        ]
        if rest:
            session.execute(insert(TrialRow), rest)
        for cell, in_cell in self._cell_counts.items():
            if in_cell[Status.OK] > self._pooled[cell]:
                self._keep(session, cell, self._pool(cell, self._readings(session, cell)))
        if len(self._findings) > _HEADLINE_CELLS:
            self._write_headline(session)
        counts = self._counts + Counter[str]({Status.CANCELLED: len(rest)})
        if status is None and (bad := counts[Status.FAILED] + counts[Status.INVALID]):
            faulty = select(TrialRow).filter_by(run_id=run.id).order_by(TrialRow.number).limit(1)
            first = session.scalars(faulty.where(TrialRow.status.in_([Status.FAILED, Status.INVALID]))).one()
            status = RunStatus.FAILED
            reason = (
                f"{bad} of {run.trials} trials failed or were invalid; trial {first.number}: {first.reason}"
            )
        run.status, run.reason, run.finished_at = status or RunStatus.DONE, reason, now()
        run.counts, run.activity = dict(counts), []
        if row := session.get(ProvenanceRow, self._id):
            row.content = row.content | {"finished": row.content["finished"] or timestamp()}
        return RunStatus(run.status)

    def _update(self, session: Session, **values: Any) -> None:
        session.execute(update(RunRow).filter_by(id=self._id).values(**values))

    def _readings(self, session: Session, cell: int) -> dict[int, Readings]:
        numbers = self.numbering.trials_of(cell)
        query = select(TrialRow.number, TrialRow.readings).filter_by(run_id=self._id, status=Status.OK)
        rows = session.execute(query.where(TrialRow.number.in_(numbers)))
        return {number: readings or {} for number, readings in rows}

    def _pool(self, cell: int, readings: Mapping[int, Readings]) -> Figures:
        folder, settings = self._store.trials_folder(self._id), self._settings[cell]
        return pooled_figures(self._kind.id, settings, folder, readings, sequential=self._is_sequential)

    def _note(self, cell: int, figures: Figures) -> None:
        self._pooled[cell] = figures.repetitions
        self._findings[cell] = self._kind.measured(self._labels[cell], self._settings[cell], figures)

    def _keep(self, session: Session, cell: int, figures: Figures) -> None:
        values = {"figures": figures.model_dump(mode="json")}
        session.execute(update(CellRow).filter_by(run_id=self._id, number=cell).values(values))
        self._note(cell, figures)
        self._since_headline += 1
        if self._since_headline * _HEADLINE_CELLS >= len(self._findings):
            self._write_headline(session)

    def _write_headline(self, session: Session) -> None:
        self._since_headline = 0
        self._update(session, headline=headline_of(self._kind.id, self._findings, len(self._labels)))


def end_run(
    store: Store, session: Session, run_id: str, status: RunStatus | None, reason: str | None
) -> RunStatus:
    """From what the database holds, and so right after any failure."""
    return Recorder(store, run_id, session).end(session, status, reason)
