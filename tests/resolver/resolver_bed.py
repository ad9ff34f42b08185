"""Serves a tree of zones, and runs the resolvers that ask it.

Each host is one NSD. Resolvers reach it through a relay on port 53, which may tamper with its responses.
"""

import json
import socket
import socketserver
import threading
from contextlib import ExitStack, contextmanager, suppress

import dns.exception
import dns.flags
import dns.message
import dns.query
import dns.rcode
from signed_tree import ds_of, host_address
from tampering import Exchange

from support import processes
from support.programs import daemon
from support.sockets import framed

OURS, UNBOUND = "127.0.0.53", "127.0.0.54"
NSD_PORT = 5300
PATIENCE_S = 60


def query(name, rdtype, *, dnssec=False, flags=dns.flags.RD | dns.flags.AD):
    return dns.message.make_query(name, rdtype, use_edns=0, payload=1232, want_dnssec=dnssec, flags=flags)


def ask(address, message):
    return dns.query.udp_with_fallback(message, address, timeout=PATIENCE_S)[0]


def status(response):
    """As the lab's client judges it."""
    if response.rcode() == dns.rcode.SERVFAIL:
        return "bogus" if any(6 <= error.code <= 12 for error in response.extended_errors()) else "failed"
    return "secure" if response.flags & dns.flags.AD else "insecure"


def read_frame(stream):
    return stream.read(int.from_bytes(stream.read(2)))


@contextmanager
def running(command, folder, address, port):
    """A name server or resolver, once it answers."""
    probe = dns.message.make_query("version.server.", "TXT", "CH")
    with processes.running(command, folder / "log", cwd=folder) as process:
        processes.wait_until_ready(
            process, folder / "log", lambda: dns.query.tcp(probe, address, timeout=1, port=port)
        )
        yield


def nsd(folder, address, zones):
    folder.mkdir()
    config = f"""\
server:
    ip-address: {address}@{NSD_PORT}
    username: ""
    zonesdir: "{folder}"
    database: ""
    pidfile: ""
    zonelistfile: "zone.list"
    xfrdfile: ""
    xfrdir: "."
remote-control:
    control-enable: no
"""
    for index, zone in enumerate(zones):
        (folder / f"{index}.zone").write_text(zone.text())
        config += f'zone:\n    name: "{zone.origin}"\n    zonefile: "{index}.zone"\n'
    (folder / "nsd.conf").write_text(config)
    return running(["nsd", "-d", "-c", "nsd.conf"], folder, address, NSD_PORT)


class OverUdp(socketserver.BaseRequestHandler):
    def handle(self):
        wire, udp = self.request
        reply, asked = self.server.relay(wire), dns.message.from_wire(wire)
        if len(reply) > max(asked.payload, 512):
            truncated = dns.message.make_response(asked)
            truncated.flags |= dns.flags.TC | dns.flags.AA
            reply = truncated.to_wire()
        udp.sendto(reply, self.client_address)


class OverTcp(socketserver.StreamRequestHandler):
    def handle(self):
        with suppress(ConnectionError):
            while wire := read_frame(self.rfile):
                self.wfile.write(framed(self.server.relay(wire)))


class TcpServer(socketserver.ThreadingTCPServer):
    allow_reuse_address = daemon_threads = True
    request_queue_size = 128


