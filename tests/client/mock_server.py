"""A DNS server on loopback whose behaviour is a test's function. dnspython reads and writes its messages."""

import select
import socket
import struct
import threading
from contextlib import contextmanager
from dataclasses import dataclass

import dns.edns
import dns.flags
import dns.message

SO_TIMESTAMPNS = 35
HOST = "127.0.0.53"


@dataclass
class Request:
    query: dns.message.Message
    source: tuple
    arrived_ns: int | None
    over_tcp: bool

    @property
    def label(self):
        return self.query.question[0].name[0].decode()

    def reply(self, rcode=0, flags="AD", errors=()):
        reply = dns.message.make_response(self.query)
        reply.flags |= dns.flags.from_text(flags)
        if errors:
            reply.use_edns(options=[dns.edns.EDEOption(code, f"text {code}") for code in errors])
        reply.set_rcode(rcode)
        return reply


class MockServer:
    """`answer` takes a request and returns the messages, or bytes, to send back."""

    def __init__(self, answer, udp, tcp):
        self.answer, self.udp, self.tcp = answer, udp, tcp
        self.address = "{}:{}".format(*udp.getsockname())
        self.requests = []

    def replies(self, request):
        self.requests.append(request)
        return [reply if isinstance(reply, bytes) else reply.to_wire() for reply in self.answer(request)]

    def serve_datagram(self):
        wire, control, _, source = self.udp.recvmsg(65535, 64)
        seconds, nanoseconds = struct.unpack("qq", control[0][2])
        for reply in self.replies(
            Request(dns.message.from_wire(wire), source, seconds * 10**9 + nanoseconds, False)
        ):
            self.udp.sendto(reply, source)

    def serve_connection(self):
        connection, source = self.tcp.accept()
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        with connection, connection.makefile("rb") as reader:
            wire = reader.read(int.from_bytes(reader.read(2), "big"))
            for reply in self.replies(Request(dns.message.from_wire(wire), source, None, True)):
                framed = len(reply).to_bytes(2, "big") + reply
                connection.sendall(framed[:1])
                connection.sendall(framed[1:])

    def serve(self, stop):
        while (ready := select.select([self.udp, self.tcp, stop], [], [])[0][0]) is not stop:
            self.serve_datagram() if ready is self.udp else self.serve_connection()


@contextmanager
def mock_server(answer):
    stop, stopper = socket.socketpair()
    with socket.create_server((HOST, 0)) as tcp, socket.socket(type=socket.SOCK_DGRAM) as udp, stop:
        udp.setsockopt(socket.SOL_SOCKET, SO_TIMESTAMPNS, 1)
        udp.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4 << 20)
        udp.bind(tcp.getsockname())
        server = MockServer(answer, udp, tcp)
        thread = threading.Thread(target=server.serve, args=[stop])
        thread.start()
        try:
            yield server
        finally:
            stopper.close()
            thread.join()
