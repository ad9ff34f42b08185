"""Loads a running testbed's server, and reads what that cost it."""

from collections import Counter
from pathlib import Path

from pqlab.kinds.serving.compile import SERVER
from pqlab.kinds.serving.settings import ServingSettings
from pqlab.measure.serving import Load, Peak, Tally, judge_peak
from pqlab.measure.step import Bottleneck
from pqlab.testbed.agent import raise_faults
from pqlab.testbed.driver import Driver
from pqlab.testbed.limits import STEP_LIMIT_S
from pqlab.testbed.meter import TICKS_PER_S, kernel_counters
from pqlab.testbed.outside import CLIENT

QUERY_TIMEOUT_MS = 2000
_WARM_UP_MS, _PEAK_MS = 200, 1000
# Queries outstanding, and how many of them over TCP. The first fits the default buffer of a UDP socket, and Knot's
# backlog of 10 connections. The second is for a network whose delay would leave the server idle with that.
_WINDOWS = ((128, 8), (192, 96))
_QUERIES = "queries.txt"


class LoadGenerator:
    def __init__(self, testbed: Driver, settings: ServingSettings) -> None:
        self._testbed, self._settings = testbed, settings
        self._client, self._host = (testbed.deployment.agents[host] for host in (CLIENT, SERVER))
        # Not its host's, if the server has an image of its own.
        self._server = testbed.agent_of(testbed.plan.processes[0])

    async def memory_bytes(self) -> int | None:
        found: int | None = await self._testbed.step(
            self._server.call("memory", name=SERVER), "reading memory"
        )
        return found

    async def warm_up(self, queries: Path) -> None:
        await self._testbed.step(self._client.put({_QUERIES: queries}), "copying the queries")
        await self._testbed.step(self._server.call("confine", name=SERVER), "choosing the server's core")
        await self._load("the warm-up", _WARM_UP_MS, f"--rate={self._settings.queries_per_second}")

    async def at_rate(self) -> Load:
        settings = self._settings
        pace = f"--rate={settings.queries_per_second}", f"--hold-us={settings.connections.hold_us}"
        return await self._load("the measurement", settings.duration_us // 1000, *pace)

    async def peak(self) -> Peak:
        """As dnsperf finds it: the server always has queries waiting, and never so many that it must drop one."""
        peaks = []
        for window, over_tcp in _WINDOWS:
            load = await self._load(
                "the highest rate", _PEAK_MS, f"--window={window}", f"--tcp-window={over_tcp}"
            )
            peaks.append(judge_peak(load))
            if peaks[-1].limit is not Bottleneck.LATENCY:
                break
        return max(peaks, key=lambda peak: peak.per_second)

    async def _accounts(self) -> tuple[float, Counter[str]]:
        usage = await self._server.call("usage")
        return usage["processes"][SERVER]["cpu_s"], await kernel_counters(self._host)

    async def _load(self, doing: str, duration_ms: int, *pace: str) -> Load:
        udp_size = self._settings.program.udp_size_for(self._settings.max_udp_size)
        command = ["pqdns", "load", f"--server=@{SERVER}@:53", f"--queries={_QUERIES}", *pace]
        command += [
            f"--duration-ms={duration_ms}",
            f"--timeout-ms={QUERY_TIMEOUT_MS}",
            f"--max-udp-size={udp_size}",
        ]

        async def work() -> Load:
            # It notices a worker that ends, whose CPU would be lost.
            await self._server.call("watch", stall_us=QUERY_TIMEOUT_MS * 1000, slowdown=4)
            cpu_before_s, before = await self._accounts()
            tally = Tally.model_validate_json("".join(await self._client.run(CLIENT, command)))
            cpu_after_s, after = await self._accounts()
            waits = (await self._server.call("waits"))[SERVER]
            await raise_faults([self._server], doing)
            kernel, waited_s = after - before, waits and waits["waited_ns"] / 1e9
            return Load(tally, cpu_after_s - cpu_before_s, waited_s, kernel, kernel["stolen"] / TICKS_PER_S)

        return await self._testbed.step(work(), doing, STEP_LIMIT_S + 2 * duration_ms / 1000)
