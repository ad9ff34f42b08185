"""Which networks a surveyed cluster can build, and with which shaper."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from pqlab.backends.kubernetes import chaos
from pqlab.backends.kubernetes.preflight import Survey
from pqlab.system.errors import PqlabError
from pqlab.testbed.plan import Impairment, Link, Network, Tcp

_RESTRICTED = "under podSecurity: restricted"
_IP_AND_TCP_HEADERS = 40
# Each is a pod, and each of its links is probed.
MAX_SERVERS = 32
# Of one pod. The chart's networkchaos.yaml gives the reason.
MAX_CHAOS_LINKS = 6
_LARGEST_MTU = 65_535


@dataclass(frozen=True)
class Support:
    found: Survey
    # The preferred one first, and the one that can do most last.
    shapers: Sequence[str]
    restricted: bool

    @property
    def default_mtu(self) -> int:
        """A restricted pod has the network's, whatever that is."""
        return min(self.found.mtu, _LARGEST_MTU if self.restricted else Impairment().mtu)

    def fitted(self, network: Network) -> Network:
        """An MTU that the experiment names is kept, or is `unsupported`: results must be what their labels say."""

        def fitted(link: Link) -> Link:
            if "mtu" in link.impairment.model_fields_set or link.impairment.mtu == self.default_mtu:
                return link
            return replace(link, impairment=link.impairment.model_copy(update={"mtu": self.default_mtu}))

        return replace(network, links=list(map(fitted, network.links)))

    def choose(self, networks: Sequence[Network], begun_with: str | None) -> tuple[str, str | None]:
        """One shaper for all of them, so that they can be compared. Also why it is not the preferred one."""
        if begun_with and begun_with not in self.shapers:
            raise PqlabError(
                f"it began with the shaper {begun_with}, and the cluster now has {self.shapers[0]}"
            )
        preferred, ablest = self.shapers[0], self.shapers[-1]
        if begun_with and begun_with != preferred:
            return begun_with, "the run began without it"
        for network in (each for each in networks if not self._refusal(each, ablest) and not begun_with):
            if reason := self._refusal(network, preferred):
                return ablest, reason
        return preferred, None

    def unsupported(self, network: Network) -> str | None:
        return self._refusal(network, self.shapers[-1])

    def _refusal(self, network: Network, shaper: str) -> str | None:
        if network.ipv6:
            wired, absent = "pods are wired over IPv4 alone", "this cluster gives pods no IPv6 address"
            return f"ip_version: {wired if self.found.has_ipv6 else absent}; use the local backend"
        if (servers := sum(host.role == "server" for host in network.hosts)) > MAX_SERVERS:
            limit = f"a testbed has at most {MAX_SERVERS}, and this one {servers}"
            return f"on Kubernetes each name server is a pod: {limit}; use the local backend"
        busiest = max(len(network.links_of(host)) for host in network.near_hosts)
        if shaper == "chaos-mesh" and busiest > MAX_CHAOS_LINKS:
            return f"Chaos Mesh shapes {MAX_CHAOS_LINKS} links of a pod; the resolver's {busiest} need the built-in shaper"
        for link in self.fitted(network).links:
            if reason := self._size_refusal(link) or self._shaper_refusal(link.name, link.impairment, shaper):
                return reason
        return _needs_capabilities(network) if self.restricted else None

    def _size_refusal(self, link: Link) -> str | None:
        mtu, carried = link.impairment.mtu, self.found.mtu
        if mtu > carried or (self.restricted and mtu != self.default_mtu):
            fixed = f", which cannot be changed {_RESTRICTED}" if self.restricted else ""
            return f"this cluster's pod network has an MTU of {carried}{fixed}; set link.mtu to that"
        if link.mss and link.mss > (largest := mtu - _IP_AND_TCP_HEADERS):
            return f"this cluster's pod network has an MTU of {carried}; set tcp.mss to {largest} or less"
        return None

    def _shaper_refusal(self, name: str, link: Impairment, shaper: str) -> str | None:
        if shaper != "builtin" and link.beyond_plain_loss:
            return f"link.{link.beyond_plain_loss[0]} needs the built-in shaper, not {shaper}"
        if shaper == "chaos-mesh":
            return chaos.unsupported(name, link)
        if shaper == "none" and (link.delay_us or link.rate_bps or link.loss):
            cause = f" ({_RESTRICTED}, and {self.found.passed_over})" if self.found.passed_over else ""
            return f"there is no shaper{cause}, so links can have no delay, rate or loss"
        return None


def _needs_capabilities(network: Network) -> str | None:
    if network.tcp != Tcp():
        return f"{_RESTRICTED}, the tcp settings cannot be applied"
    if any(host.uses_fast_open for host in network.hosts):
        return f"{_RESTRICTED}, a pod cannot turn TCP Fast Open on"
    if network.pcap or network.logs_payloads:
        return f"{_RESTRICTED}, packets cannot be captured"
    if any(host.aliases or host.known_as or host.refuses_strays for host in network.hosts):
        return f"{_RESTRICTED}, a pod cannot be given other addresses or routes"
    if any(link.carries_tcp and link.impairment.loss for link in network.links):
        return f"{_RESTRICTED}, segmentation offload stays on, so TCP would not lose single packets"
    return None
