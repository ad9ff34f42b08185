from typing import Annotated

from fastapi import APIRouter, Path, Query, Response

from pqlab.analysis.formats import TableFormat
from pqlab.analysis.report import Report
from pqlab.service.context import TheLab
from pqlab.service.exports.routes import FILE
from pqlab.service.exports.schemas import PlotFormat
from pqlab.service.fields import RunId
from pqlab.service.reports import service

router = APIRouter(tags=["reports"])
_Id = Annotated[str, Path(pattern=r"^[a-z0-9-]{1,60}$")]


@router.get("/runs/{run_id}/report")
def get_report(lab: TheLab, run_id: RunId) -> Report:
    """The tables and charts of the run's kind, from its trials so far. Any of them may be empty."""
    return service.report(lab, run_id)[1]


@router.get("/runs/{run_id}/report/tables/{table_id}", **FILE)
def export_report_table(
    lab: TheLab, run_id: RunId, table_id: _Id, format: TableFormat = TableFormat.CSV
) -> Response:
    """Unrounded as CSV or JSON, and as people read it in Markdown or LaTeX."""
    return service.table(lab, run_id, table_id, format)


@router.get("/runs/{run_id}/report/charts/{chart_id}", **FILE)
def export_report_chart(
    lab: TheLab,
    run_id: RunId,
    chart_id: _Id,
    format: PlotFormat = PlotFormat.SVG,
    page: Annotated[int, Query(ge=1, le=10_000, description="A page holds six panels.")] = 1,
    whole: Annotated[bool, Query(description="Every page, one below the other.")] = False,
) -> Response:
    """As `pqlab run` draws it."""
    return service.chart(lab, run_id, chart_id, format, None if whole else page)
