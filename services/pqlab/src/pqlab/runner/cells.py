"""A run's outcomes by cell."""

from collections.abc import Iterable
from itertools import groupby

from pqlab.analysis.cells import CellResult
from pqlab.kinds.registry import kind_of
from pqlab.measure.outcome import Outcome, Status


def by_cell(outcomes: Iterable[Outcome]) -> list[CellResult]:
    results = []
    ordered = sorted(outcomes, key=lambda outcome: outcome.trial.number)
    for _, group in groupby(ordered, key=lambda outcome: outcome.trial.cell.labels):
        repetitions = list(group)
        missing = [outcome for outcome in repetitions if outcome.status is not Status.OK]
        measured = [outcome for outcome in repetitions if outcome.status is Status.OK]
        cell = repetitions[0].trial.cell
        kind = kind_of(cell.kind)
        results.append(CellResult(cell, kind.subject(cell.settings), kind.readings, missing, measured))
    return results
