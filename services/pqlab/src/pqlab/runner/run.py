"""One run: checks everything first, then signs the zones, then runs the trials."""

import asyncio
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from pqlab.backends.contract import Backend, Blueprint
from pqlab.errors import InputError, PqlabError
from pqlab.experiment import rules
from pqlab.experiment.load import Experiment, Trial
from pqlab.experiment.settings import Settings
from pqlab.findings import require_all, server_finding
from pqlab.runner.machine import Machine
from pqlab.runner.outcome import Outcome, Status
from pqlab.runner.trial import TrialRun
from pqlab.tasks import together
from pqlab.zones.cache import ZoneCache
from pqlab.zones.hierarchy import ServedZone, build_hierarchy, read_user_zones
from pqlab.zones.inputs import Inputs
from pqlab.zones.workload import measured_queries


class Listener(Protocol):
    def progress(self, trial: Trial, phase: str, done: int, total: int) -> None: ...

    def finished(self, outcome: Outcome) -> None: ...


async def check_inputs(experiment: Experiment, include_root: Path | None = None) -> Inputs:
    """Raises `InputError` for any mistake in the files that the experiment names."""
    inputs = Inputs(include_root)
    # No other setting bears on the files.
    for cell in {(cell.settings.zones, cell.settings.workload): cell for cell in experiment.cells}.values():
        await read_user_zones(cell.settings, inputs)
        await measured_queries(cell.settings, inputs)
    return inputs


def check_machine(experiment: Experiment, backend: Backend) -> None:
    backend.check()
    if backend.platform:
        return
    require_all(
        [server_finding(server) for server in sorted({cell.settings.server for cell in experiment.cells})]
    )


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
        self.cache.drop_expired()
        blueprints = await self._prepare(trials)
        waiting = iter(blueprints)

        async def work() -> None:
            for blueprint in waiting:
                self.listener.finished(await self._run(blueprint))

        await together(*(work() for _ in range(self.machine.jobs)))

    def _unsupported(self, settings: Settings) -> str | None:
        return rules.unsupported(settings) or self.backend.unsupported(settings)

    async def _prepare(self, trials: list[Trial]) -> list[Blueprint]:
        hierarchies: dict[int, list[ServedZone] | PqlabError] = {}
        blueprints = []
        for trial in trials:
            if reason := self._unsupported(trial.cell.settings):
                self.listener.finished(Outcome(trial, Status.UNSUPPORTED, reason))
                continue
            if id(trial.cell) not in hierarchies:
                hierarchies[id(trial.cell)] = await self._sign(trial)
            if isinstance(zones := hierarchies[id(trial.cell)], PqlabError):
                self.listener.finished(Outcome(trial, Status.FAILED, f"signing: {zones}"))
            else:
                blueprints.append(
                    Blueprint(trial, zones, self.trials_folder / str(trial.number), self.run_id)
                )
        await asyncio.to_thread(self.inputs.check_unchanged)
        return blueprints

    async def _sign(self, trial: Trial) -> list[ServedZone] | PqlabError:
        async with self.machine.phase("work"):
            self.listener.progress(trial, "signing", 0, 0)
            try:
                return await build_hierarchy(trial.cell.settings, self.inputs, self.cache)
            except InputError:
                raise
            except (PqlabError, OSError) as error:
                return PqlabError(str(error))

    async def _run(self, blueprint: Blueprint) -> Outcome:
        queries = await measured_queries(blueprint.settings, self.inputs)

        def on_progress(phase: str, done: int) -> None:
            self.listener.progress(blueprint.trial, phase, done, len(queries))

        outcome = await TrialRun(blueprint, queries, self.backend, self.machine, on_progress).run()
        outcome.evidence["link_seeds"] = {name: blueprint.link_seed(name) for name in blueprint.links}
        outcome.evidence["zones"] = {zone.plan.level: zone.describe() for zone in blueprint.zones}
        return outcome
