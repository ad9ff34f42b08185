"""Starts a plan on a backend, calibrates it, primes it, measures it and collects its records."""

import asyncio
import json
import math
from collections import Counter
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable, Sequence
from contextlib import asynccontextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar

from pqlab.experiment.queries import Query
from pqlab.measure.calibration import LossProbe, PathProbe, check_loss
from pqlab.measure.records import Observations, Restart
from pqlab.measure.waits import waits_in
from pqlab.system.errors import PqlabError
from pqlab.system.tasks import together, unless_one_fails
from pqlab.testbed import probes, records
from pqlab.testbed.agent import Agent, raise_faults, supervised
from pqlab.testbed.backend import Backend
from pqlab.testbed.control import ResolverControl
from pqlab.testbed.daemons import Daemons, ask
from pqlab.testbed.limits import PRIMING_TIMEOUT_S, SETTLE_LIMIT_S, START_LIMIT_S, STEP_LIMIT_S
from pqlab.testbed.meter import Reading, combined, metered_agents, take_reading, watch_waits
from pqlab.testbed.plan import Client, FirstQuery, Link, Plan, Process

_T = TypeVar("_T")
_SHAPER_PACKETS_PER_S = 100_000
_ANSWERS = "answers.jsonl"


class Driver:
    """Its steps are called in the order in which they stand. Each raises `PqlabError` if a part of the testbed fails."""

    def __init__(self, plan: Plan, backend: Backend, folder: Path) -> None:
        """`folder` is the trial's, for logs and records."""
        self.plan, self.folder = replace(plan, network=backend.fitted(plan.network)), folder
        (folder / "logs").mkdir(exist_ok=True)
        self.deployment = backend.deployment(self.plan.network, folder)
        self._probed = probes.probed_links(self.plan.network.shaped_links)
        self._daemons = Daemons(self.deployment.agents, self.deployment.guests)
        self._control: ResolverControl | None = None
        self._serving: list[asyncio.Task[None]] = []
        self._settling: dict[str, list[str]] = {}
        # How many processes write each record.
        self._writers = Counter(name for process in plan.processes for name in process.records)
        self._stats: dict[str, Any] = {}
        self._readings: list[Reading] = []
        # Of the measured phase: the waits of each stretch between restarts, and the readings around each restart.
        self._waits: list[Any] = []
        self._restarts: list[tuple[Reading, Reading, bool]] = []
        self._answered_ns = 0

    @property
    def _agents(self) -> list[Agent]:
        return [*metered_agents(self.deployment), *self.deployment.observers]

    def agent_of(self, process: Process) -> Agent:
        return self._daemons.agent_of(process)

    async def step(self, work: Awaitable[_T], doing: str, limit_s: float = STEP_LIMIT_S) -> _T:
        watched = supervised(self._agents, unless_one_fails(work, self._serving), doing)
        return await self.deployment.guard(watched, doing, limit_s)

    async def start(self) -> None:
        await self.deployment.open()
        parts = {
            name: iter(records.parts_of(self.folder / name, count)) for name, count in self._writers.items()
        }
        for process in self.plan.processes:
            for name in process.records:
                self.deployment.agents[process.host].keep(name, next(parts[name]))
        await self.step(self._start_hosts(), "starting the testbed", START_LIMIT_S)

    async def _start_hosts(self) -> None:
        async def start_host(host: str) -> None:
            for process in (each for each in (*self.plan.processes, *echoes) if each.host == host):
                await self._daemons.start(process)

        probed = dict.fromkeys(link.near for link in self._probed)
        echoes = [probes.echo(host, ipv6=self.plan.network.ipv6) for host in probed]
        # Another's program may ask the name servers something as it starts.
        askers = {link.asker for link in self.plan.network.links}
        later = {each.host for each in self.plan.processes if each.readiness and each.host in askers}
        await together(*(start_host(host) for host in self.deployment.agents if host not in later))
        await together(*map(start_host, later))
        if steering := self.plan.steering:
            host = self.deployment.agents[steering.resolver.host]
            await host.call("listen", socket=steering.listen)
            self._control = ResolverControl(
                steering, host, self._daemons, self._intermission, self.plan.timeout_us
            )
            self._serving.append(asyncio.create_task(self._control.serve()))
        await together(*map(self.deployment.relay, self.plan.relays))
        for client in self.plan.clients:
            self._settling[client.host] = [
                f"--settle={client.settles_by}",
                *await self.deployment.settling(client.host),
            ]

    @asynccontextmanager
    async def _intermission(self, primes: bool) -> AsyncIterator[None]:
        """For a restart, whose CPU and waits are no query's."""
        if not self._readings:
            yield
            return
        await self._note_waits()
        before = await take_reading(self.plan, self.deployment)
        yield
        await self.deployment.drain()
        self._restarts.append((before, await take_reading(self.plan, self.deployment), primes))
        await watch_waits(self.plan, self.deployment)

    async def _note_waits(self) -> None:
        self._waits += await together(*(agent.call("waits") for agent in metered_agents(self.deployment)))

    async def _set_links(self, *, loss: bool, record: bool = False) -> bool:
        await self.step(self.deployment.drain(), "setting the shaper")
        return await self.step(
            self.deployment.phase(loss=loss, record=record), "setting the shaper", START_LIMIT_S
        )

    async def phase(self, *, loss: bool, record: bool = False) -> None:
        if await self._set_links(loss=loss, record=record) and loss:
            for link, found in zip(self._probed, await self._probe("loss"), strict=True):
                check_loss(link.name, link.impairment, LossProbe.model_validate(found))
            await self._set_links(loss=loss, record=record)

    async def _probe(self, measure: str, *, at_once: bool = True) -> list[Any]:
        turns = asyncio.Semaphore(probes.MOST_AT_ONCE if at_once else 1)

        async def probe(link: Link) -> Any:
            async with turns:
                return await probes.probe(self.deployment.agents[link.far], link, measure)

        limit_s = STEP_LIMIT_S * math.ceil(len(self._probed) / probes.MOST_AT_ONCE)
        return await self.step(together(*map(probe, self._probed)), "calibration", limit_s)

    async def calibrate(self) -> dict[str, tuple[PathProbe, LossProbe]]:
        """By link. Loss comes first, as priming needs none, and a backend may have to build links anew for a change."""
        links = self._probed
        await self._set_links(loss=True)
        losses = await self._probe("loss")
        await self._set_links(loss=False)
        # Trains at the links' rates, all at once, could be more than one shaper carries.
        rates = sorted(link.impairment.rate_bps / 8 / link.impairment.mtu for link in links)
        fit = sum(rates[-probes.MOST_AT_ONCE :]) <= _SHAPER_PACKETS_PER_S
        paths = await self._probe("path", at_once=fit)
        return {
            link.name: (PathProbe.model_validate(path), LossProbe.model_validate(loss))
            for link, path, loss in zip(links, paths, losses, strict=True)
        }

    async def try_programs(self) -> None:
        """A user's program that answers nothing fails here, and not after every query's timeout."""

        async def answered(query: FirstQuery) -> None:
            involved = {each.name: self._daemons.agent_of(each) for each in (query.asked, *query.behind)}
            host = self.deployment.agents[query.asked.host]
            await ask(host, query.command, f"{query.program} answers nothing", involved)

        async def work() -> None:
            for query in self.plan.first_queries:
                await answered(query)
            for query in self.plan.first_queries:
                await self._daemons.restart(query.asked)
            if (steering := self.plan.steering) and steering.control and steering.socket:
                host = self.deployment.agents[steering.resolver.host]
                await host.call("ask", socket=steering.socket, line="flush all")

        if self.plan.first_queries:
            await self.step(work(), "a first query", START_LIMIT_S)

    async def _ask(
        self,
        client: Client,
        phase: str,
        queries: Sequence[Query],
        options: Iterable[str],
        on_line: Callable[[str], object] = bool,
    ) -> None:
        if self._control:
            self._control.expect(queries)
        lines = (f"{query.as_text()} {'' if query.at_us is None else query.at_us}\n" for query in queries)
        agent = self.deployment.agents[client.host]
        await agent.put({phase: "".join(lines)})
        command = [*client.command, f"--queries={phase}", f"--output={phase}.jsonl", *options]
        await agent.run(phase, command, name=f"the {phase} client", on_line=on_line)

    async def prime(self, queries: list[Query], apexes: Sequence[Query] = ()) -> None:
        """Without loss, and without recording. Each client asks them all, as each may have its own resolver.

        A resolver that has to be restarted is then primed with `apexes`.
        """

        async def work() -> None:
            for client in self.plan.clients:
                await self._ask(client, "priming", queries, [*client.priming, *self._settling[client.host]])
            if self._control:
                await self._control.keep_primed(apexes)
            for process in self.plan.processes:
                if process.control_socket:
                    await self.deployment.agents[process.host].call(
                        "ask", socket=process.control_socket, line="flush answers"
                    )

        await self.phase(loss=False)
        self.deployment.agents[self.plan.clients[0].host].keep("priming.jsonl", self.folder / "priming.jsonl")
        count = len(queries) * len(self.plan.clients)
        await self.step(work(), "priming", STEP_LIMIT_S + count * (PRIMING_TIMEOUT_S + SETTLE_LIMIT_S))

    def _dealt(self, queries: list[Query]) -> list[tuple[Client, list[Query], list[str]]]:
        """Each client that gets any, with its queries and the options of its pace."""
        clients = self.plan.clients[: len(queries)]
        return [
            (
                client,
                queries[turn :: len(clients)],
                [*client.pace, *([] if client.is_open_loop else self._settling[client.host])],
            )
            for turn, client in enumerate(clients)
        ]

    def _limit_s(self, queries: list[Query]) -> float:
        each_s = self.plan.timeout_us / 1e6 + (1 if self.plan.clients[0].is_open_loop else SETTLE_LIMIT_S)
        return STEP_LIMIT_S + len(queries) * each_s + (queries[-1].at_us or 0) / 1e6

    async def warm_up(self, queries: list[Query]) -> None:
        """As `measure` sends them, but without recording."""
        await self.phase(loss=True)
        asking = (self._ask(client, "warm-up", own, pace) for client, own, pace in self._dealt(queries))
        await self.step(together(*asking), "the warm-up", self._limit_s(queries))

    async def change_zones(self) -> None:
        async def succeed(process: Process) -> None:
            await self._daemons.agent_of(process).call("stop", name=process.name)
            await self._daemons.start(process)

        await self.step(together(*map(succeed, self.plan.successors)), "changing the zone", START_LIMIT_S)

    async def reading(self) -> Reading:
        return await self.step(take_reading(self.plan, self.deployment), "reading counters")

    async def measure(self, queries: list[Query], on_progress: Callable[[int], None]) -> None:
        dealt = self._dealt(queries)
        done = Counter[str]()
        ends = {client.host: asyncio.get_running_loop().create_future() for client, *_ in dealt}

        async def ask(client: Client, own: list[Query], pace: list[str]) -> None:
            def on_line(line: str) -> None:
                if (event := json.loads(line))["event"] == "stats":
                    ends[client.host].set_result(event)
                else:
                    done[client.host] = event["done"]
                    on_progress(done.total())

            await self._ask(client, "workload", own, [*pace, *client.measured], on_line)

        async def conclude() -> None:
            """From the last answer on: a client may linger long after, for Prometheus."""
            self._stats["client"] = combined(await together(*ends.values()))
            await self._note_waits()
            self._stats["waits"] = {"processes": combined(self._waits)}
            near = self.deployment.agents[self.plan.network.near_hosts[0]]
            self._answered_ns = (await near.call("usage"))["time_ns"]
            await asyncio.sleep(self.plan.trailing_s)
            await self.deployment.drain()
            self._readings.append(await take_reading(self.plan, self.deployment))

        self._writers[_ANSWERS] = len(dealt)
        for (client, *_), part in zip(
            dealt, records.parts_of(self.folder / _ANSWERS, len(dealt)), strict=True
        ):
            self.deployment.agents[client.host].keep("workload.jsonl", part)
        await self.phase(loss=True, record=True)
        self._readings.append(await self.reading())
        await self.step(watch_waits(self.plan, self.deployment), "reading counters")
        await self.step(
            together(*(ask(*each) for each in dealt), conclude()), "the workload", self._limit_s(queries)
        )

    async def collect(self) -> Observations:
        return await self.step(self._collect(), "collecting", START_LIMIT_S)

    async def _collect(self) -> Observations:
        async def stop_host(host: str) -> dict[str, Any]:
            agent, ours = (
                self.deployment.agents[host],
                [each for each in self.plan.processes if not each.readiness],
            )
            stats = {
                each.name: await agent.call("stop", name=each.name)
                for each in reversed(ours)
                if each.host == host
            }
            guests = (guest for (on, _), guest in self.deployment.guests.items() if on == host)
            for each in (agent, *guests):
                await each.collect(self.folder)
            return stats

        network, (before, after) = self.plan.network, self._readings
        for began, ended, _ in self._restarts:
            after = after.without(began, ended)
        await raise_faults(self._agents, "the workload")
        # The shapers first, so that they record no packet of the teardown.
        queries = self._stats["client"]["queries"]
        links = await self.deployment.finish(self._answered_ns, self.plan.tolerance_us, queries)
        stats = combined(await together(*map(stop_host, self.deployment.agents)))
        for name, count in self._writers.items():
            await asyncio.to_thread(records.join_lines, self.folder / name, count)
        if links.saw_packets:
            labels = {link.name: link.label for link in network.links}
            await asyncio.to_thread(records.label_links, self.folder / "packets.csv", labels)
        servers = {
            self._endpoint(link.server): link.label for link in network.links if link.far == link.server
        }
        observations = Observations(
            self.folder,
            before.time_ns,
            {**self._stats, "shaper": links.stats, **stats, **links.evidence},
            after.socket_drops - before.socket_drops,
            servers,
            saw_packets=links.saw_packets,
            ended_ns=after.time_ns,
            reassembled=after.reassembled - before.reassembled,
            usage=after.since(before, self._stats["client"], waits_in(self._stats["waits"])),
            restarts=[
                Restart(began.time_ns, ended.time_ns, primes) for began, ended, primes in self._restarts
            ],
            host_of_proxy={proxy: self._endpoint(host) for proxy, host in self.plan.proxies.items()},
        )
        if not links.saw_packets:
            await asyncio.to_thread(self._refuse_lossy_tcp, observations)
        return observations

    def _endpoint(self, host: str) -> str:
        address = self.deployment.addresses[host]
        return f"[{address}]:53" if self.plan.network.ipv6 else f"{address}:53"

    def _refuse_lossy_tcp(self, observations: Observations) -> None:
        """Where nothing may watch the links, segmentation offload is on, and many segments are lost as one."""
        lossy = {link.label for link in self.plan.network.links if link.impairment.loss}
        for exchange in observations.exchanges() if lossy else []:
            name, measured = (
                observations.link_of(exchange.host),
                exchange.started_ns >= observations.started_ns,
            )
            if name in lossy and measured and any(flow.protocol == "tcp" for flow in exchange.flows):
                raise PqlabError(
                    f"TCP crossed the lossy {name} link, which cannot be measured without NET_ADMIN"
                )

    async def close(self) -> None:
        """Leaves nothing running, whatever came before."""
        for task in self._serving:
            task.cancel()
        await asyncio.gather(*self._serving, return_exceptions=True)
        await self.deployment.close()
        for log in (self.folder / "logs").glob("*.log"):
            if log.stat().st_size == 0:
                log.unlink()
