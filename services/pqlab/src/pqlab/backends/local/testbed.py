"""One trial's processes, started in their namespaces and driven through docs/processes.md."""

import asyncio
import json
import shutil
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from pqlab import pqdns
from pqlab.backends import processes
from pqlab.backends.checks import program_check, require_all
from pqlab.backends.contract import Blueprint, Platform
from pqlab.backends.local import counters, preflight
from pqlab.backends.local.meter import Reading
from pqlab.backends.local.network import RESOLVER, endpoint, ends, setup_script
from pqlab.backends.local.sandbox import Child, Sandbox, ask_socket
from pqlab.backends.local.stock import SIDECAR_CONTROL, StockHost
from pqlab.backends.local.workspace import LocalWorkspace, remove_scratch, scratch_prefix
from pqlab.backends.processes import BEHIND_SIDECAR, PRIMING_TIMEOUT_S, priming_options
from pqlab.experiment.queries import Query
from pqlab.experiment.settings import LinkName, Settings
from pqlab.measure.calibration import LossProbe, PathProbe
from pqlab.measure.records import Observations
from pqlab.measure.stock import write_exchange_log
from pqlab.measure.usage import Usage
from pqlab.measure.waits import waits_in
from pqlab.servers import SERVERS
from pqlab.system.tasks import together
from pqlab.zones.hierarchy import ServedZone

# Loading a TLD takes minutes. These only end a testbed that hangs.
_START_LIMIT_S = 1800
_STEP_LIMIT_S = 120
_SHAPER_PACKETS_PER_S = 100_000
_CHANNEL, _CONTROL, _LINK = "sidecar.sock", "control.sock", "link.sock"
_SETTLING = [f"--settle={_CONTROL}", f"--settle={_LINK}"]


class LocalBackend:
    name = "local"
    shaper = "builtin"
    platform: Platform | None = None

    def check(self) -> None:
        require_all(preflight.checks())

    def unsupported(self, settings: Settings) -> str | None:
        if settings.ip_version == "6" and (refusal := preflight.ipv6_refusal()):
            return refusal
        return preflight.congestion_control_refusal(settings.tcp.congestion_control)

    def testbed(self, blueprint: Blueprint) -> "LocalTestbed":
        return LocalTestbed(blueprint)

    def check_workspaces(self) -> None:
        require_all([program_check("setpriv", "sudo apt-get install util-linux")])

    def workspace(self, folder: Path, limit_s: float) -> LocalWorkspace:
        return LocalWorkspace(folder)

    async def remove_orphans(self, trials_folder: Path) -> None:
        """Processes and namespaces end with their runner, so only working folders are left."""
        remove_scratch(trials_folder, Path(tempfile.gettempdir()))