class Bed:
    def __init__(self, folder, root):
        self.folder, self.root = folder, root
        # By origin: a zone, and the damage to its own and its descendants' responses.
        self.tampers = {}
        self.addresses = []
        self.runs = 0
        # Each question that a host was asked.
        self.asked = []
        self.anchor = folder / "anchor"
        self.anchor.write_text(f". 3600 IN DS {ds_of(root)}\n")

    @contextmanager
    def serving(self):
        zones = list(self.root.family())
        with ExitStack() as stack:
            for host in {zone.host for zone in zones}:
                backend = host_address(host)
                stack.enter_context(nsd(self.folder / backend, backend, [z for z in zones if z.host == host]))
                for address in (backend, f"127.0.{host}.2"):
                    self.addresses.append(address)
                    self.start_relay(stack, address, backend)
            yield self

    def start_relay(self, stack, address, backend):
        for kind, handler in ((socketserver.UDPServer, OverUdp), (TcpServer, OverTcp)):
            server = stack.enter_context(kind((address, 53), handler))
            server.relay = lambda wire: self.relay(wire, address, backend)
            threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
            stack.callback(server.shutdown)

    def relay(self, wire, address, backend):
        with socket.create_connection((backend, NSD_PORT)) as tcp, tcp.makefile("rb") as stream:
            tcp.sendall(framed(wire))
            reply = read_frame(stream)
        question = dns.message.from_wire(wire).question[0]
        name = question.name
        self.asked.append((backend, question))
        origins = (name.split(depth)[1] for depth in range(len(name), 0, -1))
        zone, tamper = next(
            (self.tampers[origin] for origin in origins if origin in self.tampers), (None, None)
        )
        if not zone or backend not in {host_address(member.host) for member in zone.family()}:
            return reply

        def fetch(name, rdtype):
            return dns.query.tcp(query(name, rdtype, dnssec=True, flags=0), backend, PATIENCE_S, NSD_PORT)

        exchange = Exchange(zone, address, dns.message.from_wire(reply), fetch)
        tamper(exchange)
        return exchange.response.to_wire(max_size=65535, want_shuffle=False)

    @contextmanager
    def ours(self, *options, anchor=None, book=()):
        """`pqdns resolver` and its sidecar. `book` overrides entries of the address book."""
        self.runs += 1
        folder = self.folder / f"ours{self.runs}"
        folder.mkdir()
        plain = [{"address": at, "host": f"{at}:53", "delivery": "tcp-fallback"} for at in self.addresses]
        config = {
            "channel": str(folder / "channel"),
            "exchange_log": str(folder / "exchanges.jsonl"),
            "address_book": list({entry["address"]: entry for entry in [*plain, *book]}.values()),
            # The relay loses nothing, and on a busy machine it may be slow.
            "retransmit_timer_us": 2_000_000,
        }
        (folder / "sidecar.json").write_text(json.dumps(config))
        arguments = [
            "--listen",
            f"{OURS}:53",
            "--sidecar",
            config["channel"],
            "--control",
            folder / "control",
        ]
        arguments += ["--root-server", host_address(1), "--trust-anchor", anchor or self.anchor, *options]
        with (
            daemon("resolver-sidecar", "--config", folder / "sidecar.json") as sidecar,
            daemon("resolver", *arguments) as resolver,
        ):
            yield Ours(folder, resolver, sidecar)

    def unbound(self, *, minimises=False, aggressive=False):
        self.runs += 1
        folder = self.folder / f"unbound{self.runs}"
        folder.mkdir()
        (folder / "hints").write_text(f". 3600 NS ns.\nns. 3600 A {host_address(1)}\n")
        (folder / "unbound.conf").write_text(f"""\
server:
    interface: {UNBOUND}
    username: ""
    chroot: ""
    directory: "{folder}"
    pidfile: ""
    use-syslog: no
    do-ip6: no
    do-not-query-localhost: no
    local-zone: "test." nodefault
    root-hints: "hints"
    trust-anchor-file: "{self.anchor}"
    trust-anchor-signaling: no
    qname-minimisation: {"yes" if minimises else "no"}
    aggressive-nsec: {"yes" if aggressive else "no"}
    harden-below-nxdomain: no
    infra-cache-min-rtt: 2000
    unknown-server-time-limit: 2000
    val-log-level: 2
""")
        return running(["unbound", "-d", "-c", "unbound.conf"], folder, UNBOUND, 53)


class Ours:
    def __init__(self, folder, resolver, sidecar):
        self.folder, self.resolver, self.sidecar = folder, resolver, sidecar

    def command(self, line):
        with socket.socket(socket.AF_UNIX) as control, control.makefile() as stream:
            control.connect(str(self.folder / "control"))
            control.sendall(f"{line}\n".encode())
            return stream.readline().rstrip()

    def exchanges(self):
        """Ends the sidecar, and reads its log."""
        self.sidecar.stop()
        return [json.loads(line) for line in (self.folder / "exchanges.jsonl").read_text().splitlines()]
