"""A chart as a response: its description, or the file that is drawn from it."""

import json
from typing import Any

from fastapi import Response

from pqlab.analysis.charts.chart import Chart
from pqlab.service.charts.schemas import Drawing, PlotFormat
from pqlab.service.drawing import drawn
from pqlab.service.exports.service import file_response
from pqlab.service.uploads.schemas import BINARY

CHART: dict[str, Any] = {
    "responses": {
        200: {"model": Chart, "description": "Its description, or a file.", "content": {"*/*": BINARY}}
    }
}


def chart_response(chart: Chart, drawing: Drawing, stem: str) -> Response:
    if drawing.width_mm:
        del chart.spec["title"]
    if drawing.format is PlotFormat.JSON:
        return Response(chart.model_dump_json(), media_type="application/json")
    arguments = [drawing.format, str(drawing.width_mm or 0)]
    image = drawn("pqlab.analysis.charts.image", arguments, json.dumps(chart.spec))
    return file_response(image, stem, drawing.format)
