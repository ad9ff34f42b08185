"""What a pod can see of its node, and of its own cgroup under either version."""

import json
from typing import Any

from pqlab.backends import sysctls
from pqlab.backends.cpu import describe_cpu
from pqlab.testbed.agent import Agent


async def describe_node(agent: Agent) -> tuple[dict[str, Any], dict[str, str]]:
    """The machine, as provenance gives it, and the TCP sysctls."""
    architecture, kernel, cores = await agent.run("node", ["sh", "-c", "uname -m; uname -r; nproc"])
    paths = ["/proc/cpuinfo", *(f"/proc/sys/net/{key}" for key in sysctls.RECORDED)]
    cpuinfo, *values = (text or "" for text in await agent.call("read", paths=paths))
    machine = describe_cpu(cpuinfo, architecture) | {"cores": int(cores), "kernel": kernel}
    return machine, sysctls.recorded(dict(zip(sysctls.RECORDED, values, strict=True)))


async def pod_mtu(agent: Agent) -> int:
    """Cilium leaves room for its tunnel on the default route, and not on the device."""
    [device] = await agent.call("read", paths=["/sys/class/net/eth0/mtu"])
    [routes] = await agent.run("node", ["ip", "-json", "-4", "route", "show", "default"])
    metrics = (each for route in json.loads(routes) for each in route.get("metrics", []))
    return min([int(device), *(each["mtu"] for each in metrics if "mtu" in each)])


async def _cgroup_counters(agent: Agent, *files: str) -> dict[str, int]:
    texts = await agent.call("read", paths=[f"/sys/fs/cgroup/{file}" for file in files])
    return {key: int(value) for text in texts for key, value in map(str.split, (text or "").splitlines())}


async def throttled_us(agent: Agent) -> int | None:
    """For how long a CPU limit held the container up."""
    counters = await _cgroup_counters(agent, "cpu.stat", "cpu/cpu.stat")
    return (
        counters["throttled_time"] // 1000 if "throttled_time" in counters else counters.get("throttled_usec")
    )


async def ran_out_of_memory(agent: Agent) -> bool:
    return bool((await _cgroup_counters(agent, "memory.events", "memory/memory.oom_control")).get("oom_kill"))
