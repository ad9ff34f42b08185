"""Compact denial of existence (RFC 9824), judged by dnspython, on the answers of each name server."""

import dns.dnssec
import dns.message
import dns.name
import dns.rcode
import pytest
from sidecar_bed import ORIGIN, ZONE, ask_tcp, contents, name_server, query, server_sidecar, sign
from test_online_signer import rrsigs

from support.servers import SERVERS

MORE = "deep.empty TXT x\nunsigned NS ns.other.\ndangling CNAME nowhere\n"
# By question: the NSEC record, and how many signatures must be made.
DENIALS = {
    "missing A": (r"missing \000.missing RRSIG NSEC TYPE128", 1),
    "a.b.MISSING AAAA": (r"a.b.missing \000.a.b.missing RRSIG NSEC TYPE128", 1),
    "test0 TXT": (r"test0 \000.test0 A RRSIG NSEC", 1),
    "empty A": (r"empty \000.empty RRSIG NSEC", 1),
    "x.wild TXT": (r"x.wild \000.x.wild A RRSIG NSEC", 1),
    "www.unsigned A": (r"unsigned unsigned\000 NS RRSIG NSEC", 1),
    "unsigned DS": (r"unsigned unsigned\000 NS RRSIG NSEC", 1),
    "test0 NSEC": (r"test0 \000.test0 A RRSIG NSEC", 1),
    "missing NSEC": (r"missing \000.missing RRSIG NSEC TYPE128", 1),
    "x.wild A": (None, 1),
    "test0 A": (None, 0),
    "www.child A": (None, 0),
}


@pytest.fixture(scope="module")
def zone(tmp_path_factory):
    return sign(tmp_path_factory.mktemp("zone"), "ecdsa-p256", text=ZONE + MORE)


def ask(address, question):
    name, rdtype = question.split()
    return ask_tcp(address, query(f"{name}.{ORIGIN}", rdtype))


def nsec_of(message):
    origin = dns.name.from_text(ORIGIN)
    found = [rrset for rrset in message.answer + message.authority if rrset.rdtype.name == "NSEC"]
    texts = [f"{each.name.relativize(origin)} ".lower() + each[0].to_text(origin) for each in found]
    return "; ".join(texts).replace("NXNAME", "TYPE128") or None


@pytest.mark.parametrize("server", SERVERS)
def test_each_denial_is_one_minimal_record_with_one_new_signature(server, zone, tmp_path):
    with (
        name_server(server, zone, tmp_path) as backend,
        server_sidecar(backend, "tcp-first", "--deny-with", zone.zsk_file) as front,
    ):
        keys = {dns.name.from_text(ORIGIN): next(rrsigs(ask_tcp(backend, query(ORIGIN, "DNSKEY"))))[0]}
        answers = {question: ask(front.address, question) for question in DENIALS}
        stats = front.stop()
    assert {question: nsec_of(answer) for question, answer in answers.items()} == {
        question: record for question, (record, _) in DENIALS.items()
    }
    for answer in answers.values():
        assert answer.rcode() == dns.rcode.NOERROR
        for rrset, rrsig in rrsigs(answer):
            dns.dnssec.validate_rrsig(rrset, rrsig, keys)
            assert rrsig.labels == len(rrset.name) - 1
    assert stats["operations"]["signatures"] == sum(count for _, count in DENIALS.values())
    assert stats["signatures_without_key"] == 0


def test_the_end_of_an_alias_is_denied_and_what_has_no_compact_form_is_left(zone, tmp_path):
    longest = ".".join(["x" * 61] * 3 + ["x" * 59])
    with (
        name_server("nsd", zone, tmp_path) as backend,
        server_sidecar(backend, "tcp-first", "--deny-with", zone.zsk_file) as front,
    ):
        assert nsec_of(ask(front.address, "dangling A")) == r"nowhere \000.nowhere RRSIG NSEC TYPE128"
        assert ask(front.address, "test0 TYPE128").rcode() == dns.rcode.FORMERR
        assert contents(ask(front.address, f"{longest} A")) == contents(ask(backend, f"{longest} A"))
        unsigned = dns.message.make_query("missing.example.", "A")
        assert ask_tcp(front.address, unsigned).rcode() == dns.rcode.NXDOMAIN


def test_without_the_zones_key_the_chain_is_passed_on_and_counted(ml_dsa_server, zone):
    with server_sidecar(ml_dsa_server, "tcp-first", "--deny-with", zone.zsk_file) as front:
        assert contents(ask(front.address, "missing A")) == contents(ask(ml_dsa_server, "missing A"))
        assert front.stop()["signatures_without_key"] == 1
