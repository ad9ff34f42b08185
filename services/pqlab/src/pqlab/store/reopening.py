"""Gives a run that has ended more to do: the trials that it did not run, and further repetitions."""

from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from pqlab.experiment.model import Experiment
from pqlab.measure.outcome import Status
from pqlab.store.plans import RunPlan
from pqlab.store.states import Origin, RunStatus
from pqlab.store.tables import CellRow, ProvenanceRow, RunRow, TrialRow, now


def is_cut_short(run: RunRow) -> bool:
    """Of one that has ended. One with a precision may have been stopped between two rounds."""
    if run.counts.get(Status.CANCELLED):
        return True
    failed_by_trials = run.status == RunStatus.FAILED and any(
        map(run.counts.get, (Status.FAILED, Status.INVALID))
    )
    return run.precision is not None and run.status != RunStatus.DONE and not failed_by_trials


def obstacle(session: Session, run: RunRow, experiment: Experiment, backend: str) -> str | None:
    """Why further trials would not be repetitions of the earlier ones. `experiment` is the run's text, read now."""
    has_trials = any(count for status, count in run.counts.items() if status != Status.CANCELLED)
    if has_trials and run.backend != backend:
        return f"it began on the {run.backend} backend, and the service now uses {backend}"
    stored = session.scalars(select(CellRow).filter_by(run_id=run.id).order_by(CellRow.number)).all()
    resolved = RunPlan.of(experiment, run.uploads).cells
    if [cell.labels for cell in stored] != [cell.labels for cell in resolved]:
        return "this version of pqlab reads other cells from its experiment; run it again"
    for old, new in zip(stored, resolved, strict=True):
        for key in old.settings | new.settings:
            if (was := old.settings.get(key, "not set")) != (value := new.settings.get(key, "not set")):
                return (
                    f"{key} was {was} at its start, and this version of pqlab makes it {value}; run it again"
                )
    return None


def reopen(session: Session, run: RunRow, repetitions: int, origin: Origin) -> None:
    """`origin` is what runs it from now on. The caller has locked the row, and a command holds the run's lock."""
    session.execute(delete(TrialRow).filter_by(run_id=run.id, status=Status.CANCELLED))
    run.counts = {status: count for status, count in run.counts.items() if status != Status.CANCELLED}
    added = [cell for cell in run.numbering().cells for _ in range(repetitions)]
    run.added, run.trials = run.added + added, run.trials + len(added)
    run.reason = run.cancelled_by = run.finished_at = None
    run.origin, run.status, run.fruitless_starts = origin, RunStatus.QUEUED, 0
    if origin is Origin.COMMAND_LINE:
        run.status, run.started_at = RunStatus.RUNNING, run.started_at or now()
    if row := session.get(ProvenanceRow, run.id):
        row.content = row.content | {"finished": None}
