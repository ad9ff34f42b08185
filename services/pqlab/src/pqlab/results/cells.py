"""A run by cell, with the repetitions of each pooled."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby

from pqlab.experiment.describe import flat_settings
from pqlab.experiment.load import Cell
from pqlab.kind_registry import kind_of
from pqlab.measure.outcome import Outcome, Status
from pqlab.results.figures import Figures
from pqlab.results.headline import own_labels
from pqlab.results.intervals import trial_figures
from pqlab.results.report import ReportedCell
from pqlab.results.statistics import Summary, summarise, tally


@dataclass(frozen=True)
class CellResult:
    cell: Cell
    summary: Summary | None
    # The repetitions that gave no figures.
    missing: list[Outcome]
    measured: list[Outcome]

    @cached_property
    def figures(self) -> Figures | None:
        if not self.measured:
            return None
        tallies = [tally(outcome.samples) for outcome in self.measured if outcome.samples]
        readings = [outcome.readings for outcome in self.measured]
        return trial_figures(
            kind_of(self.cell.kind).readings, readings, tallies, flat_settings(self.cell.settings)
        )

    @property
    def labels(self) -> dict[str, str]:
        subject = kind_of(self.cell.kind).subject(self.cell.settings)
        return own_labels(self.cell.labels, subject.algorithm, subject.delivery)

    @property
    def reported(self) -> ReportedCell:
        return ReportedCell(
            self.labels,
            flat_settings(self.cell.settings),
            [outcome.readings for outcome in self.measured],
            self.measured[0].evidence if self.measured else {},
            self.missing[0].status if self.missing else "",
            self.figures,
        )


def by_cell(outcomes: Iterable[Outcome]) -> list[CellResult]:
    results = []
    ordered = sorted(outcomes, key=lambda outcome: outcome.trial.number)
    for _, group in groupby(ordered, key=lambda outcome: outcome.trial.cell.labels):
        repetitions = list(group)
        samples = [sample for outcome in repetitions for sample in outcome.samples]
        missing = [outcome for outcome in repetitions if outcome.status is not Status.OK]
        measured = [outcome for outcome in repetitions if outcome.status is Status.OK]
        results.append(
            CellResult(repetitions[0].trial.cell, summarise(samples) if samples else None, missing, measured)
        )
    return results
