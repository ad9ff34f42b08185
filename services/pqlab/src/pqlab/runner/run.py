"""One run, of any kind: checks everything first, then runs the trials."""

from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from pqlab.backends.contract import Backend
from pqlab.experiment.load import Experiment, Trial
from pqlab.kind_registry import kind_of
from pqlab.measure.outcome import Outcome
from pqlab.runner.machine import Machine
from pqlab.zones.cache import ZoneCache
from pqlab.zones.inputs import Inputs


class Listener(Protocol):
    def progress(self, trial: Trial, phase: str, done: int, total: int) -> None: ...

    def finished(self, outcome: Outcome) -> None: ...


async def check_inputs(experiment: Experiment, include_root: Path | None = None) -> Inputs:
    """Raises `InputError` for any mistake in the files that the experiment names."""
    inputs = Inputs(include_root) if include_root else Inputs(experiment.folder, confined=False)
    await kind_of(experiment.kind).check_inputs(experiment, inputs)
    return inputs


def check_machine(experiment: Experiment, backend: Backend) -> None:
    kind_of(experiment.kind).check_machine(experiment, backend)


@dataclass(frozen=True)
class Run:
    inputs: Inputs
    backend: Backend
    machine: Machine
    cache: ZoneCache
    # Each trial gets a folder in it, named by its number.
    trials_folder: Path
    listener: Listener
    run_id: str | None = None

    async def run(self, trials: list[Trial]) -> None:
        """Tells the listener of each trial's end. After a cancellation, the rest have none."""
        if trials:
            with self.cache.using(self.inputs.zone_digests):
                await kind_of(trials[0].cell.kind).run(self, trials)
