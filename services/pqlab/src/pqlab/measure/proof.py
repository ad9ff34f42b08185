"""Which packets went to, or came from, an address that the server could not yet tell from a forged one."""

import math

from pqlab.measure.attribution import TracedExchange
from pqlab.measure.records import Packet


def unproved_packets(exchange: TracedExchange) -> list[Packet]:
    """TCP proves an address by its handshake, and UDP by a cookie that the server gave (RFC 7873).

    A cookie proves nothing where the answer needed no fragments, as the server sends that to anyone.
    """
    cookie_ns = (exchange.record.cookie_ns if exchange.record.used else None) or math.inf
    datagrams = [packet for packet in exchange.packets if packet.protocol == "udp"]
    with_cookie = (packet for packet in datagrams if packet.is_request and packet.entered_ns >= cookie_ns)
    proved_ns = min((packet.left_ns for packet in with_cookie if packet.left_ns), default=math.inf)
    handshakes = [packet for packet in exchange.packets if "S" in packet.tcp_flags]
    return handshakes + [
        packet for packet in datagrams if packet.entered_ns < (cookie_ns if packet.is_request else proved_ns)
    ]
