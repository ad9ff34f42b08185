"""Answers that other tools have got wrong, from every server offered."""

from types import SimpleNamespace

import dns.flags
import dns.rcode
import pytest
from sample_zones import key_beside, sign, sized_zone
from serving import fails_at_an_empty_wildcard, serve, validator

from support.servers import SERVERS

ROOT = """\
$TTL 3600
. SOA ns.test. admin.test. 1 7200 900 86400 300
. NS ns.test.
ns.test. A 192.0.2.1
host.test. A 192.0.2.2
; Unbound 1.17 misses an empty wildcard if the NSEC before it belongs to another wildcard.
d.test. A 192.0.2.6
f.*.e.test. A 192.0.2.3
leaf.empty.test. A 192.0.2.4
*.alias.test. CNAME host.test.
unsigned. NS ns.unsigned.
ns.unsigned. A 192.0.2.5
""" + "".join(f'long.test. TXT "{letter * 200}"\n' for letter in "abc")


@pytest.fixture(scope="module", params=["nsec", "nsec3"])
def zone_file(request, tmp_path_factory):
    return sign(ROOT, ".", tmp_path_factory.mktemp("zone"), request.param)


@pytest.fixture(scope="module", params=SERVERS)
def bed(request, zone_file, tmp_path_factory):
    folder = tmp_path_factory.mktemp("bed")
    with (
        serve(request.param, ".", zone_file, folder) as server,
        validator(server, key_beside(zone_file), folder) as unbound,
    ):
        yield SimpleNamespace(server=server, unbound=unbound)


def types(section):
    return [rrset.rdtype.name for rrset in section if rrset.rdtype.name != "RRSIG"]


@pytest.mark.parametrize(
    ("name", "rdtype", "rcode", "answer"),
    [
        pytest.param("HoSt.TeSt.", "A", "NOERROR", ["A"], id="present name in mixed case"),
        pytest.param("MiSsInG.TeSt.", "A", "NXDOMAIN", [], id="missing name in mixed case"),
        pytest.param("x.e.test.", "A", "NOERROR", [], id="empty wildcard"),
        pytest.param("missing.", "A", "NXDOMAIN", [], id="missing top-level name"),
        pytest.param("missing.empty.test.", "A", "NXDOMAIN", [], id="below an empty non-terminal"),
        pytest.param("empty.test.", "A", "NOERROR", [], id="empty non-terminal"),
        pytest.param("x.alias.test.", "A", "NOERROR", ["CNAME", "A"], id="wildcard CNAME"),
        pytest.param("unsigned.", "DS", "NOERROR", [], id="delegation without DS"),
    ],
)
def test_the_answer_validates(request, bed, name, rdtype, rcode, answer):
    server, denial, *_ = request.node.callspec.id.split("-")
    if name == "x.e.test." and (reason := fails_at_an_empty_wildcard(server, denial)):
        request.applymarker(pytest.mark.xfail(reason=reason, strict=True))
    direct = bed.server.tcp(name, rdtype)
    assert direct.question[0].name.to_text() == name
    assert direct.flags & dns.flags.AA
    validated = bed.unbound.tcp(name, rdtype, recursive=True)
    for message in (direct, validated):
        assert (dns.rcode.to_text(message.rcode()), types(message.answer)) == (rcode, answer)
    assert validated.flags & dns.flags.AD


def test_a_referral_without_ds_carries_the_proof_of_none(bed):
    referral = bed.server.tcp("www.unsigned.", "A")
    no_ds = bed.server.tcp("unsigned.", "DS")
    (proof,) = (rrset for rrset in no_ds.authority if rrset.rdtype.name.startswith("NSEC"))
    assert not referral.flags & dns.flags.AA
    assert sorted(types(referral.authority)) == ["NS", proof.rdtype.name]
    assert proof in referral.authority
    assert types(referral.additional) == ["A"]


def test_without_edns_there_is_no_opt_and_tc_above_512_bytes(bed):
    small, large = (
        bed.server.udp(*question, edns=None) for question in [("host.test.", "A"), ("long.test.", "TXT")]
    )
    assert (small.edns, large.edns) == (-1, -1)
    assert [rrset.rdtype.name for rrset in small.answer] == ["A"]
    assert not small.flags & dns.flags.TC
    assert large.flags & dns.flags.TC
    assert large.size <= 512


def test_without_do_a_denial_has_only_the_soa(bed):
    denial = bed.server.udp("missing.", "A", do=False)
    assert [(rrset.rdtype.name, rrset.ttl) for rrset in denial.authority] == [("SOA", 300)]
    assert not denial.ednsflags & dns.flags.DO


def test_an_unknown_edns_version_gets_badvers(bed):
    answer = bed.server.udp("host.test.", "A", edns=1)
    assert (answer.rcode(), answer.edns, answer.answer) == (dns.rcode.BADVERS, 0, [])


@pytest.mark.parametrize("server_id", SERVERS)
def test_an_answer_over_65535_bytes_has_a_named_outcome(tmp_path, server_id):
    zone_file = sized_zone(tmp_path / "zone", signature_bytes=29_792, algorithm=240)
    with serve(server_id, "example.", zone_file, tmp_path) as server:
        three_signatures = server.tcp("other.example.", "A")
        assert server.tcp("test0.example.", "A").size == 97 + 29_792
    if server_id == "coredns":
        assert three_signatures.rcode() == dns.rcode.SERVFAIL
        (error,) = three_signatures.extended_errors()
        assert error.text == "the answer needs 89650 bytes; a DNS message holds at most 65535"
    else:
        assert three_signatures.flags & dns.flags.TC
