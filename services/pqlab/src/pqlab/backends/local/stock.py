"""A stock resolver in a local testbed. The runner answers for it on the control socket that the client uses."""

import asyncio
import contextlib
import time
from collections.abc import Iterator, Sequence
from pathlib import Path

import dns.name

from pqlab import pqdns
from pqlab.backends.contract import Blueprint
from pqlab.backends.local.network import RESOLVER
from pqlab.backends.local.sandbox import Sandbox, ask_socket
from pqlab.experiment.queries import Query
from pqlab.resolvers import STOCK_RESOLVERS, ResolverSpec
from pqlab.resolvers.base import BUILT_IN_ZONE, LARGEST_EDNS_SIZE, SMALLEST_EDNS_SIZE
from pqlab.servers.base import escaped
from pqlab.system.errors import PqlabError

SIDECAR_CONTROL = "intercept.sock"
_READY_LIMIT_MS = 120_000
_LOOK_EVERY_S = 0.2


class StockHost:
    def __init__(self, blueprint: Blueprint, sandbox: Sandbox, scratch: Path) -> None:
        self._blueprint = blueprint
        self._resolver = STOCK_RESOLVERS[blueprint.settings.resolver]
        self._sandbox = sandbox
        self._scratch = scratch
        self._work_dir = scratch / "resolver-files"
        self._coming: Iterator[Query] = iter(())
        self._asked: set[tuple[str, str]] = set()
        self._settled_at = time.monotonic()
        self._control: asyncio.Server | None = None

    async def start(self, address: str, control: str) -> None:
        zones = self._blueprint.zones
        leaf = dns.name.from_text(zones[-1].plan.origin)
        self._work_dir.mkdir()
        offered = max(SMALLEST_EDNS_SIZE, *(zone.plan.max_udp_size for zone in zones))
        spec = ResolverSpec(
            address=address,
            root_address=zones[0].addresses[0],
            anchor=zones[0].signed.ds,
            zones=[escaped(leaf.split(depth)[1].to_text()) for depth in range(2, len(leaf) + 1)],
            edns_size=min(offered, LARGEST_EDNS_SIZE),
            work_dir=self._work_dir,
        )
        await self._sandbox.daemon("resolver", RESOLVER, self._resolver.prepare(spec), events=False)
        server = f"--server={f'[{address}]' if spec.is_ipv6 else address}:53"
        await self._run(
            pqdns.command("wait", server, f"--zone={BUILT_IN_ZONE}", f"--timeout-ms={_READY_LIMIT_MS}")
        )
        self._control = await asyncio.start_unix_server(self._serve, self._scratch / control)

    def expect(self, queries: Sequence[Query]) -> None:
        """The client sends one flush before each of these."""
        self._coming = iter(queries)

    def close(self) -> None:
        if self._control:
            self._control.close()

    async def _serve(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        with contextlib.closing(writer), contextlib.suppress(ConnectionError):
            while line := await reader.readline():
                try:
                    if line == b"settle\n":
                        await self._settle()
                    elif line == b"abandon\n":
                        for command in self._resolver.abandon(self._work_dir):
                            await self._run(command)
                    else:
                        await self._forget(everything=line == b"flush all\n")
                    writer.write(b"ok\n")
                except (PqlabError, OSError) as error:
                    writer.write(f"{error}\n".encode())

    async def _settle(self) -> None:
        """Asking the resolver takes a process, so it is asked only if the client can have timed out."""
        if time.monotonic() - self._settled_at >= self._blueprint.settings.workload.timeout_us / 1e6:
            while await self._is_resolving():
                await asyncio.sleep(_LOOK_EVERY_S)
        if self._blueprint.settings.has_resolver_sidecar:
            await ask_socket(self._scratch / SIDECAR_CONTROL, "settle")
        self._settled_at = time.monotonic()

    async def _is_resolving(self) -> bool:
        asking = await self._sandbox.spawn(
            "resolver-control", RESOLVER, self._resolver.status(self._work_dir)
        )
        return self._resolver.is_resolving(await asking.output())

    async def _forget(self, *, everything: bool) -> None:
        """Neither resolver can drop its answers and keep its keys, so it drops the one that is asked for next."""
        query = next(self._coming)
        question = (escaped(query.name.lower()), query.type)
        if everything or question in self._asked:
            for command in self._resolver.forget(self._work_dir, None if everything else question):
                await self._run(command)
        if everything and self._blueprint.settings.has_resolver_sidecar:
            await ask_socket(self._scratch / SIDECAR_CONTROL, "flush all")
        self._asked.add(question)

    async def _run(self, command: list[str]) -> None:
        await (await self._sandbox.spawn("resolver-control", RESOLVER, command, events=False)).finished()
