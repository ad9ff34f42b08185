"""The trials of a resolution run: signs their zones, then gives each a testbed."""

import asyncio
from dataclasses import asdict, dataclass, field

from pqlab.experiment import rules
from pqlab.experiment.model import Trial
from pqlab.experiment.program_rules import programs_of
from pqlab.experiment.settings import Settings
from pqlab.kinds.context import Run
from pqlab.kinds.resolution.ramp import Ramp
from pqlab.kinds.resolution.trial import TrialRun, places_for
from pqlab.measure.outcome import Outcome, Status
from pqlab.programs.versions import program_hash
from pqlab.system.errors import PqlabError
from pqlab.system.tasks import together
from pqlab.testbed.backend import Backend
from pqlab.testbed.blueprint import Blueprint
from pqlab.testbed.compile import compile_network, compile_plan
from pqlab.zones.chain import chain_of, classical_links
from pqlab.zones.hierarchy import ServedZone, build_hierarchy
from pqlab.zones.workload import plan_traffic


def unsupported(settings: Settings, backend: Backend | None = None) -> str | None:
    return rules.unsupported(settings) or (
        backend.unsupported(compile_network(settings)) if backend else None
    )


@dataclass(frozen=True)
class TestbedTrials:
    whole: Run
    _hashes: dict[str, str] = field(default_factory=dict)

    async def run(self, trials: list[Trial[Settings]]) -> None:
        # A trial that runs alone would cut short the batch before it, so those come last.
        waiting = iter(sorted(await self.prepare(trials), key=self._runs_alone))

        async def work() -> None:
            for blueprint in waiting:
                await self.run_one(blueprint)

        await together(*(work() for _ in range(self.whole.machine.jobs)))

    async def run_one(self, blueprint: Blueprint) -> None:
        self.whole.listener.finished(await self._run(blueprint))
        # A cancellation that was put off for this outcome strikes here.
        await asyncio.sleep(0)

    async def prepare(self, trials: list[Trial[Settings]]) -> list[Blueprint]:
        """Signs the zones. A trial that gets no blueprint has ended."""
        self.whole.cache.drop_expired()
        hierarchies: dict[int, list[ServedZone] | PqlabError] = {}
        blueprints = []
        for trial in trials:
            if reason := unsupported(trial.cell.settings, self.whole.backend):
                self.whole.listener.finished(Outcome(trial, Status.UNSUPPORTED, reason))
                continue
            if id(trial.cell) not in hierarchies:
                self._changed_program(trial.cell.settings)
                hierarchies[id(trial.cell)] = await self._sign(trial)
            if isinstance(zones := hierarchies[id(trial.cell)], PqlabError):
                self.whole.listener.finished(Outcome(trial, Status.FAILED, f"signing: {zones}"))
            else:
                blueprints.append(Blueprint(trial, zones, self.whole.folder(trial), self.whole.run_id))
        await asyncio.to_thread(self.whole.inputs.check_unchanged)
        return blueprints

    def _runs_alone(self, blueprint: Blueprint) -> bool:
        return (
            places_for(self.whole.machine, blueprint.settings, self.whole.backend) == self.whole.machine.jobs
        )

    def _changed_program(self, settings: Settings) -> str | None:
        """A user's that is not as it was when this was first asked."""
        for program in (each for each in programs_of(settings) if not each.origin.is_shipped):
            now = program_hash(program, with_executables=not self.whole.backend.platform)
            if self._hashes.setdefault(program.id, now) != now:
                return program.id
        return None

    async def _sign(self, trial: Trial[Settings]) -> list[ServedZone] | PqlabError:
        async with self.whole.machine.phase("work"):
            self.whole.listener.progress(trial, "signing", 0, 0)
            try:
                return await build_hierarchy(trial.cell.settings, self.whole.inputs, self.whole.cache)
            except (PqlabError, OSError) as error:
                return PqlabError(str(error))

    async def _run(self, blueprint: Blueprint) -> Outcome:
        whole, settings = self.whole, blueprint.settings
        async with whole.machine.phase("work"):
            traffic = await plan_traffic(settings, whole.inputs, blueprint.traffic_seed)

        def on_progress(phase: str, done: int) -> None:
            whole.listener.progress(blueprint.trial, phase, done, len(traffic.measured))

        plan = compile_plan(blueprint, metrics=whole.backend.has_metrics)
        outcome = await TrialRun(blueprint, plan, traffic, whole.backend, whole.machine, on_progress).run()
        if outcome.status is Status.OK and settings.ramp.p99_us:
            outcome = await Ramp(blueprint, whole.inputs, whole.backend, whole.machine, on_progress).added_to(
                outcome
            )
        if changed := self._changed_program(settings):
            cause = f"the files of {changed} changed during the run, so its recorded hash no longer holds"
            outcome = Outcome(outcome.trial, Status.FAILED, cause, evidence=outcome.evidence)
        outcome.evidence["chain"] = list(map(asdict, chain := chain_of(settings)))
        if outcome.status is Status.OK and not settings.is_stock:
            outcome.readings["classical_links"] = classical_links(chain)
        outcome.evidence["link_seeds"] = {name: blueprint.link_seed(name) for name in blueprint.links}
        outcome.evidence["zones"] = {zone.plan.level: zone.describe() for zone in blueprint.zones}
        return outcome
