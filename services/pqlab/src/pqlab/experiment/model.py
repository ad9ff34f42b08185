"""An experiment as it was read: its cells and their trials."""

import itertools
import random
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Generic

from typing_extensions import TypeVar

from pqlab.experiment.expect import Expectation
from pqlab.experiment.precision import Precision
from pqlab.experiment.vocabulary import DEFAULT_KIND
from pqlab.parsing.sections import Section

HEAD_KEYS = ("name", "description", "kind", "seed", "repetitions")
# The settings of one kind. Code that serves every kind leaves it out.
_S = TypeVar("_S", bound=Section, default=Any)


@dataclass(frozen=True)
class Cell(Generic[_S]):
    number: int
    # Each axis's value, as the file writes it.
    labels: Mapping[str, str]
    settings: _S
    kind: str = DEFAULT_KIND


@dataclass(frozen=True)
class Trial(Generic[_S]):
    number: int
    repetition: int
    seed: int
    cell: Cell[_S]


@dataclass(frozen=True)
class Experiment(Generic[_S]):
    name: str
    description: str
    kind: str
    seed: int
    repetitions: int
    text: str
    cells: list[Cell[_S]]
    # Where each file is, by the name that the experiment writes.
    files: Mapping[str, Path] = field(default_factory=dict)
    folder: Path = Path()
    precision: Precision | None = None
    expect: Sequence[Expectation] = ()

    @property
    def head(self) -> dict[str, Any]:
        """What provenance and the store repeat of it."""
        return {key: getattr(self, key) for key in HEAD_KEYS}

    @property
    def matrix_keys(self) -> list[str]:
        return list(self.cells[0].labels)

    def trials(self) -> list[Trial[_S]]:
        pairs = itertools.product(self.cells, range(1, self.repetitions + 1))
        return [
            Trial(number, repetition, self.seed, cell) for number, (cell, repetition) in enumerate(pairs, 1)
        ]

    def running_order(self) -> list[Trial[_S]]:
        """Shuffled, so that a drift of the machine does not favour a cell."""
        trials = self.trials()
        random.Random(self.seed).shuffle(trials)
        return trials
