"""A local testbed that a benchmark drives itself, with its own programs in the hosts."""

import os
import tempfile
from collections.abc import AsyncIterator, Iterator, Sequence
from contextlib import asynccontextmanager, contextmanager
from pathlib import Path
from typing import Any

import yaml

from pqlab import pqdns
from pqlab.backends.contract import Blueprint
from pqlab.backends.local.meter import Reading
from pqlab.backends.local.sandbox import Child
from pqlab.backends.local.testbed import LocalTestbed
from pqlab.backends.processes import write_queries
from pqlab.experiment.queries import Query
from pqlab.experiment.settings import LinkName
from pqlab.kinds.registry import load_experiment
from pqlab.measure.calibration import PathProbe
from pqlab.system import executables
from pqlab.zones.cache import ZoneCache
from pqlab.zones.hierarchy import build_hierarchy
from pqlab.zones.inputs import Inputs

# The part under test has the first to itself, and all else shares the second.
OWN_CORE, OTHER_CORE = min(os.sched_getaffinity(0)), max(os.sched_getaffinity(0))


class Rig(LocalTestbed):
    @property
    def blueprint(self) -> Blueprint:
        return self._blueprint

    def address(self, link: LinkName) -> str:
        """Of the link's server."""
        return self._ends[link][1].address

    def pin(self, daemon: str, core: int) -> None:
        os.sched_setaffinity(self._sandbox.daemons[daemon].inner_pid(), {core})

    def query_file(self, queries: list[Query]) -> Path:
        write_queries(file := self._folder / "queries", queries)
        return file

    async def spawn(
        self, name: str, host: str, command: Sequence[str], core: int | None = None, *, events: bool = True
    ) -> Child:
        return await self._sandbox.spawn(name, host, [*_on_core(core), *command], events=events)

    async def output(self, host: str, program: str, *options: str, core: int | None = None) -> str:
        log = self._folder / f"logs/{program}.log"
        log.unlink(missing_ok=True)
        command = [str(executables.require(program)), *options]
        await (await self.spawn(program, host, command, core, events=False)).finished()
        return log.read_text()

    async def client(self, host: str, *options: str, core: int | None = None) -> tuple[Any, Path]:
        """Its closing statistics, and its output."""
        file = self._folder / "answers.jsonl"
        child = await self.spawn("client", host, pqdns.command("client", f"--output={file}", *options), core)
        return await child.until("stats"), file

    async def phase(self, *, loss: bool, record: bool = False) -> None:
        await self._phase(loss=loss, record=record)

    async def probe(self, link: LinkName) -> PathProbe:
        return PathProbe.model_validate(await self._probe(link, "path"))

    async def reading(self) -> Reading:
        return await self._reading()

    async def stop(self, daemon: str) -> Any:
        """Its closing statistics."""
        self._sandbox.stop_watching()
        return await self._daemons[daemon].stop()


def _on_core(core: int | None) -> list[str]:
    return [] if core is None else [str(executables.require("taskset")), "--cpu-list", str(core)]


@contextmanager
def _confined(core: int | None) -> Iterator[None]:
    """Processes that start meanwhile inherit the core."""
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, cores if core is None else {core})
    try:
        yield
    finally:
        os.sched_setaffinity(0, cores)


@asynccontextmanager
async def running(folder: Path, settings: dict[str, Any], core: int | None = None) -> AsyncIterator[Rig]:
    """With an experiment's settings. Those that share a `folder` share its files and signed zones."""
    (file := folder / "experiment.yaml").write_text(yaml.safe_dump({"settings": settings}))
    [trial] = load_experiment(file).trials()
    zones = await build_hierarchy(trial.cell.settings, Inputs(), ZoneCache(folder / "zones"))
    with tempfile.TemporaryDirectory(dir=folder) as own:
        rig = Rig(Blueprint(trial, zones, Path(own)))
        try:
            with _confined(core):
                await rig.start()
            yield rig
        finally:
            await rig.close()
