"""A run's outcomes by cell."""

from collections.abc import Iterable
from itertools import groupby

import pyarrow as pa

from pqlab.analysis.cells import CellResult
from pqlab.analysis.statistics import summarise
from pqlab.kinds.registry import kind_of
from pqlab.measure.outcome import Outcome, Status


def by_cell(outcomes: Iterable[Outcome]) -> list[CellResult]:
    results = []
    ordered = sorted(outcomes, key=lambda outcome: outcome.trial.number)
    for _, group in groupby(ordered, key=lambda outcome: outcome.trial.cell.labels):
        repetitions = list(group)
        samples = pa.concat_tables(outcome.samples for outcome in repetitions)
        missing = [outcome for outcome in repetitions if outcome.status is not Status.OK]
        measured = [outcome for outcome in repetitions if outcome.status is Status.OK]
        cell = repetitions[0].trial.cell
        kind, summary = kind_of(cell.kind), summarise(samples) if samples else None
        results.append(
            CellResult(cell, kind.subject(cell.settings), kind.readings, summary, missing, measured)
        )
    return results
