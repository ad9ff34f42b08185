"""The rows of trials.csv and queries.csv."""

from collections.abc import Iterator, Mapping, Sequence

import pyarrow as pa

from pqlab.analysis.formats import FORMULA_STARTS
from pqlab.analysis.metrics import TAILS, Readings
from pqlab.analysis.statistics import SUMMARY_COLUMNS, NoFigure, Summary, summarise
from pqlab.experiment.algorithms import SECTION, stand_ins_in
from pqlab.experiment.describe import flat_settings
from pqlab.kinds.registry import kind_of
from pqlab.measure.outcome import Outcome
from pqlab.measure.samples import SCHEMA

QUERY_COLUMNS = ["trial", *SCHEMA.names]
# What the columns of trials.csv mean that hold no figure.
TEXT_COLUMNS = {
    "trial": "The trial's number in the run.",
    "repetition": "Which repetition of its cell the trial is.",
    "status": "How the trial ended. Only an `ok` trial has figures.",
    "reason": "Why the trial is not `ok`. For a ramp, it says what limited the rate.",
    "latency_note": (
        "Why the median or the 95th percentile is empty: it falls among the failures, "
        "or there are too few queries."
    ),
    "tail_note": "The same for the 99th and 99.9th percentiles, which need 100 and 1,000 queries.",
    "stand_ins": ("The cell's stand-ins, if it has any. A stand-in is an algorithm known only by its sizes."),
}


def trial_columns(matrix_keys: Sequence[str], kind_id: str) -> list[str]:
    kind = kind_of(kind_id)
    sampled = [*SUMMARY_COLUMNS, "latency_note", "tail_note"] if kind.sampled else []
    return [
        "trial",
        "repetition",
        *matrix_keys,
        "status",
        "reason",
        *sampled,
        *kind.readings,
        *_stand_in_column(kind_id),
    ]


def _stand_in_column(kind_id: str) -> list[str]:
    return ["stand_ins"] if SECTION in kind_of(kind_id).settings.model_fields else []


def stand_in_cells(kind_id: str, settings: Mapping[str, str]) -> list[object]:
    return [" ".join(stand_ins_in(settings)) or None for _ in _stand_in_column(kind_id)]


def trial_row(outcome: Outcome) -> list[object]:
    trial = outcome.trial
    summary = summarise(outcome.samples) if outcome.samples else None
    head = [trial.number, trial.repetition, *trial.cell.labels.values(), outcome.status, outcome.reason]
    return [
        *head,
        *figure_cells(trial.cell.kind, summary, outcome.readings),
        *stand_in_cells(trial.cell.kind, flat_settings(trial.cell.settings)),
    ]


def figure_cells(kind_id: str, summary: Summary | None, readings: Readings) -> list[object]:
    kind = kind_of(kind_id)
    return [*(_summary_cells(summary) if kind.sampled else []), *map(readings.get, kind.readings)]


def _summary_cells(summary: Summary | None) -> list[object]:
    figures = summary or dict.fromkeys(SUMMARY_COLUMNS)
    notes = {
        name: f"{name.split('_')[1]}: {value}"
        for name, value in figures.items()
        if isinstance(value, NoFigure)
    }
    tail_notes = [notes.pop(name) for name in TAILS if name in notes]
    numbers = [None if isinstance(value, NoFigure) else value for value in figures.values()]
    return [*numbers, "; ".join(notes.values()), "; ".join(tail_notes)]


def query_rows(trial: int, samples: pa.Table) -> Iterator[list[object]]:
    for batch in samples.to_batches(max_chunksize=10_000):
        for name, *rest in zip(*batch.to_pydict().values(), strict=True):
            # An escape keeps it the same DNS name.
            shown = f"\\{ord(name[0]):03}{name[1:]}" if name.startswith(FORMULA_STARTS) else name
            yield [trial, shown, *rest]
