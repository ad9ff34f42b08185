"""What the templates of a server, a resolver and a proxy are given.

No path appears in a configuration: the formats quote differently, and some cannot spell every path.
"""

import re
import string
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import dns.name

from pqlab.programs.program import Daemon, Invocation, Program

_PLAIN_BYTES = frozenset((string.ascii_letters + string.digits + "-_").encode())
ROOT_HINTS, TRUST_ANCHOR = "root.hints", "trust-anchor.ds"


@dataclass(frozen=True)
class ServerSpec:
    # Signed files by origin. None lies inside another.
    zones: Mapping[str, Path]
    address: str
    port: int
    ipv6: bool = False
    minimal: bool = True
    compression: bool = True
    # It matters only to clients that ask the server directly over UDP.
    udp_size: int = 1232
    # For Prometheus, on every address.
    metrics_port: int | None = None
    # How many it must allow at once.
    tcp_connections: int = 1000

    @property
    def files(self) -> dict[str, Path]:
        return {f"zone-{number}.zone": file for number, file in enumerate(self.zones.values())}

    @property
    def values(self) -> dict[str, object]:
        return vars(self) | {"zones": list(zip(map(escaped, self.zones), self.files, strict=True))}


@dataclass(frozen=True)
class ResolverSpec:
    address: str
    root_addresses: Sequence[str]
    # The root's DS records, a zone-file line each.
    anchor: str
    leaf: str
    ipv6: bool = False
    udp_size: int = 1232
    aggressive_denial: bool = False
    qname_minimisation: bool = False

    @property
    def files(self) -> dict[str, str]:
        return {ROOT_HINTS: root_hints(self.root_addresses), TRUST_ANCHOR: self.anchor + "\n"}

    @property
    def values(self) -> dict[str, object]:
        own = {key: value for key, value in vars(self).items() if key not in ("anchor", "leaf")}
        name = dns.name.from_text(self.leaf)
        return own | {
            "port": 53,
            "root_hints": ROOT_HINTS,
            "trust_anchor": TRUST_ANCHOR,
            "anchors": [line.split()[-4:] for line in self.anchor.splitlines()],
            # The leaf and the names above it, none of which may be answered from a built-in zone.
            "zones": [escaped(name.split(depth)[1].to_text()) for depth in range(2, len(name) + 1)],
        }


@dataclass(frozen=True)
class ProxySpec:
    # Where it listens, and whom it asks.
    address: str
    port: int
    upstream_address: str
    upstream_port: int
    # Of the link between the two proxies.
    ipv6: bool = False
    udp_size: int = 1232

    @property
    def values(self) -> dict[str, object]:
        return vars(self)


def configure(program: Program, spec: ServerSpec | ResolverSpec) -> Invocation:
    values = spec.values | {"udp_size": program.udp_size_for(spec.udp_size)}
    invocation = program.invocation(values, program.origin.folder)
    return replace(invocation, files={**spec.files, **invocation.files})


def configure_proxy(proxy: Daemon, folder: Path, spec: ProxySpec) -> Invocation:
    return proxy.invocation(spec.values, folder)


def root_hints(addresses: Sequence[str]) -> str:
    """A zone file, with the names that a generated root gives its servers."""
    return "".join(
        f". 86400 IN NS ns{number}.\nns{number}. 86400 IN {'AAAA' if ':' in address else 'A'} {address}\n"
        for number, address in enumerate(addresses, 1)
    )


def escaped(origin: str) -> str:
    """With `\\DDD` for every byte that a configuration format, or a shell, might read as syntax or as an option."""
    labels = dns.name.from_text(origin.encode()).labels[:-1]
    plain = ("".join(chr(b) if b in _PLAIN_BYTES else f"\\{b:03d}" for b in label) for label in labels)
    return re.sub("^-", r"\\045", ".".join(plain) + ".")
