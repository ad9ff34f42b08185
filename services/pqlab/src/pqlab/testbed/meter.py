"""The accounts of a testbed's processes and kernels, read before and after the measured phase."""

import json
import math
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any

from pqlab.measure.usage import Operations, ProcessUsage, Usage
from pqlab.measure.waits import TAIL_FACTOR, Waits
from pqlab.system.tasks import together
from pqlab.testbed.agent import Agent
from pqlab.testbed.backend import Deployment
from pqlab.testbed.plan import Plan

_CACHE_SIZES = ("cache_entries", "cache_bytes")
# Of /proc/stat, on every architecture.
TICKS_PER_S = 100
# Of /proc/net/dev.
_DEVICE_COLUMNS = {"DeviceInBytes": 0, "DeviceInPackets": 1, "DeviceOutBytes": 8, "DeviceOutPackets": 9}
_SERVERS_AT_FULL_PACE, _MOST_SLOWDOWN = 16, 10
LATENESS = ("lateness_p50_us", "lateness_p99_us", "lateness_max_us")
# Of processes that share a name, the worst counts for these. Other numbers are added up.
_WORST = (*LATENESS, "slipped_us", "elapsed_us")


def combined(parts: Iterable[Any], key: str = "") -> Any:
    """The statistics of several processes as one's."""
    known = [part for part in parts if part is not None]
    if len(known) < 2 or not isinstance(known[0], Mapping | int | float):
        return next(iter(known), None)
    if isinstance(known[0], Mapping):
        return {
            key: combined((each.get(key) for each in known), key)
            for key in {key: 0 for each in known for key in each}
        }
    return max(known) if key in _WORST else sum(known)


def metered_agents(deployment: Deployment) -> list[Agent]:
    return [*deployment.agents.values(), *deployment.guests.values(), *deployment.shapers]


async def watch_waits(plan: Plan, deployment: Deployment) -> None:
    """Of many servers, each has few turns on a core, so a stall stands out even if its agent seldom looks."""
    servers = {deployment.agents[host.name] for host in plan.network.hosts if host.role == "server"}
    slowdown = min(math.ceil(len(servers) / _SERVERS_AT_FULL_PACE), _MOST_SLOWDOWN)
    stall_us = plan.tolerance_us * TAIL_FACTOR
    await together(
        *(
            agent.call("watch", stall_us=stall_us, slowdown=slowdown if agent in servers else 1)
            for agent in metered_agents(deployment)
        )
    )


@dataclass(frozen=True)
class Reading:
    # By the clock of the first near host, as the records are.
    time_ns: int
    processes: dict[str, ProcessUsage]
    # By host.
    stolen_s: dict[str, float]
    # Datagrams that reached a host but found a socket's buffer full: loss that nobody asked for.
    socket_drops: int
    # By the resolvers, from IP fragments.
    reassembled: int
    resolver: Mapping[str, Any] | None
    operations: Operations

    def without(self, before: "Reading", after: "Reading") -> "Reading":
        """Less what processes used between two earlier readings. A process may have been replaced between them."""
        processes = {
            name: replace(now, cpu_s=now.cpu_s - after.processes[name].cpu_s + before.processes[name].cpu_s)
            for name, now in self.processes.items()
        }
        operations = {
            name: {
                operation: count - after.operations[name][operation] + before.operations[name][operation]
                for operation, count in counts.items()
            }
            for name, counts in self.operations.items()
        }
        return replace(self, processes=processes, operations=operations)

    def since(self, earlier: "Reading", client: Mapping[str, Any], waits: Mapping[str, Waits]) -> Usage:
        """`client` is its closing statistics: it has ended, and so it keeps its own account."""
        processes = {
            name: ProcessUsage(
                now.cpu_s - earlier.processes[name].cpu_s,
                waits[name].waited_ns / 1e9 if name in waits else None,
                now.memory_bytes,
            )
            for name, now in self.processes.items()
        }
        waited_s = None if client["waited_ns"] is None else client["waited_ns"] / 1e9
        processes["client"] = ProcessUsage(client["cpu_ns"] / 1e9, waited_s, client["memory_bytes"])
        counters = None
        if self.resolver and earlier.resolver:
            counters = {
                key: value if key in _CACHE_SIZES else value - earlier.resolver[key]
                for key, value in self.resolver.items()
                if key != "event"
            }
        operations = {
            name: {
                operation: count - earlier.operations[name][operation] for operation, count in counts.items()
            }
            for name, counts in self.operations.items()
        }
        stolen_s = max(now - earlier.stolen_s[host] for host, now in self.stolen_s.items())
        return Usage(client["elapsed_us"] / 1e6, processes, stolen_s, counters, operations)


async def take_reading(plan: Plan, deployment: Deployment) -> Reading:
    agents, hosts = deployment.agents, plan.network.hosts
    counting = [each for each in plan.processes if each.counts_operations]
    told = await together(
        *(agents[each.host].call("tell", name=each.name, until="operations") for each in counting)
    )
    controlled = [each for each in plan.processes if each.control_socket]
    counters = await together(
        *(agents[each.host].call("ask", socket=each.control_socket, line="stats") for each in controlled)
    )
    kernels = await together(*(kernel_counters(agents[host.name]) for host in hosts))
    accounts = await together(*(agent.call("usage") for agent in metered_agents(deployment)))
    processes = combined(account["processes"] for account in accounts)
    return Reading(
        time_ns=accounts[list(agents).index(plan.network.near_hosts[0])]["time_ns"],
        processes={name: ProcessUsage(waited_s=None, **each) for name, each in processes.items()},
        stolen_s={
            host.name: kernel["stolen"] / TICKS_PER_S for host, kernel in zip(hosts, kernels, strict=True)
        },
        # A client counts its own.
        socket_drops=sum(
            kernel["UdpRcvbufErrors"]
            for host, kernel in zip(hosts, kernels, strict=True)
            if host.role != "client"
        ),
        reassembled=sum(
            kernel["IpReasmOKs"]
            for host, kernel in zip(hosts, kernels, strict=True)
            if host.role == "resolver"
        ),
        resolver=combined(map(json.loads, counters)),
        operations=combined(
            {each.name: said["operations"]} for each, said in zip(counting, told, strict=True)
        )
        or {},
    )


async def kernel_counters(agent: Agent) -> Counter[str]:
    """Over both versions of IP. Those that start with `Device` are of all devices but loopback."""
    files = ["stat", "net/snmp", "net/netstat", "net/snmp6", "net/dev"]
    stat, over_ipv4, extended, over_ipv6, devices = await agent.call(
        "read", paths=[f"/proc/{name}" for name in files]
    )
    counters = Counter(stolen=int(stat.split(maxsplit=9)[8]))
    lines = [line.split() for line in (over_ipv4 + (extended or "")).splitlines()]
    for (group, *keys), (_, *values) in zip(lines[::2], lines[1::2], strict=True):
        counters.update(
            {group.removesuffix(":") + key: int(value) for key, value in zip(keys, values, strict=True)}
        )
    for key, value in map(str.split, (over_ipv6 or "").splitlines()):
        counters[key.replace("6", "", 1)] += int(value)
    for name, _, columns in (line.partition(":") for line in (devices or "").splitlines()[2:]):
        if name.strip() != "lo":
            counters.update({key: int(columns.split()[place]) for key, place in _DEVICE_COLUMNS.items()})
    return counters
