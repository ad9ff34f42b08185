"""Sets stored figures side by side."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from sqlalchemy.orm import Session

from pqlab.analysis.changes import changes
from pqlab.analysis.figures import Figures, NoInterval
from pqlab.analysis.headline import cell_label, own_labels
from pqlab.experiment.describe import setting_number
from pqlab.experiment.load import MAX_CELLS
from pqlab.kinds.registry import kind_of
from pqlab.service.compare.schemas import ComparedRow, Comparison, Selection, SettingValue
from pqlab.service.refusals import Refused
from pqlab.service.runs.views import cell_rows, find_run, missing_trials
from pqlab.store.plans import cell_of
from pqlab.store.states import RunStatus
from pqlab.store.store import Store
from pqlab.store.tables import CellRow, RunRow, TrialRow

MAX_ROWS = 2 * MAX_CELLS


@dataclass(frozen=True)
class _Subject:
    ref: str
    run: RunRow
    cell: CellRow
    trial: int | None
    figures: Figures | None
    no_figures: str | None

    @property
    def settings(self) -> dict[str, str]:
        return self.cell.settings | {"seed": str(self.run.seed)}


def _subjects(session: Session, ref: str) -> list[_Subject]:
    run_id, _, part = ref.partition(".")
    run, number = find_run(session, run_id), int(part[1:] or 0)
    trial = number if part.startswith("t") else None
    if not part:
        cells = cell_rows(session, run_id)
    elif cell := session.get(CellRow, (run_id, cell_of(run.repetitions, trial) if trial else number)):
        cells = [cell]
    else:
        raise Refused(404, f"the run {run_id} has no {'trial' if trial else 'cell'} {number}")

    def subject(ref: str, cell: CellRow, figures: object, status: str, reason: str | None) -> _Subject:
        if figures:
            return _Subject(ref, run, cell, trial, Figures.model_validate(figures), None)
        return _Subject(ref, run, cell, trial, None, f"{status}: {reason}" if reason else status)

    if trial:
        row = session.get(TrialRow, (run_id, trial)) or TrialRow(status="pending")
        return [subject(ref, cells[0], row.figures, row.status, row.reason)]
    missing = {} if all(cell.figures for cell in cells) else missing_trials(session, run_id)
    why = {number: (each[0].status, each[0].reason) for number, each in missing.items()}
    return [
        subject(f"{run_id}.c{cell.number}", cell, cell.figures, *why.get(cell.number, ("pending", None)))
        for cell in cells
    ]


def _differing(mappings: Iterable[Mapping[str, str]], *, missing_differs: bool = True) -> list[str]:
    listed = list(mappings)
    keys = dict.fromkeys(key for mapping in listed for key in mapping)
    return [
        key for key in keys if len({each.get(key) for each in listed if missing_differs or key in each}) > 1
    ]


def _baselines(subjects: Sequence[_Subject], chosen: Sequence[_Subject]) -> dict[str, _Subject | None]:
    """Each row's baseline: the one that agrees with it on whatever tells the baselines apart."""
    keys = _differing(each.settings for each in chosen)
    by_values = {tuple(map(each.settings.get, keys)): each for each in chosen}
    return {each.ref: by_values.get(tuple(map(each.settings.get, keys))) for each in subjects}


def _label(subject: _Subject, keys: list[str], run_names: Mapping[str, str]) -> str:
    settings, cell = subject.settings, subject.cell
    values = {key: settings[key] for key in keys if key in settings}
    parts = [run_names[subject.run.id]] if len(run_names) > 1 else []
    if values or not parts:
        parts.append(cell_label(own_labels(values, cell.algorithm, cell.delivery)))
    return " · ".join(parts + ([f"trial {subject.trial}"] if subject.trial else []))


def _warnings(rows: Sequence[ComparedRow], runs: Iterable[RunRow], environment: list[str]) -> list[str]:
    warnings = [
        f"{run.name} has not ended, so its figures may change."
        for run in runs
        if not RunStatus(run.status).ended
    ]
    if environment:
        warnings.append(f"These differ too, and may explain a change: {', '.join(environment)}.")
    if any(row.figures and row.figures.repetitions == 1 for row in rows):
        warnings.append("A figure from one repetition has no interval, so a change from it may be noise.")
    estimates = (each for row in rows if row.figures for each in row.figures.metrics.values())
    if any(each.no_interval is NoInterval.RARE for each in estimates):
        warnings.append(
            "Some figures have no interval: loss or another event is too rare for so few queries."
        )
    if unmatched := sum(not row.is_baseline and row.baseline_ref is None for row in rows):
        warnings.append(
            f"{unmatched} of {len(rows)} rows have no cell with their matrix values in the baseline."
        )
    return warnings


def compare(store: Store, selection: Selection) -> Comparison:
    with store.reading() as session:
        found: dict[str, _Subject] = {}
        for ref in dict.fromkeys(selection.select):
            found |= {each.ref: each for each in _subjects(session, ref)}
            if len(found) > MAX_ROWS:
                raise Refused(422, f"select: a comparison holds at most {MAX_ROWS:,} rows", field="select")
        first = next((each for each in found.values() if each.figures), next(iter(found.values())))
        chosen = _subjects(session, selection.baseline) if selection.baseline else [first]
        subjects = [*(each for each in chosen if each.ref not in found), *found.values()]
        runs = {each.run.id: each.run for each in subjects}
        environments = {id_: run.environment for id_, run in runs.items()}

    kind, *others = dict.fromkeys(run.kind for run in runs.values())
    if others:
        cause = f"runs of the kinds {kind} and {others[0]} share no metric; select runs of one kind"
        raise Refused(422, f"select: {cause}", field="select")
    names = [run.name for run in runs.values()]
    run_names = {
        id_: run.name + (f" {id_[:6]}" if names.count(run.name) > 1 else "") for id_, run in runs.items()
    }
    keys = _differing(each.settings for each in subjects)
    # A run names the versions of only those servers that it used.
    environment = _differing(environments.values(), missing_differs=False)
    baselines, baseline_refs, rows = _baselines(subjects, chosen), {each.ref for each in chosen}, []
    for each in subjects:
        base, settings = None if each.ref in baseline_refs else baselines[each.ref], each.settings
        rows.append(
            ComparedRow(
                ref=each.ref,
                run_id=each.run.id,
                run_name=each.run.name,
                label=_label(each, keys, run_names),
                algorithm=each.cell.algorithm,
                delivery=each.cell.delivery,
                round_trip_ms=each.cell.round_trip_ms,
                settings={
                    key: SettingValue(text=text, number=setting_number(key, text, kind_of(kind)))
                    if (text := settings.get(key))
                    else None
                    for key in keys
                },
                environment={key: environments[each.run.id].get(key) for key in environment},
                figures=each.figures,
                no_figures=each.no_figures,
                is_baseline=each.ref in baseline_refs,
                baseline_ref=base.ref if base else None,
                changes=changes(each.figures, base.figures) if each.figures and base and base.figures else {},
            )
        )
    warnings = _warnings(rows, runs.values(), environment)
    return Comparison(
        kind=kind, differing_settings=keys, differing_environment=environment, warnings=warnings, rows=rows
    )
