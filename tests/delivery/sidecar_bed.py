"""Name servers and sidecars on loopback addresses, and the resolver's end of the channel."""

import functools
import itertools
import json
import os
import socket
import struct
import subprocess
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import dns.exception
import dns.flags
import dns.message
import dns.name
import dns.query
import dns.rdata

from support import processes
from support.programs import daemon, pqdns
from support.servers import ServerSpec, prepare

PATIENCE_S = 60
# So that a busy host causes no retransmission, and counts are exact.
NO_TIMER = {"retransmit_timer_us": 60_000_000}
ORIGIN = "example."
BOOK_ADDRESS = "192.0.2.1"
ZONE = """\
$TTL 3600
@ SOA ns1 admin 1 7200 900 86400 3600
@ NS ns1
ns1 A 192.0.2.1
test0 A 192.0.2.2
alias CNAME test0
*.wild A 192.0.2.3
child NS ns1.child
child DS 1 13 2 0000000000000000000000000000000000000000000000000000000000000001
ns1.child A 192.0.2.4
"""
QUESTIONS = [
    ("test0.example.", "A"),
    ("alias.example.", "A"),
    ("x.wild.example.", "A"),
    ("www.child.example.", "A"),
    ("missing.example.", "A"),
    ("test0.example.", "TXT"),
    ("example.", "DNSKEY"),
]

_addresses = (f"127.8.{n // 250}.{n % 250 + 1}" for n in itertools.count())


def new_address():
    return next(_addresses)


@functools.cache
def deliveries():
    return [row["id"] for row in json.loads(pqdns("catalogue").stdout)["deliveries"]]


@dataclass
class Zone:
    file: Path
    ds: str
    algorithm: int
    kem_file: Path
    kem_key: bytes
    zsk_file: Path


def sign(folder, algorithm, kem="ml-kem-512", text=ZONE):
    (folder / "plain.zone").write_text(text)
    options = ["--origin", ORIGIN, "--algorithm", algorithm, "--kem", kem, "--keys", folder / "keys"]
    done = pqdns("sign", folder / "plain.zone", *options, "--output", folder / "signed.zone", "--json")
    summary = json.loads(done.stdout)
    files = {key["role"]: Path(key["private_file"]) for key in summary["keys"]}
    kem_key, zsk = (
        dns.rdata.from_text("IN", "DNSKEY", files[role].with_suffix(".key").read_text().split("DNSKEY")[1])
        for role in ("kem", "zsk")
    )
    return Zone(
        folder / "signed.zone", summary["ds"], zsk.algorithm, files["kem"], kem_key.to_wire(), files["zsk"]
    )


def query(name, rdtype):
    return dns.message.make_query(name, rdtype, flags=0, want_dnssec=True, payload=1232)


def ask_tcp(address, message, port=53):
    return dns.query.tcp(message, address, PATIENCE_S, port)


def contents(message):
    """Flags and records, with TTLs. Servers may rotate a set from one answer to the next."""
    sections = [sorted("\n".join(map(str, section)).splitlines()) for section in message.sections]
    return message.flags, sections


@contextmanager
def running(command, log, is_ready):
    with processes.running(command, log) as process:
        processes.wait_until_ready(process, log, is_ready)
        yield


@contextmanager
def name_server(server, zone, folder, *, port=53, address=None, minimal=True, compression=True):
    address = address or new_address()
    # BIND listens only on addresses that an interface has.
    if server == "bind":
        subprocess.run(["ip", "address", "replace", address, "dev", "lo"], check=True)
    work_dir = folder / f"{server}-{address}"
    work_dir.mkdir()
    spec = ServerSpec(ORIGIN, zone.file, address, port, work_dir, minimal, compression, 1232)

    def has_zone():
        return ask_tcp(address, query(ORIGIN, "SOA"), port).flags & dns.flags.AA

    with running(prepare(server, spec), work_dir / "server.log", has_zone):
        yield address


@contextmanager
def server_sidecar(backend, delivery, *options, address=None):
    address = address or new_address()
    places = ["--listen", f"{address}:53", "--backend", f"{backend}:53"]
    with daemon("server-sidecar", *places, "--delivery", delivery, *options) as sidecar:
        sidecar.address = address
        yield sidecar


