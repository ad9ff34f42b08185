"""The testbed's hosts and wires, as one shell script.

Each link is two veth pairs, with the shaper relaying between their inner ends:

    asker's namespace ── NAME-a │ shaper │ NAME-s ── server's namespace
"""

import shlex
from collections.abc import Mapping
from dataclasses import dataclass
from typing import get_args

from pqlab.experiment.settings import Link, LinkName, Tcp

RESOLVER = "resolver"
# What TCP and IP do must not depend on the machine's own settings.
PINNED_SYSCTLS = {
    "ipv4/tcp_congestion_control": "reno",
    "ipv4/tcp_no_metrics_save": "1",
    "ipv4/tcp_slow_start_after_idle": "1",
    "ipv4/tcp_timestamps": "1",
    "ipv4/tcp_sack": "1",
    "ipv4/tcp_ecn": "0",
    "ipv4/tcp_fastopen": "0",
    "ipv4/tcp_mtu_probing": "0",
    # Each exchange takes a port, which then rests: 12 s for UDP, and without reuse a minute for TCP.
    "ipv4/ip_local_port_range": "10000 65535",
    "ipv4/tcp_tw_reuse": "1",
    # Datagrams that lost a fragment stay for 30 s. Once they fill the default 4 MiB, no other is reassembled.
    "ipv4/ipfrag_high_thresh": str(256 << 20),
}
_NO_IPV6 = "if [ -e /proc/sys/net/ipv6 ]; then echo 1 >/proc/sys/net/ipv6/conf/default/disable_ipv6; fi"


@dataclass(frozen=True)
class End:
    host: str
    address: str
    mac: str
    # The other end of its veth pair, in the shaper's namespace.
    interface: str


def ends(link: LinkName) -> tuple[End, End]:
    """The asker's and the server's. The addresses are from the benchmarking range (RFC 2544)."""
    index = get_args(LinkName).index(link)
    hosts = (link, RESOLVER) if link == "client" else (RESOLVER, link)
    asker, server = (
        End(host, f"198.18.{index}.{side}", f"02:00:00:00:0{index}:0{side}", f"{link}-{letter}")
        for side, (host, letter) in enumerate(zip(hosts, "as", strict=True), 1)
    )
    return asker, server


def setup_script(links: Mapping[LinkName, Link], tcp: Tcp) -> str:
    """Runs in the shaper's namespace, and leaves a namespace file per host in the working folder."""
    hosts = {host: ["link set lo up"] for host in (RESOLVER, *links)}
    offloads: dict[str, list[str]] = {host: [] for host in hosts}
    hub = []
    route_options = f"congctl {tcp.congestion_control} initcwnd {tcp.initial_window}"
    for name, link in links.items():
        mss = f" advmss {tcp.mss}" if tcp.mss and name != "client" else ""
        for end, peer in (pair := ends(name), pair[::-1]):
            inner = f"name {name} address {end.mac} mtu {link.mtu} netns ./{end.host}"
            hub += [
                f"link add {end.interface} mtu {link.mtu} type veth peer {inner}",
                f"link set {end.interface} up",
            ]
            hosts[end.host] += [
                f"address add {end.address}/32 dev {name}",
                f"link set {name} gso_max_segs 1 up",
                f"neighbour add {peer.address} lladdr {peer.mac} dev {name} nud permanent",
                f"route add {peer.address} dev {name} {route_options}{mss}",
            ]
            # A packet for any other address then reaches the shaper, which drops it and reports it.
            if end.host != RESOLVER or name == "root":
                hosts[end.host].append(f"route add default via {peer.address} dev {name}")
            offloads[end.host].append(f"ethtool -K {name} tx off tso off gso off gro off >/dev/null")

    sysctls = [f"echo {value} >/proc/sys/net/{key}" for key, value in PINNED_SYSCTLS.items()]
    lines = ["set -e", _NO_IPV6]
    for host in hosts:
        lines += [f": >{host}", f"unshare --net={host} {_shell([_NO_IPV6, *sysctls])}"]
    lines.append(_batch(hub))
    lines += [f"nsenter --net={host} {_shell([*offloads[host], _batch(hosts[host])])}" for host in hosts]
    return "\n".join(lines)


def _batch(commands: list[str]) -> str:
    return f"printf '%s\\n' {shlex.join(commands)} | ip -batch -"


def _shell(lines: list[str]) -> str:
    return shlex.join(["sh", "-ec", "\n".join(lines)])
