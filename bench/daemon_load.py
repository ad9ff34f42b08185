"""Load for `daemons.py`: questions whose answers are known, and the ways of asking them.

On loopback dnsperf works as hard as a fast server does, and it reads only a reply's rcode. `Flood` is lighter, as the
kernel cuts one write into many queries, and it checks every reply.
"""

import re
import socket
import struct
import subprocess
import time
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from itertools import cycle
from pathlib import Path

from pqlab.system import executables

ZONE = "example.test."
# Queries in one write, and awaiting a reply: no more than a socket's buffer holds.
BURST, WINDOW = 32, min(512, int(Path("/proc/sys/net/core/rmem_max").read_text()) // 800)
PATIENCE_S = 2
_NAP_S = 50e-6
_UDP_SEGMENT = 103
_QR, _AA, _TC, _RD, _AD, _RCODE = 0x8000, 0x0400, 0x0200, 0x0100, 0x0020, 0x000F
_HEADER_BYTES, _OPT_BYTES = 12, 11
_DIGITS = slice(_HEADER_BYTES + 2, _HEADER_BYTES + 8)


class BenchError(Exception):
    pass


def name_of(host: int) -> str:
    """All are of one length, as the parts of a burst must be."""
    return f"h{host:06}.{ZONE}"


@cache
def _wire_name(host: int) -> bytes:
    return b"".join(bytes([len(label)]) + label.encode() for label in name_of(host).split("."))


def address_of(host: int) -> bytes:
    return b"\x0a" + host.to_bytes(3)


@dataclass(frozen=True)
class Asker:
    """Who is being played, and so what a query holds and what its reply must."""

    query_flags: int
    dnssec_ok: bool
    reply_flags: int

    def query(self, host: int) -> bytes:
        header = struct.pack("!6H", host & 0xFFFF, self.query_flags, 1, 0, 0, 1)
        return header + _wire_name(host) + struct.pack("!HHBHHIH", 1, 1, 0, 41, 1232, self.dnssec_ok << 15, 0)

    def check(self, reply: bytes) -> int:
        """The host whose address it rightly gives."""
        host = int(reply[_DIGITS]) if reply[_DIGITS].isdigit() else 0
        query = self.query(host)[:-_OPT_BYTES]
        record = reply[len(query) :]
        is_right = (
            reply[:2] == query[:2]
            and int.from_bytes(reply[2:4]) & (_QR | _AA | _TC | _AD | _RCODE) == _QR | self.reply_flags
            and reply[4:8] == struct.pack("!HH", 1, 1 + self.dnssec_ok)
            and reply[_HEADER_BYTES : len(query)] == query[_HEADER_BYTES:]
            and record[:6] == b"\xc0\x0c\0\1\0\1"
            and record[10:16] == b"\0\4" + address_of(host)
        )
        if not is_right:
            raise BenchError(f"a reply is wrong, or lacks its AD or AA flag: {reply.hex()}")
        return host


# As the lab's client asks a resolver, and as a resolver asks a name server.
STUB = Asker(_RD | _AD, dnssec_ok=False, reply_flags=_AD)
RESOLVER = Asker(0, dnssec_ok=True, reply_flags=_AA)


def connect(address: str) -> socket.socket:
    udp = socket.socket(type=socket.SOCK_DGRAM)
    udp.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4 << 20)
    # Python's own timeout would poll before every read.
    udp.setsockopt(socket.SOL_SOCKET, socket.SO_RCVTIMEO, struct.pack("ll", PATIENCE_S, 0))
    udp.connect((address, 53))
    return udp


class Flood:
    """Asks for each host once or, for some `seconds`, again and again. Only `run` is to be timed."""

    def __init__(self, address: str, asker: Asker, hosts: range, seconds: float | None) -> None:
        self._address, self._asker, self._hosts, self._seconds = address, asker, hosts, seconds
        starts = range(0, len(hosts), BURST)
        self._bursts = [b"".join(map(asker.query, hosts[at : at + BURST])) for at in starts]
        self._replies: list[bytes] = []
        self._sent = 0

    def run(self) -> None:
        bursts: Iterable[bytes] = cycle(self._bursts) if self._seconds else self._bursts
        deadline = time.monotonic() + (self._seconds or float("inf"))
        query_bytes = len(self._asker.query(0))
        with connect(self._address) as udp:
            udp.setsockopt(socket.IPPROTO_UDP, _UDP_SEGMENT, query_bytes)
            for burst in bursts:
                self._sent += udp.send(burst) // query_bytes
                self._collect(udp, self._sent - WINDOW + BURST)
                if time.monotonic() > deadline:
                    break
            self._collect(udp, self._sent)

    def _collect(self, udp: socket.socket, count: int) -> None:
        """It naps rather than waits on the socket: waking it would cost the server more than an answer does."""
        deadline, replies, flags = time.monotonic() + PATIENCE_S, self._replies, int(socket.MSG_DONTWAIT)
        while len(replies) < count:
            try:
                for _ in range(count - len(replies)):
                    replies.append(udp.recv(400, flags))
            except BlockingIOError:
                if time.monotonic() > deadline:
                    raise BenchError(f"{self._address} left a query unanswered for {PATIENCE_S} s") from None
                time.sleep(_NAP_S)

    def answers(self) -> int:
        """How many came, once each is found to be right, and each query to have had its own."""
        answered = Counter[int]()
        for reply, count in Counter(self._replies).items():
            answered[self._asker.check(reply)] += count
        rounds, rest = divmod(self._sent, len(self._hosts))
        if answered != Counter({host: rounds + (at < rest) for at, host in enumerate(self._hosts)}):
            raise BenchError(f"the replies of {self._address} are not to the queries that were sent")
        return self._sent


class Dnsperf:
    """The same load from an outside tool, as a check on `Flood`."""

    def __init__(self, address: str, asker: Asker, hosts: range, seconds: float | None) -> None:
        Path("queries").write_text("".join(f"{name_of(host)} A\n" for host in hosts))
        self._command = [str(executables.require("dnsperf")), "-s", address, "-d", "queries", "-b4096"]
        self._command += [f"-q{WINDOW}", f"-t{PATIENCE_S}", f"-l{seconds}" if seconds else "-n1"]
        self._command.append("-D" if asker.dnssec_ok else "-e")
        self._report = ""

    def run(self) -> None:
        self._report = subprocess.run(self._command, capture_output=True, text=True, check=False).stdout

    def answers(self) -> int:
        sent = re.search(r"Queries sent: +(\d+)", self._report)
        if not sent or f"NOERROR {sent[1]} " not in self._report:
            raise BenchError(f"not every query of dnsperf got NOERROR:\n{self._report}")
        return int(sent[1])


def round_trips_ms(address: str, hosts: range, pause_s: float) -> list[float]:
    """One query at a time, as a resolver asks."""
    times_ms = []
    with connect(address) as udp:
        for host in hosts:
            query = RESOLVER.query(host)
            if pause_s:
                time.sleep(pause_s)
            started_ns = time.perf_counter_ns()
            udp.send(query)
            reply = udp.recv(400)
            times_ms.append((time.perf_counter_ns() - started_ns) / 1e6)
            if RESOLVER.check(reply) != host:
                raise BenchError(f"{address} answered another question than {name_of(host)}")
    return times_ms
