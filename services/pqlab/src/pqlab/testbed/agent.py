"""Our end of a host's supervisor, `pqdns agent`. It is the same on every backend."""

import asyncio
import base64
import contextlib
import itertools
import json
import os
import re
from collections.abc import Awaitable, Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any, TypeVar

from pqlab.system.errors import PqlabError
from pqlab.testbed.plan import Files, Process

_T = TypeVar("_T")
_PIECE_BYTES = 1 << 20
HELPER = "helper"
# Above a piece in base64.
MAX_LINE_BYTES = 4 << 20


class AgentLost(PqlabError):
    """The backend may know better why."""


class ProcessFault(PqlabError):
    def __init__(self, agent: "Agent", text: str, kind: str) -> None:
        super().__init__(text)
        self.agent, self.kind = agent, kind


@dataclass(frozen=True)
class _Call:
    reply: "asyncio.Future[Any]"
    on_line: Callable[[str], object]


class Agent:
    """A backend's own kind says how its files get to a host and back."""

    def __init__(self, addresses: Mapping[str, str]) -> None:
        self._addresses = addresses
        self._ids = itertools.count()
        self._calls: dict[int, _Call] = {}
        self._writer: asyncio.StreamWriter | None = None
        self._reading: asyncio.Task[None] | None = None
        self._kept: list[tuple[str, Path]] = []
        self._logs: set[str] = set()
        # Set once a process has a fault, or the agent is lost.
        self.alarm = asyncio.Event()
        # Lines that the socket of `listen` has got.
        self.asked: asyncio.Queue[str] = asyncio.Queue()
        self._loss: str | None = None

    def attach(self, process: asyncio.subprocess.Process, explain_loss: Callable[[], Awaitable[str]]) -> None:
        async def read(lines: asyncio.StreamReader) -> None:
            try:
                while (line := await lines.readline()).endswith(b"\n"):
                    self._take(json.loads(line))
                self._loss = await explain_loss()
            except (ValueError, OSError) as error:
                self._loss = f"an agent's reply cannot be read: {error}"
            self.alarm.set()
            for call in self._calls.values():
                if not call.reply.done():
                    call.reply.set_exception(AgentLost(self._loss))

        assert process.stdout
        self._writer, self._reading = process.stdin, asyncio.create_task(read(process.stdout))

    async def detach(self) -> None:
        if self._writer and self._reading:
            self._writer.close()
            self._reading.cancel()
            await asyncio.gather(self._reading, return_exceptions=True)

    def _take(self, message: Any) -> None:
        if message.get("event") == "fault":
            self.alarm.set()
        elif message.get("event") == "asked":
            self.asked.put_nowait(message["line"])
        elif (call := self._calls.get(message["id"])) and not call.reply.done():
            if "line" in message:
                try:
                    call.on_line(message["line"])
                except Exception as error:  # noqa: BLE001
                    call.reply.set_exception(error)
            elif "fault" in message:
                call.reply.set_exception(ProcessFault(self, **message["fault"]))
            else:
                call.reply.set_result(message["result"])

    async def call(self, action: str, on_line: Callable[[str], object] = bool, **fields: object) -> Any:
        if self._loss or not self._writer:
            raise AgentLost(self._loss)
        id_, reply = next(self._ids), asyncio.get_running_loop().create_future()
        self._calls[id_] = _Call(reply, on_line)
        try:
            # A broken pipe shows as the end of the output too.
            with contextlib.suppress(ConnectionError):
                self._writer.write(json.dumps({"id": id_, "action": action, **fields}).encode() + b"\n")
                await self._writer.drain()
            return await reply
        finally:
            del self._calls[id_]

    def _filled(self, text: str) -> str:
        return re.sub(r"@([a-z][\w-]*)@", lambda found: self._addresses.get(found[1], found[0]), text)

    def _executable(self, name: str, copy_to: str | None) -> str:
        """What the host calls it. With `copy_to`, it should run from a copy in that folder."""
        return name

    def _log(self, name: str) -> str:
        self._logs.add(path := f"logs/{name}.log")
        return path

    def _launch(
        self, name: str, log: str, command: Sequence[str], copy_to: str | None = None
    ) -> dict[str, Any]:
        words = [self._executable(command[0], copy_to), *map(self._filled, command[1:])]
        return {"name": name, "command": words, "log": self._log(log), "is_measured": name != HELPER}

    async def start(self, process: Process) -> None:
        """One of ours is ready when this returns."""
        files = process.files.items()
        await self.put(
            {
                f"{process.folder}/{name}": self._filled(each) if isinstance(each, str) else each
                for name, each in files
            }
        )
        await self.copy({f"{process.folder}/{name}": path for name, path in process.brought.items()})
        launch = self._launch(
            process.name, process.name, process.command, process.folder if process.run_from_copy else None
        )
        await self.call(
            "start",
            **launch,
            folder=process.folder,
            environment={name: self._filled(text) for name, text in process.environment.items()},
            reports=not process.readiness,
        )

    async def start_helper(self, command: Sequence[str]) -> None:
        """A daemon that is no part of what is measured."""
        launch = self._launch(HELPER, HELPER, command)
        await self.call("start", **launch, folder=".", environment={}, reports=False)

    async def run(
        self,
        log: str,
        command: Sequence[str],
        *,
        name: str | None = None,
        folder: str = ".",
        on_line: Callable[[str], object] | None = None,
    ) -> list[str]:
        """To its end. Gives what it printed, unless `on_line` took that."""
        lines: list[str] = []
        launch = self._launch(name or log, log, command)
        await self.call("run", on_line or lines.append, **launch, folder=folder, environment={}, reports=True)
        return lines

    async def put(self, files: Files) -> None:
        """Each is new, and is a text, a file, or a folder of files."""
        batch: list[tuple[str, str]] = []
        size = 0
        for name, piece in _pieces(files):
            batch.append((name, base64.b64encode(piece).decode()))
            if (size := size + len(name) + len(piece)) >= _PIECE_BYTES:
                await self.call("put", pieces=batch)
                batch, size = [], 0
        if batch:
            await self.call("put", pieces=batch)
        for name, content in files.items():
            if isinstance(content, Path) and content.is_file() and os.access(content, os.X_OK):
                await self.call("permit", path=name)

    async def copy(self, files: Mapping[str, Path]) -> None:
        """As `put`, for single files that may not be links."""
        await self.put(files)

    async def get(self, name: str, target: IO[bytes]) -> None:
        offset = 0
        while piece := base64.b64decode(await self.call("get", path=name, offset=offset)):
            offset += target.write(piece)

    def keep(self, name: str, target: Path) -> None:
        """A file that a process is yet to write, and where it belongs once `collect` has run."""
        self._kept.append((name, target))

    async def collect(self, folder: Path) -> None:
        """Also brings the logs, into the trial's `folder`."""
        for name, target in self._kept:
            await self._bring(name, target)
        await self.collect_logs(folder)

    async def collect_logs(self, folder: Path) -> None:
        """Those that it has not brought yet."""
        while self._logs:
            log = self._logs.pop()
            await self._bring(log, folder / log)

    async def _bring(self, name: str, target: Path) -> None:
        with target.open("ab") as file:
            await self.get(name, file)


