from typing import Annotated

from fastapi import APIRouter, Path, Response

from pqlab.analysis.formats import TableFormat
from pqlab.analysis.handout.content import HandoutFormat
from pqlab.analysis.report import Report
from pqlab.service.context import TheLab
from pqlab.service.exports.routes import FILE
from pqlab.service.fields import RunId
from pqlab.service.reports import service

router = APIRouter(tags=["reports"])
_Id = Annotated[str, Path(pattern=r"^[a-z0-9-]{1,60}$")]


@router.get("/runs/{run_id}/report")
def get_report(lab: TheLab, run_id: RunId) -> Report:
    """The tables and charts of the run's kind, from its trials so far. Any of them may be empty."""
    return service.report(lab, run_id)[1]


@router.get("/runs/{run_id}/report/handout", **FILE)
def export_handout(lab: TheLab, run_id: RunId, format: HandoutFormat = HandoutFormat.PDF) -> Response:
    """An assessment's report, as `pqlab assess` writes it."""
    return service.handout(lab, run_id, format)


@router.get("/runs/{run_id}/report/tables/{table_id}", **FILE)
def export_report_table(
    lab: TheLab, run_id: RunId, table_id: _Id, format: TableFormat = TableFormat.CSV
) -> Response:
    """One table of the run's report. It is unrounded as CSV or JSON, and rounded as Markdown or LaTeX."""
    return service.table(lab, run_id, table_id, format)
