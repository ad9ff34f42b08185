"""A cell, with its repetitions pooled."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

from pqlab.analysis.bounds import Judged
from pqlab.analysis.factors import cell_label, own_labels
from pqlab.analysis.figures import Figures
from pqlab.analysis.intervals import trial_figures
from pqlab.analysis.metrics import Measure
from pqlab.analysis.report import ReportedCell
from pqlab.analysis.statistics import tally
from pqlab.experiment.describe import flat_settings
from pqlab.experiment.model import Cell
from pqlab.measure.outcome import Outcome


@dataclass(frozen=True)
class Subject:
    """What names a cell that has no labels, and marks its axis."""

    algorithm: str
    delivery: str = ""
    round_trip_ms: float | None = None


@dataclass(frozen=True)
class CellResult:
    cell: Cell
    subject: Subject
    # What its kind reports as one number a trial.
    measures: Mapping[str, Measure]
    # The repetitions that gave no figures.
    missing: list[Outcome]
    measured: list[Outcome]
    # Whether `precision` decided how many they are.
    sequential: bool = False

    @cached_property
    def figures(self) -> Figures | None:
        if not self.measured:
            return None
        tallies = [tally(outcome.samples) for outcome in self.measured if outcome.samples]
        readings = [outcome.readings for outcome in self.measured]
        settings = flat_settings(self.cell.settings)
        return trial_figures(self.measures, readings, tallies, settings, sequential=self.sequential)

    @property
    def labels(self) -> dict[str, str]:
        return own_labels(self.cell.labels, self.subject.algorithm, self.subject.delivery)

    @property
    def judged(self) -> Judged:
        return Judged(cell_label(self.labels), self.figures, self.missing[0].status if self.missing else "")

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
