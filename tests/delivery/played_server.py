"""A name server that a test plays by hand, one message at a time."""

import socket
import struct
from contextlib import contextmanager

import dns.message
import dns.rdata
import dns.rrset
from sidecar_bed import PATIENCE_S, new_address


def answer_to(wire, size=0):
    """An answer that names its question, padded by a record of `size` bytes."""
    reply = dns.message.make_response(dns.message.from_wire(wire))
    name = reply.question[0].name
    reply.answer.append(dns.rrset.from_text(name, 60, "IN", "TXT", f'"{name}"'))
    if size:
        padding = dns.rdata.GenericRdata("IN", "NULL", (name.to_wire() * size)[:size])
        reply.additional.append(dns.rrset.from_rdata(name, 60, padding))
    return reply.to_wire(max_size=65_535)


class Connection:
    def __init__(self, stream, port):
        self.stream, self.port = stream, port
        stream.settimeout(PATIENCE_S)

    def _exactly(self, count):
        data = b""
        while len(data) < count and (more := self.stream.recv(count - len(data))):
            data += more
        return data

    def read(self):
        """None once the other side has closed."""
        prefix = self._exactly(2)
        return self._exactly(struct.unpack("!H", prefix)[0]) if prefix else None

    def write(self, wire):
        self.stream.sendall(struct.pack("!H", len(wire)) + wire)

    def answer(self, size=0):
        wire = answer_to(self.read(), size)
        self.write(wire)
        return wire


class PlayedServer:
    def __init__(self, address, datagrams, listener):
        self.address, self.datagrams, self.listener = address, datagrams, listener

    @contextmanager
    def accept(self):
        stream, (_, port) = self.listener.accept()
        with stream:
            yield Connection(stream, port)


@contextmanager
def played_server():
    address = new_address()
    with socket.socket(type=socket.SOCK_DGRAM) as datagrams, socket.create_server((address, 53)) as listener:
        datagrams.bind((address, 53))
        datagrams.settimeout(PATIENCE_S)
        listener.settimeout(PATIENCE_S)
        yield PlayedServer(address, datagrams, listener)
