"""The processes that `daemons.py` compares, each on port 53 of a loopback address, in the current folder."""

import json
import os
import socket
import subprocess
import sys
import time
from collections.abc import Iterable
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from pathlib import Path

from daemon_load import RESOLVER, STUB, ZONE, Asker, BenchError, address_of, connect, name_of

from pqlab.backends.local.deployment import link_files
from pqlab.programs.configure import ServerSpec, configure
from pqlab.programs.registry import shipped_programs
from pqlab.system import executables

ROOT_SERVER, LEAF_SERVER, REPLAY_SERVER = "127.0.0.2", "127.0.0.3", "127.0.0.4"
_START_LIMIT_S = 30

# Unbound's own advice for speed, on one thread. It does no work that ours does not: it asks for no minimised
# names, and leaves out the optional sections.
_UNBOUND = """\
server:
    interface: {address}
    username: ""
    chroot: ""
    directory: ""
    pidfile: ""
    use-syslog: no
    verbosity: 0
    num-threads: 1
    module-config: "validator iterator"
    msg-cache-size: 256m
    rrset-cache-size: 512m
    outgoing-range: 4096
    num-queries-per-thread: 2048
    so-rcvbuf: 4m
    so-sndbuf: 4m
    minimal-responses: yes
    rrset-roundrobin: no
    do-ip6: no
    do-not-query-localhost: no
    local-zone: "test." nodefault
    trust-anchor-file: "root.ds"
    trust-anchor-signaling: no
    qname-minimisation: no
    aggressive-nsec: no
    harden-below-nxdomain: no
stub-zone:
    name: "."
    stub-addr: {root}
"""
# With no security poll, which would ask the Internet. `maxInFlight` lets it pipeline, as ours does.
_DNSDIST = """\
setSecurityPollSuffix("")
setLocal("{address}:53")
setMaxTCPClientThreads(1)
setUDPSocketBufferSizes(4194304, 4194304)
setUDPMultipleMessagesVectorSize(32)
setRingBuffersSize(10, 1)
newServer({{address="{backend}:53", tcpOnly=true, maxInFlight=1000}}):setUp()
"""


@dataclass(frozen=True)
class Contender:
    name: str
    address: str
    pids: list[int]

    def pin(self, cores: Iterable[int]) -> None:
        for pid in self.pids:
            for thread in Path(f"/proc/{pid}/task").iterdir():
                os.sched_setaffinity(int(thread.name), cores)

    def cpu_s(self) -> float:
        # The identifier that clock_getcpuclockid(3) gives. It covers every thread.
        return sum(time.clock_gettime((~pid << 3) | 2) for pid in self.pids)


def _sign(origin: str, server: str, records: Iterable[str]) -> str:
    """Writes ORIGINsigned, and returns the zone's DS record."""
    ns = f"ns.{origin.lstrip('.')}"
    apex = [f"{origin} SOA {ns} {ns} 1 1 1 1 1", f"{origin} NS {ns}", f"{ns} A {server}"]
    Path("unsigned").write_text("\n".join(["$TTL 3600", *apex, *records, ""]))
    command = [str(executables.require("pqdns")), "sign", "unsigned", f"--origin={origin}", "--json"]
    command += ["--algorithm=ecdsa-p256", f"--keys={origin}keys", f"--output={origin}signed"]
    return str(json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)["ds"])


def _await_listener(address: str) -> None:
    deadline = time.monotonic() + _START_LIMIT_S
    while time.monotonic() < deadline:
        with suppress(ConnectionError), socket.create_connection((address, 53)):
            return
        time.sleep(0.02)
    raise BenchError(f"nothing listens on {address} after {_START_LIMIT_S} s")


