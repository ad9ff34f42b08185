"""What a testbed's processes wrote.

docs/formats/sidecars.md describes the exchange log, and `link/src/shaper/recorder.rs` of pqdns the packet log.
"""

import io
import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
import pyarrow.json
from pydantic import TypeAdapter

from pqlab.measure.columns import schema_of
from pqlab.measure.usage import Usage
from pqlab.system.errors import PqlabError

# With what the middlebox blocks, a packet's fate.
BLOCKED = "blocked-"
# The cause of an exchange that serves no measured query.
PRIMING = "priming"
BLOCK_BYTES = 2 << 20
_PACKET_LOG = dict.fromkeys(
    ["link", "direction", "fate", "protocol", "tcp_flags", "copy", "payload_head"], pa.string()
) | dict.fromkeys(
    ["entered_ns", "left_ns", "bytes", "payload_bytes", "asker_port", "tcp_seq", "dns_id", "fragment_offset"],
    pa.int64(),
)


@dataclass(slots=True)
class Answer:
    index: int
    name: str
    type: str
    cause: str
    sent_ns: int
    latency_ms: float | None
    rcode: str | None
    security: str
    extended_error: int | None
    extended_error_text: str | None
    truncated: bool


@dataclass(frozen=True, slots=True)
class Flow:
    protocol: str
    port: int


@dataclass(slots=True)
class Event:
    at_ns: int
    direction: str
    protocol: str
    bytes: int
    label: str


@dataclass(slots=True)
class Exchange:
    cause: str
    host: str | None
    zone: str
    name: str
    type: str
    delivery: str | None
    started_ns: int
    finished_ns: int
    failure: str | None
    answer_bytes: int | None
    used: bool
    fallback: str | None
    retransmissions: int
    reconnects: int
    flows: list[Flow]
    events: list[Event]
    # The client's answer did not wait for it, as when a stock resolver looks up its servers' other addresses.
    background: bool | None = None
    # "condensed" or "full", for an answer signed in Merkle Tree Ladder mode.
    ladder: str | None = None
    # When it first sent a cookie that the server had given, if the answer needed one.
    cookie_ns: int | None = None
    # "handshake" while QUIC's is yet to prove the address. "earlier" after that, or if a token or Fast Open did.
    proof: str | None = None


ANSWER, EXCHANGE = TypeAdapter(Answer), TypeAdapter(Exchange)


class Packet(NamedTuple):
    link: str
    is_request: bool
    entered_ns: int
    left_ns: int | None
    payload_bytes: int
    protocol: str
    asker_port: int | None
    tcp_flags: str
    tcp_seq: int | None
    fragment_offset: int | None
    # The link made it; its sender sent only the original.
    is_copy: bool
    # How its payload starts, where the shaper was asked to log that.
    head: bytes


class Restart(NamedTuple):
    """Of a program that can forget in no other way, between two queries."""

    began_ns: int
    ended_ns: int
    # Whether the resolver was then primed again.
    primes: bool


@dataclass(frozen=True)
class Observations:
    folder: Path
    # Exchanges from before this were priming.
    started_ns: int
    # Each process's closing statistics, by its name.
    stats: Mapping[str, Any]
    socket_drops: int
    # By ADDRESS:PORT, as the exchange log gives it.
    link_of_host: Mapping[str, str]
    # False where nothing may watch the links; there is then no packet log.
    saw_packets: bool = True
    # Where the testbed ran on after the workload: what came later than this is no part of it.
    ended_ns: float = math.inf
    # Datagrams that the resolver's kernel put together from IP fragments, where that is known.
    reassembled: int | None = None
    # Where the backend can read it.
    usage: Usage | None = None
    restarts: Sequence[Restart] = ()
    # The name server behind each of the resolver's proxies, both as ADDRESS:PORT.
    host_of_proxy: Mapping[str, str] = field(default_factory=dict)

    def link_of(self, host: str | None) -> str | None:
        """A web server is behind the link of the name server that has its address."""
        dns_host = f"{(host or '').rpartition(':')[0]}:53"
        return self.link_of_host.get(host or "") or self.link_of_host.get(dns_host)

    def answers(self) -> list[Answer]:
        with (self.folder / "answers.jsonl").open() as lines:
            return sorted(map(ANSWER.validate_json, lines), key=lambda answer: answer.index)

    def exchanges(self) -> list[Exchange]:
        with (self.folder / "exchanges.jsonl").open() as lines:
            return sorted(map(EXCHANGE.validate_json, lines), key=lambda exchange: exchange.started_ns)

    def packets(self) -> Iterator[Packet]:
        for block in self.packet_blocks():
            for row in block.select([*Packet._fields[:-1], "payload_head"]).to_pylist():
                yield Packet(head=bytes.fromhex(row.pop("payload_head") or ""), **row)

    def packet_blocks(self) -> Iterator[pa.Table]:
        empty = io.BytesIO(",".join(_PACKET_LOG).encode() + b"\n")
        with (self.folder / "packets.csv").open("rb") if self.saw_packets else empty as file:
            heading = file.readline()
            if missing := set(_PACKET_LOG) - {"copy", "payload_head", *heading.decode().strip().split(",")}:
                raise PqlabError(f"the packet log lacks {', '.join(sorted(missing))}")
            for block in _blocks(file):
                table = _packet_table(heading + block)
                yield table.filter(table["entered_ns"].to_numpy() <= self.ended_ns)

    def record_blocks(self, name: str, record: type) -> Iterator[pa.Table]:
        with (self.folder / name).open("rb") as file:
            for block in _blocks(file):
                yield _record_table(block, record)


def _blocks(file: BinaryIO) -> Iterator[bytes]:
    """Of whole lines. The last is empty, so that even an empty log gives a table."""
    while block := file.read(BLOCK_BYTES) + file.readline():
        yield block
    yield b""


def _record_table(lines: bytes, record: type) -> pa.Table:
    schema = schema_of(record)
    reading = pyarrow.json.ReadOptions(use_threads=False, block_size=len(lines) + 1)
    parsing = pyarrow.json.ParseOptions(explicit_schema=schema, unexpected_field_behavior="ignore")
    return pyarrow.json.read_json(io.BytesIO(lines), reading, parsing) if lines else schema.empty_table()


def _packet_table(text: bytes) -> pa.Table:
    reading = pyarrow.csv.ReadOptions(use_threads=False)
    converting = pyarrow.csv.ConvertOptions(
        column_types=_PACKET_LOG, include_columns=list(_PACKET_LOG), include_missing_columns=True
    )
    log: Any = pyarrow.csv.read_csv(io.BytesIO(text), reading, convert_options=converting)
    derived = {
        "is_request": pc.equal(log["direction"], pa.scalar("request")),
        "is_copy": pc.not_equal(log["copy"].fill_null(""), pa.scalar("")),
        "payload_bytes": log["payload_bytes"].fill_null(0),
        "blocked": pc.starts_with(log["fate"], BLOCKED),
        **{name: pc.match_substring(log["tcp_flags"], name[0].upper()) for name in ("syn", "fin", "rst")},
    }
    return pa.table({name: log[name] for name in _PACKET_LOG} | derived)
