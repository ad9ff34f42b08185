"""The testbed's hosts and wires, as one shell script.

Each link is two veth pairs, with the shaper relaying between their inner ends:

    asker's namespace ── linkN-a │ shaper │ linkN-s ── server's namespace

A bare link is one pair, from host to host.
"""

import shlex
from collections.abc import Mapping
from ipaddress import ip_address

from pqlab.backends import sysctls
from pqlab.backends.shaper import interfaces
from pqlab.testbed.plan import Network

_NO_IPV6 = "if [ -e /proc/sys/net/ipv6 ]; then echo 1 >/proc/sys/net/ipv6/conf/default/disable_ipv6; fi"
# No link-local addresses, and so no router solicitations.
_IPV6_SYSCTLS = {
    "ipv6/conf/default/addr_gen_mode": "1",
    "ipv6/icmp/ratemask": "0",
    "ipv6/ip6frag_high_thresh": str(256 << 20),
}
# Linux gives up on a datagram once 64 later fragments have passed it, which would be loss that nobody asked for.
_REORDERING_SYSCTLS = {"ipv4/ipfrag_max_dist": "0"}


def addresses_of(network: Network) -> dict[str, str]:
    """From the benchmarking ranges (RFC 2544, RFC 5180). A host has the same on each of its links."""
    base = ip_address("2001:2::" if network.ipv6 else "198.18.0.0")
    return {host.name: host.known_as or str(base + number) for number, host in enumerate(network.hosts, 1)}


def setup_script(network: Network) -> str:
    """Runs in the shaper's namespace, and leaves a namespace file per host in the working folder."""
    addresses, tcp = addresses_of(network), network.tcp
    at_once, on_link = (" nodad", " onlink") if network.ipv6 else ("", "")
    commands = {host.name: ["link set lo up"] for host in network.hosts}
    offloads: dict[str, list[str]] = {host: [] for host in commands}
    hub = []
    for number, link in enumerate(network.links):
        device, mtu = f"link{number}", link.impairment.mtu
        route = f"congctl {tcp.congestion_control} initcwnd {tcp.initial_window}"
        route += f" advmss {link.mss}" if link.mss else ""
        macs = {
            host: f"02:00:00:{number >> 8:02x}:{number & 255:02x}:0{side}"
            for side, host in enumerate((link.asker, link.server), 1)
        }
        ends = [f"name {device} address {mac} mtu {mtu} netns ./{end}.net" for end, mac in macs.items()]
        if link.is_bare:
            hub.append("link add {} type veth peer {}".format(*ends))
        else:
            for inner, interface in zip(ends, interfaces(network, link), strict=True):
                hub += [f"link add {interface} mtu {mtu} type veth peer {inner}", f"link set {interface} up"]
        for end in macs:
            peer = link.peer_of(end)
            commands[end] += [
                f"link set {device} gso_max_segs 1 up",
                f"address add {addresses[end]} dev {device}{at_once}",
                f"neighbour add {addresses[peer]} lladdr {macs[peer]} dev {device} nud permanent",
                f"route add {addresses[peer]} dev {device} {route}",
            ]
            offloads[end].append(f"ethtool -K {device} tx off tso off gso off gro off >/dev/null")
    lines = ["set -e", _NO_IPV6]
    for host in network.hosts:
        commands[host.name] += [f"address add {address} dev lo{at_once}" for address in host.aliases]
        # A packet for any other address then reaches the shaper, which drops it and reports it. With bare links alone,
        # it has no route.
        links = [link for link in network.links_of(host.name) if not link.is_bare]
        if links and not host.refuses_strays:
            via = f"{addresses[links[0].peer_of(host.name)]} dev link{network.links.index(links[0])}"
            commands[host.name].append(f"route add default via {via}{on_link}")
        pinned = sysctls.PINNED | {"ipv4/ip_local_port_range": "{} {}".format(*host.ports)}
        pinned |= _REORDERING_SYSCTLS if any(link.impairment.reorder for link in network.links) else {}
        pinned |= {"ipv4/tcp_fastopen": "3"} if host.uses_fast_open else {}
        pinning = pin_commands(pinned | _IPV6_SYSCTLS) if network.ipv6 else [_NO_IPV6, *pin_commands(pinned)]
        lines += [f": >{host.name}.net", f"unshare --net={host.name}.net {_shell(pinning)}"]
    lines.append(_batch(hub))
    lines += [
        f"nsenter --net={host}.net {_shell([*offloads[host], _batch(own)])}" for host, own in commands.items()
    ]
    if shaped := network.shaped_links:
        lines.append(_until_up([interface for link in shaped for interface in interfaces(network, link)]))
    for number, link in enumerate(network.links):
        for end in (link.asker, link.server) if link.is_bare else ():
            lines.append(f"nsenter --net={end}.net {_shell([_until_up([f'link{number}'])])}")
    return "\n".join(lines)


def pin_commands(pinned: Mapping[str, str]) -> list[str]:
    paths = {f"/proc/sys/net/{key}": value for key, value in pinned.items()}
    return [f"[ ! -e {path} ] || echo {value} >{path}" for path, value in paths.items()]


def _until_up(devices: list[str]) -> str:
    """The end of a veth pair that was set up first drops what it sends until a kernel worker sees its carrier.

    A busy machine can keep that worker waiting for longer than a testbed takes to start.
    """
    states = _batch([f"link show dev {interface}" for interface in devices])
    return f"until [ \"$({states} | grep -c 'state UP')\" = {len(devices)} ]; do sleep 0.02; done"


def _batch(commands: list[str]) -> str:
    return f"printf '%s\\n' {shlex.join(commands)} | ip -batch -"


def _shell(lines: list[str]) -> str:
    return shlex.join(["sh", "-ec", "\n".join(lines)])
