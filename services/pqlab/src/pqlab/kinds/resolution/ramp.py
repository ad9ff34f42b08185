"""Finds the highest rate that holds a 99th percentile. Each step is the trial again, on a fresh testbed."""

import asyncio
import json
import shutil
from collections.abc import Awaitable, Callable
from dataclasses import asdict, dataclass, replace
from typing import Any

from pqlab.analysis.statistics import NoFigure, percentile
from pqlab.experiment.settings import MAX_RATE, Settings
from pqlab.kinds.machine import Machine
from pqlab.kinds.resolution.trial import warm
from pqlab.measure.cost import ran_out_of_ports
from pqlab.measure.outcome import Outcome, Status
from pqlab.measure.records import Observations
from pqlab.measure.step import Bottleneck, RampResult, Step, StepRecord, judge_step
from pqlab.measure.verdict import Disturbed
from pqlab.system.errors import PqlabError
from pqlab.system.tasks import despite_cancellation
from pqlab.testbed.backend import Backend
from pqlab.testbed.blueprint import Blueprint
from pqlab.testbed.compile import compile_plan
from pqlab.testbed.driver import Driver
from pqlab.zones.inputs import Inputs
from pqlab.zones.workload import Traffic, traffic_at

MAX_STEP_QUERIES = 1_000_000
# The search ends when the rate that failed is within this of the one that held.
_PRECISION = 0.05


async def search(first: int, last: int, attempt: Callable[[int], Awaitable[Step]]) -> RampResult:
    """Doubles the rate until a step fails, then halves the gap. A step must fail twice: one stall is no limit."""
    steps: list[Step] = []
    held = failed = None
    rate = first
    while True:
        steps.append(await attempt(rate))
        if steps[-1].limit not in (None, Bottleneck.NOT_REACHED):
            steps.append(await attempt(rate))
        held, failed = (held, steps[-1]) if steps[-1].limit else (steps[-1], failed)
        if not held or held.per_second == last:
            break
        rate = (held.per_second + failed.per_second) // 2 if failed else min(2 * rate, last)
        if failed and failed.per_second - held.per_second <= max(held.per_second * _PRECISION, 1):
            break
    # A client within its tolerance may still have sent a little less than it was asked to.
    held_per_second = min(held.per_second, held.sent_per_second or held.per_second) if held else None
    if failed and failed.limit and failed.cause:
        return RampResult(
            steps, held_per_second, failed.limit, f"at {failed.per_second:,} a second, {failed.cause}"
        )
    return RampResult(steps, held_per_second, Bottleneck.NOT_REACHED, f"the ramp ends at {last:,} a second")


@dataclass(frozen=True)
class Ramp:
    blueprint: Blueprint
    inputs: Inputs
    backend: Backend
    machine: Machine
    on_progress: Callable[[str, int], None]

    async def added_to(self, outcome: Outcome) -> Outcome:
        """`outcome` is the trial at the first rate, whose calibration vouches for the links of every step."""
        settings = self.blueprint.settings
        workload = settings.workload
        assert workload.queries_per_second and workload.duration_us
        longest = MAX_STEP_QUERIES * 1_000_000 // (workload.duration_us + (workload.warm_up_us or 0))
        try:
            async with self.machine.places(self.machine.jobs), self.machine.phase("measure"):
                result = await search(
                    workload.queries_per_second, min(settings.ramp.up_to or MAX_RATE, longest), self._step
                )
        except (PqlabError, OSError) as error:
            return Outcome(outcome.trial, Status.FAILED, f"the ramp: {error}", evidence=outcome.evidence)
        highest = result.held_per_second if result.limit is Bottleneck.SATURATED else None
        return replace(
            outcome,
            reason=f"ramp: {result.limit}: {result.cause}",
            evidence=outcome.evidence | {"ramp": asdict(result)},
            readings=outcome.readings
            | {"ramp_held_per_second": result.held_per_second, "ramp_highest_per_second": highest},
        )

    async def _step(self, per_second: int) -> Step:
        self.on_progress(f"ramp at {per_second:,} a second", 0)
        trial, settings = self.blueprint.trial, self.blueprint.settings
        pace = settings.workload.model_copy(update={"queries_per_second": per_second})
        traffic = await traffic_at(settings, pace, self.inputs, self.blueprint.traffic_seed)
        if pace.cache == "warm" and traffic.repeats:
            return Step(
                per_second, Bottleneck.NOT_REACHED, "a warm step would repeat a name; raise workload.names"
            )
        measurement = settings.measurement.model_copy(update={"pcap": False})
        paced = settings.model_copy(update={"workload": pace, "measurement": measurement})
        folder = self.blueprint.folder / "step"
        blueprint = replace(
            self.blueprint, trial=replace(trial, cell=replace(trial.cell, settings=paced)), folder=folder
        )
        folder.mkdir()
        try:
            observations = await self._observe(blueprint, traffic)
            return await asyncio.to_thread(self._judge, paced, observations)
        except Disturbed as error:
            # What a backend found: observers that fell behind, a slow pod network, or a CPU limit.
            return Step(per_second, Bottleneck.HOST, str(error))
        finally:
            shutil.rmtree(folder, ignore_errors=True)

    async def _observe(self, blueprint: Blueprint, traffic: Traffic) -> Observations:
        testbed = Driver(compile_plan(blueprint), self.backend, blueprint.folder)
        try:
            await testbed.start()
            await warm(testbed, blueprint.settings, traffic, lambda *_: None)
            await testbed.measure(traffic.measured, lambda _: None)
            return await testbed.collect()
        finally:
            await despite_cancellation(testbed.close())

    def _judge(self, settings: Settings, observations: Observations) -> Step:
        assert observations.usage and settings.ramp.p99_us and settings.workload.queries_per_second
        with (observations.folder / "answers.jsonl").open() as lines:
            answers: list[Any] = [
                (row["sent_ns"], row["security"], row["latency_ms"]) for row in map(json.loads, lines)
            ]
        latencies = [ms for _, security, ms in answers if security in ("secure", "insecure")]
        p99 = percentile(latencies, len(answers), 99)
        record = StepRecord(
            p99_ms=None if isinstance(p99, NoFigure) else p99,
            sending_us=(answers[-1][0] - answers[0][0]) / 1000,
            stats=observations.stats,
            usage=observations.usage,
            out_of_ports=ran_out_of_ports(observations),
        )
        verdict = judge_step(
            record, self.blueprint.links, settings.ramp.p99_us, settings.measurement.tolerance_us
        )
        limit, cause = verdict or (None, None)
        seconds = record.sending_us / 1e6
        cores = {name: each.cpu_s / seconds for name, each in observations.usage.processes.items()}
        sent = round((len(answers) - 1) / seconds, 1)
        return Step(settings.workload.queries_per_second, limit, cause, sent, record.p99_ms, cores)
