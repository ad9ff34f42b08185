"""What a testbed's processes wrote (docs/processes.md)."""

import builtins
import csv
import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from sys import intern
from typing import Any, NamedTuple

from pydantic import TypeAdapter

from pqlab.measure.usage import Usage

# With what the middlebox blocks, a packet's fate.
BLOCKED = "blocked-"


# A trial's records are all in memory at once, and a pydantic model takes several times the room of slots.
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
    aside: bool = False
    # "condensed" or "full", for an answer signed in Merkle Tree Ladder mode.
    ladder: str | None = None
    # When it first sent a cookie that the server had given, and needs for fragments.
    cookie_ns: int | None = None

    @property
    def follows_reference(self) -> bool:
        """It asks for a key's chunk, or for its file."""
        return self.type == "DNSKEY" and self.name != self.zone


ANSWER, EXCHANGE = TypeAdapter(Answer), TypeAdapter(Exchange)


class Packet(NamedTuple):
    link: str
    is_request: bool
    entered_ns: int
    left_ns: int | None
    fate: str
    bytes: int
    payload_bytes: int
    protocol: str
    asker_port: int | None
    tcp_flags: str
    tcp_seq: int | None
    dns_id: int | None
    fragment_offset: int | None = None
    # A TCP segment that its connection carried before.
    repeated: bool = False
    # The link made it; its sender sent only the original.
    is_copy: bool = False
    # How its payload starts, where the shaper was asked to log that.
    head: builtins.bytes = b""

    @property
    def is_blocked(self) -> bool:
        return self.fate.startswith(BLOCKED)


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
        if not self.saw_packets:
            return
        with (self.folder / "packets.csv").open(newline="") as file:
            for row in csv.DictReader(file):
                if int(row["entered_ns"]) > self.ended_ns:
                    continue
                yield Packet(
                    link=intern(row["link"]),
                    is_request=row["direction"] == "request",
                    entered_ns=int(row["entered_ns"]),
                    left_ns=_number(row["left_ns"]),
                    fate=intern(row["fate"]),
                    bytes=int(row["bytes"]),
                    payload_bytes=_number(row["payload_bytes"]) or 0,
                    protocol=intern(row["protocol"]),
                    asker_port=_number(row["asker_port"]),
                    tcp_flags=intern(row["tcp_flags"]),
                    tcp_seq=_number(row["tcp_seq"]),
                    dns_id=_number(row["dns_id"]),
                    fragment_offset=_number(row["fragment_offset"]),
                    is_copy=bool(row.get("copy")),
                    head=bytes.fromhex(row.get("payload_head") or ""),
                )


def _number(text: str) -> int | None:
    return int(text) if text else None
