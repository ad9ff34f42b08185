"""Finds the stored run behind each table. A run counts by what it ran, whoever launched it and however."""

from typing import Any

from fastapi import Response
from sqlalchemy import select
from sqlalchemy.orm import Session, undefer

from pqlab.analysis.formats import TableFormat
from pqlab.experiment.document import parse_document
from pqlab.experiment.presets import papers_folder
from pqlab.papers.measured import MeasuredRun
from pqlab.papers.papers import TAG, Paper, choose, find_papers
from pqlab.papers.report import PaperReport, compare
from pqlab.papers.tables import export
from pqlab.service.context import Lab
from pqlab.service.exports.service import file_response
from pqlab.service.exports.tables import trials_table
from pqlab.service.papers.schemas import ReproduceRequest
from pqlab.service.policy import User
from pqlab.service.refusals import Refused
from pqlab.service.runs.schemas import LaunchRequest, RunSummary
from pqlab.service.runs.service import check_room, launch
from pqlab.store.states import RunStatus
from pqlab.store.tables import RunRow
from pqlab.system.errors import InputError

# Of the runs that bear a table's name, so many of the newest are looked at.
_CANDIDATES = 50


def _papers(lab: Lab) -> dict[str, Paper]:
    return find_papers(papers_folder(lab.options.presets))


def _paper(lab: Lab, paper_id: str) -> Paper:
    if paper := _papers(lab).get(paper_id):
        return paper
    raise Refused(404, f"there is no paper {paper_id}")


def _content(text: str) -> dict[str, Any]:
    try:
        tree = parse_document(text, "").plain()
    except InputError:
        # An imported run's text may be anything.
        return {}
    return tree | {"description": None} if isinstance(tree, dict) else {}


def _newest_run(session: Session, paper: Paper, experiment: str) -> MeasuredRun | None:
    """One that was cancelled does not hide one that was not."""
    quick, full = (_content(paper.text(experiment, full=each)) for each in (False, True))
    candidates = (
        select(RunRow)
        .options(undefer(RunRow.yaml))
        .filter_by(name=quick.get("name"))
        .order_by(RunRow.status == RunStatus.CANCELLED, RunRow.created_at.desc())
    )
    for run in session.scalars(candidates.limit(_CANDIDATES)):
        if (content := _content(run.yaml)) in (quick, full):
            table = trials_table(session, run, paper=False)
            under_way = not RunStatus(run.status).ended
            return MeasuredRun.of(
                run.id, table.columns, table.rows, full=content == full, under_way=under_way
            )
    return None


def _report(lab: Lab, paper: Paper) -> PaperReport:
    tables = list(paper.index.tables)
    with lab.store.reading() as session:
        runs = {name: _newest_run(session, paper, name) for name in paper.experiments(tables)}
    return compare(paper, tables, {name: run for name, run in runs.items() if run})


def reports(lab: Lab) -> list[PaperReport]:
    return [_report(lab, paper) for paper in _papers(lab).values()]


def export_report(lab: Lab, paper_id: str, form: TableFormat) -> Response:
    return file_response(export([_report(lab, _paper(lab, paper_id))], form), "comparison", form)


def launch_tables(lab: Lab, user: User, paper_id: str, request: ReproduceRequest) -> list[RunSummary]:
    paper = _paper(lab, paper_id)
    try:
        tables = choose({paper.id: paper}, [f"{paper.id}/{table}" for table in request.tables])[paper.id]
    except InputError as error:
        raise Refused(422, f"tables: {error}", field="tables") from error
    texts = [paper.text(name, full=request.full) for name in paper.experiments(tables)]
    with lab.store.reading() as session:
        check_room(lab, session, user, len(texts))
    return [launch(lab, user, LaunchRequest(yaml=text, tags=[TAG]), None) for text in texts]