def _pieces(files: Files) -> Iterator[tuple[str, bytes]]:
    for name, content in files.items():
        if isinstance(content, str):
            data = content.encode()
            yield from ((name, data[at : at + _PIECE_BYTES]) for at in range(0, len(data) or 1, _PIECE_BYTES))
        elif content.is_dir():
            yield from _pieces({f"{name}/{file.name}": file for file in content.iterdir()})
        else:
            with content.open("rb") as file:
                yield name, file.read(_PIECE_BYTES)
                while piece := file.read(_PIECE_BYTES):
                    yield name, piece


async def supervised(agents: Iterable[Agent], work: Awaitable[_T], doing: str) -> _T:
    """Awaits `work`, unless a process fails. A daemon's end is raised, and not the failure that it led to."""
    agents, task = list(agents), asyncio.ensure_future(work)
    waited: list[asyncio.Future[Any]] = [
        task,
        *(asyncio.ensure_future(agent.alarm.wait()) for agent in agents),
    ]
    try:
        await asyncio.wait(waited, return_when=asyncio.FIRST_COMPLETED)
        if not task.done() or task.exception() or any(agent.alarm.is_set() for agent in agents):
            await raise_faults(agents, doing)
        return await task
    finally:
        for each in waited:
            each.cancel()
        await asyncio.gather(*waited, return_exceptions=True)


async def raise_faults(agents: Iterable[Agent], doing: str) -> None:
    faults = [ProcessFault(agent, **fault) for agent in agents for fault in await agent.call("check")]
    # A signal is a cause, and a status may be its effect.
    if fault := min(faults, key=lambda fault: fault.kind == "error", default=None):
        raise PqlabError(f"{fault} during {doing}") if fault.kind == "interruption" else fault
