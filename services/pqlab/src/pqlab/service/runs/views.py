"""Runs as the API shows them. Every figure was computed when its trial ended, so nothing here reads a sample."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from urllib.parse import urlencode

from sqlalchemy import func, select
from sqlalchemy.orm import Session, selectinload

from pqlab.analysis.bounds import Finding, Judged, judge_expectations
from pqlab.analysis.factors import cell_label, own_labels
from pqlab.analysis.stopping import why_imprecise
from pqlab.experiment.algorithms import stand_ins_in
from pqlab.experiment.expect import Expectation
from pqlab.measure.outcome import Status
from pqlab.service.context import Lab
from pqlab.service.policy import User
from pqlab.service.refusals import Refused
from pqlab.service.runs.schemas import (
    Activity,
    CellView,
    MissingTrials,
    Progress,
    Provenance,
    RunDetail,
    RunFilter,
    RunPage,
    RunSummary,
    TrialCounts,
)
from pqlab.service.scheduler.queue import waiting
from pqlab.store.reopening import is_cut_short
from pqlab.store.states import Origin, RunStatus
from pqlab.store.tables import CellRow, ProvenanceRow, RunRow, TagRow, TrialRow

_GRAFANA_MARGIN_MS = 15_000
_NAMED_CELLS = 10


def find_run(session: Session, run_id: str, *, lock: bool = False) -> RunRow:
    if (run := session.get(RunRow, run_id, with_for_update=lock or None)) is None:
        raise Refused(404, f"there is no run {run_id}")
    return run


def require_ended(run: RunRow) -> RunRow:
    """A file that cannot show which trials are still to come is made only of runs that have ended."""
    if not RunStatus(run.status).ended:
        raise Refused(409, f"the run {run.id} has not ended; wait for it, or cancel it")
    return run


def cell_rows(session: Session, run_id: str) -> Sequence[CellRow]:
    return session.scalars(select(CellRow).filter_by(run_id=run_id).order_by(CellRow.number)).all()


def missing_trials(session: Session, run_id: str) -> Mapping[int, list[MissingTrials]]:
    query = select(TrialRow.cell, TrialRow.status, TrialRow.reason, TrialRow.number).filter_by(run_id=run_id)
    groups = defaultdict(list)
    for cell, status, reason, number in session.execute(
        query.where(TrialRow.status != Status.OK).order_by(TrialRow.number)
    ):
        groups[cell, status, reason].append(number)
    missing = defaultdict(list)
    for (cell, status, reason), numbers in groups.items():
        missing[cell].append(MissingTrials(status=status, reason=reason, trials=numbers))
    return missing


def trial_counts(run: RunRow) -> TrialCounts:
    ended = {status.value: run.counts.get(status, 0) for status in Status}
    return TrialCounts(total=run.trials, pending=run.trials - sum(ended.values()), **ended)


def _positions(session: Session, runs: Sequence[RunRow]) -> dict[str, int]:
    queued = waiting(session) if any(run.status == RunStatus.QUEUED for run in runs) else []
    return {id_: position for position, (id_, _) in enumerate(queued, 1)}


def _findings(session: Session, run: RunRow) -> list[Finding]:
    if not run.expect or not RunStatus(run.status).ended:
        return []
    cells = {
        cell.number: Judged(
            cell_label(own_labels(cell.labels, cell.algorithm, cell.delivery)),
            cell.figures,
            cell.missing[0].status if cell.missing else "",
        )
        for cell in cell_views(session, run)
    }
    return list(judge_expectations([Expectation.model_validate(each) for each in run.expect], cells))


def _summary(session: Session, run: RunRow, user: User, positions: Mapping[str, int]) -> RunSummary:
    return run.as_model(
        RunSummary,
        tags=sorted(row.tag for row in run.tags),
        cancel_requested=run.cancelled_by is not None,
        queue_position=positions.get(run.id),
        trials=trial_counts(run),
        missed=sum(each.missed for each in _findings(session, run)),
        can_change=user.controls(run.owner),
        is_cut_short=RunStatus(run.status).ended and is_cut_short(run),
    )


def summary(session: Session, user: User, run: RunRow) -> RunSummary:
    return _summary(session, run, user, _positions(session, [run]))


def page(lab: Lab, user: User, wanted: RunFilter) -> RunPage:
    words = (wanted.search or "").casefold().split()
    conditions = [RunRow.search_text.contains(word, autoescape=True) for word in words]
    conditions += [RunRow.id.in_(select(TagRow.run_id).filter_by(tag=tag)) for tag in wanted.tag]
    conditions += [RunRow.status.in_(wanted.status)] if wanted.status else []
    conditions += [RunRow.owner == wanted.owner] if wanted.owner else []
    query = select(RunRow).where(*conditions).order_by(RunRow.created_at.desc(), RunRow.id)
    with lab.store.reading() as session:
        total = session.scalars(select(func.count(RunRow.id)).where(*conditions)).one()
        runs = session.scalars(
            query.offset(wanted.offset).limit(wanted.limit).options(selectinload(RunRow.tags))
        ).all()
        positions = _positions(session, runs)
        return RunPage(total=total, items=[_summary(session, run, user, positions) for run in runs])


def tags(lab: Lab) -> list[str]:
    with lab.store.reading() as session:
        return sorted(session.scalars(select(TagRow.tag).distinct()))


def cell_views(session: Session, run: RunRow) -> list[CellView]:
    missing, numbering = missing_trials(session, run.id), run.numbering()
    cells = [
        cell.as_model(
            CellView,
            ref=f"{run.id}.c{cell.number}",
            stand_ins=stand_ins_in(cell.settings),
            trials=numbering.trials_of(cell.number),
            missing=missing[cell.number],
            precision_not_reached=None,
        )
        for cell in cell_rows(session, run.id)
    ]
    if precision := run.wanted_precision():
        for cell in cells:
            cell.precision_not_reached = why_imprecise(precision, cell.figures)
    return cells


def precision_warnings(run: RunRow, cells: Sequence[CellView]) -> list[str]:
    """Once it has ended."""
    short = [cell for cell in cells if cell.precision_not_reached and RunStatus(run.status).ended]
    warnings = [
        f"{cell_label(own_labels(cell.labels, cell.algorithm, cell.delivery))}: {cell.precision_not_reached}."
        for cell in short[:_NAMED_CELLS]
    ]
    if rest := short[_NAMED_CELLS:]:
        warnings.append(f"The precision was not reached by {len(rest):,} more; the cells' CSV names them.")
    return warnings


def detail(lab: Lab, user: User, run_id: str) -> RunDetail:
    with lab.store.reading() as session:
        run = find_run(session, run_id)
        cells = cell_views(session, run)
        return run.as_model(
            RunDetail,
            **dict(summary(session, user, run)),
            files=run.uploads,
            seed=str(run.seed),
            grafana_url=_grafana_url(lab.options.grafana_url, run),
            warnings=run.warnings + precision_warnings(run, cells),
            expectations=_findings(session, run),
            cells=cells,
        )


def _grafana_url(base: str | None, run: RunRow) -> str | None:
    if not (base and run.started_at and run.origin == Origin.SERVICE):
        return None
    start = int(run.started_at.timestamp() * 1000) - _GRAFANA_MARGIN_MS
    end = int(run.finished_at.timestamp() * 1000) + _GRAFANA_MARGIN_MS if run.finished_at else "now"
    return base + ("&" if "?" in base else "?") + urlencode({"from": start, "to": end, "var-run": run.id})


def progress(lab: Lab, run_id: str) -> Progress:
    with lab.store.reading() as session:
        run = find_run(session, run_id)
        active, counts = [Activity(**entry) for entry in run.activity], trial_counts(run)
        partly = sum(entry.queries_done / entry.queries_total for entry in active if entry.queries_total)
        return run.as_model(
            Progress,
            cancel_requested=run.cancelled_by is not None,
            queue_position=_positions(session, [run]).get(run.id),
            trials=counts,
            share_done=(counts.total - counts.pending + partly) / counts.total,
            active=active,
        )


def provenance(lab: Lab, run_id: str) -> Provenance:
    with lab.store.reading() as session:
        find_run(session, run_id)
        if (row := session.get(ProvenanceRow, run_id)) is None:
            raise Refused(404, f"the run {run_id} has not started")
        return Provenance.model_validate(row.content)
