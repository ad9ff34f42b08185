"""Which cell and repetition each trial of a run is. A trial keeps its number however the run grows."""

import random
from collections.abc import Iterable

from pqlab.experiment.model import Experiment, Trial


class Numbering:
    """The experiment's own trials come first, cell by cell. `added` has the cell of each trial after those."""

    def __init__(self, cells: int, repetitions: int, added: Iterable[int] = ()) -> None:
        self.cells = range(1, cells + 1)
        self.added: list[int] = []
        self._repetitions = repetitions
        self._own = cells * repetitions
        self._added_repetitions: list[int] = []
        self._added_to: dict[int, list[int]] = {}
        self.add(added)

    @property
    def total(self) -> int:
        return self._own + len(self.added)

    def add(self, cells: Iterable[int]) -> None:
        """One more repetition each time that a cell is named."""
        for cell in cells:
            self.added.append(cell)
            self._added_to.setdefault(cell, []).append(self.total)
            self._added_repetitions.append(self.repetitions_of(cell))

    def cell_of(self, trial: int) -> int:
        if trial > self._own:
            return self.added[trial - self._own - 1]
        return (trial - 1) // self._repetitions + 1

    def repetition_of(self, trial: int) -> int:
        """It seeds the trial's traffic and loss, so no two trials of a cell have the same."""
        if trial > self._own:
            return self._added_repetitions[trial - self._own - 1]
        return (trial - 1) % self._repetitions + 1

    def repetitions_of(self, cell: int) -> int:
        return self._repetitions + len(self._added_to.get(cell, ()))

    def trials_of(self, cell: int) -> list[int]:
        first = (cell - 1) * self._repetitions + 1
        return [*range(first, first + self._repetitions), *self._added_to.get(cell, ())]

    def trials(self, experiment: Experiment) -> list[Trial]:
        return experiment.trials() + self._added_trials(experiment)

    def running_order(self, experiment: Experiment) -> list[Trial]:
        added = self._added_trials(experiment)
        random.Random(experiment.seed).shuffle(added)
        return experiment.running_order() + added

    def _added_trials(self, experiment: Experiment) -> list[Trial]:
        return [
            Trial(number, self.repetition_of(number), experiment.seed, experiment.cells[cell - 1])
            for number, cell in enumerate(self.added, self._own + 1)
        ]
