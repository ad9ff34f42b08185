"""What the driver and the runner ask of a backend."""

from collections.abc import Awaitable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Protocol, TypeVar

from pqlab.testbed.agent import Agent
from pqlab.testbed.plan import Network, Relay
from pqlab.testbed.workspace import Workspace

_T = TypeVar("_T")
# A trial mostly waits.
TESTBEDS_PER_CORE = 3


@dataclass(frozen=True)
class LinkRecords:
    """The packets themselves are in the trial's packets.csv, if anything could watch the links."""

    stats: dict[str, Any]
    saw_packets: bool = True
    # What the backend adds to a trial's evidence.
    evidence: Mapping[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Session:
    """A user's command, with this process's terminal. Without one, a shell."""

    command: Sequence[str]
    # Where it looks names up, unless it is told otherwise.
    name_server: str
    variables: Mapping[str, str]
    # More variables, each the path of a file in the host's folder.
    files: Mapping[str, str]


class Deployment(Protocol):
    """One network's hosts and links. Each step raises `PqlabError` if a part of it fails."""

    @property
    def agents(self) -> Mapping[str, Agent]:
        """By host."""

    @property
    def guests(self) -> Mapping[tuple[str, str], Agent]:
        """By host and guest image, if the backend has images. Each shares its host's folder and network."""

    @property
    def addresses(self) -> Mapping[str, str]:
        """By host, once it is open."""

    @property
    def shapers(self) -> Sequence[Agent]:
        """Those whose daemon carries the packets, so that its waits for a core would pass for latency."""

    @property
    def observers(self) -> Sequence[Agent]:
        """Those whose daemon gets copies of them, with the kernel's times."""

    async def open(self) -> None: ...

    async def guard(self, work: Awaitable[_T], doing: str, limit_s: float) -> _T:
        """Awaits `work`, unless a host fails or the time is up."""

    async def relay(self, relay: Relay) -> None: ...

    async def visit(self, host: str, session: Session) -> int:
        """Its exit status, as a shell gives it. `close` ends what is left of it."""

    async def settling(self, host: str) -> list[str]:
        """The options by which `pqdns client` on that host waits for quiet links."""

    async def drain(self) -> None:
        """Waits until no packet is in flight."""

    async def phase(self, *, loss: bool, record: bool) -> bool:
        """Whether the links were built anew for it, so that earlier probes no longer vouch for them."""

    async def finish(self, answered_ns: int, tolerance_us: int, queries: int) -> LinkRecords:
        """Stops the shapers. `answered_ns` is when the last of the `queries` had ended."""

    async def close(self) -> None:
        """Leaves nothing running, whatever came before."""


@dataclass(frozen=True)
class Platform:
    """What testbeds run on, where that is not this machine and its programs."""

    machine: dict[str, Any]
    versions: dict[str, str]
    sysctls: dict[str, str]
    cluster: dict[str, Any]
    warnings: Sequence[str] = ()
    # The digest of each guest image of a run.
    images: Mapping[str, str] = field(default_factory=dict)


class Backend(Protocol):
    name: str
    # Whether Prometheus can scrape its hosts.
    has_metrics: bool
    # These two are known once `check` has passed.
    shaper: str
    platform: Platform | None

    def check(self) -> None:
        """Raises `PqlabError` if this machine cannot build testbeds. Blocks; not for an event loop's thread."""

    def for_run(self, networks: Sequence[Network], shaper: str | None) -> "Backend":
        """After `check`: itself, with one shaper for all of a run's cells. A run that is carried on names its own."""

    def fitted(self, network: Network) -> Network:
        """With the defaults that it cannot build replaced. `for_run` warns of that."""

    def unsupported(self, network: Network) -> str | None: ...

    def room(self, network: Network) -> int | None:
        """After `check`: how many such testbeds fit now. None if this machine's cores decide. Blocks."""

    def deployment(self, network: Network, folder: Path) -> Deployment:
        """`folder` is a trial's."""

    def check_workspaces(self) -> None:
        """Like `check`, for the kinds that need no testbed."""

    def workspace(self, folder: Path, limit_s: float) -> Workspace:
        """`folder` is a trial's. The workspace is closed within `limit_s`."""

    async def remove_orphans(self, trials_folder: Path) -> None:
        """Removes what a killed process left of the testbeds whose trials' folders lie in this one."""
