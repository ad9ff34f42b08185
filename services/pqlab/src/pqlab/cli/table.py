"""Tables and reports in a terminal, and the trials that gave no figures."""

import textwrap
from collections.abc import Iterable, Sequence

import click
from rich import box
from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

from pqlab.analysis.cells import CellResult
from pqlab.analysis.report import Report, ReportTable, Tone

_STYLES: dict[Tone, str] = {"good": "green", "caution": "yellow", "bad": "red", "quiet": "dim"}
_NOTE_WIDTH = 110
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


def _print_rows(table: ReportTable, headings: list[str]) -> None:
    rows = (
        [Text(entry.text, _STYLES[entry.tone] if entry.tone else "") for entry in row] for row in table.rows
    )
    print_table(headings, rows, table.text_columns)


def print_summaries(report: Report) -> None:
    for table in (each for each in report.summaries if each.rows):
        if table.title:
            click.echo(f"\n{table.title}\n")
        _print_rows(table, [column.head for column in table.columns])
        if table.note:
            click.echo(f"\n{table.note}")


def print_report(report: Report) -> None:
    for table in (each for each in report.tables if each.rows and not each.is_detail):
        widths = (max(12, *(len(entry.text) for entry in column)) for column in zip(*table.rows, strict=True))
        headings = [
            textwrap.fill(column.head, width, break_long_words=False)
            for column, width in zip(table.columns, widths, strict=True)
        ]
        click.secho(f"\n{table.title}\n", bold=True)
        _print_rows(table, headings)
        click.echo(f"\n{textwrap.fill(table.note, _NOTE_WIDTH, break_on_hyphens=False)}")


def print_missing(results: list[CellResult]) -> None:
    lines = []
    for result in results:
        groups: dict[str, list[str]] = {}
        for outcome in result.missing:
            groups.setdefault(f"{outcome.status}: {outcome.reason}", []).append(str(outcome.trial.number))
        name = ", ".join(result.labels.values())
        lines += [f"{name} (trial {', '.join(numbers)}): {why}" for why, numbers in groups.items()]
    if any("machine_was_busy" in outcome.evidence for result in results for outcome in result.missing):
        lines += ["", _BUSY]
    if lines:
        _console().print("\n".join(["", *lines]))
