"""A run by cell, with the repetitions of each pooled."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import groupby

from pqlab.experiment.load import Cell
from pqlab.results.figures import Figures
from pqlab.results.intervals import figures_of
from pqlab.results.statistics import Summary, summarise, tally
from pqlab.runner.outcome import Outcome, Status


@dataclass(frozen=True)
class CellResult:
    cell: Cell
    summary: Summary | None
    # The repetitions that gave no figures.
    missing: list[Outcome]
    measured: list[Outcome]

    @property
    def figures(self) -> Figures | None:
        return figures_of([tally(outcome.samples) for outcome in self.measured]) if self.measured else None

    @property
    def labels(self) -> dict[str, str]:
        settings = self.cell.settings
        return dict(self.cell.labels) or {"algorithm": settings.algorithm, "delivery": settings.delivery}


def by_cell(outcomes: Iterable[Outcome]) -> list[CellResult]:
    results = []
    ordered = sorted(outcomes, key=lambda outcome: outcome.trial.number)
    for _, group in groupby(ordered, key=lambda outcome: outcome.trial.cell.labels):
        repetitions = list(group)
        samples = [sample for outcome in repetitions for sample in outcome.samples]
        missing = [outcome for outcome in repetitions if outcome.status is not Status.OK]
        measured = [outcome for outcome in repetitions if outcome.samples]
        results.append(
            CellResult(repetitions[0].trial.cell, summarise(samples) if samples else None, missing, measured)
        )
    return results
