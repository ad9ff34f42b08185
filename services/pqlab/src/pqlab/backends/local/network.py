"""The testbed's hosts and wires, as one shell script.

Each link is two veth pairs, with the shaper relaying between their inner ends:

    asker's namespace ── NAME-a │ shaper │ NAME-s ── server's namespace
"""

import shlex
from collections.abc import Mapping
from dataclasses import dataclass
from typing import get_args

from pqlab.backends import sysctls
from pqlab.backends.contract import Blueprint
from pqlab.experiment.settings import LinkName

RESOLVER = "resolver"
_NO_IPV6 = "if [ -e /proc/sys/net/ipv6 ]; then echo 1 >/proc/sys/net/ipv6/conf/default/disable_ipv6; fi"
# No link-local addresses, and so no router solicitations.
_IPV6_SYSCTLS = {
    "ipv6/conf/default/addr_gen_mode": "1",
    "ipv6/icmp/ratemask": "0",
    "ipv6/ip6frag_high_thresh": str(256 << 20),
}
# Linux gives up on a datagram once 64 later fragments have passed it, which would be loss that nobody asked for.
_REORDERING_SYSCTLS = {"ipv4/ipfrag_max_dist": "0"}


@dataclass(frozen=True)
class End:
    host: str
    address: str
    mac: str
    # The other end of its veth pair, in the shaper's namespace.
    interface: str

    @property
    def dns(self) -> str:
        return endpoint(self.address, 53)


def endpoint(address: str, port: int) -> str:
    return f"[{address}]:{port}" if ":" in address else f"{address}:{port}"


def ends(blueprint: Blueprint, link: LinkName) -> tuple[End, End]:
    """The asker's and the server's. The addresses are from the benchmarking ranges (RFC 2544, RFC 5180).

    With no sidecar, nothing maps addresses, so a name server has the one that its zone's parent gives.
    """
    index, settings = get_args(LinkName).index(link), blueprint.settings
    hosts = (link, RESOLVER) if link == "client" else (RESOLVER, link)
    prefix = f"198.18.{index}." if settings.ip_version == "4" else f"2001:2:0:{index + 1}::"
    glue = (
        {}
        if settings.has_resolver_sidecar
        else {str(each.plan.level): each.addresses[0] for each in blueprint.zones}
    )
    asker, server = (
        End(host, glue.get(host, f"{prefix}{side}"), f"02:00:00:00:0{index}:0{side}", f"{link}-{letter}")
        for side, (host, letter) in enumerate(zip(hosts, "as", strict=True), 1)
    )
    return asker, server


def setup_script(blueprint: Blueprint) -> str:
    """Runs in the shaper's namespace, and leaves a namespace file per host in the working folder."""
    links, settings, tcp = blueprint.links, blueprint.settings, blueprint.settings.tcp
    is_ipv6 = settings.ip_version == "6"
    at_once = " nodad" * is_ipv6
    hosts = {host: ["link set lo up"] for host in (RESOLVER, *links)}
    offloads: dict[str, list[str]] = {host: [] for host in hosts}
    hub = []
    route_options = f"congctl {tcp.congestion_control} initcwnd {tcp.initial_window}"
    for name, link in links.items():
        mss = f" advmss {tcp.mss}" if tcp.mss and name != "client" else ""
        for end, peer in (pair := ends(blueprint, name), pair[::-1]):
            inner = f"name {name} address {end.mac} mtu {link.mtu} netns ./{end.host}"
            hub += [
                f"link add {end.interface} mtu {link.mtu} type veth peer {inner}",
                f"link set {end.interface} up",
            ]
            hosts[end.host] += [
                f"link set {name} gso_max_segs 1 up",
                f"address add {end.address} dev {name}{at_once}",
                f"neighbour add {peer.address} lladdr {peer.mac} dev {name} nud permanent",
                f"route add {peer.address} dev {name} {route_options}{mss}",
            ]
            # A packet for any other address then reaches the shaper, which drops it and reports it. A stock
            # resolver will try the real servers that a user's zone names, so it has no such route at all.
            if end.host != RESOLVER or (name == "root" and not settings.is_stock):
                hosts[end.host].append(
                    f"route add default via {peer.address} dev {name}{' onlink' * is_ipv6}"
                )
            offloads[end.host].append(f"ethtool -K {name} tx off tso off gso off gro off >/dev/null")
    if settings.is_stock and settings.has_resolver_sidecar:
        intercepted = (address for zone in blueprint.zones for address in zone.addresses)
        hosts[RESOLVER] += [f"address add {address} dev lo{at_once}" for address in intercepted]

    pinned = sysctls.PINNED | (_IPV6_SYSCTLS if is_ipv6 else {})
    pinned |= _REORDERING_SYSCTLS if any(link.reorder for link in links.values()) else {}
    pinning = pin_commands(pinned) if is_ipv6 else [_NO_IPV6, *pin_commands(pinned)]
    lines = ["set -e", _NO_IPV6]
    for host in hosts:
        lines += [f": >{host}", f"unshare --net={host} {_shell(pinning)}"]
    lines.append(_batch(hub))
    lines += [f"nsenter --net={host} {_shell([*offloads[host], _batch(hosts[host])])}" for host in hosts]
    lines.append(_until_up([end.interface for name in links for end in ends(blueprint, name)]))
    return "\n".join(lines)


def pin_commands(pinned: Mapping[str, str]) -> list[str]:
    paths = {f"/proc/sys/net/{key}": value for key, value in pinned.items()}
    return [f"[ ! -e {path} ] || echo {value} >{path}" for path, value in paths.items()]


def _until_up(interfaces: list[str]) -> str:
    """The end of a veth pair that was set up first drops what it sends until a kernel worker sees its carrier.

    A busy machine can keep that worker waiting for longer than a testbed takes to start.
    """
    states = _batch([f"link show dev {interface}" for interface in interfaces])
    return f"until [ \"$({states} | grep -c 'state UP')\" = {len(interfaces)} ]; do sleep 0.02; done"


def _batch(commands: list[str]) -> str:
    return f"printf '%s\\n' {shlex.join(commands)} | ip -batch -"


def _shell(lines: list[str]) -> str:
    return shlex.join(["sh", "-ec", "\n".join(lines)])
