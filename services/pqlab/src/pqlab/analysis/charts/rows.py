"""A cell or a trial as a plot shows it, with the words for what it lacks."""

from collections.abc import Sequence
from dataclasses import dataclass

from pqlab.analysis.charts import look
from pqlab.analysis.charts.chart import Value
from pqlab.analysis.factors import Factors, cell_label
from pqlab.analysis.figures import Figures
from pqlab.analysis.metrics import Measure
from pqlab.analysis.report import failure_note
from pqlab.analysis.statistics import show_figure

COUNT_COLUMNS = ["Queries", "Failed", "Bogus"]


@dataclass(frozen=True)
class Plotted:
    """A figure in the unit that its metric's heading names."""

    text: str
    value: float | None = None
    low: float | None = None
    high: float | None = None
    no_interval: str | None = None

    @property
    def values(self) -> list[Value]:
        return [self.value, self.low, self.high, self.no_interval]

    def hint(self, metric: Measure) -> str:
        text = f"{metric.heading}: {self.text}"
        if self.low is not None and self.high is not None and self.low < self.high:
            return f"{text}, from {show_figure(self.low)} to {show_figure(self.high)}"
        return text + (f" (no interval: {self.no_interval})" if self.no_interval else "")


def figure_columns(metric: Measure) -> list[str]:
    return [metric.heading, "95% interval, low", "95% interval, high", "Why no interval"]


@dataclass(frozen=True)
class Row:
    factors: Factors
    round_trip_ms: float | None
    figures: Figures | None
    # Of a trial that gave no figures, if there is one.
    status: str
    # How many trials it would pool if none had failed.
    trials: int = 1

    @property
    def label(self) -> str:
        return cell_label(self.factors)

    @property
    def counts(self) -> list[Value]:
        return [getattr(self.figures, column.lower(), None) for column in COUNT_COLUMNS]

    @property
    def missing_trials(self) -> str:
        """Of a row that has figures, but not from all its trials."""
        if not self.figures or self.figures.repetitions >= self.trials:
            return ""
        return f"only {self.figures.repetitions} of {self.trials} trials"

    @property
    def warning(self) -> str:
        """Stands beside every figure, so that losing slow queries cannot look like a win."""
        return ", ".join(filter(None, (failure_note(self.figures), self.missing_trials)))

    def plotted(self, metric: Measure) -> Plotted:
        if not self.figures:
            return Plotted(self.status)
        found = self.figures.metrics.get(metric.id)
        if not found or found.value is None:
            return Plotted((found and found.no_value) or "not measured")
        low, high = (None if each is None else each * metric.scale for each in (found.low, found.high))
        value = found.value * metric.scale
        return Plotted(show_figure(value), value, low, high, found.no_interval)


def dotted_for(metric: Measure, rows: Sequence[Row]) -> look.Dotted | None:
    if metric.id.startswith(("latency_", "time_to_failure")):
        return look.round_trips([row.round_trip_ms for row in rows])
    return look.DATAGRAM if metric.unit == "bytes" else None