def _varint(number):
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + _varint(number >> 7)


def _counted(data):
    return _varint(len(data)) + data


@dataclass
class Reply:
    id: int
    wire: bytes | None = None
    mac_key: bytes | None = None
    # If it is not the one that was named first.
    server: str | None = None
    failure: str | None = None

    @property
    def message(self):
        assert self.failure is None, self.failure
        return dns.message.from_wire(self.wire)


class Channel:
    """Speaks to a resolver sidecar as the resolver does. Frames are in postcard's format."""

    def __init__(self, sidecar, connection, folder):
        self.sidecar, self.connection, self.folder = sidecar, connection, folder
        self.stream = connection.makefile("rb")
        self.ids = itertools.count(1)

    def _call(self, body):
        call_id = next(self.ids)
        frame = _varint(call_id) + body
        self.connection.sendall(struct.pack("!I", len(frame)) + frame)
        return call_id

    def send(self, name, rdtype, zone=None, address=BOOK_ADDRESS, others=()):
        facts = _counted(dns.name.from_text(ORIGIN).to_wire())
        facts += _counted(bytes([zone.algorithm])) + b"\1" + _counted(zone.kem_key) if zone else b"\0\0"
        server = b"\0" + socket.inet_aton(address) + _varint(len(others))
        server += b"".join(b"\0" + socket.inet_aton(other) for other in others)
        return self._call(b"\0" + _counted(b"1/2") + server + _counted(query(name, rdtype).to_wire()) + facts)

    def send_download(self, size):
        """Of /key, from the web server of the book's address."""
        place = b"\0" + socket.inet_aton(BOOK_ADDRESS) + b"".join(map(_counted, [b"\0", b"keys", b"/key"]))
        return self._call(b"\1" + _counted(b"1/2") + place + _varint(size) + b"\0\0")

    def _number(self):
        [byte] = self.stream.read(1)
        return byte if byte < 128 else byte & 127 | self._number() << 7

    def _bytes(self):
        return self.stream.read(self._number())

    def receive(self):
        assert len(self.stream.read(4)) == 4
        reply, kind = Reply(self._number()), self._number()
        if kind == 4:
            reply.server = socket.inet_ntoa(self.stream.read(5)[1:])
            kind = 2 * self._number()
        if kind == 0:
            reply.wire = self._bytes()
            if self._number():
                _algorithm, _tag, reply.mac_key = self.stream.read(1), self._number(), self._bytes()
        elif kind == 2:
            reply.failure = self._bytes().decode() if self._number() else "outside the address book"
        return reply

    def ask(self, *args, **options):
        self.send(*args, **options)
        return self.receive()

    def reset(self):
        self._call(b"\2")
        self.receive()

    def stop(self):
        """The statistics and the exchange log."""
        stats = self.sidecar.stop()
        return stats, [json.loads(line) for line in (self.folder / "log.jsonl").read_text().splitlines()]


@contextmanager
def resolver_sidecar(folder, host, delivery, prefix=(), others=(), **settings):
    """The book has each of `others` under its own address."""
    hosts = {BOOK_ADDRESS: host} | {other: other for other in others}
    book = [{"address": key, "host": f"{each}:53", "delivery": delivery} for key, each in hosts.items()]
    # A socket's path has at most 107 bytes, which a test's folder may exceed.
    handle = os.open(folder, os.O_RDONLY)
    path = f"/proc/{os.getpid()}/fd/{handle}/sidecar.sock"
    config = {"channel": path, "exchange_log": str(folder / "log.jsonl"), "address_book": book}
    (folder / "sidecar.json").write_text(json.dumps(config | NO_TIMER | settings))
    try:
        with (
            daemon("resolver-sidecar", "--config", folder / "sidecar.json", prefix=prefix) as sidecar,
            socket.socket(socket.AF_UNIX) as connection,
        ):
            connection.connect(path)
            connection.settimeout(PATIENCE_S)
            channel = Channel(sidecar, connection, folder)
            with channel.stream:
                yield channel
    finally:
        os.close(handle)