class Bed(ExitStack):
    """Its processes end when it is left."""

    def name_servers(self, hosts: int) -> None:
        """A root and a leaf, signed with ECDSA P-256 and served by NSD."""
        records = (f"{name_of(host)} A {socket.inet_ntoa(address_of(host))}" for host in range(hosts))
        cut = [_sign(ZONE, LEAF_SERVER, records), f"{ZONE} NS ns.{ZONE}", f"ns.{ZONE} A {LEAF_SERVER}"]
        Path("root.ds").write_text(_sign(".", ROOT_SERVER, cut) + "\n")
        for origin, address in ((".", ROOT_SERVER), (ZONE, LEAF_SERVER)):
            (folder := Path(address).absolute()).mkdir()
            invocation = configure(
                shipped_programs().servers["nsd"], ServerSpec({origin: Path(f"{origin}signed")}, address, 53)
            )
            link_files(folder, invocation.files)
            self._start(
                f"nsd-{address}",
                ["env", "-C", str(folder), str(executables.require("nsd")), *invocation.command[1:]],
            )
            _await_listener(address)

    def replay_server(self) -> None:
        script = Path(__file__).with_name("daemon_replay.py")
        self._start_until_ready([sys.executable, str(script), REPLAY_SERVER, LEAF_SERVER])

    def our_resolver(self, address: str) -> Contender:
        """As in a trial, the sidecar logs every exchange."""
        book = [
            {"address": each, "host": f"{each}:53", "delivery": "tcp-fallback"}
            for each in (ROOT_SERVER, LEAF_SERVER)
        ]
        config = {"channel": "channel", "exchange_log": "exchanges.jsonl", "address_book": book}
        Path("sidecar.json").write_text(json.dumps(config))
        sidecar = self._pqdns("resolver-sidecar", "--config=sidecar.json")
        options = ["--sidecar=channel", f"--root-server={ROOT_SERVER}", "--trust-anchor=root.ds"]
        resolver = self._pqdns("resolver", f"--listen={address}:53", *options)
        return self._await(Contender("resolver", address, [resolver, sidecar]), STUB)

    def unbound(self, address: str) -> Contender:
        Path("unbound.conf").write_text(_UNBOUND.format(address=address, root=ROOT_SERVER))
        pid = self._start("unbound", [str(executables.require("unbound")), "-d", "-c", "unbound.conf"])
        return self._await(Contender("unbound", address, [pid]), STUB)

    def server_sidecar(self, address: str, backend: str) -> Contender:
        options = [f"--listen={address}:53", f"--backend={backend}:53", "--delivery=tcp-fallback"]
        return self._await(
            Contender("server-sidecar", address, [self._pqdns("server-sidecar", *options)]), RESOLVER
        )

    def lone_resolver_sidecar(self, address: str, server: str) -> Contender:
        options = [f"--listen={address}:53", f"--server={server}:53", "--exchange-log=lone.jsonl"]
        pid = self._pqdns("resolver-sidecar", *options)
        return self._await(Contender("resolver-sidecar", address, [pid]), RESOLVER)

    def dnsdist(self, address: str, backend: str) -> Contender:
        Path("dnsdist.conf").write_text(_DNSDIST.format(address=address, backend=backend))
        command = [
            str(executables.require("dnsdist")),
            "--supervised",
            "--disable-syslog",
            "-C",
            "dnsdist.conf",
        ]
        return self._await(Contender("dnsdist", address, [self._start("dnsdist", command)]), RESOLVER)

    def _start(self, name: str, command: list[str]) -> int:
        with Path(f"{name}.log").open("w") as log:
            process = self.enter_context(subprocess.Popen(command, stdout=log, stderr=log))
        self.callback(process.terminate)
        return process.pid

    def _pqdns(self, name: str, *options: str) -> int:
        return self._start_until_ready([str(executables.require("pqdns")), name, *options])

    def _start_until_ready(self, command: list[str]) -> int:
        process = self.enter_context(subprocess.Popen(command, stdout=subprocess.PIPE))
        # Last first: pqdns prints its statistics as it ends.
        self.callback(process.communicate)
        self.callback(process.terminate)
        if not (process.stdout and process.stdout.readline()):
            raise BenchError(f"{' '.join(command)} ended with status {process.wait()}")
        return process.pid

    def _await(self, contender: Contender, asker: Asker) -> Contender:
        deadline = time.monotonic() + _START_LIMIT_S
        while time.monotonic() < deadline:
            with suppress(OSError), connect(contender.address) as udp:
                udp.send(asker.query(0))
                asker.check(udp.recv(400))
                return contender
            time.sleep(0.02)
        log = Path(f"{contender.name}.log")
        said = log.read_text() if log.exists() else ""
        raise BenchError(f"{contender.name} gave no answer within {_START_LIMIT_S} s\n{said}")
