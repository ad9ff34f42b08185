"""The exchanges of a resolver that has no sidecar to log them, worked out from its packets.

An exchange is one question to one server for one client query, with every repeat and the retry over TCP.
"""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from itertools import islice

import dns.exception
import dns.flags
import dns.name
import dns.rdatatype

from pqlab.measure.messages import Message, datagrams_in, stream_messages_in
from pqlab.measure.records import PRIMING, Event, Exchange, Flow, Packet

_HEADER_BYTES = 12
_ADDITIONAL_COUNT = slice(10, 12)
# Of the exchanges that are waiting when a connection opens, so many of the latest may have opened it.
_CANDIDATES = 1000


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
    cause: str
    flows: dict[Flow, None] = field(default_factory=dict)
    events: list[Event] = field(default_factory=list)
    truncated: bool = False
    dropped_edns: bool = False
    retransmissions: int = 0
    # The message that ended it.
    answer: Event | None = None

    def add(self, flow: Flow, query: Message, reply: Message | None) -> None:
        before = [event for event in self.events if event.at_ns < query.sent_ns]
        last = max(before, key=lambda event: event.at_ns, default=None)
        again = bool(last and (last.direction, last.protocol, flow.protocol) == ("sent", "udp", "udp"))
        self.retransmissions += again
        self.dropped_edns = query.head[_ADDITIONAL_COUNT] == bytes(2)
        self.events.append(
            Event(query.sent_ns, "sent", flow.protocol, query.bytes_, "query, again" if again else "query")
        )
        self.flows[flow] = None
        if reply and reply.arrived_ns:
            self.events.append(
                event := Event(reply.arrived_ns, "received", flow.protocol, reply.bytes_, "reply to query")
            )
            if flow.protocol == "udp" and int.from_bytes(reply.head[2:4]) & dns.flags.TC:
                self.truncated = True
            elif self.answer is None or event.at_ns < self.answer.at_ns:
                self.answer = event


@dataclass(frozen=True)
class Observer:
    resolver: str
    servers: Mapping[str, Server]
    max_udp_size: int
    # The client query behind a name and a type that were asked at a time.
    cause_of: Callable[[str, str, int], str]

    def exchanges(self, packets: Iterable[Packet]) -> list[Exchange]:
        upstream = sorted(
            (packet for packet in packets if packet.link in self.servers and not packet.is_copy),
            key=lambda packet: packet.entered_ns,
        )
        sockets: defaultdict[tuple[str, Flow], list[Packet]] = defaultdict(list)
        for packet in upstream:
            protocol = "udp" if packet.protocol == "icmp" else packet.protocol
            sockets[packet.link, Flow(protocol=protocol, port=packet.asker_port or 0)].append(packet)
        found, leftovers = sorted(self._questions(sockets), key=lambda asked: asked.started_ns), []
        asking = {(asked.link, flow) for asked in found for flow in asked.flows}
        by_start = [asked.started_ns for asked in found]
        for (link, flow), own in sockets.items():
            adopted = [_adopt(found, by_start, link, flow, syn) for syn in _unused_connections(own)]
            if (link, flow) not in asking and not any(adopted):
                leftovers.append(_Asked(link, "", "", 0, PRIMING, {flow: None}))
        return [self._record(asked) for asked in (*found, *leftovers)]

    def _questions(self, sockets: Mapping[tuple[str, Flow], list[Packet]]) -> list[_Asked]:
        queries = []
        # By socket and ID, in the order in which they were sent.
        replies: defaultdict[tuple[str, Flow, bytes], list[Message]] = defaultdict(list)
        for (link, flow), packets in sockets.items():
            messages = stream_messages_in(packets) if flow.protocol == "tcp" else datagrams_in(packets)
            for message in sorted(messages, key=lambda message: message.sent_ns):
                if message.is_request:
                    queries.append((message, link, flow))
                elif message.arrived_ns:
                    replies[link, flow, message.head[:2]].append(message)
        found: list[_Asked] = []
        latest: dict[tuple[str, str, str, str], _Asked] = {}
        for query, link, flow in sorted(queries, key=lambda each: each[0].sent_ns):
            # An overloaded Unbound sends malformed queries over TCP, and their packets count too.
            if not (question := _question(query.head) or (("", "") if flow.protocol == "tcp" else None)):
                continue
            key = (cause := self.cause_of(*question, query.sent_ns), link, *question)
            asked = latest.get(key)
            if asked is None or (asked.answer and asked.answer.at_ns < query.sent_ns):
                found.append(asked := _Asked(link, *question, query.began_ns, cause))
                latest[key] = asked
            later = (each for each in replies[link, flow, query.head[:2]] if each.sent_ns >= query.sent_ns)
            asked.add(flow, query, min(later, key=lambda reply: reply.arrived_ns or 0, default=None))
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
            cause=asked.cause,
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


def _unused_connections(packets: list[Packet]) -> list[Packet]:
    """The first SYN of each connection that carried no query. A port may serve one connection after another."""
    unused: dict[int | None, Packet] = {}
    current = None
    for packet in (each for each in packets if each.is_request and each.protocol == "tcp"):
        if packet.tcp_flags == "S":
            unused.setdefault(current := packet.tcp_seq, packet)
        elif packet.payload_bytes:
            unused.pop(current, None)
    return list(unused.values())


def _adopt(found: list[_Asked], by_start: list[int], link: str, flow: Flow, syn: Packet) -> bool:
    """Gives a connection that was given up to the latest exchange that was then waiting, a truncated one if any was."""
    at_ns = syn.entered_ns
    waiting = (
        asked
        for asked in map(found.__getitem__, reversed(range(bisect_right(by_start, at_ns))))
        if asked.link == link and not (asked.answer and asked.answer.at_ns < at_ns)
    )
    recent = list(islice(waiting, _CANDIDATES))

    def truncated_at_ns(asked: _Asked) -> int:
        return max(
            (e.at_ns for e in asked.events if e.direction == "received" and e.at_ns <= at_ns), default=0
        )

    if recent:
        max(recent, key=truncated_at_ns).flows[flow] = None
    return bool(recent)


def _question(message: bytes) -> tuple[str, str] | None:
    try:
        name, length = dns.name.from_wire(message, _HEADER_BYTES)
    except dns.exception.DNSException:
        return None
    rtype = int.from_bytes(message[_HEADER_BYTES + length :][:2])
    return name.to_text().lower(), dns.rdatatype.to_text(dns.rdatatype.RdataType.make(rtype))
