"""Gives the exchanges that went through a user's proxies the sockets that carried them over the link.

The sidecar logs an exchange with the proxy beside it. What the two proxies say to each other need not be DNS.
"""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import replace

import dns.name
import dns.rdatatype

from pqlab.measure.records import EXCHANGE, PRIMING, Exchange, Flow, Observations, Packet

# A request that is sent again may have another ID.
_ID_BYTES = 2


def attribute_proxied(observations: Observations, deliveries: Mapping[str, str], max_udp_size: int) -> None:
    """Rewrites the exchange log. `deliveries` are by link."""
    exchanges = observations.exchanges()
    by_link: defaultdict[str, list[Exchange]] = defaultdict(list)
    # A key on a web server is fetched past the proxies.
    direct = {(observations.link_of(each.host), flow) for each in exchanges for flow in each.flows}
    for exchange in exchanges:
        if host := observations.host_of_proxy.get(exchange.host or ""):
            link = observations.link_of_host[host]
            exchange.host, exchange.delivery = host, deliveries[link]
            exchange.flows, exchange.events = [], []
            exchange.used = (exchange.answer_bytes or 0) > max_udp_size
            exchange.retransmissions = exchange.reconnects = 0
            by_link[link].append(exchange)
    packets: defaultdict[str, list[Packet]] = defaultdict(list)
    for packet in observations.packets():
        if packet.link in by_link and not packet.is_copy and (packet.link, _flow(packet)) not in direct:
            packets[packet.link].append(packet)
    for link, own in packets.items():
        own.sort(key=lambda packet: packet.entered_ns)
        _share_out(by_link[link], own)
        exchanges += _adopt_the_rest(by_link[link], own)
    lines = (EXCHANGE.dump_json(exchange) + b"\n" for exchange in exchanges)
    (observations.folder / "exchanges.jsonl").write_bytes(b"".join(lines))


def _flow(packet: Packet) -> Flow:
    return Flow("udp" if packet.protocol == "icmp" else packet.protocol, packet.asker_port or 0)


def _question(exchange: Exchange) -> bytes:
    name = dns.name.from_text(exchange.name).to_wire() or b""
    return (name + dns.rdatatype.from_text(exchange.type).to_bytes(2)).lower()


def _share_out(exchanges: list[Exchange], packets: list[Packet]) -> None:
    """A request belongs to the exchange whose question it holds, or else to the last that did so on its socket.

    Failing that, it belongs to all that are under way, and these then count as having shared a connection.
    """
    waiting = [(each, _question(each)) for each in reversed(exchanges)]
    under_way: list[tuple[Exchange, bytes]] = []
    named_on: dict[Flow, Exchange] = {}
    sent: set[tuple[int, int, bytes]] = set()
    for packet in (each for each in packets if each.is_request and each.payload_bytes):
        while waiting and waiting[-1][0].started_ns <= packet.entered_ns:
            under_way.append(waiting.pop())
        under_way = [each for each in under_way if each[0].finished_ns >= packet.entered_ns]
        flow, head = _flow(packet), packet.head.lower()
        if owners := [exchange for exchange, question in under_way if question in head]:
            named_on[flow] = owners[-1]
        elif flow in named_on and named_on[flow].finished_ns >= packet.entered_ns:
            owners = [named_on[flow]]
        else:
            owners = [exchange for exchange, _ in under_way]
        for exchange in owners:
            if flow not in exchange.flows:
                exchange.flows.append(flow)
        if owners and packet.protocol == "udp":
            request = (id(owners[-1]), packet.payload_bytes, packet.head[_ID_BYTES:])
            owners[-1].retransmissions += request in sent
            sent.add(request)


def _adopt_the_rest(exchanges: list[Exchange], packets: list[Packet]) -> Iterator[Exchange]:
    """A packet whose socket no exchange had taken by then, such as a keep-alive, counts for the latest exchange."""
    starts_ns = [each.started_ns for each in exchanges]
    taken_ns = {flow: each.started_ns for each in reversed(exchanges) for flow in each.flows}
    for packet in packets:
        if taken_ns.get(flow := _flow(packet), packet.entered_ns + 1) <= packet.entered_ns:
            continue
        taken_ns[flow] = 0
        if begun := bisect_right(starts_ns, packet.entered_ns):
            exchanges[begun - 1].flows.append(flow)
        else:
            yield replace(exchanges[0], cause=PRIMING, started_ns=0, finished_ns=0, flows=[flow])
