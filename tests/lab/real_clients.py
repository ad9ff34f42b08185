"""Asks over UDP, in IP fragments and in odd TCP segments, and prints each frame in hex. It needs a network namespace."""

import socket
import subprocess
from contextlib import suppress

import dns.message

EVERY_PROTOCOL = 3


def query(name, **options):
    return dns.message.make_query(f"{name}.example.test", "A", **options)


def ask(family, server):
    with (
        socket.socket(family, socket.SOCK_DGRAM) as listener,
        socket.socket(family, socket.SOCK_DGRAM) as udp,
    ):
        listener.bind(server)
        for message in (query("plain"), query("fragments", use_edns=0, payload=8192, pad=4000)):
            udp.sendto(message.to_wire(), server)
            listener.recv(65_535)
    messages = [query(f"tcp{number}").to_wire(prepend_length=True) for number in range(3)]
    stream = b"".join(messages)
    with socket.create_server(server, family=family) as listener:
        for segments in (
            [stream],
            messages,
            [part for message in messages for part in (message[:2], message[2:])],
            [stream[:9], stream[9:50], stream[50:]],
        ):
            with socket.create_connection(server) as tcp, listener.accept()[0] as peer:
                for segment in segments:
                    tcp.sendall(segment)
                    peer.recv(1000)


subprocess.run(["ip", "link", "set", "lo", "up", "mtu", "1280"], check=True)
with socket.socket(socket.AF_PACKET, socket.SOCK_RAW | socket.SOCK_NONBLOCK) as tap:
    tap.bind(("lo", EVERY_PROTOCOL))
    for family, address in ((socket.AF_INET, "127.0.0.1"), (socket.AF_INET6, "::1")):
        ask(family, (address, 53))
        with suppress(BlockingIOError):
            while True:
                frame, (_, _, direction, *_) = tap.recvfrom(65_535)
                if direction == socket.PACKET_OUTGOING:
                    print(frame.hex())
