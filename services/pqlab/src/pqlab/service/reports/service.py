"""Makes a run's report from its stored readings."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any, TypeVar

from fastapi import Response
from sqlalchemy import func, select
from sqlalchemy.orm import Session

from pqlab.analysis.factors import own_labels
from pqlab.analysis.figures import Figures
from pqlab.analysis.formats import Table, TableFormat, render
from pqlab.analysis.handout.content import HandoutFormat
from pqlab.analysis.report import Report, ReportChart, ReportedCell, ReportTable
from pqlab.analysis.report_files import plain_columns, plain_rows
from pqlab.kinds.registry import kind_of
from pqlab.measure.outcome import Status
from pqlab.service.context import Lab
from pqlab.service.drawing import drawn
from pqlab.service.exports.service import FOR_PAPERS, file_response, stem_of
from pqlab.service.exports.tables import with_missing_trials
from pqlab.service.refusals import Refused
from pqlab.service.runs.views import cell_rows, find_run, missing_trials, require_ended
from pqlab.store.tables import RunRow, TrialRow

_Part = TypeVar("_Part", ReportTable, ReportChart)


def _cells(session: Session, run_id: str) -> list[ReportedCell]:
    measured = TrialRow.run_id == run_id, TrialRow.status == Status.OK
    readings = defaultdict[int, list[Any]](list)
    rows = session.execute(
        select(TrialRow.cell, TrialRow.readings).where(*measured).order_by(TrialRow.number)
    )
    for number, found in rows:
        readings[number].append(found or {})
    firsts = select(func.min(TrialRow.number)).where(*measured).group_by(TrialRow.cell)
    query = select(TrialRow.cell, TrialRow.evidence).where(*measured, TrialRow.number.in_(firsts))
    evidence, missing = dict(session.execute(query).all()), missing_trials(session, run_id)
    return [
        ReportedCell(
            own_labels(cell.labels, cell.algorithm, cell.delivery),
            cell.settings,
            readings[cell.number],
            evidence.get(cell.number, {}),
            missing[cell.number][0].status if missing[cell.number] else "pending",
            Figures.model_validate(cell.figures) if cell.figures else None,
        )
        for cell in cell_rows(session, run_id)
    ]


def report(lab: Lab, run_id: str) -> tuple[RunRow, Report]:
    with lab.store.reading() as session:
        run = find_run(session, run_id)
        cells = _cells(session, run_id)
    return run, kind_of(run.kind).marked_report(cells)


def handout(lab: Lab, run_id: str, form: HandoutFormat) -> Response:
    with lab.store.reading() as session:
        run = find_run(session, run_id)
        cells = _cells(session, run_id)
    require_ended(run)
    if not (content := kind_of(run.kind).handout(cells)):
        raise Refused(404, "only an assessment that has measured something has this report")
    file = drawn("pqlab.analysis.handout.render", [form], content.model_dump_json())
    return file_response(file, f"{stem_of(run)}-report", form)


def named(parts: Sequence[_Part], id_: str, noun: str) -> _Part:
    for part in parts:
        if part.id == id_:
            return part
    raise Refused(
        404, f"this run has no {noun} {id_}; it has: {', '.join(each.id for each in parts) or 'none'}"
    )


def table(lab: Lab, run_id: str, id_: str, form: TableFormat) -> Response:
    run, whole = report(lab, run_id)
    require_ended(run)
    found = named(whole.tables, id_, "table")
    if form in FOR_PAPERS:
        columns = [column.head for column in found.columns]
        rows: list[list[object]] = [[entry.text for entry in row] for row in found.rows]
    else:
        columns, rows = plain_columns(found), plain_rows(found)
    note = with_missing_trials(found.note, run)
    text = render(Table(f"{run.name}: {found.title}", columns, rows, found.text_columns, note), form)
    return file_response(text, f"{stem_of(run)}-{id_}", form)
