"""The works / falls back / fails grid that a run with a middlebox or a stock resolver prints."""

from rich import box
from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

from pqlab.analysis.cells import CellResult
from pqlab.analysis.statistics import show_figure, survival_in
from pqlab.experiment.levels import plan_zones
from pqlab.experiment.settings import Settings
from pqlab.measure.survival import Fared

_STYLES = {Fared.WORKS: "green", Fared.FALLS_BACK: "yellow", Fared.FAILS: "red"}


def _has_obstacle(settings: Settings) -> bool:
    return settings.is_stock or any(settings.link_to(zone.level).blocks for zone in plan_zones(settings))


def print_survival(results: list[CellResult]) -> None:
    if not any(_has_obstacle(result.cell.settings) for result in results):
        return
    keys = list(results[0].labels)
    across = next((key for key in keys if key.endswith(".block")), "resolver" if "resolver" in keys else None)
    down = [key for key in keys if key != across]
    rows: dict[tuple[str, ...], dict[str, CellResult]] = {}
    for result in results:
        column = result.labels[across] if across else "outcome"
        rows.setdefault(tuple(result.labels[key] for key in down), {})[column] = result
    headings = list(next(iter(rows.values())))
    columns = (Column(Text(name)) for name in (*down, *headings))
    table = Table(*columns, box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False)
    notes: dict[str, int] = {}
    for labels, cells in rows.items():
        table.add_row(
            *map(Text, labels), *(_entry(cells[name], notes) if name in cells else "" for name in headings)
        )
    console = Console(width=10_000, highlight=False, markup=False, emoji=False)
    console.print(f"\nWhat survives{f', by {across}' if across else ''}. The times are means.\n")
    console.print(table)
    if notes:
        console.print("".join(f"\n[{number}] {note}" for note, number in notes.items()))


def _entry(result: CellResult, notes: dict[str, int]) -> Text:
    survival = survival_in([sample for outcome in result.measured for sample in outcome.samples])
    if not (survival and result.summary):
        return Text(result.missing[0].status)
    words = survival.summary
    if survival.outcome is Fared.FAILS:
        time_ms = result.summary.time_to_failure_ms
        words += " by timeout" if time_ms is None else f" after {show_figure(time_ms)} ms"
    else:
        words += ", unvalidated" * (result.summary.insecure > 0)
        words += f", {show_figure(result.summary.latency_mean_ms or 0)} ms"
    if survival.reason:
        words += f" [{notes.setdefault(survival.reason, len(notes) + 1)}]"
    return Text(words, _STYLES[survival.outcome])
