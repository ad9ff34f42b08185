"""Sets a handout as PDF or HTML, with no browser and no network.

As a program, it reads a handout as JSON and writes the file: `render.py FORMAT`.
"""

import base64
import json
import sys
import tempfile
from importlib.resources import files
from pathlib import Path
from typing import Any

import jinja2
import typst

from pqlab.analysis.charts.image import image_of, svg_of
from pqlab.analysis.charts.reported import pages_of, report_chart
from pqlab.analysis.handout.content import HANDOUT_MARK, Handout, HandoutFormat, Point
from pqlab.analysis.report import ReportChart, ReportTable

_TEMPLATES = files(__package__)
_TYPST = "handout.typ"
# Set at the text's width of 174 mm, a chart's letters are then as large as a table's.
_CHART_PX = 760


def render(handout: Handout, form: HandoutFormat) -> bytes:
    images: dict[str, bytes] = {}
    content = handout.model_dump(exclude={"chapters"}) | {"mark": HANDOUT_MARK}
    content["chapters"] = [
        chapter.model_dump(exclude={"parts"})
        | {"parts": [_part(part, form, images) for part in chapter.parts]}
        for chapter in handout.chapters
    ]
    if form is HandoutFormat.PDF:
        with tempfile.TemporaryDirectory() as folder:
            for name, source in {_TYPST: (_TEMPLATES / _TYPST).read_bytes(), **images}.items():
                Path(folder, name).write_bytes(source)
            return typst.compile(Path(folder, _TYPST), sys_inputs={"content": json.dumps(content)})
    environment = jinja2.Environment(autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True)
    template = environment.from_string((_TEMPLATES / "handout.html").read_text(encoding="utf-8"))
    encoded = {name: base64.b64encode(image).decode() for name, image in images.items()}
    return template.render(content, images=encoded).encode()


def _part(
    part: Point | ReportTable | ReportChart, form: HandoutFormat, images: dict[str, bytes]
) -> dict[str, Any]:
    """Adds a chart's pictures to `images`."""
    if isinstance(part, Point):
        return {"is": "point", **part.model_dump()}
    if isinstance(part, ReportTable):
        return {"is": "table", **part.model_dump()}
    names, suffix = [], "pdf" if form is HandoutFormat.PDF else "svg"
    for page in pages_of(part):
        spec = report_chart(part, page, "", _CHART_PX).spec
        del spec["title"]
        names.append(f"chart-{len(images)}.{suffix}")
        images[names[-1]] = image_of(svg_of(spec), suffix)
    return {"is": "chart", "title": part.title, "images": names}


if __name__ == "__main__":
    read = Handout.model_validate_json(sys.stdin.buffer.read())
    sys.stdout.buffer.write(render(read, HandoutFormat(sys.argv[1])))
