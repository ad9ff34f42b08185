"""The exchanges of a resolver that has no sidecar to log them, worked out from its packets.

An exchange is one question to one server for one client query, with every repeat and the retry over TCP.
"""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field

import dns.exception
import dns.flags
import dns.name
import dns.rdatatype

from pqlab.measure.records import Event, Exchange, Flow, Packet
from pqlab.measure.round_trips import fragmented

_HEADER_BYTES = 12
_ADDITIONAL_COUNT = slice(10, 12)
# Above what 65,535 bytes take in the smallest segments, with their acknowledgements and repeats.
_MAX_PACKETS = 1000
_SEQUENCE_SPACE = 1 << 32


@dataclass(frozen=True)
class Server:
    host: str
    zone: str
    delivery: str


@dataclass
class _Asked:
    link: str
    name: str
    type: str
    started_ns: int
    flows: dict[Flow, None] = field(default_factory=dict)
    events: list[Event] = field(default_factory=list)
    truncated: bool = False
    dropped_edns: bool = False
    retransmissions: int = 0
    # The message that ended it.
    answer: Event | None = None

    def note(self, at_ns: int, direction: str, protocol: str, size: int, label: str) -> Event:
        self.events.append(
            Event(at_ns=at_ns, direction=direction, protocol=protocol, bytes=size, label=label)
        )
        return self.events[-1]


@dataclass(frozen=True)
class Observer:
    resolver: str
    servers: Mapping[str, Server]
    max_udp_size: int
    # The client query that was under way at a time.
    cause_at: Callable[[int], str]

    def exchanges(self, packets: Iterable[Packet]) -> list[Exchange]:
        upstream = sorted(
            (packet for packet in packets if packet.link in self.servers and not packet.is_copy),
            key=lambda packet: packet.entered_ns,
        )
        sockets: defaultdict[tuple[str, Flow], list[Packet]] = defaultdict(list)
        for packet in upstream:
            protocol = "udp" if packet.protocol == "icmp" else packet.protocol
            sockets[packet.link, Flow(protocol=protocol, port=packet.asker_port or 0)].append(packet)
        found = self._questions(upstream, sockets)
        asking = {(asked.link, flow) for asked in found for flow in asked.flows}
        for (link, flow), own in sockets.items():
            if (link, flow) not in asking:
                _adopt(found, link, flow, own[0])
        return [self._record(asked) for asked in found]

    def _questions(
        self, upstream: list[Packet], sockets: Mapping[tuple[str, Flow], list[Packet]]
    ) -> list[_Asked]:
        found: list[_Asked] = []
        latest: dict[tuple[str, str, str, str], _Asked] = {}
        segments = set()
        for packet in upstream:
            if not packet.is_request or not (question := _question(packet)):
                continue
            flow = Flow(protocol=packet.protocol, port=packet.asker_port or 0)
            own = sockets[packet.link, flow]
            if packet.protocol == "tcp":
                if (segment := (packet.link, flow, packet.tcp_seq)) in segments:
                    continue
                segments.add(segment)
            key = (self.cause_at(packet.entered_ns), packet.link, *question)
            asked = latest.get(key)
            if asked is None or (asked.answer and asked.answer.at_ns < packet.entered_ns):
                found.append(asked := _Asked(packet.link, *question, _opened_ns(own, packet)))
                latest[key] = asked
            before = [event for event in asked.events if event.at_ns < packet.entered_ns]
            last = max(before, key=lambda event: event.at_ns, default=None)
            again = bool(last and (last.direction, last.protocol, packet.protocol) == ("sent", "udp", "udp"))
            asked.retransmissions += again
            asked.dropped_edns = _message(packet)[_ADDITIONAL_COUNT] == bytes(2)
            label = "query, again" if again else "query"
            size = packet.payload_bytes - 2 * (packet.protocol == "tcp")
            asked.note(packet.entered_ns, "sent", packet.protocol, size, label)
            asked.flows[flow] = None
            # A kept connection may serve a whole trial, so only its next packets are searched.
            place = bisect_left(own, packet.entered_ns, key=lambda each: each.entered_ns)
            later = [each for each in own[place : place + _MAX_PACKETS] if not each.is_request]
            if reply := (_stream_reply if packet.protocol == "tcp" else _datagram_reply)(packet, later):
                at_ns, size, truncated = reply
                event = asked.note(at_ns, "received", packet.protocol, size, "reply to query")
                asked.truncated |= truncated
                if not truncated and (asked.answer is None or at_ns < asked.answer.at_ns):
                    asked.answer = event
        return found

    def _record(self, asked: _Asked) -> Exchange:
        server, answer = self.servers[asked.link], asked.answer
        tried_tcp = any(flow.protocol == "tcp" for flow in asked.flows)
        fallback = self._fallback(asked, server.delivery, tried_tcp=tried_tcp)
        if answer:
            failure = None
        elif tried_tcp:
            failure = "no answer over TCP"
        elif asked.truncated:
            failure = f"{self.resolver} did not ask over TCP after the truncated reply of {server.delivery}"
        else:
            failure = "no reply over UDP"
        carried = {"tcp-fallback": "tcp", "udp": "udp", "atr": "udp"}.get(server.delivery)
        needed = (
            answer and answer.protocol == carried and (carried == "tcp" or answer.bytes > self.max_udp_size)
        )
        return Exchange(
            cause=self.cause_at(asked.started_ns),
            host=server.host,
            zone=server.zone,
            name=asked.name,
            type=asked.type,
            delivery=server.delivery,
            started_ns=asked.started_ns,
            finished_ns=answer.at_ns if answer else max((each.at_ns for each in asked.events), default=0),
            failure=failure,
            answer_bytes=answer.bytes if answer else None,
            used=bool(needed and not fallback),
            fallback=fallback,
            retransmissions=asked.retransmissions,
            reconnects=0,
            flows=list(asked.flows),
            events=sorted(asked.events, key=lambda event: event.at_ns),
        )

    def _fallback(self, asked: _Asked, delivery: str, *, tried_tcp: bool) -> str | None:
        if asked.dropped_edns:
            cause = (
                f"could not use the truncated reply of {delivery}"
                if asked.truncated
                else "had no usable reply"
            )
            return f"{self.resolver} {cause}, and asked again without EDNS, which gets no signatures"
        if tried_tcp and not asked.truncated and any(flow.protocol == "udp" for flow in asked.flows):
            return f"{self.resolver} had no reply over UDP, and asked over TCP"
        if tried_tcp and delivery == "udp":
            return f"the answer exceeded the EDNS size that {self.resolver} offered, and it asked over TCP"
        if tried_tcp and delivery == "atr":
            return f"{self.resolver} had a truncated response and no large one, and asked over TCP"
        if tried_tcp and delivery != "tcp-fallback":
            return f"{self.resolver} does not speak {delivery}, and asked over TCP"
        if delivery == "sl-dnssec" and asked.answer and asked.type != "DNSKEY":
            return f"{self.resolver} does not speak {delivery}, and got signatures"
        return None


