"""Percentiles that are not stored, computed from the samples when a comparison asks for them."""

from collections.abc import Sequence
from dataclasses import replace

from sqlalchemy import select

from pqlab.analysis.metrics import METRICS, percentile_metric
from pqlab.kinds.registry import kind_of
from pqlab.measure.outcome import Status
from pqlab.service.compare.subjects import Subject, kind_id
from pqlab.service.refusals import Refused
from pqlab.store.pooling import pooled_figures
from pqlab.store.store import Store
from pqlab.store.tables import TrialRow

MAX_QUERIES_READ = 20_000_000


def with_percentiles(store: Store, subjects: list[Subject], percents: Sequence[float]) -> list[Subject]:
    kind = kind_of(kind_id(subjects))
    if percents and not kind.sampled:
        raise Refused(422, f"the kind {kind.id} times no queries, so has no percentiles", field="percentile")
    asked = {metric.id: metric for metric in map(percentile_metric, percents) if metric.id not in METRICS}
    if not asked:
        return subjects
    if (queries := sum(each.figures.queries for each in subjects if each.figures)) > MAX_QUERIES_READ:
        cause = f"that percentile needs {queries:,} queries read; the limit is {MAX_QUERIES_READ:,}"
        raise Refused(422, f"{cause}, so select fewer cells", field="select")

    def computed(subject: Subject) -> Subject:
        run, cell = subject.run, subject.cell
        if not subject.figures:
            return subject
        query = select(TrialRow.number, TrialRow.readings).filter_by(run_id=run.id, status=Status.OK)
        query = query.filter_by(number=subject.trial) if subject.trial else query.filter_by(cell=cell.number)
        with store.reading() as session:
            readings = {number: found or {} for number, found in session.execute(query)}
        # All of its figures anew, so that in a run under way they are of the same trials.
        folder, sequential = store.trials_folder(run.id), run.precision is not None
        figures = pooled_figures(
            kind.id, cell.settings, folder, readings, sequential=sequential, metrics=METRICS | asked
        )
        return replace(subject, figures=figures)

    return list(map(computed, subjects))
