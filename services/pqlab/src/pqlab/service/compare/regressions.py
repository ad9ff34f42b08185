"""Judges a comparison's rows against their baselines."""

from collections.abc import Iterator, Sequence

from pqlab.analysis.bounds import Finding, Judged, judge_change, judge_validation
from pqlab.analysis.metrics import Measure
from pqlab.measure.outcome import Status
from pqlab.service.compare.schemas import ComparedRow, Comparison

_NO_BASELINE = Judged("a baseline with the same matrix values", None)


def _judged(row: ComparedRow) -> Judged:
    return Judged(row.label, row.figures, row.no_figures or "")


def regressions(
    comparison: Comparison, measures: Sequence[Measure], tolerance: float, *, are_chosen: bool
) -> Iterator[Finding]:
    """A figure that the baseline lacks is passed over, unless the user chose it or the row has none at all."""
    rows = {row.ref: _judged(row) for row in comparison.rows}
    for row in (each for each in comparison.rows if not each.is_baseline):
        cell, baseline = rows[row.ref], rows.get(row.baseline_ref or "", _NO_BASELINE)
        if all(each.status.startswith(Status.UNSUPPORTED) for each in (cell, baseline)):
            continue
        for measure in measures:
            if (
                are_chosen
                or not (cell.figures and baseline.figures)
                or baseline.value(measure.id) is not None
            ):
                yield judge_change(cell, baseline, measure, row.changes.get(measure.id), tolerance)
        yield from judge_validation(cell, baseline, tolerance)


def dropped_cells(comparison: Comparison) -> Iterator[Finding]:
    """Those of the baseline that have figures, and that no row is set against."""
    used = {row.baseline_ref for row in comparison.rows}
    for row in comparison.rows:
        if row.is_baseline and row.figures and row.ref not in used:
            gone = Judged(row.label, None, "no later run has this cell")
            yield gone.finding("queries", "figures to compare", missed=True)
