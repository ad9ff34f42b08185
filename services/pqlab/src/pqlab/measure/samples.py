"""One sample, and one trace, per query."""

from dataclasses import dataclass, replace

from pqlab.measure.attribution import TracedExchange, TracedQuery
from pqlab.measure.proof import unproved_packets
from pqlab.measure.records import ANSWER, EXCHANGE, Packet
from pqlab.measure.round_trips import chain_lengths, exchange_round_trips, longest_chain, packet_round_trips
from pqlab.measure.survival import Judge


@dataclass(frozen=True, slots=True)
class Sample:
    """A row of queries.csv. `upstream` is between resolver and name servers, seen from the resolver."""

    name: str
    type: str
    rcode: str | None
    security: str
    latency_ms: float | None
    upstream_round_trips: int | None
    upstream_tx_packets: int | None
    upstream_rx_packets: int | None
    upstream_tx_bytes: int | None
    upstream_rx_bytes: int | None
    amplification: float | None
    upstream_exchanges: int
    upstream_answers: int
    delivery_used: int
    retransmissions: int
    tcp_retransmissions: int | None
    reconnects: int
    lost_packets: int | None
    fallbacks: int
    fallback_reason: str | None
    error: str | None
    # Samples stored by an earlier version lack these.
    blocked_packets: int | None = None
    outcome: str | None = None
    outcome_reason: str | None = None
    icmp_errors: int | None = None
    unproved_tx_bytes: int | None = None
    unproved_rx_bytes: int | None = None
    unproved_amplification: float | None = None

    @property
    def answered(self) -> bool:
        return self.security in ("secure", "insecure")


def sample_of(query: TracedQuery, judge: Judge) -> Sample:
    answer = query.answer
    records = [exchange.record for exchange in query.exchanges if exchange.record.host]
    packets = [packet for exchange in query.exchanges for packet in exchange.packets]
    sent, received = _sizes(packets)
    unproved = [packet for exchange in query.exchanges for packet in unproved_packets(exchange)]
    unproved_tx, unproved_rx = map(sum, _sizes(unproved))
    reasons = [record.fallback for record in records if record.fallback]
    outcome, outcome_reason = judge.verdict(query)
    return Sample(
        name=answer.name,
        type=answer.type,
        rcode=answer.rcode,
        security=answer.security,
        latency_ms=answer.latency_ms,
        upstream_round_trips=_round_trips(query),
        upstream_tx_packets=len(sent),
        upstream_rx_packets=len(received),
        upstream_tx_bytes=sum(sent),
        upstream_rx_bytes=sum(received),
        amplification=sum(received) / sum(sent) if sent else None,
        upstream_exchanges=len(records),
        upstream_answers=sum(record.failure is None for record in records),
        delivery_used=sum(record.used and record.failure is None for record in records),
        retransmissions=sum(record.retransmissions for record in records),
        tcp_retransmissions=sum(packet.repeated for packet in packets),
        reconnects=sum(record.reconnects for record in records),
        lost_packets=sum(packet.fate in ("lost", "queue-full") for packet in packets),
        fallbacks=len(reasons),
        fallback_reason="; ".join(dict.fromkeys(reasons)) or None,
        error=answer.extended_error_text or (None if answer.rcode else "timeout"),
        blocked_packets=sum(packet.is_blocked for packet in packets),
        outcome=outcome.value,
        outcome_reason=outcome_reason,
        icmp_errors=sum(packet.protocol == "icmp" and not packet.is_copy for packet in packets),
        unproved_tx_bytes=unproved_tx,
        unproved_rx_bytes=unproved_rx,
        unproved_amplification=unproved_rx / max(unproved_tx, 1) if sent else None,
    )


def _sizes(packets: list[Packet]) -> tuple[list[int], list[int]]:
    """Of those that the resolver sent, and of those that it received.

    It sent what was then lost, and never received what was lost on the way to it. Of the link's copies, it sent
    none and received all. ICMP errors are counted apart: as bytes sent, they would make a delivery that causes
    them amplify less.
    """
    carried = [packet for packet in packets if packet.protocol != "icmp"]
    sent = [packet.bytes for packet in carried if packet.is_request and not packet.is_copy]
    return sent, [packet.bytes for packet in carried if not packet.is_request and packet.left_ns]


