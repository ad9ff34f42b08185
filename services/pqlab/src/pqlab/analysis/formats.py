"""One table, in four formats. In each, users' text stays text."""

import csv
import io
import json
import re
import textwrap
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import StrEnum

# A spreadsheet would run a cell that starts with one of these.
FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
_LATEX = {
    **{character: f"\\{character}" for character in "&%$#_{}"},
    # After a row's end, a bracket or a star would be read as its option.
    **{character: f"{{{character}}}" for character in "[]*`"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "≤": r"$\leq$",
    "≥": r"$\geq$",
    '"': r"\textquotedbl{}",
}
_HEADING_CHARACTERS = 14


class TableFormat(StrEnum):
    CSV = "csv"
    JSON = "json"
    MARKDOWN = "md"
    LATEX = "tex"


@dataclass(frozen=True)
class Table:
    title: str
    columns: list[str]
    rows: list[list[object]]
    # The columns after these hold figures.
    text_columns: int = 0
    note: str = ""


def latex(text: object) -> str:
    return re.sub(r"-(?=-)", "-{}", " ".join(str(text).split()).translate(str.maketrans(_LATEX)))


def _stacked(lines: list[str], place: str) -> str:
    if len(lines) < 2:
        return "".join(lines)
    return rf"\begin{{tabular}}[{place}]{{@{{}}r@{{}}}}" + r"\\".join(lines) + r"\end{tabular}"


def _latex_figure(value: object) -> str:
    """Its interval and its change go below it, so that a table of five figures fits a page."""
    first, *rest = re.split(r"(?<=[\d%\]]) (?=[\[(][-+\d])", str(value))
    lines = [latex(first), *(rf"{{\scriptsize {latex(part)}}}" for part in rest)]
    return _stacked([re.sub(r"(?<![\w-])-(?=\d)", "$-$", line) for line in lines], "t")


def _latex_lines(table: Table) -> list[str]:
    texts = table.text_columns
    wrapped = (
        textwrap.wrap(each, _HEADING_CHARACTERS, break_long_words=False) for each in table.columns[texts:]
    )
    rows = [
        [*map(latex, table.columns[:texts]), *(_stacked(list(map(latex, lines)), "b") for lines in wrapped)],
        *([*map(latex, row[:texts]), *map(_latex_figure, row[texts:])] for row in table.rows),
    ]
    head, *body = (" & ".join(row) + r" \\" for row in rows)
    return [
        r"% Needs \usepackage{booktabs,graphicx} and \usepackage[T1]{fontenc}.",
        r"\begin{table*}\centering\footnotesize\setlength{\tabcolsep}{4pt}",
        rf"\caption{{{latex(table.title)}. {latex(table.note)}}}",
        r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
        rf"\begin{{tabular}}{{{'l' * texts}{'r' * (len(table.columns) - texts)}}}",
        *[r"\toprule", head, r"\midrule", *body, r"\bottomrule"],
        r"\end{tabular}}",
        r"\end{table*}",
    ]


def markdown(text: object) -> str:
    return re.sub(r"([\\`*_\[\]<>|&~#$!:@])", r"\\\1", " ".join(str(text).split()))


def render(table: Table, form: TableFormat) -> str:
    figures = len(table.columns) - table.text_columns
    rows: list[Sequence[object]] = [table.columns, *table.rows]
    match form:
        case TableFormat.CSV:
            return csv_text(rows)
        case TableFormat.JSON:
            return json.dumps([dict(zip(table.columns, row, strict=True)) for row in table.rows]) + "\n"
        case TableFormat.MARKDOWN:
            head, *body = (f"| {' | '.join(map(markdown, row))} |" for row in rows)
            rule = "|" + "---|" * table.text_columns + "--:|" * figures
            lines = [f"**{markdown(table.title)}**", "", head, rule, *body, "", markdown(table.note)]
        case TableFormat.LATEX:
            lines = _latex_lines(table)
    return "\n".join(lines) + "\n"


def csv_text(rows: Iterable[Iterable[object]]) -> str:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(map(_cell, row) for row in rows)
    return text.getvalue()


def _cell(value: object) -> object:
    if isinstance(value, float):
        # A p-value, or a share of very many, must not be rounded to zero.
        return f"{value:.6g}" if 0 < abs(value) < 1e-3 else f"{value:.6f}".rstrip("0").rstrip(".")
    if isinstance(value, str) and value.startswith(FORMULA_STARTS):
        return f"'{value}"
    return value
