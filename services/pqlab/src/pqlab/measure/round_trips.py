"""Round trips, counted from packets: the longest chain of request and reply until the answer is whole."""

from collections.abc import Iterable

from pqlab.measure.records import Packet

_ARRIVES, _LEAVES = 0, 1


def exchange_round_trips(packets: list[Packet], finished_ns: int) -> int:
    """A request is one deeper than the deepest reply that had arrived when it left. A reply is as deep as
    the deepest request that had arrived when it left. A bare acknowledgement from the server tells the
    asker nothing, so it starts no new round trip.
    """
    moments = [(packet.entered_ns, _LEAVES, index) for index, packet in enumerate(packets)]
    moments += [(packet.left_ns, _ARRIVES, index) for index, packet in enumerate(packets) if packet.left_ns]
    depths: dict[int, int] = {}
    at_asker = at_server = 0
    for time_ns, moment, index in sorted(moments):
        packet = packets[index]
        if time_ns > finished_ns:
            break
        if moment == _LEAVES or index not in depths:
            depths.setdefault(index, at_asker + 1 if packet.is_request else at_server)
        if moment == _ARRIVES and packet.is_request:
            at_server = max(at_server, depths[index])
        elif moment == _ARRIVES and (packet.payload_bytes or packet.tcp_flags not in ("A", "")):
            at_asker = max(at_asker, depths[index])
    return at_asker


def longest_chain(exchanges: Iterable[tuple[int, int, int]]) -> int:
    """Of exchanges given as start, finish and round trips, in order of start: those that overlap do not add up."""
    chains: list[tuple[int, int]] = []
    for started_ns, finished_ns, round_trips in exchanges:
        before = max((depth for end_ns, depth in chains if end_ns <= started_ns), default=0)
        chains.append((finished_ns, before + round_trips))
    return max((depth for _, depth in chains), default=0)
