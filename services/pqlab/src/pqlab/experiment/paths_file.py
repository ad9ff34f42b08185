"""Reads `leaves.paths_file`: a table with a heading, and a row for each path."""

import csv
import io
import re
from collections.abc import Iterator
from pathlib import Path

from pydantic import ValidationError

from pqlab.experiment.settings import MAX_PATHS, NetworkPath, check_paths
from pqlab.parsing.sections import choices
from pqlab.parsing.text import read_text
from pqlab.system.errors import InputError

MAX_FILE_BYTES = 256 * 1024
_KEYS = [field.alias or name for name, field in NetworkPath.model_fields.items()]
_DELIMITERS = ",;\t|"
# `delay (ms)`, `loss [%]` or `delay_ms`.
_UNIT = r"[uµμm]?s|[kKMG]?(?:bit|bps|B)(?:/s)?|bytes|packets|%"
_WITH_UNIT = re.compile(rf"(.+?)[\s_]*(?:[(\[]\s*({_UNIT})\s*[)\]]|(?<=[\s_])({_UNIT})|(%))")
_NUMBER = re.compile(r"[\d.,]+")
_COUNTED = ("bytes", "packets")


def read_paths(file: Path) -> tuple[NetworkPath, ...]:
    """Raises `InputError`, whose text starts with the file's name."""
    rows = _table(file, read_text(file, MAX_FILE_BYTES))
    line, heading = next(rows)
    columns = [_column(text) for text in heading]
    keys = [key for key, _ in columns if key]
    for key in keys:
        if key not in _KEYS:
            raise InputError(f"{file}:{line}: the column {key[:80]} is not known; {choices(key, _KEYS)}")
        if keys.count(key) > 1:
            raise InputError(f"{file}:{line}: there are two columns {key}; remove one")
    paths: list[NetworkPath] = []
    for line, cells in rows:
        if len(paths) == MAX_PATHS:
            raise InputError(f"{file}:{line}: the limit is {MAX_PATHS:,} paths")
        paths.append(_path(f"{file}:{line}", columns, cells))
    try:
        return check_paths(tuple(paths))
    except ValueError as error:
        raise InputError(f"{file}: {error}") from error


def _table(file: Path, text: str) -> Iterator[tuple[int, list[str]]]:
    """The heading, which is the first line that names a column, and the rows below it. Each has its line."""
    # With a space, as #N/A is a spreadsheet's value.
    lines = ["" if line.startswith("# ") else line for line in text.split("\n")]
    for skipped, line in enumerate(lines):
        delimiter = max(_DELIMITERS, key=line.count)
        if any(_column(cell.strip(' "'))[0] in _KEYS for cell in line.split(delimiter)):
            below = io.StringIO("\n".join(lines[skipped:]))
            reader = csv.reader(below, delimiter=delimiter, skipinitialspace=True, strict=True)
            try:
                for row in reader:
                    cells = [cell.strip() for cell in row]
                    if any(cells):
                        yield skipped + reader.line_num, cells
            except csv.Error as error:
                raise InputError(f"{file}:{skipped + reader.line_num}: this is not CSV: {error}") from error
            return
    raise InputError(
        f"{file}: no line names the columns; save it as CSV, with a heading such as share,delay,loss"
    )


def _column(text: str) -> tuple[str, str]:
    """Its key, and the unit of its bare numbers."""
    found = _WITH_UNIT.fullmatch(text[:100])
    key, unit = (found[1], found[2] or found[3] or found[4]) if found else (text, "")
    return re.sub(r"[\s-]+", "_", key.lower()), "" if unit in _COUNTED else unit


def _path(place: str, columns: list[tuple[str, str]], cells: list[str]) -> NetworkPath:
    written = {}
    for index, cell in enumerate(cells):
        key, unit = columns[index] if index < len(columns) else ("", "")
        if cell and not key:
            advice = "name its column, or put a number with a decimal comma in quotes"
            raise InputError(f"{place}: {cell[:80]} is under no heading; {advice}")
        if cell:
            written[key] = cell + unit if _NUMBER.fullmatch(cell) else cell
    try:
        return NetworkPath.model_validate(written)
    except ValidationError as error:
        first = error.errors()[0]
        key, cause = str(first["loc"][0]), first["msg"].removeprefix("Value error, ")
        raise InputError(f"{place}: {key} is {written[key][:80]}; {cause}") from error
