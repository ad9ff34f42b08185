"""One trial's pods, driven through docs/processes.md as the local backend drives its processes."""

import asyncio
import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

from pqlab.backends import processes
from pqlab.backends.contract import Blueprint
from pqlab.backends.kubernetes import faults, records
from pqlab.backends.kubernetes.cluster import Cluster
from pqlab.backends.kubernetes.options import Options
from pqlab.backends.kubernetes.preflight import describe_node
from pqlab.backends.kubernetes.release import RESOLVER, START_LIMIT_S, STEP_LIMIT_S, Release
from pqlab.backends.kubernetes.values import (
    CLIENT_METRICS,
    CONTROL,
    LINK,
    client_roles,
    plan_release,
    server_port,
)
from pqlab.backends.processes import PRIMING_TIMEOUT_S, priming_options
from pqlab.experiment.queries import Query
from pqlab.experiment.settings import Link, LinkName
from pqlab.measure.calibration import LossProbe, PathProbe, check_link, check_loss
from pqlab.measure.records import Observations
from pqlab.measure.verdict import Busy
from pqlab.servers import SERVERS
from pqlab.servers.base import ZONE_FILE
from pqlab.system.errors import PqlabError
from pqlab.system.tasks import together

_SETTLE_S = 0.1
# Where the chart's daemon.sh copies what the name server prints.
_SERVER_LOG = Path("server.log")


def _process_name(role: str, daemon: str) -> str:
    return daemon if daemon == role else f"{role}-{daemon}"


