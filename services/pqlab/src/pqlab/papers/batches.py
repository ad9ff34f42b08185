"""Runs many experiments' trials as one job.

Trials side by side move in step, so a batch takes as long as its slowest trial. Most of the papers' time is
in a few cells that only wait, for minutes; here those wait together, whichever tables they are from.
"""

import asyncio
import os
from collections.abc import AsyncIterator, Iterator, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass

from pqlab.experiment.model import Experiment
from pqlab.experiment.settings import Settings
from pqlab.kinds.context import Run
from pqlab.kinds.machine import Machine, Phase, default_jobs, mean_delay_us
from pqlab.kinds.registry import kind_of
from pqlab.kinds.resolution.estimate import query_seconds
from pqlab.kinds.resolution.trials import TestbedTrials
from pqlab.runner.run import run_trials
from pqlab.system.tasks import together
from pqlab.testbed.backend import Backend
from pqlab.testbed.blueprint import Blueprint

# A core holds this many testbeds whose queries take so long that idle neighbours cannot bend them, or else a few.
_LONG_QUERY_S, _LONG_PER_CORE, _SHORT_PER_CORE = 0.5, 36, 3
# What a turn takes of a core's 24 shares, by whether the links' delay is 100 ms or more. Probes come in bursts.
_SHARES_PER_CORE, _SLOW_DELAY_US = 24, 100_000
_SHARES = {("calibrate", True): 8, ("calibrate", False): 24, ("measure", True): 1, ("measure", False): 16}


class _OversubscribedMachine(Machine):
    """Holds more testbeds than may be busy at once, and gives them turns."""

    def __init__(self, cores: int) -> None:
        super().__init__(_LONG_PER_CORE * cores)
        self._free_shares = _SHARES_PER_CORE * cores

    def places_for(self, settings: Settings) -> int:
        if super().places_for(settings) > 1:
            return self.jobs
        return 1 if query_seconds(settings) >= _LONG_QUERY_S else _LONG_PER_CORE // _SHORT_PER_CORE

    @asynccontextmanager
    async def turn(self, phase: Phase, settings: Settings) -> AsyncIterator[None]:
        is_slow = mean_delay_us(settings) >= _SLOW_DELAY_US
        shares = _SHARES[phase, is_slow]
        async with self.phase(phase):
            if not is_slow:
                # The slow ones entered the phase at this same moment, and go first.
                await asyncio.sleep(0)
            await self._wait_for(lambda: self._free_shares >= shares)
            self._free_shares -= shares
            try:
                yield
            finally:
                self._free_shares += shares


@dataclass(frozen=True)
class _PendingTrial:
    trials: TestbedTrials
    blueprint: Blueprint


def machine_for(backend: Backend, jobs: int | None) -> Machine:
    """On a cluster, each testbed more is several pods of a quota."""
    if jobs or backend.platform:
        return Machine(jobs or default_jobs(backend))
    return _OversubscribedMachine(len(os.sched_getaffinity(0)))


async def run_all(machine: Machine, runs: Sequence[tuple[Experiment, Run]]) -> None:
    waiting: list[_PendingTrial] = []
    for experiment, run in runs:
        if kind_of(experiment.kind).sampled:
            trials = TestbedTrials(run)
            waiting += [
                _PendingTrial(trials, each) for each in await trials.prepare(experiment.running_order())
            ]
    for batch in _batches(machine, waiting):
        await together(*(each.trials.run_one(each.blueprint) for each in batch))
    for experiment, run in runs:
        if not kind_of(experiment.kind).sampled:
            await run_trials(run, experiment.running_order())


def _batches(machine: Machine, waiting: list[_PendingTrial]) -> Iterator[list[_PendingTrial]]:
    """Slowest first. Trials that run alone keep their shuffled order, and come last."""

    def order(each: _PendingTrial) -> tuple[int, float]:
        places = machine.places_for(each.blueprint.settings)
        return places, -query_seconds(each.blueprint.settings) if places < machine.jobs else 0

    batch: list[_PendingTrial] = []
    free = machine.jobs
    for each in sorted(waiting, key=order):
        if (places := machine.places_for(each.blueprint.settings)) > free:
            yield batch
            batch, free = [], machine.jobs
        batch.append(each)
        free -= places
    if batch:
        yield batch
