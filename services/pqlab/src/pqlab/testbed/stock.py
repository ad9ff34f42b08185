"""Answers for a stock resolver on the control socket that the client uses, by the resolver's own remote control."""

import asyncio
import re
import time
from collections.abc import Iterator, Sequence

from pqlab.experiment.queries import Query
from pqlab.programs.configure import escaped
from pqlab.programs.program import Control
from pqlab.system.errors import PqlabError
from pqlab.testbed.agent import Agent
from pqlab.testbed.plan import Process

_LOOK_EVERY_S = 0.2


class StockControl:
    def __init__(self, agent: Agent, process: Process, control: Control, timeout_us: int) -> None:
        self._agent, self._process, self._control, self._timeout_s = agent, process, control, timeout_us / 1e6
        self._coming: Iterator[Query] = iter(())
        self._asked: set[tuple[str, str]] = set()
        self._settled_at = time.monotonic()

    def expect(self, queries: Sequence[Query]) -> None:
        """A client that flushes does so once before each of these."""
        self._coming = iter(queries)

    async def serve(self) -> None:
        while True:
            line, reply = await self._agent.asked.get(), "ok"
            try:
                if line == "settle":
                    await self._settle()
                elif line == "abandon":
                    await self._run(self._control.abandon)
                else:
                    await self._forget(everything=line == "flush all")
            except (PqlabError, OSError) as error:
                reply = str(error)
            await self._agent.call("answer", line=reply)

    async def forget_answers(self) -> None:
        while self._asked:
            name, type_ = self._asked.pop()
            await self._run(self._control.forget_answer, name=name, type=type_)

    async def _settle(self) -> None:
        """Asking the resolver takes a process, so it is asked only if the client can have timed out."""
        if time.monotonic() - self._settled_at >= self._timeout_s:
            while not re.search(self._control.idle, await self._run([self._control.status]), re.MULTILINE):
                await asyncio.sleep(_LOOK_EVERY_S)
        await self._tell_sidecar("settle")
        self._settled_at = time.monotonic()

    async def _forget(self, *, everything: bool) -> None:
        """Neither resolver can drop its answers and keep its keys, so it drops the one that is asked for next."""
        query = next(self._coming)
        name = escaped(query.name.lower())
        if everything:
            await self._run(self._control.forget_everything)
            await self._tell_sidecar("flush all")
        elif (name, query.type) in self._asked:
            await self._run(self._control.forget_answer, name=name, type=query.type)
        self._asked.add((name, query.type))

    async def _tell_sidecar(self, line: str) -> None:
        if self._process.sidecar_socket:
            await self._agent.call("ask", socket=self._process.sidecar_socket, line=line)

    async def _run(self, action: Sequence[Sequence[str]], **values: str) -> str:
        lines = []
        for command in self._control.commands(action, **values):
            lines += await self._agent.run("resolver-control", command, folder=self._process.folder)
        return "\n".join(lines)
