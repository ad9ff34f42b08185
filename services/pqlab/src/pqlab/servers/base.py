"""What every name server is given, and what it offers.

No path appears in a configuration: the four formats quote differently, and some cannot spell every path.
A server runs in its work directory and finds the zone there under a fixed name.
"""

import ipaddress
import string
from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

import dns.exception
import dns.name

from pqlab.installed import InstalledProgram

ZONE_FILE = "signed.zone"
TCP_CONNECTIONS = 1000
TCP_IDLE_S = 86_400

_UDP_SIZES = range(256, 65_507 + 1)
_PLAIN_BYTES = frozenset((string.ascii_letters + string.digits + "-_").encode())


@dataclass(frozen=True)
class ServerSpec:
    """One server for one zone, and its siblings. `max_udp_size` matters only to clients that ask it directly over UDP."""

    origin: str
    zone_file: Path
    address: str
    port: int
    work_dir: Path
    minimal: bool
    compression: bool
    max_udp_size: int
    # For Prometheus, on every address. Only CoreDNS has metrics.
    metrics_port: int | None = None
    # More zones' files, by origin. None lies inside another.
    siblings: Mapping[str, Path] = field(default_factory=dict)

    def __post_init__(self) -> None:
        try:
            absolute = dns.name.from_text(self.origin.encode(), origin=None).is_absolute()
        except (dns.exception.DNSException, ValueError) as error:
            raise ValueError(f"origin {self.origin!r} is not a domain name: {error}") from error
        if not absolute:
            raise ValueError(f"origin {self.origin!r} is relative; end it with a dot")
        try:
            ipaddress.ip_address(self.address)
        except ValueError as error:
            raise ValueError(f"address {self.address!r} is not an IP address") from error
        if not 1 <= self.port <= 65_535:
            raise ValueError(f"port is {self.port}; use 1 to 65535")
        if self.max_udp_size not in _UDP_SIZES:
            raise ValueError(f"max_udp_size is {self.max_udp_size}; use {_UDP_SIZES[0]} to {_UDP_SIZES[-1]}")

    @property
    def is_ipv6(self) -> bool:
        return ":" in self.address

    @property
    def zones(self) -> list[tuple[str, str]]:
        """Each zone's escaped origin, and its file's name in the work directory."""
        others = ((escaped(origin), f"sibling-{n}.zone") for n, origin in enumerate(self.siblings, 1))
        return [(escaped(self.origin), ZONE_FILE), *others]


def escaped(origin: str) -> str:
    """With `\\DDD` for every byte that a configuration format might read as syntax."""
    labels = dns.name.from_text(origin.encode()).labels[:-1]
    plain = ("".join(chr(b) if b in _PLAIN_BYTES else f"\\{b:03d}" for b in label) for label in labels)
    return ".".join(plain) + "."


class NameServer(InstalledProgram, ABC):
    role = "server"
    smallest_udp_size: int = 512  # RFC 6891 section 6.2.3
    largest_udp_size: int = _UDP_SIZES[-1]
    # For a server that runs on without a zone that it rejects: what its log then says, and what marks the causes.
    rejection: str | None = None
    rejection_causes: tuple[str, ...] = ()

    def wait_options(self, log: Path) -> list[str]:
        """With these, `pqdns wait` fails as soon as the server has rejected a zone."""
        if self.rejection is None:
            return []
        causes = (f"--cause={text}" for text in self.rejection_causes)
        return [f"--log={log}", f"--rejection={self.rejection}", *causes]

    def unsupported(self, *, minimal: bool, compression: bool, sidecar: bool = True) -> str | None:
        """Why the server cannot answer this way, or None if it can. The sidecar fetches answers over TCP."""
        return None

    def prepare(self, spec: ServerSpec) -> list[str]:
        """Fills the work directory. The command returned becomes the server, in the foreground."""
        if reason := self.unsupported(minimal=spec.minimal, compression=spec.compression):
            raise ValueError(reason)
        program = self._installed()
        # BIND, NSD and Knot would start without the zone, and answer SERVFAIL.
        for (_, name), file in zip(spec.zones, [spec.zone_file, *spec.siblings.values()], strict=True):
            (spec.work_dir / name).symlink_to(file.resolve(strict=True))
        command = self._configure(spec, program)
        return self._in_folder(spec.work_dir, command)

    def configure_for_image(self, spec: ServerSpec) -> list[str]:
        """Writes only the configuration, for a host that has the program on its path and the zone as ZONE_FILE."""
        return self._configure(spec, Path(self.program_name))

    @abstractmethod
    def _configure(self, spec: ServerSpec, program: Path) -> list[str]:
        """Writes the configuration, and returns the command to run in the work directory."""

    def _udp_size(self, spec: ServerSpec) -> int:
        return max(self.smallest_udp_size, min(spec.max_udp_size, self.largest_udp_size))
