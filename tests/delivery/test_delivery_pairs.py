"""Both sidecars in front of a real name server."""

import hmac
import json
import re
import shlex
import subprocess
from contextlib import ExitStack

import dns.dnssec
import dns.flags
import dns.message
import dns.query
import dns.rdatatype
import pytest
from sidecar_bed import (
    PATIENCE_S,
    QUESTIONS,
    ask_tcp,
    contents,
    deliveries,
    name_server,
    new_address,
    query,
    resolver_sidecar,
    server_sidecar,
    sign,
)

from support.programs import ROOT, daemon


def check_macs(message, key, digest):
    """Returns how many there are. What they must cover is dnspython's reading of RFC 4034."""
    count = 0
    for section in message.sections[1:]:
        for rrsigs in (rrset for rrset in section if rrset.rdtype == dns.rdatatype.RRSIG):
            rrset = message.find_rrset(section, rrsigs.name, rrsigs.rdclass, rrsigs.covers)
            for rrsig in rrsigs:
                covered = dns.dnssec._make_rrsig_signature_data(rrset, rrsig)
                assert rrsig.signature == hmac.digest(key, covered, digest)
                count += 1
    return count


@pytest.mark.parametrize("cookies", [False, True])
@pytest.mark.parametrize("delivery", deliveries())
def test_every_kind_of_answer_arrives_by_the_delivery(
    delivery, cookies, ml_dsa_zone, ml_dsa_server, tmp_path
):
    options = ["--kem-key", ml_dsa_zone.kem_file] + ["--cookies"] * cookies
    with (
        server_sidecar(ml_dsa_server, delivery, *options) as front,
        resolver_sidecar(tmp_path, front.address, delivery, cookies=cookies) as channel,
    ):
        replies = [channel.ask(*question, ml_dsa_zone) for question in QUESTIONS]
        _, log = channel.stop()
    for question, reply, entry in zip(QUESTIONS, replies, log, strict=True):
        direct = ask_tcp(ml_dsa_server, query(*question))
        has_macs = delivery == "sl-dnssec" and question[1] != "DNSKEY"
        assert (reply.mac_key is not None) == has_macs
        if has_macs:
            signatures = sum("RRSIG" in line.split()[:4] for line in direct.to_text().splitlines())
            assert check_macs(reply.message, reply.mac_key, "sha256") == signatures
        else:
            assert contents(reply.message) == contents(direct)
        assert (entry["name"], entry["type"], entry["delivery"]) == (*question, delivery)
        assert (entry["fallback"], entry["failure"], entry["answer_bytes"]) == (None, None, len(reply.wire))
        assert entry["used"] == (has_macs or delivery != "sl-dnssec")


@pytest.mark.parametrize(
    ("delivery", "kem", "digest", "frames"),
    [
        ("qbf-2rtt", "kyber-512", None, (693, 9225)),
        ("qbf-1rtt", "kyber-512", None, (693, 9225)),
        ("sl-dnssec", "kyber-512", "sha256", (867, 416)),
        ("sl-dnssec", "ml-kem-768", "sha256", (1187, 416)),
        ("sl-dnssec", "kyber-1024", "sha512", (1766, 512)),
    ],
)
def test_binds_uncompressed_answer_costs_the_papers_bytes(delivery, kem, digest, frames, tmp_path):
    zone = sign(tmp_path, "dilithium2", kem)
    with (
        name_server("bind", zone, tmp_path, minimal=False, compression=False) as backend,
        server_sidecar(backend, delivery, "--kem-key", zone.kem_file) as front,
        resolver_sidecar(tmp_path, front.address, delivery) as channel,
    ):
        _, reply = (channel.ask("test0.example.", "A", zone) for _ in range(2))
        _, [_, entry] = channel.stop()
    totals = [
        sum(event["bytes"] + 42 for event in entry["events"] if event["direction"] == direction)
        for direction in ("sent", "received")
    ]
    assert tuple(totals) == frames
    if digest:
        assert check_macs(reply.message, reply.mac_key, digest) == 3


@pytest.mark.parametrize(
    "delivery", ["arrf-parallel", "qbf-1rtt", "sl-dnssec", "parity", "tcp-reuse", "tls", "quic"]
)
def test_concurrent_exchanges_keep_apart(delivery, ml_dsa_zone, ml_dsa_server, tmp_path):
    with (
        server_sidecar(ml_dsa_server, delivery, "--kem-key", ml_dsa_zone.kem_file) as front,
        resolver_sidecar(tmp_path, front.address, delivery, retransmit_timer_us=None) as channel,
    ):
        names = {
            channel.send(f"n{n}.wild.example.", "A", ml_dsa_zone): f"n{n}.wild.example." for n in range(100)
        }
        replies = [channel.receive() for _ in names]
        _, log = channel.stop()
    for reply in replies:
        if reply.mac_key:
            assert check_macs(reply.message, reply.mac_key, "sha256") > 1
        else:
            assert contents(reply.message) == contents(ask_tcp(ml_dsa_server, query(names[reply.id], "A")))
    ports = {flow["port"] for entry in log for flow in entry["flows"]}
    assert len(ports) == (1 if delivery in ("tcp-reuse", "tls", "quic") else 100)
    assert all(entry["used"] for entry in log)


@pytest.mark.parametrize("delivery", deliveries())
def test_dig_works_through_the_pair_as_the_docs_say(delivery, ml_dsa_zone, tmp_path, monkeypatch):
    page = (ROOT / "docs/formats/sidecars.md").read_text()
    block = re.search(r"## Standing alone.*?```sh\n(.*?)```", page, re.DOTALL).group(1)
    block = block.replace("\\\n", "").replace("arrf-parallel", delivery)
    front, forwarder, dig = (shlex.split(line.removesuffix("&")) for line in block.splitlines())
    monkeypatch.chdir(tmp_path)
    with ExitStack() as stack:
        stack.enter_context(name_server("nsd", ml_dsa_zone, tmp_path, address="127.0.0.1", port=8053))
        stack.enter_context(daemon(*front[1:], "--kem-key", ml_dsa_zone.kem_file))
        sidecar = stack.enter_context(daemon(*forwarder[1:]))

        def records(*changes):
            command = [*dig, f"+timeout={PATIENCE_S}", "+noall", "+answer", *changes]
            return subprocess.run(command, capture_output=True, text=True, check=True).stdout

        direct = records("-p", "8053")
        assert "RRSIG" in direct
        assert records() == records("+notcp") == records("+notcp", "+bufsize=4096") == direct
        sidecar.stop()
    log = [json.loads(line) for line in (tmp_path / "exchanges.jsonl").read_text().splitlines()]
    assert {entry["used"] for entry in log} == {delivery != "sl-dnssec"}


@pytest.mark.parametrize("delivery", deliveries())
def test_a_client_without_edns_gets_512_bytes_and_no_opt(delivery, ml_dsa_zone, ml_dsa_server):
    address = new_address()
    with (
        server_sidecar(ml_dsa_server, delivery, "--kem-key", ml_dsa_zone.kem_file) as front,
        daemon(
            "resolver-sidecar",
            f"--listen={address}:53",
            f"--server={front.address}:53",
            f"--delivery={delivery}",
        ),
    ):
        plain = dns.message.make_query("example.", "DNSKEY", flags=0)
        for target in (front.address, address):
            reply = dns.query.udp(plain, target, PATIENCE_S)
            assert reply.flags & dns.flags.TC and reply.edns == -1 and len(reply.wire) <= 512
            assert contents(ask_tcp(target, plain)) == contents(ask_tcp(ml_dsa_server, plain))
