"""The resolver against each name server on offer, and against the real root zone."""

from types import SimpleNamespace

import dns.dnssec
import dns.name
import dns.rcode
import dns.rdata
import pytest
from resolver_bed import OURS, Bed, ask, query, running, status
from scenario import UNSIGNED_KID, zone
from signed_tree import Spec, Zone, host_address

from servers.serving import fails_at_an_empty_wildcard
from support.programs import pqdns
from support.servers import SERVERS, ServerSpec, prepare

SERVER_PORT = 5400
QUESTIONS = [
    ("WwW. A", "NOERROR", 1),
    ("MiSsInG. A", "NXDOMAIN", 0),
    ("x.empty. A", "NXDOMAIN", 0),
    ("x.e. A", "NOERROR", 0),
    ("x.wild-alias. A", "NOERROR", 2),
    ("x.old. A", "NOERROR", 3),
    ("kid. DS", "NOERROR", 0),
]


@pytest.mark.parametrize("denial", ["nsec", "nsec3"])
@pytest.mark.parametrize("server", SERVERS)
def test_each_servers_answers_validate_at_one_exchange_each(tmp_path, server, denial):
    root = Zone(dns.name.root, zone(denial=denial, children={"kid": UNSIGNED_KID}))
    (tmp_path / "root.zone").write_text(root.text())
    (work := tmp_path / "server").mkdir()
    # Full answers where the server gives them: their optional records must cost nothing.
    minimal = SERVERS[server].refusal(minimal=False, compression=True) is not None
    spec = ServerSpec(".", tmp_path / "root.zone", "127.0.0.1", SERVER_PORT, work, minimal, True, 1232)
    book = [{"address": host_address(1), "host": f"{spec.address}:{SERVER_PORT}", "delivery": "tcp-first"}]
    with running(prepare(server, spec), work, spec.address, SERVER_PORT):
        pqdns("wait", "--server", book[0]["host"], "--zone", ".", "--timeout-ms", 60_000)
        with Bed(tmp_path, root).ours(book=book) as ours:
            for question, rcode, rrsets in QUESTIONS:
                response = ask(OURS, query(*question.split()))
                found = status(response), dns.rcode.to_text(response.rcode()), len(response.answer)
                incomplete = question == "x.e. A" and fails_at_an_empty_wildcard(server, denial)
                expected = ("bogus", "SERVFAIL", 0) if incomplete else ("secure", rcode, rrsets)
                assert found == expected, response.to_text()
            assert ours.resolver.stop()["upstream_asks"] == 1 + len(QUESTIONS)


def rows(path, rdtype):
    lines = (line.split(None, 4) for line in path.read_text().splitlines())
    return [(row[0], row[4]) for row in lines if len(row) == 5 and row[3] == rdtype]


def real_root(path, children=()):
    """What `Bed` needs of a zone."""
    keys = (dns.rdata.from_text("IN", "DNSKEY", text) for _, text in rows(path, "DNSKEY"))
    ksk = SimpleNamespace(dnskey=next(key for key in keys if key.flags == 257))
    root = SimpleNamespace(origin=dns.name.root, host=1, ksk=ksk, text=path.read_text)
    root.family = lambda: [root, *children]
    return root


def test_real_root_as_published_has_expired(tmp_path, outside_data):
    with Bed(tmp_path, real_root(outside_data / "root.zone")).serving() as bed, bed.ours():
        (error,) = ask(OURS, query("com.", "DS")).extended_errors()
    assert error.code == 7, error


def test_real_root_signed_again_has_92_insecure_delegations(tmp_path, outside_data):
    source, signed = outside_data / "root.zone", tmp_path / "root.signed"
    pqdns("sign", source, "--origin", ".", "--algorithm", "ml-dsa-44", "--output", signed)
    unsigned = {owner for owner, _ in rows(source, "NS")} - {owner for owner, _ in rows(source, "DS")} - {"."}
    assert len(unsigned) == 92
    stand_ins = [Zone(dns.name.from_text(tld), Spec("www A 192.0.2.1", denial=None), 2) for tld in unsigned]
    servers = {server for owner, server in rows(source, "NS") if owner in unsigned}
    glue = {address for owner, address in rows(source, "A") if owner in servers}
    book = [{"address": each, "host": f"{host_address(2)}:53", "delivery": "tcp-fallback"} for each in glue]
    with Bed(tmp_path, real_root(signed, stand_ins)).serving() as bed, bed.ours(book=book):
        assert {status(ask(OURS, query(f"www.{tld}", "A"))) for tld in unsigned} == {"insecure"}
        missing = ask(OURS, query("no-such-tld.", "A"))
        assert (status(missing), missing.rcode()) == ("secure", dns.rcode.NXDOMAIN)
        (error,) = ask(OURS, query("www.example.com.", "A")).extended_errors()
    assert (error.code, error.text) == (22, "every name server address of com. (26) is outside the testbed")
