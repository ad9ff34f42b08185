"""One network's pods, with an agent in each."""

import asyncio
import itertools
from collections.abc import Awaitable
from pathlib import Path
from typing import Any, TypeVar

from pqlab.backends import shaper
from pqlab.backends.kubernetes import faults, packets
from pqlab.backends.kubernetes.cluster import Cluster
from pqlab.backends.kubernetes.node import describe_node, throttled_us
from pqlab.backends.kubernetes.options import Options
from pqlab.backends.kubernetes.release import Release
from pqlab.backends.kubernetes.values import plan_values
from pqlab.backends.kubernetes.wiring import FIRST_RELAY_PORT, Wiring
from pqlab.system.errors import PqlabError
from pqlab.system.tasks import together
from pqlab.testbed.agent import Agent
from pqlab.testbed.backend import LinkRecords
from pqlab.testbed.limits import START_LIMIT_S
from pqlab.testbed.meter import LATENESS, combined
from pqlab.testbed.plan import Host, Network, Relay

_T = TypeVar("_T")
_CONTAINERS_LIMIT_S = 600
_SETTLE_S = 0.1
# The chart's name for the container that shapes or observes, and its folder.
TAP = "link"


class KubernetesDeployment:
    def __init__(
        self, network: Network, folder: Path, cluster: Cluster, options: Options, shaper: str, purpose: str
    ) -> None:
        self._network, self._folder, self._shaper = network, folder, shaper
        self._wiring = Wiring(network, shaper, options.restricted)
        self._release = Release(cluster, options, purpose)
        self.addresses: dict[str, str] = {}
        self.agents = {host.name: Agent(self.addresses) for host in network.hosts}
        self._taps = {host: Agent(self.addresses) for host in self.agents if self._wiring.tapped_links(host)}
        self.shapers, self.shapers_carry = list(self._taps.values()), shaper == "builtin"
        self._ports = itertools.count(FIRST_RELAY_PORT)
        self._injected_loss: bool | None = None

    @property
    def has_ipv6(self) -> bool:
        return any(len(pod["status"]["podIPs"]) > 1 for pod in self._release.pods.values())

    async def open(self) -> None:
        release, hosts = self._release, list(self.agents)
        values = {"plan": plan_values(self._network), "labels": self._network.labels, "shaper": self._shaper}
        await release.install(values | {"chaos": {"enabled": False}})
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
        if tap := self._taps.get(host.name):
            await self._release.attach(tap, host.name, TAP, folder=TAP)
            await tap.start(self._wiring.tap(host.name))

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

    async def settling(self, host: str) -> list[str]:
        relays = [
            Relay(f"{near}-{shaper.SOCKET}", near, host)
            for near in self._network.near_hosts
            if near in self._taps
        ]
        await together(*(self._relay(self._taps[relay.owner], relay, shaper.SOCKET) for relay in relays))
        return [f"--settle={relay.socket}" for relay in relays] or [
            f"--pause-us={self._wiring.blind_quiet_us}"
        ]

    async def drain(self) -> None:
        if not self.shapers_carry:
            # An observer cannot see what netem holds. Closing a TCP connection takes two more round trips.
            longest_us = max(
                link.impairment.delay_us + link.impairment.jitter_us for link in self._network.links
            )
            await asyncio.sleep(_SETTLE_S + 4 * longest_us / 1e6)
        await shaper.tell(self.shapers, "drained", command="drain")

    async def phase(self, *, loss: bool, record: bool) -> bool:
        loss = loss and any(link.impairment.loss for link in self._network.links)
        is_new = self._shaper == "chaos-mesh" and loss != self._injected_loss
        if is_new:
            await self._release.inject(loss=loss)
            self._injected_loss = loss
        await shaper.tell(self.shapers, "phase", command="phase", loss=loss, record=record)
        return is_new

    async def finish(self, answered_ns: int, tolerance_us: int) -> LinkRecords:
        taps = await shaper.stop(self.shapers)
        pods = dict(zip(self.agents, await together(*map(self._describe_pod, self.agents)), strict=True))
        logs = {host: self._folder / f"{host}-{shaper.PACKETS}" for host in self._taps}
        for host, tap in self._taps.items():
            tap.keep(shaper.PACKETS, logs[host])
            if self._network.pcap and host == self._network.near_hosts[0]:
                tap.keep(shaper.PCAP, self._folder / shaper.PCAP)
        await together(*(tap.collect(self._folder) for tap in self.shapers))
        if logs:
            nodes = {host: pod["node"] for host, pod in pods.items()}
            views = packets.Views(self._network.links, logs, nodes, answered_ns, tolerance_us)
            await asyncio.to_thread(
                views.write, self._folder / shaper.PACKETS, observed=not self.shapers_carry
            )
        stats = combined(taps) or {"kernel_drops": None, "strays": None}
        if not self.shapers_carry:
            # An observer sends nothing, so it is never late, and it knows nothing of netem's queues.
            stats = {key: stats[key] for key in ("kernel_drops", "strays")} | dict.fromkeys(LATENESS)
        evidence = {"kubernetes": {"release": self._release.name, "shaper": self._shaper, "pods": pods}}
        return LinkRecords(stats, saw_packets=bool(logs), evidence=evidence)

    async def _describe_pod(self, host: str) -> dict[str, Any]:
        pod, agent = self._release.pods[host], self.agents[host]
        machine, sysctls, _ = await describe_node(agent)
        return {
            "node": pod["spec"]["nodeName"],
            "machine": machine,
            "sysctls": sysctls,
            "images": {row["image"]: row["imageID"] for row in faults.containers(pod)},
            "throttled_us": await throttled_us(agent),
        }

    async def close(self) -> None:
        await self._release.close()