class LocalTestbed:
    def __init__(self, blueprint: Blueprint) -> None:
        self._blueprint = blueprint
        self._settings = blueprint.settings
        self._folder = blueprint.folder
        # The working folder of every process; sockets are named relative to it, as their paths must be short.
        self._scratch = Path(tempfile.mkdtemp(prefix=scratch_prefix(self._folder.parent))).resolve()
        (self._folder / "logs").mkdir()
        self._sandbox = Sandbox(self._scratch, self._folder / "logs")
        self._ends = {name: ends(blueprint, name) for name in blueprint.links}
        self._hosts = {zone.plan.level: self._ends[zone.plan.level][1].dns for zone in blueprint.zones}
        self._stock = StockHost(blueprint, self._sandbox, self._scratch) if self._settings.is_stock else None
        self._daemons: dict[str, Child] = {}
        self._client_stats: Any = None
        self._waits: Any = None
        self._usage: Usage | None = None
        self._started_ns = self._ended_ns = 0
        self._drops_before = self._reassembled_before = 0

    def _pqdns(self, *args: str | Path) -> list[str]:
        return pqdns.command(*args, numbers=self._settings.algorithm_numbers)

    async def _daemon(self, name: str, host: str | None, *args: str | Path) -> None:
        self._daemons[name] = await self._sandbox.daemon(name, host, self._pqdns(*args))

    def _config(self, name: str, content: dict[str, object]) -> str:
        (self._scratch / name).write_text(json.dumps(content))
        return f"--config={name}"

    async def start(self) -> None:
        script = setup_script(self._blueprint)
        await self._sandbox.watching(self._sandbox.open(script), "building the network", _STEP_LIMIT_S)
        parts = together(
            self._start_shaper(), self._start_resolver(), *map(self._start_server, self._blueprint.zones)
        )
        await self._sandbox.watching(parts, "starting the testbed", _START_LIMIT_S)

    async def _start_shaper(self) -> None:
        links = []
        for name, link in self._blueprint.links.items():
            asker, server = ({"interface": end.interface, "address": end.address} for end in self._ends[name])
            impairment = dict(link) | {
                "rate_bps": link.rate_bps or None,
                **processes.shaper_extras(link),
                "seed": self._blueprint.link_seed(name),
            }
            links.append({"name": name, "asker": asker, "server": server, **impairment})
        pcap = str(self._folder / "packets.pcap") if self._settings.measurement.pcap else None
        config: dict[str, object] = {
            "packet_log": str(self._folder / "packets.csv"),
            "pcap": pcap,
            "links": links,
            "payload_heads": not self._settings.has_resolver_sidecar,
            "settle": {"socket": _LINK, "quiet_us": processes.quiet_us(self._blueprint)},
        }
        await self._daemon("shaper", None, "link", self._config("link.json", config))

    async def _start_resolver(self) -> None:
        zones, front = self._blueprint.zones, self._ends["client"][1]
        if self._settings.has_resolver_sidecar:
            config = processes.resolver_sidecar_config(self._blueprint, self._hosts)
            config |= {"intercept": {"control": SIDECAR_CONTROL}} if self._stock else {"channel": _CHANNEL}
            config |= {"exchange_log": str(self._folder / "exchanges.jsonl")}
            await self._daemon(
                "resolver-sidecar", RESOLVER, "resolver-sidecar", self._config("sidecar.json", config)
            )
        everywhere = "::" if self._settings.ip_version == "6" else "0.0.0.0"
        await self._sandbox.daemon("echo", RESOLVER, self._pqdns("echo", f"--listen={everywhere}"))
        if self._stock:
            await self._stock.start(front.address, _CONTROL)
            return
        (self._scratch / "anchor").write_text(zones[0].signed.ds + "\n")
        options = [f"--listen={front.dns}", f"--sidecar={_CHANNEL}", f"--control={_CONTROL}"]
        options += [f"--root-server={zones[0].addresses[0]}", "--trust-anchor=anchor"]
        options.append(f"--validation={self._settings.validation}")
        options += ["--no-sig-tag"] * (not self._settings.sig_tag)
        await self._daemon("resolver", RESOLVER, "resolver", *options)

    async def _start_name_server(self, zone: ServedZone, folder: str) -> tuple[str, int]:
        """Gives the address and port at which it has come to answer."""
        settings, level = self._settings, zone.plan.level
        public = self._ends[level][1]
        address, port = BEHIND_SIDECAR if settings.server_sidecar else (public.address, 53)
        work_dir = self._scratch / f"{level}-{folder}"
        work_dir.mkdir()
        spec = processes.server_spec(settings, zone, address, port, work_dir)
        await self._sandbox.daemon(
            f"{level}-server", level, SERVERS[settings.server].prepare(spec), events=False
        )
        options = [
            f"--server={endpoint(address, port)}",
            *(f"--zone={each.plan.origin}" for each in (zone, *zone.siblings)),
            f"--timeout-ms={_START_LIMIT_S * 1000}",
            *SERVERS[settings.server].wait_options(self._folder / "logs" / f"{level}-server.log"),
        ]
        waiting = await self._sandbox.spawn(
            f"{level}-wait", level, self._pqdns("wait", *options), events=False
        )
        await waiting.finished()
        return address, port

    async def _start_server(self, zone: ServedZone) -> None:
        settings, level = self._settings, zone.plan.level
        public = self._ends[level][1]
        address, port = await self._start_name_server(zone, "server")
        if roots := [f"--web-root={root}" for root in zone.web_roots]:
            listen = f"--listen={processes.web_host(public.dns)}"
            await self._daemon(f"{level}-key-server", level, "key-server", listen, *roots)
        if settings.server_sidecar:
            options = [f"--listen={public.dns}", f"--backend={address}:{port}"]
            options += processes.server_sidecar_options(settings, zone)
            await self._daemon(f"{level}-sidecar", level, "server-sidecar", *options)

    async def _phase(self, *, loss: bool, record: bool = False) -> None:
        async def switch() -> None:
            await self._daemons["shaper"].ask({"command": "drain"}, "drained")
            await self._daemons["shaper"].ask({"command": "phase", "loss": loss, "record": record}, "phase")

        await self._sandbox.watching(switch(), "setting the shaper", _STEP_LIMIT_S)

    async def _probe(self, name: LinkName, measure: str) -> Any:
        peer = next(end.address for end in self._ends[name] if end.host == RESOLVER)
        options = processes.probe_options(self._blueprint.links[name])
        command = self._pqdns("probe", f"--peer={peer}", f"--measure={measure}", *options)
        return await (await self._sandbox.spawn(f"{name}-probe", name, command)).event()

    async def calibrate(self) -> dict[LinkName, tuple[PathProbe, LossProbe]]:
        links = self._blueprint.links

        async def probe_all(measure: str, *, at_once: bool) -> list[Any]:
            if at_once:
                return await together(*(self._probe(name, measure) for name in links))
            return [await self._probe(name, measure) for name in links]

        # Trains at the links' rates, all at once, could be more than the one shaper carries.
        fit = sum(link.rate_bps / 8 / link.mtu for link in links.values()) <= _SHAPER_PACKETS_PER_S
        await self._phase(loss=False)
        paths = await self._sandbox.watching(probe_all("path", at_once=fit), "calibration", _STEP_LIMIT_S)
        await self._phase(loss=True)
        losses = await self._sandbox.watching(probe_all("loss", at_once=True), "calibration", _STEP_LIMIT_S)
        return {
            name: (PathProbe.model_validate(path), LossProbe.model_validate(loss))
            for name, path, loss in zip(links, paths, losses, strict=True)
        }

    async def _client(self, name: str, queries: list[Query], output: Path, options: list[str]) -> Child:
        processes.write_queries(self._scratch / name, queries)
        if self._stock:
            self._stock.expect(queries)
        server = f"--server={self._ends['client'][1].dns}"
        command = self._pqdns("client", server, f"--queries={name}", f"--output={output}", *options)
        client = await self._sandbox.spawn(name, "client", command)
        client.name = f"the {name} client"
        return client

    async def prime(self, queries: list[Query]) -> None:
        await self._phase(loss=False)
        options = priming_options(_CONTROL, _SETTLING)
        client = await self._client("priming", queries, self._folder / "priming.jsonl", options)
        limit_s = _STEP_LIMIT_S + len(queries) * (PRIMING_TIMEOUT_S + processes.SETTLE_LIMIT_S)
        await self._sandbox.watching(client.until("stats"), "priming", limit_s)
        await self._control("flush answers", "flushing the resolver")

    async def _control(self, command: str, doing: str) -> bytes | None:
        """A stock resolver has no counters, and takes no rate, before which alone a flush is needed."""
        if self._stock:
            return None
        return await self._sandbox.watching(
            ask_socket(self._scratch / _CONTROL, command), doing, _STEP_LIMIT_S
        )

    def _pids(self) -> dict[str, int]:
        return {name: child.inner_pid() for name, child in self._sandbox.daemons.items() if name != "echo"}

    async def _watch_waits(self) -> Child:
        watched = (f"{name}={pid}" for name, pid in self._pids().items())
        command = self._pqdns("waits", *processes.waits_options(self._settings), *watched)
        watch = await self._sandbox.spawn("waits", None, command)
        await self._sandbox.watching(watch.until("ready"), "reading counters", _STEP_LIMIT_S)
        return watch

    async def _reading(self) -> Reading:
        stats = await self._control("stats", "reading counters")
        sidecars = {name: child for name, child in self._daemons.items() if name.endswith("-sidecar")}
        asking = together(*(child.operations() for child in sidecars.values()))
        counts = await self._sandbox.watching(asking, "reading counters", _STEP_LIMIT_S)
        return Reading.take(
            self._pids(), json.loads(stats) if stats else None, dict(zip(sidecars, counts, strict=True))
        )

    async def _workload(self, name: str, queries: list[Query], output: Path) -> tuple[Child, float]:
        """The client, and how many seconds it may take."""
        options = processes.client_options(self._settings, _CONTROL, _SETTLING)
        options.append(f"--clients={self._settings.workload.clients}")
        limit_s = _STEP_LIMIT_S + processes.workload_limit_s(self._settings, queries)
        return await self._client(name, queries, output, options), limit_s

    async def warm_up(self, queries: list[Query]) -> None:
        await self._phase(loss=True)
        client, limit_s = await self._workload("warm-up", queries, self._scratch / "warm-up.jsonl")
        await self._sandbox.watching(client.until("stats"), "the warm-up", limit_s)

    async def change_zones(self) -> None:
        await self._sandbox.watching(
            self._sandbox.retire("leaf-server"), "stopping leaf-server", _STEP_LIMIT_S
        )
        starting = self._start_name_server(self._blueprint.zones[-1].after_change(), "changed")
        await self._sandbox.watching(starting, "changing the zone", _START_LIMIT_S)

    async def measure(self, queries: list[Query], on_progress: Callable[[int], None]) -> None:
        await self._phase(loss=True, record=True)
        self._started_ns, self._drops_before = time.time_ns(), self._socket_drops()
        self._reassembled_before = self._reassembled()
        before = await self._reading()
        self._sandbox.watch_workers()
        watch = await self._watch_waits()
        client, limit_s = await self._workload("workload", queries, self._folder / "answers.jsonl")

        async def follow() -> Any:
            while (event := await client.event())["event"] != "stats":
                on_progress(event["done"])
            self._waits = await watch.ask({}, "stats")
            await asyncio.sleep(processes.trailing_s(self._blueprint))
            await self._daemons["shaper"].ask({"command": "drain"}, "drained")
            return event

        self._client_stats = await self._sandbox.watching(follow(), "the workload", limit_s)
        self._ended_ns = time.time_ns()
        self._usage = (await self._reading()).since(before, self._client_stats, waits_in(self._waits))

    def _socket_drops(self) -> int:
        daemons = self._sandbox.daemons
        hosts = ["resolver", *(f"{level}-server" for level in self._hosts)]
        return sum(counters.socket_drops(daemons[name].inner_pid()) for name in hosts)

    def _reassembled(self) -> int:
        return counters.reassembled(self._sandbox.daemons["resolver"].inner_pid())

    async def collect(self) -> Observations:
        await self._sandbox.check_alive()
        drops = self._socket_drops() - self._drops_before
        reassembled = self._reassembled() - self._reassembled_before
        self._sandbox.stop_watching()
        stats = {"client": self._client_stats, "waits": self._waits}
        # The shaper first, so that it records no packet of the teardown; the resolver before its sidecar.
        for name in sorted(self._daemons, key=lambda name: (name != "shaper", name)):
            stats[name] = await self._sandbox.watching(
                self._daemons[name].stop(), f"stopping {name}", _STEP_LIMIT_S
            )
        links = {host: level for level, host in self._hosts.items()}
        observations = Observations(
            self._folder,
            self._started_ns,
            stats,
            drops,
            links,
            ended_ns=self._ended_ns,
            reassembled=reassembled,
            usage=self._usage,
        )
        if self._stock:
            await asyncio.to_thread(write_exchange_log, observations, self._settings)
        return observations

    async def close(self) -> None:
        if self._stock:
            self._stock.close()
        await self._sandbox.close()
        shutil.rmtree(self._scratch, ignore_errors=True)
