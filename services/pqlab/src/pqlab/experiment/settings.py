"""Every setting of a trial, with its default and its limits."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Literal, get_args

import dns.exception
import dns.name
from pydantic import AfterValidator, BeforeValidator, Field, PlainSerializer

from pqlab.experiment.algorithms import AlgorithmId, HybridId, StandIns, catalogue_of
from pqlab.experiment.blocks import NOTHING, normalise_blocks
from pqlab.experiment.keys import INLINE, MAX_CHUNK_BYTES, NONE, PHASES, STRIPS
from pqlab.experiment.mix import normalise_mix
from pqlab.experiment.path_text import parse_paths, show_path, show_paths
from pqlab.parsing.quantities import (
    BitsPerSecond,
    Count,
    Microseconds,
    Share,
    between,
    lasting,
    show_share,
)
from pqlab.parsing.sections import Section, one_of
from pqlab.pqdns.catalogue import Catalogue, load_catalogue
from pqlab.programs.program import OWN_RESOLVER
from pqlab.programs.registry import programs

MAX_QUERIES = 100_000
MAX_LEAVES = 10_000
MAX_ZONE_SERVERS = 13
MAX_LEAF_SERVERS = 250
MAX_PATHS = 1_000
MAX_RATE = 200_000
Level = Literal["root", "tld", "leaf"]
LinkName = Literal["client", Level]
LEVELS: tuple[Level, ...] = get_args(Level)


def _zone_name(text: str) -> str:
    try:
        if not text.isascii():
            raise ValueError("write an international name in its xn-- form")
        if any(character.isspace() for character in text) or text in ("", "@"):
            raise ValueError("write a domain name, such as example.test.")
        name = dns.name.from_text(text).canonicalize()
    except dns.exception.DNSException as error:
        raise ValueError(f"that is not a domain name: {error}") from error
    # Room for the labels that a generated zone adds, and for NSEC3's hash.
    if len(name.to_wire() or b"") > 220 or b"*" in name.labels:
        raise ValueError("use a name of at most 220 bytes, with no wildcard")
    return name.to_text()


def _at_most_half(share: float) -> float:
    if share > 0.5:
        raise ValueError("use 0% to 50%: the other packets must overtake these")
    return share


def _whole_seconds(microseconds: int) -> int:
    if microseconds % 1_000_000:
        raise ValueError("use a whole number of seconds")
    return microseconds


_OWN = "; for one of your own, name its folder with --programs"
KeyDeliveryId = Annotated[str, one_of(lambda: [row.id for row in load_catalogue().key_deliveries])]
KemId = Annotated[str, one_of(lambda: [row.id for row in load_catalogue().kems])]
DeliveryId = Annotated[str, one_of(lambda: [row.id for row in catalogue_of().deliveries], hint=_OWN)]
ServerId = Annotated[str, one_of(lambda: programs().servers, hint=_OWN)]
OwnDeliveryId = Annotated[str, one_of(lambda: [row.id for row in load_catalogue().deliveries])]
Rollover = Annotated[str, one_of(lambda: [NONE, *PHASES])]
SigningMode = Annotated[str, one_of(lambda: ["offline", "online"])]
Strip = Annotated[str, one_of(lambda: STRIPS)]
# The resolver keeps nothing for over a day.
TimeToLive = Annotated[Microseconds, lasting("1s", "24h"), AfterValidator(_whole_seconds)]
ZoneName = Annotated[str, AfterValidator(_zone_name)]
_CHAINS, COMPACT = ["nsec", "nsec3", "nsec3-opt-out"], "compact"
# What a signed zone file holds. Compact denials are made by a server.
Chain = Annotated[str, one_of(lambda: _CHAINS)]
Denial = Annotated[str, one_of(lambda: [*_CHAINS, COMPACT])]
Cryptography = Annotated[str, one_of(lambda: ["classical", "post-quantum"])]
Delay = Annotated[Microseconds, lasting("0ms", "1s")]
Mtu = Annotated[Count, between(576, 65_535)]
Burst = Annotated[Count, between(1, 100)]
Reordering = Annotated[Share, AfterValidator(_at_most_half)]
Detour = Annotated[Microseconds, lasting("1ms", "1s")]
Outage = Annotated[Microseconds, lasting("1ms", "10s")]
Queue = Annotated[Count, between(1, 10_000)]
Blocks = Annotated[str, BeforeValidator(normalise_blocks)]
# Of `link`, these are for the links to name servers alone.
_UPSTREAM_ONLY = {"loss": 0.0, "reorder": 0.0, "duplicate": 0.0, "queue": None, "block": NOTHING}


class Answers(Section):
    minimal: bool = True
    compression: bool = True


class Ttl(Section):
    hosts_us: TimeToLive | None = Field(None, alias="hosts")
    missing_us: TimeToLive | None = Field(None, alias="missing")
    keys_us: TimeToLive | None = Field(None, alias="keys")
    leaf_keys_us: TimeToLive | None = Field(None, alias="leaf_keys")


class Link(Section):
    delay_us: Delay = Field("10ms", alias="delay")  # type: ignore[assignment]
    jitter_us: Delay = Field("0ms", alias="jitter")  # type: ignore[assignment]
    rate_bps: BitsPerSecond = Field("100Mbit", alias="rate")  # type: ignore[assignment]
    loss: Share = Field("0%")  # type: ignore[assignment]
    mtu: Mtu = 1500
    loss_burst: Burst = 1
    loss_duration_us: Outage | None = Field(None, alias="loss_duration")
    queue: Queue | None = None
    reorder: Reordering = Field("0%")  # type: ignore[assignment]
    reorder_delay_us: Detour = Field("5ms", alias="reorder_delay")  # type: ignore[assignment]
    duplicate: Share = Field("0%")  # type: ignore[assignment]
    block: Blocks = NOTHING

    @property
    def blocks(self) -> list[str]:
        return [] if self.block == NOTHING else self.block.split("+")

    @property
    def overtaking_us(self) -> int:
        """How much of `reorder_delay` may pass before a probe overtakes another: two of them, and the jitter."""
        return 2 * (self.jitter_us + max(200, 100 * 8 * 10**6 // self.rate_bps if self.rate_bps else 0))

    @property
    def beyond_plain_loss(self) -> list[str]:
        """The settings in force that only the built-in shaper has."""
        bursts = self.loss and self.loss_burst > 1
        asked = {
            "loss_burst": bursts,
            "loss_duration": self.loss and self.loss_duration_us,
            "queue": self.queue,
            "reorder": self.reorder,
            "duplicate": self.duplicate,
            "block": self.blocks,
        }
        return [key for key, value in asked.items() if value]


class LinkOverride(Section):
    delay_us: Delay | None = Field(None, alias="delay")
    jitter_us: Delay | None = Field(None, alias="jitter")
    rate_bps: BitsPerSecond | None = Field(None, alias="rate")
    loss: Share | None = None
    mtu: Mtu | None = None
    loss_burst: Burst | None = None
    loss_duration_us: Outage | None = Field(None, alias="loss_duration")
    queue: Queue | None = None
    reorder: Reordering | None = None
    reorder_delay_us: Detour | None = Field(None, alias="reorder_delay")
    duplicate: Share | None = None
    block: Blocks | None = None


class Links(Section):
    client: LinkOverride = Field(default_factory=LinkOverride)
    root: LinkOverride = Field(default_factory=LinkOverride)
    tld: LinkOverride = Field(default_factory=LinkOverride)
    leaf: LinkOverride = Field(default_factory=LinkOverride)


def _path_name(text: str) -> str:
    if not re.fullmatch(r"\w[^;=|\x00-\x1f]{0,63}", text):
        raise ValueError("start with a letter or a digit, and use up to 64 characters, none of them ; = or |")
    return text.strip()


class NetworkPath(LinkOverride):
    """What it leaves empty is as on its level's link."""

    share: Share | None = None
    name: Annotated[str, AfterValidator(_path_name)] | None = None

    @property
    def changes(self) -> dict[str, object]:
        return {key: value for key, value in self if value is not None and key in LinkOverride.model_fields}

    @property
    def written(self) -> dict[str, object]:
        return self.model_dump(mode="json", by_alias=True, exclude_none=True)

    @property
    def label(self) -> str:
        keys = {key: value for key, value in self.written.items() if key != "share"}
        return self.name or show_path(keys) or "default"