def _adopt(found: list[_Asked], link: str, flow: Flow, first: Packet) -> None:
    """A socket that carried no question: a connection that never opened, or what priming left behind."""
    if first.is_request and first.tcp_flags == "S":
        waiting = (
            asked
            for asked in reversed(found)
            if asked.link == link
            and asked.events
            and asked.started_ns <= first.entered_ns
            and not asked.answer
        )
        if asked := next(waiting, None):
            asked.flows[flow] = None
            return
    found.append(_Asked(link, "", "", 0, {flow: None}))


def _opened_ns(own: list[Packet], query: Packet) -> int:
    """A connection's first question began with its handshake."""
    is_first = own[0].tcp_flags == "S" and next(packet for packet in own if packet.payload_bytes) is query
    return (own[0] if is_first else query).entered_ns


def _message(packet: Packet) -> bytes:
    """As much of its start as the log has."""
    return packet.head[2:] if packet.protocol == "tcp" else packet.head


def _question(packet: Packet) -> tuple[str, str] | None:
    message = _message(packet)
    try:
        name, length = dns.name.from_wire(message, _HEADER_BYTES)
    except dns.exception.DNSException:
        return None
    rtype = int.from_bytes(message[_HEADER_BYTES + length :][:2])
    return name.to_text().lower(), dns.rdatatype.to_text(dns.rdatatype.RdataType.make(rtype))


def _datagram_reply(query: Packet, replies: list[Packet]) -> tuple[int, int, bool] | None:
    """When the first whole one arrived, its size, and whether it has TC."""
    datagrams = [[packet] for packet in replies if packet.fragment_offset is None]
    datagrams += [[replies[index] for index in indexes] for indexes in fragmented(replies)]
    arrived = (
        (
            max(part.left_ns or 0 for part in parts),
            sum(part.payload_bytes for part in parts),
            bool(int.from_bytes(parts[0].head[2:4]) & dns.flags.TC),
        )
        for parts in datagrams
        if parts[0].head[:2] == query.head[:2] and all(part.left_ns for part in parts)
    )
    return min(arrived, default=None)


def _stream_reply(query: Packet, replies: list[Packet]) -> tuple[int, int, bool] | None:
    """The same, for an answer that starts a segment: servers write each at once."""
    first = next((packet for packet in replies if _message(packet)[:2] == _message(query)[:2]), None)
    if first is None:
        return None
    size = int.from_bytes(first.head[:2])
    missing = set(range(2 + size))
    for packet in sorted(
        (packet for packet in replies if packet.left_ns), key=lambda each: each.left_ns or 0
    ):
        start = ((packet.tcp_seq or 0) - (first.tcp_seq or 0)) % _SEQUENCE_SPACE
        missing.difference_update(range(start, start + packet.payload_bytes))
        if not missing:
            return packet.left_ns or 0, size, False
    return None
