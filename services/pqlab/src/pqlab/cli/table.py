"""Tables in a terminal, and the trials that gave no figures."""

from collections.abc import Iterable, Sequence

from rich import box
from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

from pqlab.analysis.cells import CellResult

_BUSY = "This machine was too busy for some trials: stop other programs and run again, or raise measurement.tolerance."


def _console() -> Console:
    # Never narrower than the table: a figure cut short is a wrong figure.
    return Console(width=10_000, highlight=False, markup=False, emoji=False)


def print_table(headings: Sequence[str], rows: Iterable[Sequence[object]], text_columns: int) -> None:
    """The columns after the first `text_columns` hold figures."""
    columns = [
        Column(Text(heading), justify="left" if index < text_columns else "right")
        for index, heading in enumerate(headings)
    ]
    table = Table(*columns, box=box.SIMPLE_HEAD, pad_edge=False, padding=(0, 0, 0, 1), show_edge=False)
    for row in rows:
        table.add_row(*(value if isinstance(value, Text) else Text(str(value)) for value in row))
    _console().print(table)


def print_missing(results: list[CellResult]) -> None:
    lines = [
        f"{', '.join(result.labels.values())} (trial {', '.join(numbers)}): {status}: {reason}"
        for result in results
        for (status, reason), numbers in _grouped(result).items()
    ]
    if any("machine_was_busy" in outcome.evidence for result in results for outcome in result.missing):
        lines += ["", _BUSY]
    if lines:
        _console().print("\n".join(["", *lines]))


def _grouped(result: CellResult) -> dict[tuple[str, str | None], list[str]]:
    groups: dict[tuple[str, str | None], list[str]] = {}
    for outcome in result.missing:
        groups.setdefault((outcome.status, outcome.reason), []).append(str(outcome.trial.number))
    return groups
