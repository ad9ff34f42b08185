"""Runs a name server as a testbed would, and asks it questions."""

import itertools
import socket
import struct
import subprocess
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import dns.flags
import dns.message

from pqlab.programs.versions import installed_version
from support import processes
from support.servers import SERVERS, ServerSpec, prepare

ADDRESS = "127.0.0.1"
TIMEOUT_S = 60
# Below the ephemeral range, so no client socket can hold one.
_ports = itertools.count(21_000)


def query(name, rdtype, *, do=True, edns=0, payload=1232, recursive=False):
    message = dns.message.make_query(name, rdtype, flags=dns.flags.RD if recursive else 0)
    if edns is not None:
        message.use_edns(edns, ednsflags=dns.flags.DO if do else 0, payload=payload)
    return message


def parse(wire):
    message = dns.message.from_wire(wire)
    message.size = len(wire)
    return message


def exchange(connection, message):
    connection.sendall(message.to_wire(prepend_length=True))
    with connection.makefile("rb") as stream:
        prefix = stream.read(2)
        if len(prefix) < 2:
            raise ConnectionResetError("the server closed the connection")
        return parse(stream.read(struct.unpack("!H", prefix)[0]))


@dataclass
class Server:
    port: int
    process: subprocess.Popen
    log: Path

    def connect(self):
        return socket.create_connection((ADDRESS, self.port), TIMEOUT_S)

    def tcp(self, name, rdtype, **options):
        with self.connect() as connection:
            return exchange(connection, query(name, rdtype, **options))

    def udp(self, name, rdtype, **options):
        with socket.socket(type=socket.SOCK_DGRAM) as datagrams:
            datagrams.settimeout(TIMEOUT_S)
            datagrams.sendto(query(name, rdtype, **options).to_wire(), (ADDRESS, self.port))
            return parse(datagrams.recv(65_535))

    def wait(self, ready):
        processes.wait_until_ready(self.process, self.log, ready)


@contextmanager
def running(command, port, log):
    with processes.running(command, log) as process:
        yield Server(port, process, log)


@contextmanager
def serve(server_id, origin, zone_file, folder, *, minimal=True, compression=True, max_udp_size=1232):
    port = next(_ports)
    work_dir = folder / f"{server_id}-{port}"
    work_dir.mkdir()
    spec = ServerSpec(origin, zone_file, ADDRESS, port, work_dir, minimal, compression, max_udp_size)
    with running(prepare(server_id, spec), port, folder / f"{server_id}-{port}.log") as server:
        server.wait(lambda: server.tcp(origin, "SOA", do=False).flags & dns.flags.AA)
        yield server


@contextmanager
def validator(server, key_file, folder):
    """Unbound, trusting the key, with `server` as the only place to ask."""
    port = next(_ports)
    config = folder / f"unbound-{port}.conf"
    config.write_text(f"""\
server:
    interface: {ADDRESS}@{port}
    do-ip6: no
    username: ""
    chroot: ""
    directory: ""
    pidfile: ""
    use-syslog: no
    val-log-level: 2
    trust-anchor-file: "{key_file}"
    trust-anchor-signaling: no
    do-not-query-localhost: no
    qname-minimisation: no
    aggressive-nsec: no
    neg-cache-size: 0
    harden-below-nxdomain: no
    tcp-upstream: yes
    local-zone: "test." nodefault
forward-zone:
    name: "."
    forward-addr: {ADDRESS}@{server.port}
""")
    with running(["unbound", "-d", "-c", config], port, folder / f"unbound-{port}.log") as unbound:
        unbound.wait(lambda: unbound.tcp("localhost.", "A", recursive=True).answer)
        yield unbound


def fails_at_an_empty_wildcard(server, denial):
    """Why, if it does. The case is that only `f.*.e` exists and `x.e` is asked for."""
    if denial == "nsec" and server in ("bind", "knot"):
        return "it leaves out the NSEC that shows the wildcard to be empty"
    if server == "bind" and not installed_version(SERVERS[server]).startswith("9.18."):
        return "with NSEC3, BIND 9.20 answers NXDOMAIN"
    return None
