"""Lays the cells of a resolution run out by their labels, in the experiment's order."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from pqlab.analysis.figures import Estimate
from pqlab.analysis.headline import cell_label
from pqlab.analysis.intervals import mean_of
from pqlab.analysis.metrics import METRICS, Measure
from pqlab.analysis.report import ReportBar, ReportChart, ReportColumn, ReportedCell, ReportEntry
from pqlab.analysis.statistics import show_figure
from pqlab.kinds.layout import MISSING, REPETITIONS, mean, mean_column, repetitions, words
from pqlab.kinds.resolution.readings import READINGS

_LEAF_ALGORITHM = ("zones.leaf.zsk_algorithm", "zones.leaf.algorithm", "zsk_algorithm", "algorithm")


@dataclass(frozen=True)
class Shown:
    """A metric or a reading, under a heading that names the unit it is scaled to."""

    id: str
    head: str
    scale: float = 1

    @property
    def measure(self) -> Measure:
        return METRICS.get(self.id) or READINGS[self.id]

    def of(self, cell: ReportedCell) -> Estimate:
        return pooled(cell, self.id)


def pooled(cell: ReportedCell, metric_id: str) -> Estimate:
    """Without a value where the cell has no figures, or was stored without this one."""
    return (cell.figures.metrics.get(metric_id) if cell.figures else None) or mean_of([])


def leaf_algorithm(cell: ReportedCell) -> str:
    return next(filter(None, map(cell.settings.get, _LEAF_ALGORITHM)), "")


def label_columns(cells: Sequence[ReportedCell]) -> list[ReportColumn]:
    return [ReportColumn(id=key, head=key) for cell in cells[:1] for key in cell.labels]


def label_entries(cell: ReportedCell) -> list[ReportEntry]:
    return list(map(words, cell.labels.values()))


def figure_grid(
    cells: Sequence[ReportedCell],
    shown: Sequence[Shown],
    *more: tuple[ReportColumn, Callable[[ReportedCell], ReportEntry]],
) -> tuple[list[ReportColumn], list[list[ReportEntry]]]:
    """A row per cell: its labels, the columns of `more`, and the figures."""
    columns = [*label_columns(cells), *(column for column, _ in more), REPETITIONS]
    rows = [
        [
            *label_entries(cell),
            *(entry(cell) for _, entry in more),
            repetitions(cell),
            *(mean(each.of(cell), each.scale) for each in shown),
        ]
        for cell in cells
    ]
    return columns + [mean_column(each.measure, each.head) for each in shown], rows


def bar_chart(id_: str, view: str, cells: Sequence[ReportedCell], shown: Shown) -> ReportChart:
    """A group per value of the last key, a series per value of the one before, and a panel for the rest."""
    bars = []
    for cell in cells:
        *others, (_, group) = cell.labels.items()
        estimate = shown.of(cell)
        value, error = (
            None if each is None else each * shown.scale for each in (estimate.value, estimate.standard_error)
        )
        bars.append(
            ReportBar(
                panel=cell_label(dict(others[:-1])),
                group=group,
                series=cell_label(dict(others[-1:])),
                algorithm=leaf_algorithm(cell),
                value=value,
                standard_error=error,
                text=show_figure(value) if value is not None else MISSING if cell.readings else cell.status,
            )
        )
    title = shown.measure.label + "".join(f", by {[*cell.labels][-1]}" for cell in cells[:1])
    drawn = bars if any(bar.value is not None for bar in bars) else []
    return ReportChart(id=id_, view=view, title=title, axis=shown.head, bars=drawn)
