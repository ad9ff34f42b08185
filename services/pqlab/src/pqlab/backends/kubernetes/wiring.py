"""What each pod is told of its links. charts/testbed/files/wire.sh is the other end."""

import shlex
from collections.abc import Mapping
from dataclasses import dataclass

from pqlab.backends import shaper
from pqlab.testbed.plan import Host, Link, Network, Process

# Relays take ports from the first on. No link carries them.
FIRST_RELAY_PORT, RELAY_PORTS = 7168, 256


def serves_fast_open(host: Host) -> bool:
    """A pod may ask by TCP Fast Open as it is. To serve it, a sysctl must change."""
    return host.uses_fast_open and host.role == "server"


@dataclass(frozen=True)
class Wiring:
    network: Network
    # builtin, chaos-mesh or none.
    shaper: str
    restricted: bool
    # Whether pqlab drives the pods. It then knows all that they may talk to, and judges the pod network.
    is_driven: bool

    def shaped_links(self, host: str) -> list[Link]:
        return [link for link in self.network.shaped_links if link.near == host and self.shaper == "builtin"]

    def observed_links(self, host: str) -> list[Link]:
        """The chart's `testbed.hasTap` gives a pod with either kind its container."""
        if self.restricted or (self.shaper == "builtin" and not self.is_driven):
            return []
        links = self.network.links_of(host)
        return [link for link in links if not link.is_bare and link not in self.shaped_links(host)]

    def shaping(self, host: str) -> Process:
        return self._tap(
            host, self.shaped_links(host), {"pod": {"interface": "eth0", "address": f"@{host}@"}}
        )

    def observing(self, host: str) -> Process:
        more = {"observe": True, "settle": {"socket": shaper.SOCKET, "quiet_us": self.blind_quiet_us}}
        return self._tap(host, self.observed_links(host), more)

    def _tap(self, host: str, links: list[Link], more: Mapping[str, object]) -> Process:
        # One capture is enough.
        captures = host == self.network.near_hosts[0] and any(link.near == host for link in links)
        return shaper.shaper(self.network, links, host, more if captures else {**more, "pcap": None})

    @property
    def blind_quiet_us(self) -> int:
        """Who cannot see the packets in flight must also wait for one of them to cross and be answered."""
        links = [link.impairment for link in self.network.links]
        sending_us = [link.mtu * 8_000_000 // link.rate_bps if link.rate_bps else 0 for link in links]
        crossing_us = max(
            link.delay_us + link.jitter_us + more for link, more in zip(links, sending_us, strict=True)
        )
        return self.network.reply_us + 2 * crossing_us

    def variables(self, host: Host, addresses: Mapping[str, str]) -> str:
        """As bash assigns them. Empty where the pod may wire nothing."""
        if self.restricted:
            return ""
        tcp, links = self.network.tcp, self.network.links_of(host.name)
        known_as = {each.name: each.known_as for each in self.network.hosts}

        def row(link: Link) -> str:
            peer, from_asker, from_server = link.peer_of(host.name), *shaper.interfaces(self.network, link)
            # What is sent into one end of a veth pair is read from the other.
            devices = (from_server, from_asker) if host.name == link.asker else (from_asker, from_server)
            action = "redirect" if link in self.shaped_links(host.name) else "mirror"
            tapped = (
                (action, *devices) if action == "redirect" or link in self.observed_links(host.name) else ()
            )
            mtu = link.impairment.mtu
            fields = [
                link.name,
                addresses[peer],
                known_as[peer] or addresses[peer],
                mtu,
                link.mss or mtu - 40,
                *tapped,
            ]
            return " ".join(map(str, fields))

        # A near host's own links differ, so only their routes have an MTU.
        is_far = host.name not in self.network.near_hosts
        values = {
            "links": "\n".join(map(row, links)),
            "own_mtu": max(link.impairment.mtu for link in links) if links and is_far else "",
            "tcp_options": f"congctl {tcp.congestion_control} initcwnd {tcp.initial_window}",
            "members": " ".join(addresses.values()) if self.is_driven else "",
            "metrics_ports": " ".join(map(str, host.metrics_ports.values())),
            "aliases": " ".join(host.aliases),
            "refuses_strays": "yes" if host.refuses_strays else "",
            "fast_open": "yes" if serves_fast_open(host) else "",
            "relay_ports": f"{FIRST_RELAY_PORT} {0x10000 - RELAY_PORTS:#x}",
        }
        return "".join(f"{name}={shlex.quote(str(value))}\n" for name, value in values.items())