def check_paths(paths: tuple[NetworkPath, ...]) -> tuple[NetworkPath, ...]:
    """Those that have a part of the servers."""
    shares = [path.share for path in paths if path.share is not None]
    if not 1 <= len(paths) <= MAX_PATHS:
        raise ValueError(f"give 1 to {MAX_PATHS:,} paths")
    if (shares and len(shares) < len(paths)) or not all(path.written for path in paths):
        raise ValueError("give every path a share")
    # Three thirds may be written as 33% each.
    if shares and abs((total := round(sum(shares), 9)) - 1) > 0.0101:
        raise ValueError(f"the shares add up to {show_share(total)}; make them 100%")
    return tuple(path for path in paths if path.share != 0)


def paths_text(paths: Iterable[NetworkPath]) -> str:
    return show_paths(path.written for path in paths)


Paths = Annotated[
    tuple[NetworkPath, ...],
    BeforeValidator(parse_paths),
    AfterValidator(check_paths),
    PlainSerializer(paths_text),
]


class Zone(Section):
    name: ZoneName | None = None
    file: Path | None = None
    algorithm: AlgorithmId | None = None
    delivery: DeliveryId | None = None
    key_delivery: KeyDeliveryId | None = None
    ksk_algorithm: AlgorithmId | None = None
    zsk_algorithm: AlgorithmId | None = None
    combined_key: bool | None = None
    hybrid: HybridId | None = None
    rollover: Rollover | None = None
    rollover_from: AlgorithmId | None = None
    strip: Strip | None = None
    signing: SigningMode | None = None
    servers: Annotated[Count, between(1, MAX_ZONE_SERVERS)] | None = None
    paths: Paths | None = None


