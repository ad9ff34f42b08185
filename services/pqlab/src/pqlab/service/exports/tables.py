"""What each table holds: every figure in full for programs, or a few, rounded, for a paper."""

import math
from collections.abc import Sequence

from pqlab.results.figures import Change, Figures
from pqlab.results.metrics import METRICS
from pqlab.results.rows import summary_cells, trial_columns
from pqlab.results.statistics import SECURITIES, NoFigure, show_figure, summary_of
from pqlab.service.compare.schemas import Comparison
from pqlab.service.exports.formats import Table
from pqlab.service.runs.schemas import CellView
from pqlab.store.tables import RunRow, TrialRow

PAPER_METRICS = [
    "latency_p50_ms",
    "latency_p95_ms",
    "unanswered_share",
    "upstream_round_trips",
    "upstream_rx_bytes",
]
_COUNTS = ["repetitions", "queries", *SECURITIES]
_ESTIMATE = {"": "value", "_low": "low", "_high": "high"}
_CHANGE = ["difference", "low", "high", "relative", "relative_low", "relative_high", "verdict"]
_NOTE = "Brackets hold 95% intervals across n repetitions; one repetition has none."


def _headings(metrics: Sequence[str]) -> list[str]:
    units = {"ms": " (ms)", "share": " (%)"}
    return [METRICS[id_].label + units.get(METRICS[id_].unit, "") for id_ in metrics]


def _shown(figures: Figures | None, id_: str) -> str:
    estimate = figures.metrics.get(id_) if figures else None
    if estimate is None or estimate.value is None:
        return estimate.no_value if estimate and estimate.no_value else "n/a"
    scale = 100 if METRICS[id_].unit == "share" else 1
    text = show_figure(estimate.value * scale)
    if estimate.low is None or estimate.high is None:
        return text
    return f"{text} [{show_figure(estimate.low * scale)}, {show_figure(estimate.high * scale)}]"


def _shown_change(change: Change | None) -> str:
    if change is None or change.relative is None:
        return ""
    if change.relative_low is None or change.relative_high is None:
        return f" ({change.relative:+.1%})"
    return f" ({change.relative:+.1%} [{change.relative_low:+.1%}, {change.relative_high:+.1%}])"


def _full_columns(metrics: Sequence[str]) -> list[str]:
    return [*_COUNTS, *(id_ + suffix for id_ in metrics for suffix in _ESTIMATE), "note"]


def _full(figures: Figures | None, metrics: Sequence[str], notes: list[str]) -> list[object]:
    known = figures.metrics if figures else {}
    notes = notes + [
        f"{id_}: {known[id_].no_value}" for id_ in metrics if id_ in known and known[id_].no_value
    ]
    values = [getattr(known.get(id_), field, None) for id_ in metrics for field in _ESTIMATE.values()]
    return [*(getattr(figures, name, None) for name in _COUNTS), *values, "; ".join(notes) or None]


def cells_table(run: RunRow, cells: Sequence[CellView], *, paper: bool) -> Table:
    keys = list(run.matrix)
    rows: list[list[object]] = []
    for cell in cells:
        labels, figures = cell.labels.values(), cell.figures
        if paper:
            count = figures.repetitions if figures else cell.missing[0].status if cell.missing else "pending"
            rows.append([*labels, count, *(_shown(figures, id_) for id_ in PAPER_METRICS)])
        else:
            notes = [f"{len(each.trials)} {each.status}: {each.reason}" for each in cell.missing]
            rows.append([cell.number, *labels, *_full(figures, list(METRICS), notes)])
    columns = (
        [*keys, "n", *_headings(PAPER_METRICS)] if paper else ["cell", *keys, *_full_columns(list(METRICS))]
    )
    return Table(run.name, columns, rows, len(keys), _NOTE)


def trials_table(run: RunRow, cells: Sequence[CellView], trials: Sequence[TrialRow], *, paper: bool) -> Table:
    rows: list[list[object]] = []
    for trial in trials:
        repetition = (trial.number - 1) % run.repetitions + 1
        head = [trial.number, repetition, *cells[trial.cell - 1].labels.values(), trial.status]
        figures = Figures.model_validate(trial.figures) if trial.figures else None
        if paper:
            rows.append([*head, *(_shown(figures, id_) for id_ in PAPER_METRICS)])
            continue
        summary = None
        if figures and trial.totals:
            totals = {name: math.nan if total is None else total for name, total in trial.totals.items()}
            summary = summary_of(totals, *(_percentile(figures, percent) for percent in (50, 95)))
        rows.append([*head, trial.reason, *summary_cells(summary)])
    head_columns = ["trial", "repetition", *run.matrix, "status"]
    columns = [*head_columns, *_headings(PAPER_METRICS)] if paper else trial_columns(list(run.matrix))
    return Table(run.name, columns, rows, len(head_columns))


def _percentile(figures: Figures, percent: int) -> float | NoFigure:
    estimate = figures.metrics[f"latency_p{percent}_ms"]
    value = estimate.no_value or estimate.value
    assert value is not None
    return value


def comparison_table(comparison: Comparison, metrics: Sequence[str], *, paper: bool) -> Table:
    title = ", ".join(dict.fromkeys(row.run_name for row in comparison.rows))
    keys, rows = comparison.differing_settings, list[list[object]]()
    metrics = metrics or (PAPER_METRICS[:3] if paper else list(METRICS))
    for row in comparison.rows:
        if paper:
            count = row.figures.repetitions if row.figures else (row.no_figures or "").partition(":")[0]
            shown = [_shown(row.figures, id_) + _shown_change(row.changes.get(id_)) for id_ in metrics]
            rows.append([row.label + " (baseline)" * row.is_baseline, count, *shown])
            continue
        settings = [value.text if value else None for value in row.settings.values()]
        figures = _full(row.figures, metrics, [row.no_figures] if row.no_figures else [])
        changes = [getattr(row.changes.get(id_), field, None) for id_ in metrics for field in _CHANGE]
        rows.append([row.ref, row.run_name, row.baseline_ref, *settings, *figures, *changes])
    if paper:
        note = " ".join([_NOTE, "Parentheses hold the change from the baseline.", *comparison.warnings])
        return Table(title, ["", "n", *_headings(metrics)], rows, 1, note)
    change_columns = [f"{id_}_change_{field}" for id_ in metrics for field in _CHANGE]
    return Table(title, ["ref", "run", "baseline", *keys, *_full_columns(metrics), *change_columns], rows)
