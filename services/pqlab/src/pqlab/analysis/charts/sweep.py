"""A metric against a setting, with a line for each set of the other factors."""

from collections.abc import Sequence
from dataclasses import dataclass

from pqlab.analysis.charts.chart import Chart, Value
from pqlab.analysis.charts.lines import Axis, Line, Point, line_chart
from pqlab.analysis.charts.rows import COUNT_COLUMNS, Row, dotted_for, figure_columns
from pqlab.analysis.factors import Factors
from pqlab.analysis.metrics import Measure
from pqlab.analysis.report import failure_note

# Values that span this factor or more get a logarithmic axis.
_WIDE_SPAN = 50
_MOST_TICKS = 12


@dataclass(frozen=True)
class Step:
    """A row, with its value of the swept setting."""

    number: float
    text: str
    row: Row


@dataclass(frozen=True)
class Swept:
    factors: Factors
    # In the order of their numbers.
    steps: Sequence[Step]


def _warning(steps: Sequence[Step], metric: Measure) -> str:
    measured = [step.row.figures for step in steps if step.row.figures]
    worst = max(measured, key=lambda each: (each.failed + each.bogus) / (each.queries or 1), default=None)
    notes = [f"up to {note}"] if (note := failure_note(worst)) else []
    missing: dict[str, list[str]] = {}
    for step in steps:
        figure = step.row.plotted(metric)
        if lack := (f"no figure ({figure.text})" if figure.value is None else step.row.missing_trials):
            missing.setdefault(lack, []).append(step.text)
    for lack, places in missing.items():
        where = " and ".join(places) if len(places) <= 3 else f"{len(places)} points"
        notes.append(lack if len(places) == len(steps) else f"{lack} at {where}")
    return ", ".join(notes)


def _point(step: Step, key: str, metric: Measure) -> Point:
    figure, warning = step.row.plotted(metric), step.row.warning
    hint = "\n".join(filter(None, (f"{key} {step.text}", figure.hint(metric), warning)))
    return Point(step.number, figure.value, figure.low, figure.high, hint, is_ringed=bool(warning))


def _setting_axis(numbers: Sequence[float], title: str) -> Axis:
    least, most = numbers[0], numbers[-1]
    ticks = numbers if len(numbers) <= _MOST_TICKS else ()
    if least > 0 and most / least >= _WIDE_SPAN:
        margin = (most / least) ** 0.06
        return Axis(title, least / margin, most * margin, logarithmic=True, ticks=ticks)
    margin = 0.06 * (most - least) or 1
    return Axis(title, least - margin, most + margin, ticks=ticks)


def sweep_chart(
    swept: Sequence[Swept], key: str, setting: str, metric: Measure, name: str, width_px: int
) -> Chart:
    """`setting` is the heading of the setting `key`."""
    steps = [step for each in swept for step in each.steps]
    lines = [
        Line(each.factors, [_point(step, key, metric) for step in each.steps], _warning(each.steps, metric))
        for each in swept
    ]
    highest = max(max(point.y or 0, point.high or 0) for line in lines for point in line.points)
    x = _setting_axis(sorted({step.number for step in steps}), setting)
    dotted = dotted_for(metric, [step.row for step in steps])
    y = Axis(metric.heading, 0, 1.05 * highest or 1, dotted=dotted)
    title = f"{metric.label} against {key}"
    sampled = any(step.row.figures and step.row.figures.queries for step in steps)
    table: list[list[Value]] = [
        [step.row.label, step.text, *step.row.plotted(metric).values, *(step.row.counts if sampled else [])]
        for step in steps
    ]
    return Chart(
        title=title,
        spec=line_chart(lines, x, y, "linear", f"{title}: {name}", [], width_px),
        columns=["Row", key, *figure_columns(metric), *(COUNT_COLUMNS if sampled else [])],
        rows=table,
    )
