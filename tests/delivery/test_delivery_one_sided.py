"""A sidecar on one side, and stock software on the other."""

import shutil
import subprocess

import dns.flags
import dns.message
import dns.rcode
import pytest
from sidecar_bed import (
    QUESTIONS,
    ask_tcp,
    contents,
    deliveries,
    name_server,
    new_address,
    query,
    resolver_sidecar,
    running,
    server_sidecar,
    sign,
)

from pqlab.system import executables
from support.servers import SERVERS


@pytest.fixture(scope="module")
def rsa_zone(tmp_path_factory):
    return sign(tmp_path_factory.mktemp("zone"), "rsa-4096", "ml-kem-1024")


@pytest.mark.parametrize("zone_fixture", ["ml_dsa_zone", "rsa_zone"])
@pytest.mark.parametrize("server", SERVERS)
def test_every_delivery_gets_the_whole_answer_from_a_stock_server(server, zone_fixture, request, tmp_path):
    zone = request.getfixturevalue(zone_fixture)
    with name_server(server, zone, tmp_path) as address:
        direct = [contents(ask_tcp(address, query(*question))) for question in QUESTIONS]
        for delivery, cookies in (
            # No answer to QUIC is a wait of seconds, so it has one test of its own.
            (delivery, cookies)
            for delivery in deliveries()
            if delivery != "quic"
            for cookies in (False, True)
        ):
            with resolver_sidecar(tmp_path, address, delivery, cookies=cookies) as channel:
                answers = [contents(channel.ask(*question, zone).message) for question in QUESTIONS]
                _, log = channel.stop()
            assert answers == direct, delivery
            assert not any(entry["retransmissions"] for entry in log), delivery
            if delivery.startswith(("arrf", "qbf", "sl", "message", "parity")):
                assert not any(entry["used"] for entry in log)
                too_large = [entry for entry in log[:-1] if entry["answer_bytes"] > 1232]
                assert too_large and all(entry["fallback"] for entry in too_large)


@pytest.mark.parametrize(
    ("server", "refuses"), [("coredns", True), ("nsd", True), ("bind", False), ("knot", False)]
)
def test_a_server_that_refuses_a_ciphertext_is_sent_no_more_until_a_reset(
    server, refuses, ml_dsa_zone, tmp_path
):
    with (
        name_server(server, ml_dsa_zone, tmp_path) as address,
        resolver_sidecar(tmp_path, address, "sl-dnssec") as channel,
    ):
        replies = [channel.ask("test0.example.", "A", ml_dsa_zone) for _ in range(2)]
        channel.reset()
        channel.ask("test0.example.", "A", ml_dsa_zone)
        _, log = channel.stop()
    assert [entry["events"][0]["bytes"] for entry in log] == [825, 42 if refuses else 825, 825]
    assert all(("FORMERR" if refuses else "sent signatures") in entry["fallback"] for entry in log)
    assert [reply.mac_key is None for reply in replies] == [refuses] * 2


@pytest.mark.parametrize("delivery", ["tcp-fallback", "arrf-parallel", "qbf-2rtt", "sl-dnssec"])
def test_stock_unbound_falls_back_to_tcp_and_validates(delivery, rsa_zone, tmp_path):
    unbound = new_address()
    with (
        name_server("coredns", rsa_zone, tmp_path, minimal=False) as backend,
        server_sidecar(backend, delivery, "--kem-key", rsa_zone.kem_file) as front,
    ):
        (tmp_path / "anchor").write_text(rsa_zone.ds + "\n")
        (tmp_path / "unbound.conf").write_text(f"""\
server:
    interface: {unbound}
    username: ""
    chroot: ""
    pidfile: ""
    directory: "{tmp_path}"
    use-syslog: no
    do-ip6: no
    do-not-query-localhost: no
    edns-buffer-size: 1232
    qname-minimisation: no
    trust-anchor-signaling: no
    trust-anchor-file: "anchor"
stub-zone:
    name: "."
    stub-addr: {front.address}
stub-zone:
    name: "example."
    stub-addr: {front.address}
""")

        def ask(name):
            return ask_tcp(unbound, dns.message.make_query(name, "A", want_dnssec=True))

        command = ["unbound", "-d", "-c", tmp_path / "unbound.conf"]
        with running(command, tmp_path / "unbound.log", lambda: ask("localhost.")):
            present, missing = ask("test0.example."), ask("missing.example.")
        stats = front.stop()
    assert present.flags & missing.flags & dns.flags.AD
    assert present.answer[0][0].address == "192.0.2.2"
    assert stats["tcp_queries"] >= 3
    assert (stats["snapshots"] >= 3) == delivery.startswith(("arrf", "qbf"))


@pytest.mark.parametrize(("delivery", "rcode"), [("arrf-parallel", "SERVFAIL"), ("qbf-2rtt", "NOERROR")])
def test_stock_bind_validates_beside_qbf_but_not_beside_arrf(delivery, rcode, rsa_zone, tmp_path):
    resolver = new_address()
    subprocess.run(["ip", "address", "replace", resolver, "dev", "lo"], check=True)
    *_, tag, algorithm, digest_type, digest = rsa_zone.ds.split()
    with (
        name_server("coredns", rsa_zone, tmp_path, minimal=False) as backend,
        server_sidecar(backend, delivery) as front,
    ):
        (tmp_path / "hints").write_text(f". 3600 NS ns.\nns. 3600 A {front.address}\n")
        (tmp_path / "named.conf").write_text(f"""\
options {{
    directory "{tmp_path}";
    pid-file none;
    session-keyfile none;
    listen-on {{ {resolver}; }};
    allow-recursion {{ any; }};
    dnssec-validation yes;
    trust-anchor-telemetry no;
    qname-minimization off;
}};
controls {{ }};
trust-anchors {{ example. static-ds {tag} {algorithm} {digest_type} "{digest}"; }};
zone "." {{ type hint; file "hints"; }};
zone "example." {{ type static-stub; server-addresses {{ {front.address}; }}; }};
""")

        def ask(name):
            return dns.rcode.to_text(ask_tcp(resolver, dns.message.make_query(name, "A")).rcode())

        # AppArmor confines the installed path; a copy can read the test's folder.
        named = shutil.copy(executables.require("named"), tmp_path / "named")
        command = [named, "-g", "-4", "-n", "1", "-c", tmp_path / "named.conf"]
        # It answers this one from a built-in zone, once its zones have loaded.
        with running(command, tmp_path / "named.log", lambda: ask("1.0.0.10.in-addr.arpa.") == "NXDOMAIN"):
            assert ask("test0.example.") == rcode
        stats = front.stop()
    assert stats["snapshots"] > 0 and (stats["tcp_queries"] > 0) == (rcode == "NOERROR")
