"""A cell's figures, from what is stored of its repetitions."""

from collections.abc import Mapping
from pathlib import Path

from pqlab.kind_registry import kind_of
from pqlab.results.figures import Figures
from pqlab.results.intervals import trial_figures
from pqlab.results.metrics import Readings
from pqlab.results.statistics import TALLIED_COLUMNS, tally_columns
from pqlab.store.samples import columns_of, read_samples


def pooled_figures(
    kind_id: str, settings: Mapping[str, str], trials_folder: Path, readings: Mapping[int, Readings]
) -> Figures:
    """`readings` are those of its `ok` trials, by number."""
    kind, numbers = kind_of(kind_id), sorted(readings)
    tallies = [
        tally_columns(columns_of(read_samples(trials_folder / str(number), TALLIED_COLUMNS)))
        for number in numbers
        if kind.sampled
    ]
    return trial_figures(kind.readings, [readings[number] for number in numbers], tallies, settings)
