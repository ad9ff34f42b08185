"""Answers on the control socket that the client uses, for a resolver's host that cannot do so by itself.

It makes another's resolver forget, by its remote control or else by restarting it, and restarts a user's proxies.
"""

import asyncio
import re
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractAsyncContextManager

from pqlab.experiment.queries import Query
from pqlab.programs.configure import escaped
from pqlab.programs.program import Control, filled
from pqlab.system.errors import PqlabError
from pqlab.system.tasks import together
from pqlab.testbed.agent import Agent
from pqlab.testbed.daemons import Daemons
from pqlab.testbed.limits import CONTROL_LIMIT_S
from pqlab.testbed.plan import Process, Steering

_LOOK_EVERY_S = 0.2
_PRIMING = "priming-again"
# Keeps what happens inside it out of the trial's figures. It is told whether that includes priming.
Intermission = Callable[[bool], AbstractAsyncContextManager[None]]


class ResolverControl:
    def __init__(
        self, steering: Steering, host: Agent, daemons: Daemons, intermission: Intermission, timeout_us: int
    ) -> None:
        self._steering, self._host, self._daemons = steering, host, daemons
        self._intermission, self._timeout_s = intermission, timeout_us / 1e6
        self._coming: Iterator[Query] = iter(())
        self._asked: set[tuple[str, str]] = set()
        self._is_primed = False
        self._settled_at = time.monotonic()

    def expect(self, queries: Sequence[Query]) -> None:
        """A client that flushes does so once before each of these."""
        self._coming = iter(queries)

    async def keep_primed(self, apexes: Sequence[Query]) -> None:
        """Drops the answers of priming. After each restart from now on, it asks the resolver for `apexes`."""
        if not (control := self._steering.control):
            return
        self._is_primed = True
        await self._host.put({_PRIMING: "".join(f"{query.as_text()}\n" for query in apexes)})
        if not control.forget_answer:
            await self._restart_resolver()
        while self._asked:
            name, type_ = self._asked.pop()
            await self._run(control.forget_answer, name=name, type=type_)

    async def serve(self) -> None:
        """Ends only with the error that keeps it from going on."""
        while True:
            line = await self._host.asked.get()
            if control := self._steering.control:
                await self._obey(line, control)
            if line == "flush all":
                await self._restart(self._steering.proxies)
            if (socket := self._steering.socket) and (not control or line in ("settle", "flush all")):
                await self._host.call("ask", socket=socket, line=line)
            await self._host.call("answer", line="ok")

    async def _obey(self, line: str, control: Control) -> None:
        if line == "settle":
            await self._settle(control)
        elif line == "abandon" and (control.abandon or control.status):
            await self._run(control.abandon)
        elif line == "flush answers":
            await self._forget_next_answer(control)
        elif line == "flush all" and control.forget_everything:
            await self._run(control.forget_everything)
        else:
            await self._restart_resolver()

    async def _settle(self, control: Control) -> None:
        """Asking the resolver takes a process, so it is asked only if the client can have timed out."""
        if control.status and time.monotonic() - self._settled_at >= self._timeout_s:
            while not re.search(control.idle, await self._run([control.status]), re.MULTILINE):
                await asyncio.sleep(_LOOK_EVERY_S)
        self._settled_at = time.monotonic()

    async def _forget_next_answer(self, control: Control) -> None:
        """Few resolvers can drop their answers and keep their keys, so it drops the one that is asked for next."""
        query = next(self._coming)
        name = escaped(query.name.lower())
        if (name, query.type) in self._asked:
            if control.forget_answer:
                await self._run(control.forget_answer, name=name, type=query.type)
            else:
                await self._restart_resolver()
        self._asked.add((name, query.type))

    async def _restart_resolver(self) -> None:
        self._asked.clear()
        async with self._intermission(self._is_primed):
            await self._daemons.restart(self._steering.resolver)
            if self._is_primed:
                options = [f"--queries={_PRIMING}", f"--output={_PRIMING}.jsonl"]
                await self._host.run("priming", [*self._steering.priming, *options])

    async def _restart(self, proxies: Sequence[Process]) -> None:
        if proxies:
            async with self._intermission(False):
                await together(*map(self._daemons.restart, proxies))

    async def _run(self, action: Sequence[Sequence[str]], **values: str) -> str:
        resolver, lines = self._steering.resolver, []
        for command in (filled(words, values) for words in action):
            agent = self._daemons.agent_of(resolver)
            running = agent.run("resolver-control", command, folder=resolver.folder)
            try:
                lines += await asyncio.wait_for(running, CONTROL_LIMIT_S)
            except TimeoutError:
                raise PqlabError(f"{command[0]} did not end within {CONTROL_LIMIT_S} s") from None
        return "\n".join(lines)