class KubernetesTestbed:
    def __init__(self, blueprint: Blueprint, cluster: Cluster, options: Options, shaper: str) -> None:
        self._blueprint, self._settings, self._shaper = blueprint, blueprint.settings, shaper
        self._restricted, self._metrics = options.restricted, options.metrics
        self._release = Release(cluster, options, f"trial{blueprint.trial.number}")
        self._shells = self._release.shells
        self._clients = client_roles(blueprint.settings)
        # Each link goes by the role at its end that is not the resolver.
        self._links: dict[str, Link] = dict.fromkeys(self._clients, blueprint.links["client"])
        self._links |= {str(name): link for name, link in blueprint.links.items()}
        self._roles = [RESOLVER, *self._links]
        # Where `pqdns link` runs.
        self._taps = [] if options.restricted else [RESOLVER] if shaper == "builtin" else self._roles
        self._injected_loss: bool | None = None
        self._client_stats: list[Any] = []
        self._waits: dict[str, Any] = {}
        self._started_ns = self._answered_ns = self._ended_ns = 0
        self._drops_before = self._reassembled_before = 0

    def _daemons(self, role: str) -> list[str]:
        """Apart from `link`, in the order in which they are stopped."""
        if role == RESOLVER:
            return ["resolver", "sidecar", "echo"]
        if role in self._clients:
            return ["client"]
        has_keys = any(zone.plan.level == role and zone.web_roots for zone in self._blueprint.zones)
        return ["key-server"] * has_keys + ["sidecar"] * self._settings.server_sidecar + ["server"]

    async def start(self) -> None:
        await self._release.start(*plan_release(self._blueprint, self._shaper, metrics=self._metrics))
        await self._release.guard(
            together(*map(self._ready, self._roles)), "starting the daemons", START_LIMIT_S
        )

    async def _ready(self, role: str) -> None:
        shell = self._shells[role]
        for daemon in ["link"] * (role in self._taps) + self._daemons(role):
            if daemon not in ("server", "client"):
                await shell.events("await", daemon, "ready")
        await self._serving(role)

    async def _serving(self, role: str) -> None:
        for zone in self._blueprint.zones:
            if zone.plan.level == role:
                server = f"--server=127.0.0.1:{server_port(self._settings)}"
                await self._shells[role].lines(
                    "pqdns",
                    "wait",
                    server,
                    f"--zone={zone.plan.origin}",
                    f"--timeout-ms={START_LIMIT_S * 1000}",
                    *SERVERS[self._settings.server].wait_options(_SERVER_LOG),
                )

    async def _tell_taps(self, command: dict[str, object], reply: str) -> None:
        asking = (self._shells[role].events("ask", "link", json.dumps(command), reply) for role in self._taps)
        await self._release.guard(together(*asking), "setting the shaper")

    async def _drain(self) -> None:
        if self._shaper != "builtin":
            # An observer cannot see what netem holds. Closing a TCP connection takes two more round trips.
            await asyncio.sleep(
                _SETTLE_S + 4 * max(link.delay_us + link.jitter_us for link in self._links.values()) / 1e6
            )
        await self._tell_taps({"command": "drain"}, "drained")

    async def _phase(self, *, loss: bool, record: bool = False) -> None:
        await self._drain()
        loss = loss and any(link.loss for link in self._links.values())
        if self._shaper == "chaos-mesh" and loss != self._injected_loss:
            await self._release.inject(loss=loss)
            self._injected_loss = loss
        await self._tell_taps({"command": "phase", "loss": loss, "record": record}, "phase")

    async def _probe(self, measure: str) -> dict[str, Any]:
        async def probe(role: str) -> Any:
            options = processes.probe_options(self._links[role])
            peer = f"--peer={self._release.address(RESOLVER)}"
            try:
                said = await self._shells[role].events(
                    "pqdns", "probe", peer, f"--measure={measure}", *options
                )
            except PqlabError as error:
                # An echo that had ended would fail its pod. A busy node can keep a live one waiting for seconds.
                if "no answer from" in str(error):
                    raise Busy(str(error)) from error
                raise
            return said[-1]

        await self._phase(loss=measure == "loss")
        first = [str(name) for name in self._blueprint.links]
        found = dict(
            zip(first, await self._release.guard(together(*map(probe, first)), "calibration"), strict=True)
        )
        # In turn: all their trains at once would measure the resolver's pod, and not a link.
        for role in self._clients[1:]:
            found[role] = await self._release.guard(probe(role), "calibration")
        return found

    async def calibrate(self) -> dict[LinkName, tuple[PathProbe, LossProbe]]:
        # Loss first: priming needs none, and each change costs Chaos Mesh a round of new objects.
        losses, paths = await self._probe("loss"), await self._probe("path")
        found = {
            role: (PathProbe.model_validate(paths[role]), LossProbe.model_validate(losses[role]))
            for role in paths
        }
        for role in self._clients[1:]:
            check_link(role, self._links[role], *found[role], self._settings.measurement.tolerance_us)
        return {name: found[name] for name in self._blueprint.links}

    async def _send_queries(self, role: str, queries: list[Query]) -> None:
        await self._shells[role].upload({"queries": processes.query_lines(queries)})

    def _client_command(self, output: str, options: list[str]) -> list[str]:
        server = f"--server={self._release.address(RESOLVER)}:53"
        return ["pqdns", "client", server, "--queries=queries", f"--output={output}", *options]

    def _settling(self) -> list[str]:
        if self._taps:
            return [f"--settle={CONTROL}", f"--settle={LINK}"]
        return [
            f"--settle={CONTROL}",
            f"--pause-us={processes.quiet_us(self._blueprint, sees_in_flight=False)}",
        ]

    async def _watch_waits(self, role: str) -> None:
        watched = [
            (_process_name(role, daemon), daemon) for daemon in self._daemons(role) if daemon != "echo"
        ]
        if role == RESOLVER and self._shaper == "builtin":
            watched.append(("shaper", "link"))
        pairs = (f"{name}={daemon}" for name, daemon in watched)
        await self._shells[role].events("watch_waits", *processes.waits_options(self._settings), *pairs)

    async def prime(self, queries: list[Query]) -> None:
        async def work() -> None:
            await self._send_queries("client", queries)
            options = priming_options(CONTROL, self._settling())
            await self._shells["client"].events(*self._client_command("priming.jsonl", options))
            await self._shells[RESOLVER].lines("flush", "answers")

        await self._phase(loss=False)
        await self._release.guard(
            work(), "priming", STEP_LIMIT_S + len(queries) * (PRIMING_TIMEOUT_S + processes.SETTLE_LIMIT_S)
        )

    async def warm_up(self, queries: list[Query]) -> None:
        raise PqlabError("the kubernetes backend has no warm-up")

    async def change_zones(self) -> None:
        async def work() -> None:
            await self._shells["leaf"].upload(
                {ZONE_FILE: self._blueprint.zones[-1].after_change().signed.file}
            )
            await self._shells["leaf"].events("restart", "server")
            await self._serving("leaf")

        await self._release.guard(work(), "changing the zone", START_LIMIT_S)

    async def _resolver_time_ns(self) -> int:
        [time_ns] = await self._release.guard(
            self._shells[RESOLVER].lines("date", "+%s%N"), "reading a clock"
        )
        return int(time_ns)

    async def _reassembled(self) -> int:
        """A pod may not raise the kernel's memory for reassembly, so running out of it must be noticed."""
        reading = self._shells[RESOLVER].lines("kernel_counter", "Ip:", "ReasmOKs")
        [count] = await self._release.guard(reading, "reading counters")
        return int(count)

    async def _socket_drops(self) -> int:
        reading = (
            self._shells[role].lines("socket_drops") for role in self._roles if role not in self._clients
        )
        return sum(
            int(count) for [count] in await self._release.guard(together(*reading), "reading counters")
        )

    async def measure(self, queries: list[Query], on_progress: Callable[[int], None]) -> None:
        clients = self._clients[: len(queries)]
        done = dict.fromkeys(clients, 0)
        options = processes.client_options(self._settings, CONTROL, self._settling(), clients=len(clients))
        options += CLIENT_METRICS * self._metrics
        rate = self._settings.workload.queries_per_second
        hosts = [role for role in self._roles if role not in self._clients]
        answered = {role: asyncio.Event() for role in clients}

        async def read_waits() -> None:
            """At the last answer: a client may linger long after, for Prometheus."""
            for event in answered.values():
                await event.wait()
            for [said] in await together(*(self._shells[role].events("waits") for role in hosts)):
                self._waits |= said["processes"]

        async def ask(index: int, role: str) -> Any:
            def progress(event: Any) -> None:
                done[role] = event.get("done", done[role])
                on_progress(sum(done.values()))
                if event["event"] == "stats":
                    answered[role].set()

            # The queries were dealt in turn, and so the clients start in turn.
            await asyncio.sleep(index / rate if rate else 0)
            command = self._client_command("answers.jsonl", options)
            return (await self._shells[role].events(*command, on_event=progress))[-1]

        dealing = (
            self._send_queries(role, queries[index :: len(clients)]) for index, role in enumerate(clients)
        )
        await self._release.guard(together(*dealing), "sending the workload")
        if self._shaper == "chaos-mesh" and any(link.loss for link in self._links.values()):
            # The objects that calibration saw were replaced for priming.
            for role, probe in (await self._probe("loss")).items():
                check_loss(role, self._links[role], LossProbe.model_validate(probe))
        await self._phase(loss=True, record=True)
        self._started_ns, self._drops_before = await self._resolver_time_ns(), await self._socket_drops()
        self._reassembled_before = await self._reassembled()
        await self._release.guard(together(*map(self._watch_waits, hosts)), "reading counters")
        limit_s = STEP_LIMIT_S + processes.workload_limit_s(self._settings, queries)
        asking = together(*(ask(index, role) for index, role in enumerate(clients)), read_waits())
        *self._client_stats, _ = await self._release.guard(asking, "the workload", limit_s)
        self._answered_ns = await self._resolver_time_ns()
        await asyncio.sleep(processes.trailing_s(self._blueprint))
        await self._drain()
        self._ended_ns = await self._resolver_time_ns()

    async def _stop(self, role: str, daemons: list[str]) -> dict[str, Any]:
        """What each daemon said last, with the time for which its container was throttled."""
        stats = {}
        for daemon in daemons:
            *events, stopped = await self._shells[role].events("stop", daemon)
            said = next((event for event in events if event["event"] == "stats"), None)
            if said is None and daemon not in ("server", "client"):
                raise PqlabError(f"the {role} pod's {daemon} ended without its statistics")
            stats[_process_name(role, daemon)] = (said or {}) | {"throttled_us": stopped["throttled_us"]}
        return stats

    async def _describe_pod(self, role: str) -> dict[str, Any]:
        pod = self._release.pods[role]
        machine, sysctls, _ = await describe_node(self._shells[role])
        images = {row["image"]: row["imageID"] for row in faults.containers(pod)}
        return {"node": pod["spec"]["nodeName"], "machine": machine, "sysctls": sysctls, "images": images}

    async def collect(self) -> Observations:
        drops = await self._socket_drops() - self._drops_before
        reassembled = await self._reassembled() - self._reassembled_before
        folder, stats = self._blueprint.folder, {}

        async def gather() -> list[dict[str, Any]]:
            # The taps first, so that they record no packet of the teardown.
            stopped = await together(*(self._stop(role, ["link"]) for role in self._taps))
            stopped += await together(*(self._stop(role, self._daemons(role)) for role in self._roles))
            for part in stopped:
                stats.update(part)
            await together(
                *(self._shells[role].download_records(folder / "pods" / role) for role in self._roles)
            )
            return await together(*map(self._describe_pod, self._roles))

        pods = dict(
            zip(self._roles, await self._release.guard(gather(), "collecting", START_LIMIT_S), strict=True)
        )
        trial = records.Gathered(
            folder=folder,
            links=self._links,
            clients=self._clients[: len(self._client_stats)],
            nodes={role: pod["node"] for role, pod in pods.items()},
            taps=self._taps,
            ended_ns=self._answered_ns,
            tolerance_us=self._settings.measurement.tolerance_us,
        )
        await asyncio.to_thread(trial.arrange)
        stats["shaper"] = records.shaper_stats(
            [stats.pop(f"{role}-link") for role in self._taps], self._shaper
        )
        stats["client"] |= records.client_stats(self._client_stats)
        stats["waits"] = {"processes": self._waits}
        stats["kubernetes"] = {"release": self._release.name, "shaper": self._shaper, "pods": pods}
        levels = [zone.plan.level for zone in self._blueprint.zones]
        hosts = {f"{self._release.address(level)}:53": str(level) for level in levels}
        observations = Observations(
            folder,
            self._started_ns,
            stats,
            drops,
            hosts,
            saw_packets=bool(self._taps),
            ended_ns=self._ended_ns,
            reassembled=reassembled,
        )
        if self._restricted:
            await asyncio.to_thread(records.refuse_lossy_tcp, observations, self._links)
        return observations

    async def close(self) -> None:
        await self._release.close()
