from typing import Annotated

from fastapi import APIRouter, Path, Query, Response

from pqlab.service.charts.responses import CHART, chart_response
from pqlab.service.charts.schemas import AlgorithmChart, Drawing, PlotRequest, ReportChartRequest
from pqlab.service.context import TheLab
from pqlab.service.fields import RunId

# Each route imports its charts late: Altair would add a quarter of a second to every command.
router = APIRouter(tags=["charts"])


@router.get("/export/plot", **CHART)
def export_plot(lab: TheLab, request: Annotated[PlotRequest, Query()]) -> Response:
    """A plot of any runs, cells or trials. As a file, it is refused until they end."""
    from pqlab.service.charts.plots import plot

    return chart_response(plot(lab.store, request), request, request.plot)


@router.get("/runs/{run_id}/report/charts/{chart_id}", **CHART)
def export_report_chart(
    lab: TheLab,
    run_id: RunId,
    chart_id: Annotated[str, Path(pattern=r"^[a-z0-9-]{1,60}$")],
    request: Annotated[ReportChartRequest, Query()],
) -> Response:
    """One chart of the run's report. With `format=json`, any chart is its Vega-Lite description and its table."""
    from pqlab.service.charts.reported import run_chart

    chart, stem = run_chart(lab, run_id, chart_id, request)
    return chart_response(chart, request, stem)


@router.get("/catalogue/charts/{chart_id}", **CHART)
def export_algorithm_chart(chart_id: AlgorithmChart, request: Annotated[Drawing, Query()]) -> Response:
    """The size of each algorithm's signatures or public keys."""
    from pqlab.service.charts.algorithms import algorithm_chart

    return chart_response(algorithm_chart(chart_id, request.layout_px), request, chart_id)
