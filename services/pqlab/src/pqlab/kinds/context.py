"""What a kind is given to run its trials with."""

from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from pqlab.experiment.model import Trial
from pqlab.kinds.machine import Machine
from pqlab.measure.outcome import Outcome
from pqlab.testbed.backend import Backend
from pqlab.zones.cache import ZoneCache
from pqlab.zones.inputs import Inputs


class Listener(Protocol):
    def progress(self, trial: Trial, phase: str, done: int, total: int) -> None: ...

    def finished(self, outcome: Outcome) -> None: ...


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

    def folder(self, trial: Trial) -> Path:
        return self.trials_folder / str(trial.number)
