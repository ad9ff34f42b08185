"""All that a backend and the driver know of a testbed.

A host's address is known only once it runs, so commands and texts write it as `@NAME@`.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from pqlab.experiment.settings import Link as Impairment
from pqlab.experiment.settings import Tcp
from pqlab.programs.program import Control

__all__ = [
    "Client",
    "FirstQuery",
    "Host",
    "Impairment",
    "Link",
    "Network",
    "Plan",
    "Process",
    "Readiness",
    "Relay",
    "Steering",
    "Tcp",
]

Files = Mapping[str, Path | str]


@dataclass(frozen=True)
class Host:
    name: str
    role: Literal["client", "resolver", "server"]
    image: str = "pqdns"
    # Where its peers must find it, whatever address the backend has for it.
    known_as: str | None = None
    # More addresses, which only it can reach.
    aliases: Sequence[str] = ()
    # A packet for an address outside the testbed is refused at once. Otherwise it is dropped, and fails the trial.
    refuses_strays: bool = False
    # Its kernel sends or takes data in a SYN (RFC 7413).
    uses_fast_open: bool = False
    # Records know a socket by its port, so hosts of one role must have none in common.
    ports: tuple[int, int] = (10_000, 65_535)
    # For Prometheus, by name.
    metrics_ports: Mapping[str, int] = field(default_factory=dict)
    # Users' images, each for the processes that name it.
    guest_images: Sequence[str] = ()


@dataclass(frozen=True)
class Link:
    name: str
    asker: str
    server: str
    # The end from which it is probed. Its other end is the near one, where a backend may shape it.
    far: str
    # What samples and traces call it. Links of one kind may share it.
    label: str
    # Of each direction.
    impairment: Impairment
    seed: int = 0
    mss: int | None = None
    # Whether its usual traffic includes TCP.
    carries_tcp: bool = False
    # Nothing shapes or watches it, so its hosts alone limit what it carries. Only its MTU counts.
    is_bare: bool = False

    @property
    def near(self) -> str:
        return self.peer_of(self.far)

    @property
    def directions(self) -> tuple[str, str]:
        """As a packet log names them: away from the near end, and towards it."""
        return ("request", "reply") if self.near == self.asker else ("reply", "request")

    def peer_of(self, host: str) -> str:
        return self.server if host == self.asker else self.asker


@dataclass(frozen=True)
class Network:
    hosts: Sequence[Host]
    links: Sequence[Link]
    tcp: Tcp = field(default_factory=Tcp)
    ipv6: bool = False
    pcap: bool = False
    # The packet log shows what packets carry, as no process logs its messages.
    logs_payloads: bool = False
    # How long after a request arrived its replies may still begin.
    reply_us: int = 0
    # For a backend that has a place for them.
    labels: Mapping[str, str] = field(default_factory=dict)

    def links_of(self, host: str) -> list[Link]:
        return [link for link in self.links if host in (link.asker, link.server)]

    @property
    def shaped_links(self) -> list[Link]:
        return [link for link in self.links if not link.is_bare]

    @property
    def near_hosts(self) -> list[str]:
        return list(dict.fromkeys(link.near for link in self.links))


@dataclass(frozen=True)
class Readiness:
    """How to tell that another's program is ready: it prints a text, then a command ends well. One may be missing."""

    within_us: int
    log: str | None = None
    command: Sequence[str] = ()


@dataclass(frozen=True)
class Process:
    """A daemon. Its name is its log's, and figures of processes that share a name are added up."""

    name: str
    host: str
    command: Sequence[str]
    # Below its host's, and with these files in it.
    folder: str = "."
    files: Files = field(default_factory=dict)
    environment: Mapping[str, str] = field(default_factory=dict)
    run_from_copy: bool = False
    # Without one it is ours, and reports its readiness and its statistics.
    readiness: Readiness | None = None
    # One of its host's guest images, where the backend has images.
    image: str | None = None
    # More files, which must be copies: through a link it could reach files that its hash does not cover.
    brought: Mapping[str, Path] = field(default_factory=dict)
    # Logs of JSON lines that it writes for the trial's folder.
    records: Sequence[str] = ()
    counts_operations: bool = False
    # The socket by which our resolver is made to forget, and gives its counters.
    control_socket: str | None = None


@dataclass(frozen=True)
class Steering:
    """The driver answers the client on `listen`, as the resolver cannot do all that the client asks."""

    listen: str
    resolver: Process
    # Another's resolver's. None for ours.
    control: Control | None
    # Our resolver's socket, or that of the sidecar behind another's. It must hear the client too.
    socket: str | None
    # They can forget only by a restart.
    proxies: Sequence[Process]
    # `pqdns client` without its files, for the resolver's own host.
    priming: Sequence[str]


@dataclass(frozen=True)
class FirstQuery:
    """Shows that a user's program answers at all. The process that it asks is then restarted."""

    program: str
    command: Sequence[str]
    asked: Process
    # Others that may be to blame.
    behind: Sequence[Process] = ()


@dataclass(frozen=True)
class Relay:
    """Makes a host's socket appear in another's folder. No link carries what is said there."""

    socket: str
    owner: str
    user: str


@dataclass(frozen=True)
class Client:
    """Several take the queries in turn."""

    host: str
    # `pqdns client`, without its files and its pace.
    command: Sequence[str]
    # The options of priming, and of the other phases.
    priming: Sequence[str]
    pace: Sequence[str]
    # If it asks one query at a time, the socket that tells when the resolver is idle.
    settles_by: str
    is_open_loop: bool = False
    # More options for the measured phase alone.
    measured: Sequence[str] = ()


@dataclass(frozen=True)
class Plan:
    network: Network
    # A host starts its own in this order, and stops them in reverse.
    processes: Sequence[Process]
    # These four are for the driver's workload. A plan whose kind sends its own queries has none.
    clients: Sequence[Client] = ()
    relays: Sequence[Relay] = ()
    timeout_us: int = 0
    tolerance_us: int = 0
    # What takes the place of the processes with these names, when the zones change.
    successors: Sequence[Process] = ()
    # How long after the last answer a server may still hold a response back, while its link is quiet.
    trailing_s: float = 0
    steering: Steering | None = None
    first_queries: Sequence[FirstQuery] = ()
    # The server's host that each of the resolver's proxies asks, by the proxy's ADDRESS:PORT.
    proxies: Mapping[str, str] = field(default_factory=dict)
