"""Tries two pods on the cluster: what its nodes and images are, and whether Chaos Mesh really delays a packet."""

import re
from dataclasses import dataclass
from typing import Any

from pqlab.backends import processes, sysctls
from pqlab.backends.kubernetes.cluster import Cluster
from pqlab.backends.kubernetes.options import Options
from pqlab.backends.kubernetes.release import RESOLVER, Release
from pqlab.backends.kubernetes.shell import Shell
from pqlab.backends.kubernetes.values import link_values
from pqlab.experiment.quantities import show_duration
from pqlab.experiment.settings import Link
from pqlab.servers import SERVERS
from pqlab.system.errors import PqlabError

# So long that no busy node passes for a working shaper. The MTU is one that every pod network carries.
_CANARY = Link.model_validate({"delay": "100ms", "mtu": 576})


@dataclass(frozen=True)
class Survey:
    shaper: str
    # Why it is not Chaos Mesh, where that was open.
    passed_over: str | None
    # The pod network's.
    mtu: int
    machine: dict[str, Any]
    sysctls: dict[str, str]
    versions: dict[str, str]


async def describe_node(shell: Shell) -> tuple[dict[str, Any], dict[str, str], int]:
    """The machine, as provenance gives it; the TCP sysctls; the pod's MTU."""
    facts = dict(line.split("=", 1) for line in await shell.lines("facts", *sysctls.RECORDED))
    machine = {
        "cpu": facts["cpu"] or facts["architecture"],
        "architecture": facts["architecture"],
        "avx2": facts["avx2"] == "1",
        "cores": int(facts["cores"]),
        "kernel": facts["kernel"],
    }
    return machine, sysctls.recorded(facts), int(facts["mtu"])


async def survey(cluster: Cluster, options: Options, absence: str | None) -> Survey:
    """`absence` is what `chaos.absence` said."""
    if options.shaper == "chaos-mesh" and absence:
        raise PqlabError(f"the shaper chaos-mesh was asked for, but {absence}")
    other = "none" if options.restricted else "builtin"
    is_open = options.shaper in ("auto", "chaos-mesh")
    shaper = (other if absence else "chaos-mesh") if is_open else options.shaper
    values = {
        "runner": {"enabled": True, "preflight": True},
        "shaper": shaper,
        "chaos": {"enabled": False},
        "clients": 1,
        "links": {"client": link_values(_CANARY, 0)},
    }
    release = Release(cluster, options, "preflight")
    try:
        await release.start(values, {"client": {}, RESOLVER: {}})
        # Only the resolver's pod keeps the network's own MTU.
        machine, kernel, mtu = await release.guard(describe_node(release.shells[RESOLVER]), "the preflight")
        versions = await release.guard(_versions(release.shells["client"]), "the preflight")
        if shaper == "chaos-mesh" and (absence := await _why_chaos_fails(release)):
            if options.shaper == "chaos-mesh":
                raise PqlabError(f"the shaper chaos-mesh was asked for, but does not work: {absence}")
            shaper = other
    finally:
        await release.close()
    return Survey(shaper, absence if is_open else None, mtu, machine, kernel, versions)


async def _versions(shell: Shell) -> dict[str, str]:
    [catalogue] = await shell.events("sh", "-c", "pqdns catalogue | tr -d '\\n'")
    versions: dict[str, str] = catalogue["versions"]
    for server in SERVERS.values():
        said = " ".join(await shell.lines(server.program_name, server.version_option))
        if not (number := re.search(r"\d+\.\d+\.\d+", said)):
            raise PqlabError(f"{server.program_name} in the servers image gave no version: {said}")
        versions[server.id] = number.group()
    return versions


async def _why_chaos_fails(release: Release) -> str | None:
    options = [f"--peer={release.address(RESOLVER)}", "--measure=path", *processes.probe_options(_CANARY)]
    try:
        await release.guard(release.shells[RESOLVER].events("await", "echo", "ready"), "the preflight")
        await release.inject(loss=False)
        probing = release.shells["client"].events("pqdns", "probe", *options)
        [path] = await release.guard(probing, "the preflight")
    except PqlabError as error:
        return str(error)
    # Half the round trip would mean that one direction was left alone.
    if (delay_us := path["rtt_min_us"] // 2) < 0.9 * _CANARY.delay_us:
        asked, measured = show_duration(_CANARY.delay_us), show_duration(delay_us)
        return f"Chaos Mesh reported a delay of {asked} as injected, but probes measured {measured}"
    return None