class Zones(Section):
    root: Zone = Field(default_factory=Zone)
    tld: Zone = Field(default_factory=Zone)
    leaf: Zone = Field(default_factory=Zone)


class Leaves(Section):
    count: Annotated[Count, between(1, MAX_LEAVES)] = 1
    post_quantum: Share | None = None
    classical: AlgorithmId = "ecdsa-p256"
    servers: Annotated[Count, between(1, MAX_LEAF_SERVERS)] | None = None
    paths: Paths | None = None
    # The loader reads it into `paths`.
    paths_file: Path | None = None


class Tcp(Section):
    congestion_control: Annotated[str, one_of(lambda: ["reno", "cubic", "bbr"])] = "reno"
    mss: Annotated[Count, between(536, 65_495)] | None = None
    initial_window: Annotated[Count, between(1, 128)] = 10


class Transport(Section):
    """What is left empty takes the sidecar's default."""

    second_delivery: OwnDeliveryId = "tcp-fallback"
    cookies: bool = False
    tcp_fallback: bool = True
    window: Annotated[Count, between(1, 1024)] | None = None
    retries: Annotated[Count, between(0, 100)] | None = None
    timers: Annotated[str, one_of(lambda: ["unbound", "bind"])] = "unbound"
    kept_connections: Annotated[Count, between(1, 10_000)] | None = None
    retransmit_timer_us: Annotated[Microseconds, lasting("1ms", "60s")] | None = Field(
        None, alias="retransmit_timer"
    )
    key_exchange: Cryptography | None = None
    certificate: Cryptography | None = None
    atr_delay_us: Annotated[Microseconds, lasting("0ms", "1s")] = Field("10ms", alias="atr_delay")  # type: ignore[assignment]


