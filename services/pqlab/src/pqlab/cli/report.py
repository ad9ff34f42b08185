"""Prints a report's tables, and saves its files."""

import textwrap
from pathlib import Path

import click
from rich.text import Text

from pqlab.analysis.report import Report, ReportTable, Tone
from pqlab.analysis.report_files import write_tables
from pqlab.cli.table import print_table

_STYLES: dict[Tone | None, str] = {
    "good": "green",
    "caution": "yellow",
    "bad": "red",
    "quiet": "dim",
    None: "",
}
_NOTE_WIDTH = 110


def _print_rows(table: ReportTable, headings: list[str]) -> None:
    rows = ([Text(entry.text, _STYLES[entry.tone]) for entry in row] for row in table.rows)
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


def save_report(folder: Path, name: str, report: Report, *, charts: bool = True) -> None:
    write_tables(folder, report)
    if charts and any(chart.bars for chart in report.charts):
        # Imported late: it takes a second, which bad input should not wait for.
        from pqlab.analysis.report_charts import write_report_charts

        write_report_charts(folder, name, report)
