"""One network's pods, with an agent in each."""

import asyncio
import contextlib
import itertools
from collections.abc import Awaitable, Mapping
from pathlib import Path
from typing import Any, TypeVar

import yaml

from pqlab.backends import shaper
from pqlab.backends.kubernetes import faults, packets
from pqlab.backends.kubernetes.cluster import Cluster
from pqlab.backends.kubernetes.node import describe_node, throttled_us
from pqlab.backends.kubernetes.options import Options
from pqlab.backends.kubernetes.release import Release
from pqlab.backends.kubernetes.values import driven_values
from pqlab.backends.kubernetes.wiring import FIRST_RELAY_PORT, Wiring
from pqlab.measure.verdict import Busy, Disturbed
from pqlab.parsing.quantities import show_duration
from pqlab.system.errors import PqlabError
from pqlab.system.tasks import together
from pqlab.testbed.agent import Agent
from pqlab.testbed.backend import LinkRecords, Session
from pqlab.testbed.limits import START_LIMIT_S
from pqlab.testbed.meter import LATENESS, combined
from pqlab.testbed.plan import Host, Network, Relay

_T = TypeVar("_T")
_CONTAINERS_LIMIT_S = 600
_SETTLE_S = 0.1
_LOGS_LIMIT_S = 20
# The chart's name for the container that shapes or observes, and its folder.
TAP = "link"
# A host may shape some links and observe others, so observers have a folder of their own.
_OBSERVER = "observer"
# That of every container's agent.
_FOLDER = "/work"
# A user's image may have no library that pqdns needs, so the chart's prepare.sh lends it all.
_RUNTIME = f"{_FOLDER}/runtime"
_LENT_PQDNS = (f"{_RUNTIME}/loader", "--library-path", _RUNTIME, f"{_RUNTIME}/pqdns")


def _guest_containers(host: Host) -> dict[str, str]:
    """Each one's image, by the chart's name for it."""
    return {f"guest-{number}": image for number, image in enumerate(host.guest_images)}