class Workload(Section):
    queries: Annotated[Count, between(1, MAX_QUERIES)] | None = None
    precision: Share | None = None
    names: Annotated[Count, between(1, MAX_QUERIES)] | None = None
    file: Path | None = None
    cache: Annotated[str, one_of(lambda: ["warm", "cold", "natural"])] = "warm"
    timeout_us: Annotated[Microseconds, lasting("1ms", "60s")] = Field("5s", alias="timeout")  # type: ignore[assignment]
    queries_per_second: Annotated[Count, between(1, MAX_RATE)] | None = None
    clients: Annotated[Count, between(1, 256)] = 1
    duration_us: Annotated[Microseconds, lasting("100ms", "24h")] | None = Field(None, alias="duration")
    warm_up_us: Annotated[Microseconds, lasting("0s", "24h")] | None = Field(None, alias="warm_up")
    zipf: Annotated[float, between(0, 4)] | None = None
    types: Annotated[str, BeforeValidator(normalise_mix)] | None = None
    missing: Share = Field("0%")  # type: ignore[assignment]
    replay: Path | None = None
    replay_speed: Annotated[float, Field(ge=0.001, le=10_000)] | None = None

    @property
    def may_be_denied(self) -> bool:
        """Whether it may ask for what does not exist."""
        return bool(self.missing or self.types or self.file or self.replay)

    @property
    def open_loop(self) -> bool:
        return bool(self.queries_per_second or self.replay_speed)

    def queries_in(self, microseconds: int | None) -> int:
        """At `queries_per_second`; 0 without either."""
        return -(-(self.queries_per_second or 0) * (microseconds or 0) // 1_000_000)


class Ramp(Section):
    p99_us: Annotated[Microseconds, lasting("0.1ms", "60s")] | None = Field(None, alias="p99")
    up_to: Annotated[Count, between(1, MAX_RATE)] | None = None


class Measurement(Section):
    tolerance_us: Annotated[Microseconds, lasting("0.001ms", "60s")] = Field("1ms", alias="tolerance")  # type: ignore[assignment]
    pcap: bool = False
    cpu: bool = False


class Settings(Section):
    algorithm: AlgorithmId = "ml-dsa-44"
    delivery: DeliveryId = "tcp-fallback"
    key_delivery: KeyDeliveryId = INLINE
    key_chunk_size: Annotated[Count, between(256, MAX_CHUNK_BYTES)] = MAX_CHUNK_BYTES
    kem: KemId = "ml-kem-512"
    server: ServerId = "coredns"
    denial: Denial = "nsec"
    server_sidecar: bool = True
    resolver: Annotated[str, one_of(lambda: [OWN_RESOLVER, *programs().resolvers], hint=_OWN)] = OWN_RESOLVER
    resolver_sidecar: bool | None = None
    ip_version: Annotated[str, one_of(lambda: ["4", "6"])] = "4"
    max_udp_size: Annotated[Count, between(256, 65_535)] = 1232
    algorithm_numbers: dict[str, Annotated[Count, between(17, 251)]] = Field(default_factory=dict)
    algorithms: StandIns = Field(default_factory=dict)
    ksk_algorithm: AlgorithmId | None = None
    zsk_algorithm: AlgorithmId | None = None
    combined_key: bool = False
    hybrid: HybridId = NONE
    rollover: Rollover = NONE
    rollover_from: AlgorithmId = "ecdsa-p256"
    strip: Strip = NONE
    signing: SigningMode = "offline"
    validation: Annotated[str, one_of(lambda: ["any-signature", "post-quantum", "algorithm-split"])] = (
        "any-signature"
    )
    aggressive_denial: bool = False
    qname_minimisation: bool = False
    sig_tag: bool = True
    zone_change: Share = Field("0%")  # type: ignore[assignment]
    answers: Answers = Field(default_factory=Answers)
    zones: Zones = Field(default_factory=Zones)
    leaves: Leaves = Field(default_factory=Leaves)
    ttl: Ttl = Field(default_factory=Ttl)
    link: Link = Field(default_factory=Link)
    links: Links = Field(default_factory=Links)
    tcp: Tcp = Field(default_factory=Tcp)
    transport: Transport = Field(default_factory=Transport)
    workload: Workload = Field(default_factory=Workload)
    ramp: Ramp = Field(default_factory=Ramp)
    measurement: Measurement = Field(default_factory=Measurement)

    @property
    def catalogue(self) -> Catalogue:
        return catalogue_of(self.algorithms, self.algorithm_numbers)

    @property
    def chain(self) -> str:
        """The denial that its zones are signed with."""
        return "nsec" if self.denial == COMPACT else self.denial

    @property
    def is_stock(self) -> bool:
        return self.resolver != OWN_RESOLVER

    @property
    def has_resolver_sidecar(self) -> bool:
        return not self.is_stock if self.resolver_sidecar is None else self.resolver_sidecar

    @property
    def measures_cpu(self) -> bool:
        """Such a trial runs alone."""
        return self.measurement.cpu or bool(self.ramp.p99_us)

    def link_to(self, name: LinkName) -> Link:
        override: LinkOverride = getattr(self.links, name)
        changes = {key: value for key, value in override if value is not None}
        return self.link.model_copy(update=(_UPSTREAM_ONLY if name == "client" else {}) | changes)
