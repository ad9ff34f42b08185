"""What each table holds: every figure in full for programs, or a few, rounded, for a paper."""

from collections.abc import Iterable, Sequence

from sqlalchemy import select
from sqlalchemy.orm import Session

from pqlab.analysis.figures import Change, Figures, NoInterval
from pqlab.analysis.formats import Table
from pqlab.analysis.metrics import PERCENTILES, TAILS, Measure, percent_of, percentile_metric
from pqlab.analysis.stand_ins import StandIns
from pqlab.analysis.statistics import SECURITIES, NoFigure, show_figure, stored_totals, summary_of
from pqlab.kinds.registry import kind_of
from pqlab.measure.outcome import Status
from pqlab.parsing.sections import choices
from pqlab.runner.rows import figure_cells, stand_in_cells, trial_columns
from pqlab.service.compare.schemas import Comparison
from pqlab.service.refusals import Refused
from pqlab.service.runs.views import cell_rows, cell_views, precision_warnings
from pqlab.store.states import RunStatus
from pqlab.store.tables import RunRow, TrialRow

_ESTIMATE = {"": "value", "_low": "low", "_high": "high"}
_CHANGE = ["difference", "low", "high", "relative", "relative_low", "relative_high", "verdict"]
_RUNS_IN_A_TITLE = 5
_NOTE = "Brackets hold 95% intervals across n repetitions; one repetition has none."


def with_missing_trials(note: str, run: RunRow) -> str:
    """Adds how much of the run is missing, if any is."""
    run_to_end = sum(count for status, count in run.counts.items() if status != Status.CANCELLED)
    if run_to_end == run.trials:
        return note
    return f"{note} Only {run_to_end} of {run.trials} trials have run; the run is {run.status}.".strip()


def measures_of(kind_id: str, ids: Sequence[str]) -> list[Measure]:
    known = dict(kind_of(kind_id).metrics)
    if kind_of(kind_id).sampled:
        known |= {id_: percentile_metric(percent) for id_ in ids if (percent := percent_of(id_))}
    if foreign := next((id_ for id_ in ids if id_ not in known), None):
        cause = f"the kind {kind_id} has no {foreign}; {choices(foreign, known)}"
        raise Refused(422, cause, field="metric")
    return [known[id_] for id_ in ids]


def _main_measures(kind_id: str, figures: Iterable[Figures | None]) -> list[Measure]:
    """The kind's, and each tail that some row has enough queries for."""
    measured = {
        id_
        for each in filter(None, figures)
        for id_ in TAILS
        if id_ in each.metrics and each.metrics[id_].no_value is not NoFigure.TOO_FEW
    }
    ids = list(kind_of(kind_id).key_metrics)
    after = sum(id_ in PERCENTILES for id_ in ids)
    ids[after:after] = [id_ for id_ in TAILS if id_ in measured and id_ not in ids]
    return measures_of(kind_id, ids)


def _counts(kind_id: str) -> list[str]:
    return ["repetitions", *(("queries", *SECURITIES) if kind_of(kind_id).sampled else ())]


def _shown(figures: Figures | None, metric: Measure) -> str:
    estimate = figures.metrics.get(metric.id) if figures else None
    if estimate is None or estimate.value is None:
        return estimate.no_value if estimate and estimate.no_value else "n/a"
    scale = metric.scale
    text = show_figure(estimate.value * scale)
    if estimate.no_interval in (NoInterval.TOO_FEW, NoInterval.RARE):
        return f"{text} [{NoInterval.TOO_FEW}]"
    if estimate.low is None or estimate.high is None:
        return text
    return f"{text} [{show_figure(estimate.low * scale)}, {show_figure(estimate.high * scale)}]"


def _shown_change(change: Change | None) -> str:
    if change is None or change.relative is None:
        return ""
    if change.is_exact or change.relative_low is None or change.relative_high is None:
        return f" ({change.relative:+.1%})"
    return f" ({change.relative:+.1%} [{change.relative_low:+.1%}, {change.relative_high:+.1%}])"


def _full_columns(kind_id: str, metrics: Sequence[str]) -> list[str]:
    return [*_counts(kind_id), *(id_ + suffix for id_ in metrics for suffix in _ESTIMATE), "note"]


def _full(kind_id: str, figures: Figures | None, metrics: Sequence[str], notes: list[str]) -> list[object]:
    known = figures.metrics if figures else {}
    notes = notes + [
        f"{id_}: {known[id_].no_value}" for id_ in metrics if id_ in known and known[id_].no_value
    ]
    for why in (each for each in NoInterval if each is not NoInterval.ONE_REPETITION):
        if lacking := [id_ for id_ in metrics if id_ in known and known[id_].no_interval is why]:
            notes.append(f"no interval for {', '.join(lacking)}: {why}")
    values = [getattr(known.get(id_), field, None) for id_ in metrics for field in _ESTIMATE.values()]
    return [*(getattr(figures, name, None) for name in _counts(kind_id)), *values, "; ".join(notes) or None]