class KubernetesDeployment:
    def __init__(
        self,
        network: Network,
        folder: Path,
        cluster: Cluster,
        options: Options,
        shaper: str,
        purpose: str,
        digests: Mapping[str, str] | None = None,
    ) -> None:
        """`digests` are those that the run has recorded for guest images."""
        self._digests = digests or {}
        self._network, self._folder, self._shaper = network, folder, shaper
        self._wiring = Wiring(network, shaper, options.restricted, is_driven=True)
        self._release = Release(cluster, options, purpose)
        self.addresses: dict[str, str] = {}
        self.agents = {host.name: Agent(self.addresses) for host in network.hosts}
        self.guests = {
            (host.name, image): Agent(self.addresses) for host in network.hosts for image in host.guest_images
        }
        self._shapers, self._observers = (
            {host: Agent(self.addresses) for host in self.agents if links_of(host)}
            for links_of in (self._wiring.shaped_links, self._wiring.observed_links)
        )
        self.shapers, self.observers = list(self._shapers.values()), list(self._observers.values())
        self._taps = [*self.shapers, *self.observers]
        # Those that see all of a link's packets from its near end.
        self._near = {
            host: tap
            for host, tap in (self._shapers or self._observers).items()
            if host in network.near_hosts
        }
        self._throttled_before_us: dict[Agent, int | None] = {}
        self._has_finished = False
        self._ports = itertools.count(FIRST_RELAY_PORT)
        self._injected_loss: bool | None = None

    @property
    def has_ipv6(self) -> bool:
        return any(len(pod["status"]["podIPs"]) > 1 for pod in self._release.pods.values())

    async def open(self) -> None:
        release, hosts = self._release, list(self.agents)
        await release.install(driven_values(self._network, self._shaper))
        await release.until_scheduled(hosts)
        await release.guard(release.until_preparing(hosts), "starting the pods", _CONTAINERS_LIMIT_S)
        for host in hosts:
            addresses = (row["ip"] for row in release.pods[host]["status"]["podIPs"] if "." in row["ip"])
            if not (address := next(addresses, None)):
                raise PqlabError("this cluster gives pods no IPv4 address, which testbeds need")
            self.addresses[host] = address
        await release.guard(
            together(*map(self._open_pod, self._network.hosts)), "starting the containers", START_LIMIT_S
        )

    async def _open_pod(self, host: Host) -> None:
        await self._release.prepare(host.name, self._wiring.variables(host, self.addresses))
        await self._release.attach(self.agents[host.name], host.name, host.role)
        for container, image in _guest_containers(host).items():
            await self._release.attach(self.guests[host.name, image], host.name, container, pqdns=_LENT_PQDNS)
        for image, digest in self.digests_on(host.name).items():
            if (recorded := self._digests.get(image, digest)) != digest:
                raise PqlabError(f"{image} is now {digest}, but the run has recorded {recorded}")
        if tap := self._shapers.get(host.name):
            await self._release.attach(tap, host.name, TAP, folder=TAP)
            await tap.start(self._wiring.shaping(host.name))
        if tap := self._observers.get(host.name):
            await self._release.attach(tap, host.name, TAP, folder=_OBSERVER)
            await tap.start(self._wiring.observing(host.name))

    def digests_on(self, name: str) -> dict[str, str]:
        """Of a host's guest images, by their names."""
        images = _guest_containers(next(host for host in self._network.hosts if host.name == name))
        rows = faults.containers(self._release.pods[name])
        return {images[row["name"]]: row["imageID"] for row in rows if row["name"] in images}

    async def guard(self, work: Awaitable[_T], doing: str, limit_s: float) -> _T:
        return await self._release.guard(work, doing, limit_s)

    async def relay(self, relay: Relay) -> None:
        await self._relay(self.agents[relay.owner], relay, relay.socket)

    async def _relay(self, owner: Agent, relay: Relay, socket: str) -> None:
        """`socket` is what the owner calls it."""
        port = next(self._ports)
        offer = ["socat", f"TCP4-LISTEN:{port},fork,reuseaddr", f"UNIX-CONNECT:{socket}"]
        use = [
            "socat",
            f"UNIX-LISTEN:{relay.socket},fork",
            f"TCP4:@{relay.owner}@:{port},retry=100,interval=0.1",
        ]
        await owner.start_helper(offer)
        await self.agents[relay.user].start_helper(use)
        await self.agents[relay.user].run(
            "relay", ["sh", "-c", 'until [ -S "$0" ]; do sleep 0.01; done', relay.socket]
        )

    async def visit(self, host: str, session: Session) -> int:
        # A pod's resolv.conf cannot be changed. It names loopback, so that is forwarded.
        for listen, protocol in (("UDP4-RECVFROM", "UDP4"), ("TCP4-LISTEN", "TCP4")):
            ends = f"{listen}:53,bind=127.0.0.1,fork,reuseaddr", f"{protocol}:{session.name_server}:53"
            await self.agents[host].start_helper(["socat", "-b65535", "-t30", *ends])
        files = {name: f"{_FOLDER}/{file}" for name, file in session.files.items()}
        variables = [
            f"{name}={value}" for name, value in {"HOME": _FOLDER, **session.variables, **files}.items()
        ]
        role = next(each.role for each in self._network.hosts if each.name == host)
        return await self._release.visit(host, role, ["env", *variables, *(session.command or ["bash"])])

    async def settling(self, host: str) -> list[str]:
        relays = [Relay(f"{near}-{shaper.SOCKET}", near, host) for near in self._near]
        await together(*(self._relay(self._near[relay.owner], relay, shaper.SOCKET) for relay in relays))
        return [f"--settle={relay.socket}" for relay in relays] or [
            f"--pause-us={self._wiring.blind_quiet_us}"
        ]

    async def drain(self) -> None:
        if not self.shapers:
            # An observer cannot see what netem holds. Closing a TCP connection takes two more round trips.
            longest_us = max(
                link.impairment.delay_us + link.impairment.jitter_us for link in self._network.links
            )
            await asyncio.sleep(_SETTLE_S + 4 * longest_us / 1e6)
        # Observers last: they cannot see what a shaper still holds.
        for taps in (self.shapers, self.observers):
            await shaper.tell(taps, "drained", command="drain")

    async def phase(self, *, loss: bool, record: bool) -> bool:
        loss = loss and any(link.impairment.loss for link in self._network.links)
        is_chaos = self._shaper == "chaos-mesh" and bool(self._network.shaped_links)
        is_new = is_chaos and loss != self._injected_loss
        if is_new:
            await self._release.inject(loss=loss)
            self._injected_loss = loss
        if record:
            self._throttled_before_us = await self._throttled_us()
        await shaper.tell(self._taps, "phase", command="phase", loss=loss, record=record)
        return is_new

    async def _throttled_us(self) -> dict[Agent, int | None]:
        agents = [*self.agents.values(), *self.guests.values(), *self.shapers]
        return dict(zip(agents, await together(*map(throttled_us, agents)), strict=True))

    async def _judge_throttling(self, tolerance_us: int) -> dict[Agent, int | None]:
        """Gives each container's, since recording began."""
        throttled = await self._throttled_us()
        for agent, now_us in throttled.items():
            if now_us is not None:
                throttled[agent] = held_us = now_us - (self._throttled_before_us[agent] or 0)
                if held_us > tolerance_us:
                    place, held = self._release.place_of(agent), show_duration(held_us)
                    raise Disturbed(
                        f"a CPU limit held {place} up for {held}; remove it from the testbed's values, "
                        "or from the namespace's LimitRange"
                    )
        return throttled

    async def finish(self, answered_ns: int, tolerance_us: int, queries: int) -> LinkRecords:
        throttled = await self._judge_throttling(tolerance_us)
        shaped, observed = await together(shaper.stop(self.shapers), shaper.stop(self.observers))
        described = await together(*(self._describe_pod(host, throttled) for host in self.agents))
        pods = dict(zip(self.agents, described, strict=True))
        evidence: dict[str, Any] = {"release": self._release.name, "shaper": self._shaper, "pods": pods}
        if self._taps:
            logs = await self._collect_packets()
            nodes = {host: pod["node"] for host, pod in pods.items()}
            views = packets.Views(self._network.links, *logs, nodes, answered_ns, tolerance_us, queries)
            # They would pass for packets that the pod network lost.
            if drops := sum(stats["kernel_drops"] for stats in observed):
                raise Busy(f"the observers could not keep up, and missed {drops} packets")
            evidence["transit"] = await asyncio.to_thread(views.write, self._folder / shaper.PACKETS)
        # An observer sends nothing, so it is never late, and it knows nothing of netem's queues.
        stats = combined(shaped) or dict.fromkeys(LATENESS)
        for key in ("kernel_drops", "strays"):
            stats[key] = combined(each[key] for each in (*shaped, *observed))
        self._has_finished = True
        return LinkRecords(stats, saw_packets=bool(self._taps), evidence={"kubernetes": evidence})

    async def _collect_packets(self) -> tuple[dict[str, Path], dict[str, Path]]:
        """The shapers' logs and the observers', by host."""

        def logs(taps: dict[str, Agent], kind: str) -> dict[str, Path]:
            paths = {host: self._folder / f"{host}-{kind}-{shaper.PACKETS}" for host in taps}
            for host, tap in taps.items():
                tap.keep(shaper.PACKETS, paths[host])
            return paths

        both = logs(self._shapers, shaper.SHAPER), logs(self._observers, _OBSERVER)
        if self._network.pcap:
            self._near[self._network.near_hosts[0]].keep(shaper.PCAP, self._folder / shaper.PCAP)
        await together(*(tap.collect(self._folder) for tap in self._taps))
        return both

    async def _describe_pod(self, host: str, throttled: dict[Agent, int | None]) -> dict[str, Any]:
        pod, agent = self._release.pods[host], self.agents[host]
        machine, sysctls = await describe_node(agent)
        return {
            "node": pod["spec"]["nodeName"],
            "machine": machine,
            "sysctls": sysctls,
            "images": {row["image"]: row["imageID"] for row in faults.containers(pod)},
            "throttled_us": throttled[agent],
        }

    async def close(self) -> None:
        try:
            if self._release.pods and not self._has_finished:
                self._has_finished = True
                await self._save_logs()
        finally:
            await self._release.close()

    async def _save_logs(self) -> None:
        """Of a trial that did not end well, as far as its pods still answer."""
        statuses = {pod["metadata"]["name"]: pod["status"] for pod in self._release.pods.values()}
        (self._folder / "logs/pods.log").write_text(yaml.safe_dump(statuses))
        saving = (
            agent.collect_logs(self._folder)
            for agent in (*self.agents.values(), *self.guests.values(), *self._taps)
        )
        with contextlib.suppress(TimeoutError):
            await asyncio.wait_for(asyncio.gather(*saving, return_exceptions=True), _LOGS_LIMIT_S)