def without_packets(sample: Sample) -> Sample:
    """For a testbed whose packets nobody saw: missing is null, never zero."""
    return replace(
        sample,
        upstream_round_trips=None,
        upstream_tx_packets=None,
        upstream_rx_packets=None,
        upstream_tx_bytes=None,
        upstream_rx_bytes=None,
        tcp_retransmissions=None,
        lost_packets=None,
        blocked_packets=None,
        icmp_errors=None,
        unproved_tx_bytes=None,
        unproved_rx_bytes=None,
    )


def _round_trips(query: TracedQuery) -> int | None:
    """Only where the answer became whole, and each packet's exchange is known."""
    exchanges = [exchange for exchange in query.exchanges if exchange.record.host]
    if query.answer.security == "failed" or any(exchange.pipelined for exchange in exchanges):
        return None
    return longest_chain(
        (
            each.record.started_ns,
            each.record.finished_ns,
            exchange_round_trips(each.packets, each.record.finished_ns),
        )
        for each in exchanges
        if not each.record.aside
    )


def _packet_notes(query: TracedQuery) -> list[list[dict[str, object]]]:
    """For each packet of each exchange: its round trip in the query's chain, and whether TCP repeats it."""
    counted = _round_trips(query) is not None
    spans = [
        (
            each.record.started_ns,
            each.record.finished_ns,
            0 if each.record.aside else exchange_round_trips(each.packets, each.record.finished_ns),
        )
        for each in query.exchanges
    ]
    notes: list[list[dict[str, object]]] = []
    for each, (_, finished_ns, own), length in zip(query.exchanges, spans, chain_lengths(spans), strict=True):
        depths = packet_round_trips(each.packets, finished_ns) if counted and own else {}
        notes.append(
            [
                {
                    "round_trip": length - own + depths[index] if index in depths else None,
                    "repeated_segment": packet.repeated,
                }
                for index, packet in enumerate(each.packets)
            ]
        )
    return notes


def trace_of(query: TracedQuery) -> dict[str, object]:
    """Who sent what when, in milliseconds from the client's send."""

    def ms(time_ns: int | None) -> float | None:
        return None if time_ns is None else round((time_ns - query.answer.sent_ns) / 1e6, 3)

    def packet_row(packet: Packet, exchange: int | None, notes: dict[str, object]) -> dict[str, object]:
        asker, server = ("client", "resolver") if packet.link == "client" else ("resolver", packet.link)
        return {
            "from": asker if packet.is_request else server,
            "to": server if packet.is_request else asker,
            "sent_ms": ms(packet.entered_ns),
            "arrived_ms": ms(packet.left_ns),
            "exchange": exchange,
            "is_copy": packet.is_copy,
            **notes,
            **{
                key: getattr(packet, key)
                for key in ("fate", "protocol", "bytes", "payload_bytes", "tcp_flags")
            },
        }

    def exchange_row(exchange: TracedExchange) -> dict[str, object]:
        record = exchange.record
        row = EXCHANGE.dump_python(
            record, exclude={"cause", "host", "started_ns", "finished_ns", "flows", "aside", "cookie_ns"}
        )
        events = row.pop("events")
        return {
            **row,
            "server": exchange.link,
            "started_ms": ms(record.started_ns),
            "finished_ms": ms(record.finished_ns),
            "messages": [{"at_ms": ms(event.pop("at_ns")), **event} for event in events],
        }

    packets: list[tuple[Packet, int | None, dict[str, object]]]
    packets = [(packet, None, {}) for packet in query.client_packets]
    for index, (exchange, notes) in enumerate(zip(query.exchanges, _packet_notes(query), strict=True)):
        packets += [(packet, index, note) for packet, note in zip(exchange.packets, notes, strict=True)]
    packets.sort(key=lambda pair: pair[0].entered_ns)
    return {
        **ANSWER.dump_python(
            query.answer, include={"index", "name", "type", "rcode", "security", "latency_ms"}
        ),
        "exchanges": [exchange_row(exchange) for exchange in query.exchanges],
        "packets": [packet_row(*pair) for pair in packets],
    }
