"""One trial, from an empty machine to its samples."""

import asyncio
import math
import shutil
from collections.abc import Callable
from contextlib import AsyncExitStack
from dataclasses import asdict, dataclass
from functools import partial
from typing import Any

from pqlab.experiment.population import plan_hosts
from pqlab.experiment.settings import LEVELS, Settings
from pqlab.kinds.machine import Machine
from pqlab.kinds.resolution.path_report import figures_by_path
from pqlab.measure.analyse import Measured, analyse
from pqlab.measure.calibration import Calibration, check_link
from pqlab.measure.outcome import Outcome, Status
from pqlab.measure.proxied import attribute_proxied
from pqlab.measure.stock import write_exchange_log
from pqlab.measure.verdict import Busy, Disturbed
from pqlab.system.errors import PqlabError
from pqlab.system.tasks import before_cancellation, despite_cancellation, until_set
from pqlab.testbed.backend import Backend
from pqlab.testbed.blueprint import Blueprint
from pqlab.testbed.driver import Driver
from pqlab.testbed.plan import Plan
from pqlab.zones.workload import Traffic, apex_queries, priming_queries

# On one machine. They take about 400 MB.
_SERVERS_PER_PLACE = 20


def places_for(machine: Machine, settings: Settings, backend: Backend | None = None) -> int:
    """On a cluster, a place is the pods of a testbed with a server at each level."""
    in_pods = backend and backend.platform
    for_servers = math.ceil(len(plan_hosts(settings)) / (len(LEVELS) if in_pods else _SERVERS_PER_PLACE))
    return min(machine.jobs, max(machine.places_for(settings), for_servers))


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
        first = await self._attempt(places_for(self.machine, self.blueprint.settings, self.backend))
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
        if paths := figures_by_path(samples, self.blueprint.settings):
            evidence["paths"] = [each.model_dump() for each in paths]
        return Outcome(trial, Status.OK, samples=samples, evidence=evidence, readings=readings)

    async def _measure(self, testbed: Driver, evidence: dict[str, Any]) -> None:
        settings, links = (
            self.blueprint.settings,
            {link.name: link.impairment for link in testbed.plan.network.links},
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
            await testbed.try_programs()
        async with self.machine.turn("measure", settings):
            # No wait for other trials may follow priming: keys would age, and kept connections idle.
            await warm(testbed, settings, self.traffic, self.on_progress)
            self.on_progress("measuring", 0)
            await testbed.measure(self.traffic.measured, lambda done: self.on_progress("measuring", done))

    async def _conclude(self, testbed: Driver, evidence: dict[str, Any], stopping: asyncio.Event) -> Measured:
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
            settings, links, asked = self.blueprint.settings, self.blueprint.links, len(self.traffic.measured)
            if settings.is_stock:
                await asyncio.to_thread(write_exchange_log, observations, settings)
            if observations.host_of_proxy:
                deliveries = {host.name: host.zone.delivery for host in plan_hosts(settings)}
                await asyncio.to_thread(attribute_proxied, observations, deliveries, settings.max_udp_size)
            return await asyncio.to_thread(
                analyse, observations, settings, links, asked, evidence["ran_alone"]
            )


async def warm(
    testbed: Driver, settings: Settings, traffic: Traffic, on_progress: Callable[[str, int], None]
) -> None:
    if settings.workload.cache == "warm":
        on_progress("priming", 0)
        apexes = apex_queries(settings, traffic.measured) if settings.is_stock else []
        await testbed.prime(priming_queries(settings, traffic.measured), apexes)
    if traffic.warm_up:
        on_progress("warming up", 0)
        await testbed.warm_up(traffic.warm_up)
    if settings.zone_change:
        on_progress("changing the zone", 0)
        await testbed.change_zones()
