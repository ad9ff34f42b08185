"""Which of a run's cells may be set against each other, and which of them leads."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from pqlab.analysis.changes import Figure, Margins, change_of, figure_of
from pqlab.analysis.factors import Factors, differing, only
from pqlab.analysis.figures import Change, Figures
from pqlab.analysis.links import has_paths
from pqlab.analysis.metrics import Measure
from pqlab.analysis.statistics import show_figure

# The user's word that the cases of an axis are rivals, whatever they set.
APPROACH_AXIS = "approach"


@dataclass(frozen=True, eq=False)
class MeasuredCell:
    labels: Factors
    # Flat, and as text.
    settings: Mapping[str, str]
    figures: Figures
    margins: Margins

    def value(self, metric_id: str) -> float | None:
        estimate = self.figures.metrics.get(metric_id)
        return estimate.value if estimate else None

    @property
    def shortfall(self) -> str | None:
        return shortfall(self.figures, self.settings)

    def figure(self, metric_id: str) -> Figure:
        return figure_of(self.figures, self.margins, metric_id)

    def against(self, baseline: "MeasuredCell", metric_id: str) -> Change:
        """Both must have the figure."""
        change = change_of(self.figure(metric_id), baseline.figure(metric_id))
        assert change
        return change


def shortfall(figures: Figures, settings: Mapping[str, str]) -> str | None:
    """Why a cell cannot win. Losing queries saves time and bytes, and a fallback's figures are another delivery's.

    Among many paths, falling back on some is part of an approach.
    """
    if unanswered := figures.failed + figures.bogus:
        return f"{show_figure(100 * unanswered / figures.queries)}% of its queries failed"
    if figures.insecure:
        return f"{show_figure(100 * figures.insecure / figures.queries)}% of its answers were insecure"
    fallbacks = figures.metrics.get("fallbacks_per_query")
    return "it fell back" if fallbacks and fallbacks.value and not has_paths(settings) else None


def grouped(cells: Iterable[MeasuredCell], axes: Sequence[str]) -> list[list[MeasuredCell]]:
    """Those that agree on these axes, in the order given."""
    groups: dict[tuple[str, ...], list[MeasuredCell]] = {}
    for cell in cells:
        groups.setdefault(tuple(only(cell.labels, axes).values()), []).append(cell)
    return list(groups.values())


def split_axes(cells: Sequence[MeasuredCell], choices: re.Pattern[str]) -> tuple[list[str], list[str]]:
    """The axes of approaches, along which only settings that are `choices` vary, and those of conditions."""
    axes = differing([cell.labels for cell in cells])

    def is_approach(axis: str) -> bool:
        lines = grouped(cells, [other for other in axes if other != axis])
        varied = {
            key
            for first, *rest in lines
            for cell in rest
            for key, _ in first.settings.items() ^ cell.settings.items()
        }
        return bool(varied) and all(map(choices.fullmatch, varied))

    approaches = [axis for axis in axes if axis == APPROACH_AXIS or is_approach(axis)]
    return approaches, [axis for axis in axes if axis not in approaches]


def best_first(cells: Iterable[MeasuredCell], measure: Measure) -> list[MeasuredCell]:
    """Those that have the figure."""
    known = (cell for cell in cells if cell.value(measure.id) is not None)
    return sorted(known, key=lambda cell: cell.value(measure.id) or 0, reverse=not measure.lower_is_better)
