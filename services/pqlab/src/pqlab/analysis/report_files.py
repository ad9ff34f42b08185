"""A report as files. Tables are for programs: unrounded, and with each standard error in a column of its own."""

from pathlib import Path

from pqlab.analysis.formats import csv_text
from pqlab.analysis.report import Report, ReportTable
from pqlab.system.files import replace_text

MAX_PAGES = 10
CELLS_PER_PAGE = 40
# In the metadata of each chart in a run's folder.
CHART_MARK = "Drawn by pqlab for a folder of results"


def plain_columns(table: ReportTable) -> list[str]:
    return [name for each in table.columns for name in (each.id, f"{each.id}_se")[: 1 + each.has_errors]]


def plain_rows(table: ReportTable) -> list[list[object]]:
    return [
        [
            value
            for column, entry in zip(table.columns, row, strict=True)
            for value in (entry.value, entry.standard_error)[: 1 + column.has_errors]
        ]
        for row in table.rows
    ]


def write_tables(folder: Path, report: Report) -> None:
    for table in (each for each in report.tables if each.rows):
        text = csv_text([plain_columns(table), *plain_rows(table)])
        replace_text(folder / f"{table.id}.csv", [text])


def chart_files(chart_id: str, page: int) -> list[str]:
    stem = chart_id if page == 1 else f"{chart_id}-{page}"
    return [f"{stem}.png", f"{stem}.svg"]
