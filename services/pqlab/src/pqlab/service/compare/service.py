"""Sets stored figures side by side."""

from collections.abc import Collection, Iterable, Mapping, Sequence

from sqlalchemy.orm import Session

from pqlab.analysis.changes import Margins, changes
from pqlab.analysis.factors import cell_label
from pqlab.analysis.figures import NoInterval
from pqlab.analysis.metrics import percentile_metric
from pqlab.analysis.stand_ins import StandIns
from pqlab.experiment.describe import setting_number
from pqlab.kinds.registry import kind_of
from pqlab.service.catalogue.schemas import MetricInfo
from pqlab.service.compare.factors import factors_of
from pqlab.service.compare.percentiles import with_percentiles
from pqlab.service.compare.schemas import ComparedRow, Comparison, Selection, SettingValue
from pqlab.service.compare.subjects import Subject, kind_id, selected, subjects_of
from pqlab.service.runs.views import trial_counts
from pqlab.store.recorder import changed_when_resumed
from pqlab.store.states import RunStatus
from pqlab.store.store import Store
from pqlab.store.tables import RunRow


def _differing(mappings: Iterable[Mapping[str, str]], *, missing_differs: bool = True) -> list[str]:
    listed = list(mappings)
    keys = dict.fromkeys(key for mapping in listed for key in mapping)
    return [
        key for key in keys if len({each.get(key) for each in listed if missing_differs or key in each}) > 1
    ]


def _baselines(subjects: Sequence[Subject], chosen: Sequence[Subject]) -> dict[str, Subject | None]:
    """Each row's baseline: the one that agrees with it on whatever tells the baselines apart."""
    keys = _differing(each.settings for each in chosen)
    alike: dict[tuple[str | None, ...], list[Subject]] = {}
    for each in chosen:
        alike.setdefault(tuple(map(each.settings.get, keys)), []).append(each)

    def match(subject: Subject) -> Subject | None:
        """Two cases may have the same settings, and then their names decide."""
        found = alike.get(tuple(map(subject.settings.get, keys)), [])
        namesakes = (each for each in found if each.cell.labels == subject.cell.labels)
        return next(namesakes, found[0]) if found else None

    return {each.ref: match(each) for each in subjects}


def _choose_baseline(
    session: Session, selection: Selection, subjects: Sequence[Subject]
) -> tuple[str, list[Subject]]:
    """Its reference, and its rows."""
    first = next((each for each in subjects if each.figures), subjects[0])
    others = [each for each in subjects if each.run.id != first.run.id]
    # A run that is alone has no other to be set against.
    if selection.baseline and (others or selection.baseline != first.run.id):
        return selection.baseline, subjects_of(session, selection.baseline)
    if first.run.id in selection.select:
        cells = [each for each in subjects if each.run.id == first.run.id and not each.trial]
        if any(_baselines(others, cells).values()):
            return first.run.id, cells
    return first.ref, [first]


def _repetition_warnings(rows: Sequence[ComparedRow], margins: Mapping[str, Margins]) -> list[str]:
    have_margins = {
        id_ in margins[row.ref]
        for row in rows
        if row.figures and row.figures.repetitions == 1
        for id_, estimate in row.figures.metrics.items()
        if estimate.value is not None
    }
    if False not in have_margins:
        return []
    but = " Sizes that the settings fix need no interval." if True in have_margins else ""
    return [f"A figure from one repetition has no interval, so a change from it may be noise.{but}"]


def _warnings(
    rows: Sequence[ComparedRow],
    runs: Collection[RunRow],
    run_warnings: Mapping[str, list[str]],
    environment: list[str],
    margins: Mapping[str, Margins],
) -> list[str]:
    warnings = [
        f"{run.name} has not ended, so its figures may change."
        for run in runs
        if not RunStatus(run.status).ended
    ]
    warnings += [
        f"{run.name} was carried on with other software or on another machine; see its provenance."
        for run in runs
        if changed_when_resumed(run_warnings[run.id])
    ]
    if environment:
        warnings.append(f"These differ too, and may explain a change: {', '.join(environment)}.")
    warnings += _repetition_warnings(rows, margins)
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
        subjects = selected(session, selection)
        run_warnings = {each.run.id: each.run.warnings for each in subjects}
        baseline, chosen = _choose_baseline(session, selection, subjects)
    subjects = with_percentiles(store, subjects, selection.percents())
    by_ref = {each.ref: each for each in subjects}
    chosen = [by_ref[each.ref] for each in chosen]

    kind, runs = kind_id(subjects), {each.run.id: each.run for each in subjects}
    stand_ins = StandIns.of(each.settings for each in subjects)
    keys = _differing(each.settings for each in subjects)
    # A run names the versions of only those servers that it used.
    environment = _differing((each.environment for each in subjects), missing_differs=False)
    baselines, baseline_refs, rows = _baselines(subjects, chosen), {each.ref for each in chosen}, []
    margins = {
        each.ref: kind_of(kind).margins(each.settings, each.figures) for each in subjects if each.figures
    }
    for each, factors in zip(subjects, factors_of(subjects), strict=True):
        base, settings = None if each.ref in baseline_refs else baselines[each.ref], each.settings
        rows.append(
            ComparedRow(
                ref=each.ref,
                run_id=each.run.id,
                run_name=each.run.name,
                factors=factors,
                label=stand_ins.marked(cell_label(factors)),
                algorithm=each.cell.algorithm,
                delivery=each.cell.delivery,
                round_trip_ms=each.cell.round_trip_ms,
                settings={
                    key: SettingValue(text=text, number=setting_number(key, text, kind_of(kind)))
                    if (text := settings.get(key))
                    else None
                    for key in keys
                },
                environment={key: each.environment.get(key) for key in environment},
                figures=each.figures,
                no_figures=each.no_figures,
                is_baseline=each.ref in baseline_refs,
                baseline_ref=base.ref if base else None,
                changes=changes(each.figures, base.figures, margins[each.ref], margins[base.ref])
                if each.figures and base and base.figures
                else {},
            )
        )
    return Comparison(
        kind=kind,
        baseline=baseline,
        pending_trials={
            id_: trial_counts(run).pending for id_, run in runs.items() if not RunStatus(run.status).ended
        },
        differing_settings=keys,
        differing_environment=environment,
        warnings=_warnings(rows, runs.values(), run_warnings, environment, margins) + stand_ins.notes,
        percentiles=[
            MetricInfo.model_validate(percentile_metric(percent), from_attributes=True)
            for percent in selection.percentile
        ],
        rows=rows,
    )
