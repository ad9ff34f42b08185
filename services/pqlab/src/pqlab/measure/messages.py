"""The DNS messages that one socket's packets carry, from the payloads in the packet log."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from pqlab.measure.records import Packet

_SEQUENCE_SPACE = 1 << 32
# A header and the longest question.
_HEAD_BYTES = 12 + 255 + 4


class Message(NamedTuple):
    is_request: bool
    sent_ns: int
    # When all of it had arrived. None if it never did.
    arrived_ns: int | None
    bytes_: int
    head: bytes
    # For a connection's first query, when its handshake began.
    began_ns: int


def datagrams_in(packets: list[Packet]) -> Iterator[Message]:
    for is_request in (True, False):
        own = [packet for packet in packets if packet.protocol == "udp" and packet.is_request == is_request]
        whole = [[packet] for packet in own if packet.fragment_offset is None]
        for parts in whole + _fragmented(own):
            times = [part.left_ns or 0 for part in parts]
            sent_ns, size = parts[0].entered_ns, sum(part.payload_bytes for part in parts)
            yield Message(
                is_request, sent_ns, max(times) if all(times) else None, size, parts[0].head, sent_ns
            )


def _fragmented(packets: list[Packet]) -> list[list[Packet]]:
    """Each datagram's IP fragments, in one direction. The kernel sends them in a row, from offset 0."""
    fragments = [packet for packet in packets if packet.fragment_offset is not None]
    datagrams: list[list[Packet]] = []
    for packet in sorted(fragments, key=lambda packet: (packet.entered_ns, packet.fragment_offset)):
        if packet.fragment_offset == 0 or not datagrams:
            datagrams.append([])
        datagrams[-1].append(packet)
    return datagrams


def stream_messages_in(packets: list[Packet]) -> Iterator[Message]:
    """`packets` are in the order in which they were sent. A port may serve one connection after another."""
    connections: defaultdict[int | None, list[Packet]] = defaultdict(list)
    current = None
    for packet in packets:
        if packet.is_request and packet.tcp_flags == "S":
            current = packet.tcp_seq
        connections[current].append(packet)
    for opening, own in connections.items():
        for is_request in (True, False):
            segments = [packet for packet in own if packet.payload_bytes and packet.is_request == is_request]
            yield from _direction(segments, own[0].entered_ns if is_request and opening is not None else None)


def _direction(segments: list[Packet], opened_ns: int | None) -> Iterator[Message]:
    """Recording starts on quiet links, so the first segment starts a message."""
    stream = bytearray()
    # How far the stream had been sent, and had arrived in order, by each time.
    sent: list[tuple[int, int]] = []
    arrivals = []
    for packet in segments:
        start = ((packet.tcp_seq or 0) - (segments[0].tcp_seq or 0)) % _SEQUENCE_SPACE
        if start <= len(stream):
            stream[start : start + len(packet.head)] = packet.head
            sent.append((len(stream), packet.entered_ns))
            arrivals += [(start, packet.left_ns, start + len(packet.head))] if packet.left_ns else []
    arrived = [(0, 0)]
    for start, time_ns, end in sorted(arrivals):
        if start <= arrived[-1][0] < end:
            arrived.append((end, max(time_ns, arrived[-1][1])))
    at = 0
    while at + 2 < len(stream):
        end = at + 2 + int.from_bytes(stream[at : at + 2])
        sent_ns, whole = sent[bisect_left(sent, (at + 1,))][1], bisect_left(arrived, (end,))
        arrived_ns = arrived[whole][1] if whole < len(arrived) else None
        head = bytes(stream[at + 2 : min(end, at + 2 + _HEAD_BYTES)])
        began_ns = opened_ns if opened_ns and at == 0 else sent_ns
        yield Message(segments[0].is_request, sent_ns, arrived_ns, end - at - 2, head, began_ns)
        at = end