def cells_table(session: Session, run: RunRow, *, paper: bool) -> Table:
    keys, kind = list(run.matrix), kind_of(run.kind)
    cells = cell_views(session, run)
    few, every = _main_measures(kind.id, (cell.figures for cell in cells)), list(kind.metrics)
    rows: list[list[object]] = []
    stand_ins = StandIns(id_ for cell in cells for id_ in cell.stand_ins)
    for cell in cells:
        labels, figures = cell.labels.values(), cell.figures
        if paper:
            count = figures.repetitions if figures else cell.missing[0].status if cell.missing else "pending"
            rows.append([*map(stand_ins.marked, labels), count, *(_shown(figures, metric) for metric in few)])
        else:
            notes = [f"{len(each.trials)} {each.status}: {each.reason}" for each in cell.missing]
            notes += [f"{id_} is a stand-in" for id_ in cell.stand_ins]
            lacking = sum(len(each.trials) for each in cell.missing)
            pending = len(cell.trials) - lacking - (figures.repetitions if figures else 0)
            if pending and not RunStatus(run.status).ended:
                notes.append(f"{pending} pending")
            elif cell.precision_not_reached:
                notes.append(cell.precision_not_reached)
            rows.append([cell.number, *labels, *_full(kind.id, figures, every, notes)])
    columns = (
        [*keys, "n", *(metric.heading for metric in few)]
        if paper
        else ["cell", *keys, *_full_columns(kind.id, every)]
    )
    note = " ".join([with_missing_trials(_NOTE, run), *precision_warnings(run, cells), *stand_ins.notes])
    return Table(run.name, columns, rows, len(keys), note)


def trials_table(session: Session, run: RunRow, *, paper: bool, pending: bool = False) -> Table:
    """With `pending`, the trials that have not ended have rows too."""
    ended = {row.number: row for row in session.scalars(select(TrialRow).filter_by(run_id=run.id))}
    measured = {number: Figures.model_validate(row.figures) for number, row in ended.items() if row.figures}
    cells, numbering = cell_rows(session, run.id), run.numbering()
    few = _main_measures(run.kind, measured.values())
    stand_ins = StandIns.of(cell.settings for cell in cells)
    rows: list[list[object]] = []
    for number in range(1, run.trials + 1) if pending else sorted(ended):
        trial = ended.get(number) or TrialRow(status="pending")
        cell = cells[numbering.cell_of(number) - 1]
        labels = map(stand_ins.marked, cell.labels.values()) if paper else cell.labels.values()
        head = [number, numbering.repetition_of(number), *labels, trial.status]
        figures = measured.get(number)
        if paper:
            rows.append([*head, *(_shown(figures, metric) for metric in few)])
            continue
        summary = None
        if figures and trial.totals:
            found = {id_: each for id_, each in figures.metrics.items() if id_ in PERCENTILES}
            latencies = {id_: each.no_value or each.value for id_, each in found.items()}
            summary = summary_of(stored_totals(trial.totals), latencies, figures.survival)
        rows.append(
            [
                *head,
                trial.reason,
                *figure_cells(run.kind, summary, trial.readings or {}),
                *stand_in_cells(run.kind, cell.settings),
            ]
        )
    head_columns = ["trial", "repetition", *run.matrix, "status"]
    headings = [metric.heading for metric in few]
    columns = [*head_columns, *headings] if paper else trial_columns(list(run.matrix), run.kind)
    return Table(run.name, columns, rows, len(head_columns), stand_ins.noted(with_missing_trials("", run)))


def comparison_table(comparison: Comparison, metrics: Sequence[str], *, paper: bool) -> Table:
    names = list(dict.fromkeys(row.run_name for row in comparison.rows))
    title = ", ".join(names) if len(names) <= _RUNS_IN_A_TITLE else f"{names[0]} and {len(names) - 1} others"
    keys, rows = comparison.differing_settings, list[list[object]]()
    kind = kind_of(comparison.kind)
    metrics = metrics or (kind.key_metrics[:3] if paper else list(kind.metrics))
    if paper and kind.sampled:
        # Losing the slow queries must not look like a win.
        metrics = list(dict.fromkeys([*metrics, "unanswered_share"]))
    measures = measures_of(kind.id, metrics)
    for row in comparison.rows:
        if paper:
            count = row.figures.repetitions if row.figures else (row.no_figures or "").partition(":")[0]
            shown = [_shown(row.figures, each) + _shown_change(row.changes.get(each.id)) for each in measures]
            rows.append([f"{row.label} (baseline)" if row.is_baseline else row.label, count, *shown])
            continue
        settings = [value.text if value else None for value in row.settings.values()]
        figures = _full(kind.id, row.figures, metrics, [row.no_figures] if row.no_figures else [])
        changes = [getattr(row.changes.get(id_), field, None) for id_ in metrics for field in _CHANGE]
        rows.append([row.ref, row.run_name, row.baseline_ref, *settings, *figures, *changes])
    if paper:
        against = "the baseline"
        if sum(row.is_baseline for row in comparison.rows) > 1:
            against += "'s cell with the same matrix values"
        note = " ".join([_NOTE, f"Parentheses hold the change from {against}.", *comparison.warnings])
        return Table(title, ["", "n", *(each.heading for each in measures)], rows, 1, note)
    change_columns = [f"{id_}_change_{field}" for id_ in metrics for field in _CHANGE]
    return Table(
        title, ["ref", "run", "baseline", *keys, *_full_columns(kind.id, metrics), *change_columns], rows
    )
