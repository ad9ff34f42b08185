"""A table's printed figures: a CSV file beside its experiment, with a row per cell."""

import csv
import io
from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from pqlab.experiment.load import MAX_FILE_BYTES
from pqlab.experiment.model import Experiment
from pqlab.papers.papers import Paper
from pqlab.papers.quantities import QUANTITIES
from pqlab.papers.rules import Rule
from pqlab.parsing.sections import one_of
from pqlab.parsing.text import read_text
from pqlab.system.errors import InputError
from pqlab.system.validation import explain

# Kept as text, since its last digit says how it was rounded: 0.9e3 is 0.9 kB.
_Number = Annotated[str, Field(pattern=r"^\d{1,15}(\.\d{1,15})?(e\d)?$")]


class Published(BaseModel):
    model_config = ConfigDict(frozen=True)

    # Every other column: the experiment's cell, by its labels.
    labels: dict[str, str]
    quantity: Annotated[str, one_of(lambda: QUANTITIES)]
    printed: _Number
    rule: Rule
    spread: _Number | None = None
    corrected: _Number | None = None
    note: str | None = None
    # Where the paper prints the same figure, or its parts. It has a verdict here, and counts only there.
    counted_in: str | None = None
    # Why pqlab differs, and the figure that it gives for that reason. The cause is offered for no other.
    cause: str | None = None
    cause_gives: float | None = None

    @property
    def figure(self) -> str:
        return self.corrected or self.printed


def read_published(paper: Paper, table: str, experiment: Experiment | None = None) -> list[Published]:
    """With the table's experiment, each row must name one of its cells."""
    path = paper.folder / f"{table}.published.csv"
    reader = csv.DictReader(io.StringIO(read_text(path, MAX_FILE_BYTES)), restval="")
    cells = []
    for row in reader:
        if None in row:
            raise InputError(f"{path}:{reader.line_num}: the row has more cells than the heading")
        given = {key.strip(): text.strip() for key, text in row.items() if text.strip()}
        labels = {key: text for key, text in given.items() if key not in Published.model_fields}
        if not given:
            continue
        if experiment and (cause := _misfit(labels, experiment)):
            raise InputError(f"{path}:{reader.line_num}: {cause}")
        try:
            cells.append(Published.model_validate(given | {"labels": labels}))
        except ValidationError as error:
            first = error.errors()[0]
            raise InputError(f"{path}:{reader.line_num}: {explain(str(first['loc'][0]), first)}") from error
    return cells


def _misfit(labels: dict[str, str], experiment: Experiment) -> str | None:
    count = sum(labels.items() <= cell.labels.items() for cell in experiment.cells)
    if count == 1:
        return None
    given = ", ".join(f"{key}={text}" for key, text in labels.items())[:200] or "none"
    axes = ", ".join(experiment.matrix_keys) or "none"
    return f"the labels ({given}) fit {count} cells of the experiment, and must fit one; its axes are: {axes}"
