"""What an experiment will take, from its settings alone. Nothing here is a result."""

from dataclasses import dataclass

from pqlab.experiment.model import Cell, Experiment
from pqlab.experiment.precision import FIRST_LOOK
from pqlab.kinds.registry import kind_of
from pqlab.testbed.backend import Backend
from pqlab.zones.inputs import Inputs


@dataclass(frozen=True)
class Forecast:
    trials: int
    queries: int
    seconds: float
    unsupported: list[tuple[Cell, str]]


def repetition_range(experiment: Experiment) -> tuple[int, int]:
    """The fewest and the most of a cell that can be measured."""
    if not experiment.precision:
        return experiment.repetitions, experiment.repetitions
    return max(experiment.repetitions, FIRST_LOOK), experiment.precision.max_repetitions


def forecast(
    experiment: Experiment, inputs: Inputs, repetitions: int, jobs: int, backend: Backend | None = None
) -> Forecast:
    trials = len(experiment.cells) * repetitions
    kind, unsupported, queries, seconds = kind_of(experiment.kind), [], 0, 0.0
    for cell in experiment.cells:
        if reason := kind.unsupported(cell.settings, backend):
            unsupported.append((cell, reason))
            continue
        queries += kind.queries(cell.settings, inputs)
        seconds += kind.seconds(cell.settings, inputs, jobs, trials)
    return Forecast(trials, queries * repetitions, seconds * repetitions, unsupported)
