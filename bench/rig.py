"""A local testbed that a benchmark drives itself, with its own programs in the hosts."""

import asyncio
import json
import os
import tempfile
from collections.abc import AsyncIterator, Iterator, Sequence
from contextlib import asynccontextmanager, contextmanager, suppress
from pathlib import Path
from typing import Any

import yaml

from pqlab.backends.local.backend import LocalBackend
from pqlab.experiment.queries import Query
from pqlab.kinds.registry import load_experiment
from pqlab.measure.calibration import PathProbe
from pqlab.system import executables
from pqlab.testbed import probes
from pqlab.testbed.blueprint import Blueprint
from pqlab.testbed.compile import compile_plan
from pqlab.testbed.driver import Driver
from pqlab.testbed.plan import Link
from pqlab.zones.cache import ZoneCache
from pqlab.zones.hierarchy import build_hierarchy
from pqlab.zones.inputs import Inputs

# The part under test has the first to itself, and all else shares the second.
OWN_CORE, OTHER_CORE = min(os.sched_getaffinity(0)), max(os.sched_getaffinity(0))


class Child:
    """A program that prints events, a line of JSON each."""

    def __init__(self, running: asyncio.Task[object], lines: asyncio.Queue[str]) -> None:
        self._running, self._lines = running, lines
        running.add_done_callback(lambda _: lines.put_nowait(""))

    async def event(self) -> Any:
        if not (line := await self._lines.get()):
            await self._running
        return json.loads(line)

    async def until(self, event: str) -> Any:
        while (found := await self.event())["event"] != event:
            pass
        return found


class Rig(Driver):
    def link(self, name: str) -> Link:
        return next(link for link in self.plan.network.links if link.name == name)

    def address(self, link: str) -> str:
        """Of the link's server."""
        return self.deployment.addresses[self.link(link).server]

    def pin(self, daemon: str, core: int) -> None:
        """It is known by its log."""
        for process in Path("/proc").glob("[0-9]*"):
            with suppress(OSError):
                if (process / "fd/2").readlink() == (self.folder / f"logs/{daemon}.log").resolve():
                    os.sched_setaffinity(int(process.name), {core})

    def query_file(self, queries: list[Query]) -> Path:
        (file := self.folder / "queries").write_text("".join(f"{query.as_text()}\n" for query in queries))
        return file

    async def spawn(self, name: str, host: str, command: Sequence[str], core: int | None = None) -> Child:
        lines = asyncio.Queue[str]()
        running = self.deployment.agents[host].run(
            name, [*_on_core(core), *command], on_line=lines.put_nowait
        )
        task: asyncio.Task[Any] = asyncio.create_task(running)
        self._serving.append(task)
        return Child(task, lines)

    async def output(self, host: str, program: str, *options: str, core: int | None = None) -> str:
        command = [*_on_core(core), str(executables.require(program)), *options]
        return "\n".join(await self.deployment.agents[host].run(program, command))

    async def client(self, host: str, *options: str, core: int | None = None) -> tuple[Any, Path]:
        """Its closing statistics, and its output."""
        file = self.folder / "answers.jsonl"
        printed = await self.output(host, "pqdns", "client", f"--output={file}", *options, core=core)
        return json.loads(printed.rpartition("\n")[2]), file

    async def probe(self, name: str) -> PathProbe:
        link = self.link(name)
        return PathProbe.model_validate(await probes.probe(self.deployment.agents[link.far], link, "path"))

    async def stop(self, daemon: str) -> Any:
        """Its closing statistics."""
        agents = {each.name: self.deployment.agents[each.host] for each in self.plan.processes}
        return await agents.get(daemon, self.deployment.shapers[0]).call("stop", name=daemon)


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
        rig = Rig(compile_plan(Blueprint(trial, zones, Path(own))), LocalBackend(), Path(own))
        try:
            with _confined(core):
                await rig.start()
            yield rig
        finally:
            await rig.close()
