"""One trial, from an empty machine to its samples."""

import asyncio
import json
import shutil
from collections.abc import Callable, Iterable
from contextlib import AsyncExitStack
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path
from typing import Any

from pqlab.experiment.settings import Settings
from pqlab.kinds.machine import Machine
from pqlab.measure.attribution import attribute
from pqlab.measure.calibration import Calibration, check_link
from pqlab.measure.cost import check_ports, readings_of
from pqlab.measure.floor import mean_floor_ms
from pqlab.measure.health import check_bogus, check_health, check_warm
from pqlab.measure.ladders import ladder_readings
from pqlab.measure.operations import check_online_signing
from pqlab.measure.outcome import Outcome, Status
from pqlab.measure.records import Observations
from pqlab.measure.samples import Sample, sample_of, trace_of, without_packets
from pqlab.measure.stock import write_exchange_log
from pqlab.measure.survival import Judge
from pqlab.measure.verdict import Busy, Disturbed
from pqlab.system.errors import PqlabError
from pqlab.system.tasks import before_cancellation, despite_cancellation, until_set
from pqlab.testbed.backend import Backend
from pqlab.testbed.blueprint import Blueprint
from pqlab.testbed.driver import Driver
from pqlab.testbed.plan import Plan
from pqlab.zones.workload import Traffic, priming_queries

_Measured = tuple[list[Sample], dict[str, float | None]]


@dataclass(frozen=True)
class TrialRun:
    blueprint: Blueprint
    plan: Plan
    traffic: Traffic
    backend: Backend
    machine: Machine
    # The phase in words, and the number of queries done.
    on_progress: Callable[[str, int], None]

    async def run(self) -> Outcome:
        first = await self._attempt(self.machine.places_for(self.blueprint.settings))
        if first.status is not Status.INVALID:
            return first
        self.on_progress("disturbed; waiting to run alone", 0)
        second = await self._attempt(self.machine.jobs)
        second.evidence["run_again_because"] = first.reason
        return second

    async def _attempt(self, places: int) -> Outcome:
        trial, folder = self.blueprint.trial, self.blueprint.folder
        evidence: dict[str, Any] = {"ran_alone": places == self.machine.jobs}
        async with self.machine.places(places):
            try:
                shutil.rmtree(folder, ignore_errors=True)
                folder.mkdir(parents=True)
                testbed = Driver(self.plan, self.backend, folder)
                try:
                    await self._measure(testbed, evidence)
                except BaseException:
                    await despite_cancellation(testbed.close())
                    raise
                samples, readings = await before_cancellation(partial(self._conclude, testbed, evidence))
            except (PqlabError, OSError) as error:
                status = Status.INVALID if isinstance(error, Disturbed) else Status.FAILED
                if isinstance(error, Busy):
                    evidence["machine_was_busy"] = True
                return Outcome(trial, status, str(error), evidence=evidence)
        return Outcome(trial, Status.OK, samples=samples, evidence=evidence, readings=readings)

    async def _measure(self, testbed: Driver, evidence: dict[str, Any]) -> None:
        settings, links = (
            self.blueprint.settings,
            {link.name: link.impairment for link in self.plan.network.links},
        )
        tolerance_us = settings.measurement.tolerance_us
        async with self.machine.phase("work"):
            self.on_progress("starting", 0)
            await testbed.start()
        async with self.machine.turn("calibrate", settings):
            self.on_progress("calibrating", 0)
            probes = await testbed.calibrate()
            evidence["links"] = {
                name: Calibration(
                    requested=links[name].model_dump(by_alias=True), path=path, loss=loss
                ).model_dump()
                for name, (path, loss) in probes.items()
            }
            for name, (path, loss) in probes.items():
                check_link(name, links[name], path, loss, tolerance_us)
        async with self.machine.turn("measure", settings):
            # No wait for other trials may follow priming: keys would age, and kept connections idle.
            await warm(testbed, settings, self.traffic, self.on_progress)
            self.on_progress("measuring", 0)
            await testbed.measure(self.traffic.measured, lambda done: self.on_progress("measuring", done))

    async def _conclude(
        self, testbed: Driver, evidence: dict[str, Any], stopping: asyncio.Event
    ) -> _Measured:
        """A run that is stopping keeps what it has measured, and does not wait for another run's trials."""
        async with AsyncExitStack() as turn:
            try:
                self.on_progress("waiting for the other trials", len(self.traffic.measured))
                await until_set(stopping, turn.enter_async_context(self.machine.phase("work")))
                observations = await testbed.collect()
            finally:
                await despite_cancellation(testbed.close())
            evidence["processes"] = observations.stats
            evidence["usage"] = observations.usage and asdict(observations.usage)
            if self.blueprint.settings.is_stock:
                await asyncio.to_thread(write_exchange_log, observations, self.blueprint.settings)
            return await asyncio.to_thread(self._analyse, observations, alone=evidence["ran_alone"])

    def _analyse(self, observations: Observations, *, alone: bool) -> _Measured:
        attribution = attribute(observations)
        if len(attribution.queries) != (asked := len(self.traffic.measured)):
            raise PqlabError(f"the client recorded {len(attribution.queries)} of {asked} queries")
        _write_traces(self.blueprint.folder / "traces.jsonl", map(trace_of, attribution.queries))
        check_ports(observations)
        check_online_signing(observations)
        check_bogus(attribution, self.blueprint.settings)
        check_health(observations, attribution, self.blueprint.settings.measurement.tolerance_us, alone=alone)
        if self.blueprint.settings.workload.cache == "warm":
            check_warm(attribution)
        judge = Judge.of(self.blueprint.settings)
        samples = [sample_of(query, judge) for query in attribution.queries]
        readings = readings_of(
            observations,
            attribution,
            open_loop=self.blueprint.settings.workload.open_loop,
            measures_cpu=self.blueprint.settings.measures_cpu,
        )
        readings |= ladder_readings(attribution)
        readings["latency_floor_ms"] = mean_floor_ms(attribution.queries, self.blueprint.links)
        return samples if observations.saw_packets else list(map(without_packets, samples)), readings


def _write_traces(path: Path, traces: Iterable[dict[str, object]]) -> None:
    with path.open("w") as file:
        file.writelines(json.dumps(trace, separators=(",", ":")) + "\n" for trace in traces)


async def warm(
    testbed: Driver, settings: Settings, traffic: Traffic, on_progress: Callable[[str, int], None]
) -> None:
    if settings.workload.cache == "warm":
        on_progress("priming", 0)
        await testbed.prime(priming_queries(settings, traffic.measured))
    if traffic.warm_up:
        on_progress("warming up", 0)
        await testbed.warm_up(traffic.warm_up)
    if settings.zone_change:
        on_progress("changing the zone", 0)
        await testbed.change_zones()
