"""Which papers there are, and the experiment behind each of their tables. No figure is read here."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml
from pydantic import BaseModel, ConfigDict, ValidationError

from pqlab.experiment.load import MAX_FILE_BYTES
from pqlab.parsing.document import parse_document
from pqlab.parsing.sections import choices
from pqlab.parsing.text import read_text
from pqlab.system.errors import InputError
from pqlab.system.validation import explain

INDEX = "paper.yaml"
# On the stored runs.
TAG = "papers"


class _Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)


class Baseline(_Strict):
    """Where a cell's baseline is: at the cell's own labels, with these in their place."""

    labels: dict[str, str]
    # By default, the cell's own.
    table: str | None = None


class TableEntry(_Strict):
    label: str
    title: str
    # The table whose experiment this one shares.
    experiment: str | None = None
    baseline: Baseline | None = None
    # What the paper's own sizes change in the experiment, by dotted place in its file.
    full: dict[str, Any] = {}


class Index(_Strict):
    name: str
    title: str
    authors: list[str]
    # How the experiment files fall short of the paper's sizes, and what those are.
    quick: str
    full: str
    tables: dict[str, TableEntry]


@dataclass(frozen=True)
class Paper:
    id: str
    folder: Path
    index: Index

    def experiment_of(self, table: str) -> str:
        return self.index.tables[table].experiment or table

    def file(self, experiment: str) -> Path:
        return self.folder / f"{experiment}.yaml"

    def text(self, experiment: str, *, full: bool) -> str:
        text = read_text(self.file(experiment), MAX_FILE_BYTES)
        changes = self.index.tables[experiment].full
        if not (full and changes):
            return text
        tree = parse_document(text, str(self.file(experiment))).plain()
        for place, value in changes.items():
            *sections, key = place.split(".")
            branch = tree
            for section in sections:
                branch = branch.setdefault(section, {}) if isinstance(branch, dict) else None
            if not isinstance(branch, dict):
                cause = f"{self.file(experiment).name} has no place for {place[:80]}"
                raise InputError(f"{self.folder / INDEX}: tables.{experiment}.full: {cause}")
            branch[key] = value
        return yaml.safe_dump(tree, sort_keys=False, allow_unicode=True, default_flow_style=None, width=110)

    def experiments(self, tables: Sequence[str]) -> list[str]:
        """Those of the tables, and of their baselines."""
        baselines = [self.index.tables[table].baseline for table in tables]
        needed = [*tables, *(baseline.table for baseline in baselines if baseline and baseline.table)]
        return list(dict.fromkeys(map(self.experiment_of, needed)))


def find_papers(folder: Path) -> dict[str, Paper]:
    indexes = sorted(folder.glob(f"*/{INDEX}"))
    return {path.parent.name: Paper(path.parent.name, path.parent, _read_index(path)) for path in indexes}


def _read_index(path: Path) -> Index:
    document = parse_document(read_text(path, MAX_FILE_BYTES), str(path))
    try:
        index = Index.model_validate(document.plain())
    except ValidationError as error:
        first = error.errors()[0]
        cause = explain(".".join(map(str, first["loc"])) or "the file", first)
        raise InputError(f"{path}:{document.find(first['loc']).line}: {cause}") from error
    for id_, table in index.tables.items():
        for other in (table.experiment, table.baseline and table.baseline.table):
            if other and other not in index.tables:
                line = document.find(("tables", id_)).line
                raise InputError(f"{path}:{line}: {id_} refers to {other}; {choices(other, index.tables)}")
    return index


def _spelt(name: str, ids: Iterable[str]) -> str:
    """As the paper's folder or index has it, in whatever case it was typed."""
    alike = [id_ for id_ in ids if id_.lower() == name.lower()]
    return alike[0] if len(alike) == 1 else name


def choose(papers: dict[str, Paper], wanted: Sequence[str]) -> dict[str, list[str]]:
    """From `PAPER` or `PAPER/TABLE`, the tables of each paper in their printed order. Nothing means all."""
    chosen: dict[str, set[str]] = {}
    for name in wanted or papers:
        id_, _, table = name.partition("/")
        if (id_ := _spelt(id_, papers)) not in papers:
            raise InputError(f"there is no paper {id_[:80]}; {choices(id_, papers)}")
        tables = papers[id_].index.tables
        if table and (table := _spelt(table, tables)) not in tables:
            raise InputError(f"{id_} has no {table[:80]}; {choices(table, tables)}")
        chosen.setdefault(id_, set()).update([table] if table else tables)
    return {id_: [each for each in papers[id_].index.tables if each in some] for id_, some in chosen.items()}
