"""Shares one machine between trials, so that none bends another's figures.

One event loop owns both classes. Trials side by side move in step: building a testbed takes all the CPU it
can get, so none is built, calibrated or torn down while another measures.
"""

import asyncio
import math
import os
from collections import deque
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, nullcontext
from pathlib import Path
from typing import Literal

from pqlab.experiment.levels import plan_leaf
from pqlab.experiment.population import plan_hosts
from pqlab.experiment.settings import Settings
from pqlab.testbed.backend import TESTBEDS_PER_CORE, Backend
from pqlab.testbed.compile import compile_network
from pqlab.testbed.probes import MOST_AT_ONCE

Phase = Literal["work", "calibrate", "measure"]
# At this delay or above, a trial that sends one query at a time mostly waits.
_IDLE_DELAY_US = 10_000
# A trial takes a place for each of these. They cost about a fifth of a core.
_QUERIES_PER_SECOND = 100
_MOST_JOBS = 32


def default_jobs(backend: Backend | None = None) -> int:
    """By the room on a backend that has passed its check, or else by this machine's cores."""
    if backend and (room := backend.room(compile_network(Settings()))) is not None:
        return max(1, min(_MOST_JOBS, room))
    # Where the kernel does not count waits for a core, nothing could tell that trials slowed each other.
    if not Path("/proc/self/schedstat").exists():
        return 1
    return min(_MOST_JOBS, TESTBEDS_PER_CORE * len(os.sched_getaffinity(0)))


def mean_delay_us(settings: Settings) -> float:
    """Of the two links that a warm query crosses."""
    return (settings.link_to("client").delay_us + settings.link_to(plan_leaf(settings).level).delay_us) / 2


class Machine:
    def __init__(self, jobs: int) -> None:
        self.jobs = jobs
        self._changed = asyncio.Event()
        self._free = jobs
        self._queue: deque[object] = deque()
        self._phase: Phase | None = None
        self._in_phase = 0
        self._probing = asyncio.Lock()

    @property
    def is_idle(self) -> bool:
        return self._free == self.jobs and not self._queue

    def resize_if_idle(self, jobs: int) -> None:
        if self.is_idle:
            self.jobs = self._free = jobs

    def places_for(self, settings: Settings) -> int:
        """Higher rates and shorter delays leave less waiting to share. Without delay, latency is all CPU."""
        delay_us, workload = mean_delay_us(settings), settings.workload
        # A timed replay may hold bursts of any rate.
        if settings.measures_cpu or workload.replay_speed or not delay_us:
            return self.jobs
        by_rate = math.ceil((workload.queries_per_second or 0) / _QUERIES_PER_SECOND)
        return min(self.jobs, max(by_rate, math.ceil(_IDLE_DELAY_US / delay_us)))

    async def _wait_for(self, condition: Callable[[], bool]) -> None:
        while not condition():
            await self._changed.wait()

    def _notify_all(self) -> None:
        self._changed.set()
        self._changed = asyncio.Event()

    @asynccontextmanager
    async def places(self, count: int) -> AsyncIterator[None]:
        """First come, first served, so that a trial that must be alone gets its turn."""
        count = min(count, self.jobs)
        self._queue.append(ticket := object())
        try:
            await self._wait_for(lambda: self._queue[0] is ticket and self._free >= count)
        finally:
            self._queue.remove(ticket)
            self._notify_all()
        self._free -= count
        try:
            yield
        finally:
            self._free += count
            self._notify_all()

    @asynccontextmanager
    async def turn(self, phase: Phase, settings: Settings) -> AsyncIterator[None]:
        """To calibrate or to measure. All that have places do so at once, but for the calibration of many links,
        whose probes take the whole machine.
        """
        takes_all = phase == "calibrate" and len(plan_hosts(settings)) >= MOST_AT_ONCE
        async with self.phase(phase), self._probing if takes_all else nullcontext():
            yield

    @asynccontextmanager
    async def phase(self, phase: Phase) -> AsyncIterator[None]:
        """Any number of trials may be in one phase, and none in another."""
        await self._wait_for(lambda: not self._in_phase or self._phase == phase)
        self._phase = phase
        self._in_phase += 1
        try:
            yield
        finally:
            self._in_phase -= 1
            self._notify_all()
