"""Finds the stored run behind a table. A run counts by what it ran, whoever launched it and however."""

from dataclasses import dataclass

from sqlalchemy import func, select
from sqlalchemy.orm import Session, undefer

from pqlab.measure.outcome import Status
from pqlab.papers.measured import MeasuredRun
from pqlab.papers.papers import Paper
from pqlab.papers.report import NewerRun
from pqlab.service.exports.tables import trials_table
from pqlab.service.papers.matching import Resolved, resolve
from pqlab.store.states import RunStatus
from pqlab.store.tables import CellRow, RunRow

# Of the runs that bear a table's name, so many of the newest are looked at.
_CANDIDATES = 50


@dataclass(frozen=True)
class Found:
    shown: MeasuredRun | None = None
    newer: NewerRun | None = None
    under_way: bool = False


@dataclass(frozen=True)
class _Candidate:
    run: RunRow
    full: bool
    tolerance: str | None
    # What it changes in the table's experiment. Such a run does not count.
    change: str | None
    cells: int
    measured_cells: int
    # Those of the table's short experiment. A full run that lost a few trials still has as many.
    quick_trials: int

    @property
    def under_way(self) -> bool:
        return not RunStatus(self.run.status).ended

    @property
    def merit(self) -> tuple[float, float, bool]:
        trials = min(1, self.run.counts.get(Status.OK, 0) / self.quick_trials)
        return self.measured_cells / self.cells, trials, self.run.status != RunStatus.CANCELLED

    @property
    def why_passed_over(self) -> str:
        if self.change:
            return f"differs from the table's experiment in {self.change}"
        if self.under_way:
            return "is under way"
        if self.run.status == RunStatus.CANCELLED:
            return "was cancelled"
        if self.measured_cells == self.cells:
            return f"measured {self.run.counts.get(Status.OK, 0)} of its {self.run.trials} trials"
        return f"measured {self.measured_cells} of its {self.cells} cells"


def _candidate(session: Session, run: RunRow, experiment: str, quick: Resolved, full: Resolved) -> _Candidate:
    counts = select(func.count(), func.count(CellRow.figures)).where(CellRow.run_id == run.id)
    cells, measured = session.execute(counts).one()
    if not (ran := resolve(run.yaml, experiment)):
        return _Candidate(run, False, None, "its text", cells, measured, quick.trials)
    # A run from before a setting existed could not name it, and its text now resolves to the default.
    stored = session.scalar(select(CellRow.settings).filter_by(run_id=run.id).limit(1)) or {}
    free = set.intersection(*map(set, ran.cells.values())) - set(stored) if stored else set()
    is_full = not ran.change_from(full, free)
    table = full if is_full else quick
    change = ran.change_from(table, free)
    return _Candidate(
        run, is_full, None if change else ran.other_tolerance(table), change, cells, measured, quick.trials
    )


def find_run(session: Session, paper: Paper, experiment: str) -> Found:
    """The newest of those that measured the most cells and trials, so that a failed or unfinished run hides no figure."""
    quick, full = (resolve(paper.text(experiment, full=each), experiment) for each in (False, True))
    if not (quick and full):
        return Found()
    newest_first = (
        select(RunRow)
        .options(undefer(RunRow.yaml))
        .filter_by(name=quick.name)
        # An imported run is created when it is imported, however long ago it ran.
        .order_by(
            RunRow.status.in_([RunStatus.QUEUED, RunStatus.RUNNING]).desc(),
            func.coalesce(RunRow.started_at, RunRow.finished_at, RunRow.created_at).desc(),
            RunRow.created_at.desc(),
        )
    )
    seen: list[_Candidate] = []
    for run in session.scalars(newest_first.limit(_CANDIDATES)).all():
        seen.append(candidate := _candidate(session, run, experiment, quick, full))
        if not candidate.change and candidate.merit == (1, 1, True):
            break
    counting = [each for each in seen if not each.change]
    best = max(counting, key=lambda each: each.merit, default=None)
    newer = (
        NewerRun(id=seen[0].run.id, reason=seen[0].why_passed_over) if seen and seen[0] is not best else None
    )
    if not best:
        return Found(newer=newer)
    table = trials_table(session, best.run, paper=False)
    shown = MeasuredRun.of(best.run.id, table.columns, table.rows, full=best.full, tolerance=best.tolerance)
    return Found(shown, newer, any(each.under_way for each in counting))
