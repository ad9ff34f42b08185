"""TLS and QUIC, with kdig as the judge of the server's side."""

import socket
import ssl
import subprocess

import pytest
from sidecar_bed import PATIENCE_S, ask_tcp, contents, query, resolver_sidecar, server_sidecar

from support.programs import pqdns

ENCRYPTED = pytest.mark.parametrize("delivery", ["tls", "quic"])


def kdig(address, *options):
    questions = ["test0.example", "A", "missing.example", "A", "example", "DNSKEY"]
    command = ["kdig", f"@{address}", f"+timeout={PATIENCE_S}", "+dnssec", "+keepopen", *options, *questions]
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout


@ENCRYPTED
def test_kdig_gets_what_the_name_server_gives_over_tcp(delivery, ml_dsa_server):
    with server_sidecar(ml_dsa_server, delivery) as front:
        encrypted = kdig(front.address, f"+{delivery}")
    assert encrypted.count(f";; {delivery.upper()} session") == 3

    def records(output):
        return sorted(line for line in output.splitlines() if line and not line.startswith(";"))

    assert records(encrypted) == records(kdig(ml_dsa_server, "+tcp")) and "RRSIG" in encrypted


def test_the_tls_port_takes_nothing_in_the_clear_and_names_its_protocol(ml_dsa_server):
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
    context.set_alpn_protocols(["dot"])
    with server_sidecar(ml_dsa_server, "tls") as front:
        with pytest.raises((EOFError, ConnectionError)):
            ask_tcp(front.address, query("test0.example.", "A"), 853)
        with context.wrap_socket(socket.create_connection((front.address, 853))) as connection:
            assert (connection.selected_alpn_protocol(), connection.version()) == ("dot", "TLSv1.3")


@ENCRYPTED
def test_a_server_that_restarts_is_reached_again(delivery, ml_dsa_zone, ml_dsa_server, tmp_path):
    """It has forgotten the connection, the tickets and the tokens."""
    with (
        server_sidecar(ml_dsa_server, delivery) as front,
        resolver_sidecar(tmp_path, front.address, delivery, retransmit_timer_us=None) as channel,
    ):
        before = [channel.ask("test0.example.", "A", ml_dsa_zone) for _ in range(2)]
        front.stop()
        with server_sidecar(ml_dsa_server, delivery, address=front.address):
            after = channel.ask("test0.example.", "A", ml_dsa_zone)
        _, log = channel.stop()
    assert contents(after.message) == contents(before[0].message)
    assert [entry["used"] for entry in log] == [True] * 3
    assert log[0]["flows"] == log[1]["flows"] != log[2]["flows"][-1:]


@ENCRYPTED
def test_a_server_without_it_is_tried_once_and_then_asked_in_the_clear(
    delivery, ml_dsa_zone, ml_dsa_server, tmp_path
):
    with resolver_sidecar(tmp_path, ml_dsa_server, delivery, retransmit_timer_us=None) as channel:
        replies = [channel.ask("test0.example.", "A", ml_dsa_zone) for _ in range(2)]
        _, [first, second] = channel.stop()
    assert all(reply.message.answer for reply in replies)
    assert first["fallback"] == second["fallback"] and first["fallback"].startswith(
        f"{delivery.upper()} failed"
    )
    assert len(first["flows"]) == len(second["flows"]) + 1


def test_with_fallback_off_nothing_goes_in_the_clear(ml_dsa_zone, ml_dsa_server, tmp_path):
    with resolver_sidecar(tmp_path, ml_dsa_server, "tls", tcp_fallback=False) as channel:
        failure = channel.ask("test0.example.", "A", ml_dsa_zone).failure
    assert "TLS failed" in failure and "fallback to TCP is off" in failure


def test_a_port_with_none_800_above_it_is_refused():
    places = ["--listen=127.0.0.1:65000", "--backend=127.0.0.1:8053"]
    assert "the port 800 above" in pqdns("server-sidecar", *places, "--delivery=tls", status=1).stderr
