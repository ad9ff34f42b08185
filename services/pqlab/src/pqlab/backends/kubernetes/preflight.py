"""Tries two pods on the cluster: what its nodes and images are, and whether Chaos Mesh really delays a packet."""

import json
import tempfile
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from pqlab.backends.kubernetes import faults
from pqlab.backends.kubernetes.cluster import Cluster
from pqlab.backends.kubernetes.deployment import KubernetesDeployment
from pqlab.backends.kubernetes.node import describe_node, pod_mtu
from pqlab.backends.kubernetes.options import Options
from pqlab.parsing.quantities import show_duration
from pqlab.pqdns.catalogue import load_catalogue
from pqlab.programs.registry import shipped_programs
from pqlab.programs.versions import version_command, version_in
from pqlab.system.errors import PqlabError
from pqlab.testbed import probes
from pqlab.testbed.agent import Agent
from pqlab.testbed.checks import Check, program_check
from pqlab.testbed.limits import STEP_LIMIT_S
from pqlab.testbed.plan import Host, Impairment, Link, Network

# So long that no busy node passes for a working shaper. The MTU is one that every pod network carries.
_CANARY = Link(
    "canary",
    "client",
    "resolver",
    "client",
    "canary",
    Impairment.model_validate({"delay": "100ms", "mtu": 576}),
)
CANARY_NETWORK = Network(
    [Host(_CANARY.far, "client", image="servers"), Host(_CANARY.near, "resolver")], [_CANARY]
)


@dataclass(frozen=True)
class Survey:
    # Those that a run may take, the preferred one first.
    shapers: Sequence[str]
    # Why Chaos Mesh is not among them, where that was open.
    passed_over: str | None
    # The pod network's.
    mtu: int
    machine: dict[str, Any]
    sysctls: dict[str, str]
    versions: dict[str, str]
    has_ipv6: bool


def tool_checks() -> list[Check]:
    return [program_check(name, f"install {name}, and put it on the path") for name in ("kubectl", "helm")]


@asynccontextmanager
async def canary(
    cluster: Cluster, options: Options, shaper: str, network: Network = CANARY_NETWORK
) -> AsyncIterator[KubernetesDeployment]:
    with tempfile.TemporaryDirectory(prefix="pqlab-") as folder:
        Path(folder, "logs").mkdir()
        pods = KubernetesDeployment(network, Path(folder), cluster, options, shaper, "preflight")
        try:
            await pods.open()
            yield pods
        finally:
            await pods.close()


async def survey(cluster: Cluster, options: Options, absence: str | None) -> Survey:
    """`absence` is what `chaos.absence` said."""
    if options.shaper == "chaos-mesh" and absence:
        raise PqlabError(f"the shaper chaos-mesh was asked for, but {absence}")
    other = "none" if options.restricted else "builtin"
    is_open = options.shaper in ("auto", "chaos-mesh")
    shaper = (other if absence else "chaos-mesh") if is_open else options.shaper
    async with canary(cluster, options, shaper) as pods:
        has_ipv6 = pods.has_ipv6
        # Only a near host keeps the network's own MTU.
        near, far = pods.agents[_CANARY.near], pods.agents[_CANARY.far]
        machine, kernel = await pods.guard(describe_node(near), "the preflight", STEP_LIMIT_S)
        mtu = await pods.guard(pod_mtu(near), "the preflight", STEP_LIMIT_S)
        versions = await pods.guard(_versions(far), "the preflight", STEP_LIMIT_S)
        if shaper == "chaos-mesh" and (absence := await why_no_delay(pods, "Chaos Mesh")):
            if options.shaper == "chaos-mesh":
                raise PqlabError(f"the shaper chaos-mesh was asked for, but does not work: {absence}")
            shaper = other
    has_choice = options.shaper == "auto" and shaper == "chaos-mesh" and not options.restricted
    shapers = [shaper, other] if has_choice else [shaper]
    return Survey(shapers, absence if is_open else None, mtu, machine, kernel, versions, has_ipv6)


async def _versions(agent: Agent) -> dict[str, str]:
    versions: dict[str, str] = json.loads("".join(await agent.run("versions", ["pqdns", "catalogue"])))[
        "versions"
    ]
    for part in ("pqdns", "liboqs"):
        if versions[part] != (ours := load_catalogue().versions[part]):
            cause = f"the images have {part} {versions[part]}, but zones are signed here with {ours}"
            raise faults.Named(cause, "build the images from this checkout")
    for program in (*shipped_programs().servers.values(), *shipped_programs().resolvers.values()):
        asking = ["sh", "-c", '"$@" 2>&1', "sh", *version_command(program)]
        versions[program.id] = version_in(program, " ".join(await agent.run("versions", asking)))
    return versions


async def image_digests(cluster: Cluster, options: Options, images: Sequence[str]) -> dict[str, str]:
    """Starts each, so one that cannot be pulled is found before any trial."""
    far, near = CANARY_NETWORK.hosts
    network = replace(CANARY_NETWORK, hosts=[replace(far, guest_images=images), near])
    async with canary(cluster, options, "none", network) as pods:
        return pods.digests_on(far.name)


async def why_no_delay(pods: KubernetesDeployment, shaper: str) -> str | None:
    try:
        await pods.guard(
            pods.agents[_CANARY.near].start(probes.echo(_CANARY.near, ipv6=False)),
            "the preflight",
            STEP_LIMIT_S,
        )
        await pods.phase(loss=False, record=False)
        path = await pods.guard(
            probes.probe(pods.agents[_CANARY.far], _CANARY, "path"), "the preflight", STEP_LIMIT_S
        )
    except PqlabError as error:
        return str(error)
    # Half the round trip would mean that one direction was left alone.
    if (delay_us := path["rtt_min_us"] // 2) < 0.9 * _CANARY.impairment.delay_us:
        asked, measured = show_duration(_CANARY.impairment.delay_us), show_duration(delay_us)
        return f"{shaper} reported a delay of {asked} as injected, but probes measured {measured}"
    return None
