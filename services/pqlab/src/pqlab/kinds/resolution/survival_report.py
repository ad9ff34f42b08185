"""The works / falls back / fails grid of a run with a middlebox or a stock resolver."""

from collections.abc import Mapping, Sequence

from pqlab.analysis.links import any_path_sets
from pqlab.analysis.report import ReportColumn, ReportedCell, ReportEntry, ReportTable, Tone
from pqlab.analysis.statistics import show_figure
from pqlab.experiment.blocks import NOTHING
from pqlab.kinds.layout import words
from pqlab.kinds.resolution.matrix_layout import pooled
from pqlab.measure.survival import Fared
from pqlab.programs.program import OWN_RESOLVER

_TONES: dict[Fared, Tone] = {Fared.WORKS: "good", Fared.FALLS_BACK: "caution", Fared.FAILS: "bad"}


def survival_table(every: Sequence[ReportedCell]) -> ReportTable:
    """Empty for any other run."""
    cells = every if any(_has_obstacle(cell.settings) for cell in every) else []
    keys = list(cells[0].labels) if cells else []
    across = next((key for key in keys if key.endswith(".block")), "resolver" if "resolver" in keys else None)
    down = [key for key in keys if key != across]
    grid: dict[tuple[str, ...], dict[str, ReportedCell]] = {}
    for cell in cells:
        column = cell.labels[across] if across else "outcome"
        grid.setdefault(tuple(cell.labels[key] for key in down), {})[column] = cell
    heads = list(next(iter(grid.values()), {}))
    footnotes: dict[str, int] = {}
    rows = [
        [*map(words, labels), *(_entry(row[head], footnotes) if head in row else words("") for head in heads)]
        for labels, row in grid.items()
    ]
    return ReportTable(
        id="survival",
        view="survival",
        title=f"What survives{f', by {across}' if across else ''}. The times are means.",
        note="\n".join(f"[{number}] {reason}" for reason, number in footnotes.items()),
        columns=[ReportColumn(id=name, head=name) for name in (*down, *heads)],
        rows=rows,
    )


def _has_obstacle(settings: Mapping[str, str]) -> bool:
    return settings.get("resolver", OWN_RESOLVER) != OWN_RESOLVER or any_path_sets(settings, "block", NOTHING)


def _entry(cell: ReportedCell, footnotes: dict[str, int]) -> ReportEntry:
    if not cell.figures or not (survival := cell.figures.survival):
        return words(cell.status)
    text = survival.summary
    if survival.outcome is Fared.FAILS:
        time_ms = pooled(cell, "time_to_failure_ms").value
        text += " by timeout" if time_ms is None else f" after {show_figure(time_ms)} ms"
    else:
        if cell.figures.insecure:
            text += ", unvalidated"
        text += f", {show_figure(pooled(cell, 'latency_mean_ms').value or 0)} ms"
    if survival.reason:
        text += f" [{footnotes.setdefault(survival.reason, len(footnotes) + 1)}]"
    return ReportEntry(text=text, value=survival.outcome, tone=_TONES[survival.outcome])
