"""The columns of the results, each with the description that stands beside its definition."""

import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, get_type_hints

from pqlab.analysis.metrics import METRICS, Measure, Unit
from pqlab.analysis.statistics import SUMMARY_COLUMNS
from pqlab.kinds.assessment.report import CASE_COLUMNS
from pqlab.kinds.base import Kind
from pqlab.kinds.registry import KINDS
from pqlab.kinds.sizes.settings import ANSWERS
from pqlab.measure.outcome import STATUS_DESCRIPTIONS, Status
from pqlab.measure.samples import Sample
from pqlab.runner.rows import QUERY_COLUMNS, TEXT_COLUMNS, trial_columns

from .markup import code, table

_UNITS: Mapping[Unit, str] = {"us": "µs", "per_s": "1/s", "storage": "bytes", "mbit_s": "Mbit/s", "count": ""}
_ANSWER = re.compile(rf"^({'|'.join(ANSWERS)})_")


def _rows(
    names: Iterable[str], words: Mapping[str, str], measures: Mapping[str, Measure]
) -> Iterator[list[str]]:
    for name in names:
        measure = measures.get(name)
        if not (description := measure.description if measure else words.get(name)):
            raise LookupError(f"the column {name} has no description; give it one where it is defined")
        yield [code(name), _UNITS.get(measure.unit, measure.unit) if measure else "", description]


def columns(names: Iterable[str], words: Mapping[str, str], measures: Mapping[str, Measure]) -> str:
    return table(["Column", "Unit", "Meaning"], _rows(names, words, measures))


def _trials(kind: Kind[Any], shared: list[str]) -> str:
    names, measures = [name for name in trial_columns([], kind.id) if name not in shared], kind.metrics
    if kind.id == "sizes":
        # Each kind of answer has the same columns.
        names = list(dict.fromkeys(_ANSWER.sub("ANSWER_", name) for name in names))
        measures = {_ANSWER.sub("ANSWER_", name): measure for name, measure in measures.items()}
    return columns(names, TEXT_COLUMNS | SUMMARY_COLUMNS, measures)


def _files(kind: Kind[Any]) -> str:
    report = kind.report([])
    tables = ([code(f"{each.id}.csv"), each.title] for each in report.tables)
    charts = ([code(f"{each.id}.png"), each.title] for each in report.charts)
    return table(["Table or chart", "Shows"], [*tables, *charts])


def facts() -> dict[str, object]:
    every = [trial_columns([], kind_id) for kind_id in KINDS]
    shared = [name for name in every[0] if all(name in names for names in every)]
    hints = get_type_hints(Sample, include_extras=True)
    of_sample = {name: "".join(getattr(hint, "__metadata__", ())) for name, hint in hints.items()}
    assessment = KINDS["assessment"]
    [cases] = (each for each in assessment.report([]).tables if each.id == "assessment")
    return {
        "statuses": table(
            ["Status", "Meaning"], ([code(each), STATUS_DESCRIPTIONS[each]] for each in Status)
        ),
        "shared": columns(shared, TEXT_COLUMNS, {}),
        "trials": {kind.id: _trials(kind, shared) for kind in KINDS.values()},
        "files": {kind.id: _files(kind) for kind in KINDS.values()},
        "further": columns((name for name in METRICS if name not in SUMMARY_COLUMNS), {}, METRICS),
        "queries": columns(QUERY_COLUMNS, TEXT_COLUMNS | of_sample, {}),
        "answers": code(*ANSWERS),
        "cases": columns(
            (each.id for each in cases.columns if each.id not in assessment.readings), CASE_COLUMNS, {}
        ),
    }
