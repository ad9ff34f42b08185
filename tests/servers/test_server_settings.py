"""Each server does what its specification says, or says beforehand that it cannot."""

import itertools
import re
import subprocess

import dns.edns
import dns.flags
import dns.name
import dns.rcode
import dns.zone
import pytest
from sample_zones import sized_zone
from serving import ADDRESS, TIMEOUT_S, exchange, query, serve

from pqlab.programs.registry import shipped_programs
from pqlab.programs.versions import installed_version
from pqlab.system import executables
from pqlab.testbed.checks import installed_check
from support.servers import SERVERS

ML_DSA_44 = 2420
# The answer to `test0.example. A` by (minimal, compression): bytes besides the signatures, and signatures.
SIZES = {(True, True): (97, 1), (True, False): (123, 1), (False, True): (209, 3), (False, False): (278, 3)}
HONOURED = {
    "coredns": list(SIZES),
    "bind": list(SIZES),
    "nsd": [(True, True), (False, True)],
    "knot": [(True, True)],
}
every_server = pytest.mark.parametrize("server_id", SERVERS)


@pytest.fixture
def zone_file(tmp_path):
    return sized_zone(tmp_path / "zone", signature_bytes=ML_DSA_44, key_bytes=1312, algorithm=18)


@pytest.mark.parametrize(("server_id", "setting"), list(itertools.product(SERVERS, SIZES)), ids=str)
def test_a_setting_is_honoured_to_the_byte_or_refused(tmp_path, zone_file, server_id, setting):
    minimal, compression = setting
    reason = SERVERS[server_id].refusal(minimal=minimal, compression=compression)
    assert (reason is None) == (setting in HONOURED[server_id])
    if reason:
        return
    with serve(
        server_id, "example.", zone_file, tmp_path, minimal=minimal, compression=compression
    ) as server:
        fixed, signatures = SIZES[setting]
        assert server.tcp("test0.example.", "A").size == fixed + signatures * ML_DSA_44


@pytest.mark.parametrize("server_id", ["coredns", "bind", "nsd"])
def test_a_server_that_trims_full_answers_over_udp_says_so(tmp_path, zone_file, server_id):
    with serve(server_id, "example.", zone_file, tmp_path, minimal=False, max_udp_size=4096) as server:
        room_for_one_signature = server.udp("test0.example.", "A", payload=4096)
    trimmed = not room_for_one_signature.flags & dns.flags.TC
    assert trimmed == bool(SERVERS[server_id].refusal(minimal=False, compression=True, sidecar=False))


@every_server
@pytest.mark.parametrize(("signature_bytes", "key_bytes"), [(29_792, 64), (186, 30_000)])
def test_huge_records_of_an_unknown_algorithm_are_served_intact(
    tmp_path, server_id, signature_bytes, key_bytes
):
    path = sized_zone(tmp_path / "zone", signature_bytes=signature_bytes, key_bytes=key_bytes, algorithm=240)
    apex = dns.zone.from_file(str(path), "example.", relativize=False)["example."]
    with serve(server_id, "example.", path, tmp_path) as server:
        answer = server.tcp("example.", "DNSKEY").answer
    assert [rrset.rdtype.name for rrset in answer] == ["DNSKEY", "RRSIG"]
    for rrset in answer:
        assert set(rrset) == set(apex.find_rdataset(rrset.rdclass, rrset.rdtype, rrset.covers))


@every_server
@pytest.mark.parametrize("max_udp_size", [256, 2516, 2517, 65_507])
def test_udp_answers_are_truncated_exactly_above_the_limit(tmp_path, zone_file, server_id, max_udp_size):
    smallest, largest = {"bind": (512, 4096), "knot": (1220, 4096)}.get(server_id, (512, 65_507))
    whole = 97 + ML_DSA_44
    with serve(server_id, "example.", zone_file, tmp_path, max_udp_size=max_udp_size) as server:
        answer = server.udp("test0.example.", "A", payload=65_535)
        assert server.udp("test0.example.", "A", payload=whole - 1).flags & dns.flags.TC
    assert answer.payload == max(smallest, min(max_udp_size, largest))
    assert bool(answer.flags & dns.flags.TC) == (max_udp_size < whole)
    assert answer.size == whole or answer.size <= answer.payload < whole


@every_server
def test_the_server_is_plain_and_unthrottled(tmp_path, zone_file, server_id):
    with serve(server_id, "example.", zone_file, tmp_path) as server, server.connect() as connection:
        outside = server.tcp("elsewhere.", "A", recursive=True)
        assert (outside.rcode(), outside.flags & dns.flags.RA) == (dns.rcode.REFUSED, 0)

        with_cookie = query("test0.example.", "A")
        with_cookie.use_edns(options=[dns.edns.GenericOption(dns.edns.COOKIE, bytes(8))])
        assert not exchange(connection, with_cookie).options

        # Above the 128 queries a connection of CoreDNS's library, and NSD's default of 200 answers a second.
        for _ in range(500):
            assert exchange(connection, query("test0.example.", "A", do=False)).answer
            assert server.udp("test0.example.", "A", do=False).answer

        sockets = subprocess.check_output(["ss", "-Hlntup"], text=True).splitlines()
        listening = {line.split()[4] for line in sockets if f"pid={server.process.pid}," in line}
        assert listening == {f"{ADDRESS}:{server.port}"}

        server.process.terminate()
        assert server.process.wait(TIMEOUT_S) == 0


@every_server
def test_odd_paths_and_zone_names_stay_text(tmp_path, server_id):
    folder = tmp_path / ("""a "b" 'c' {$HOME} $(d); %s=\\ #é\n""" + "x" * 120)
    folder.mkdir()
    origin = dns.name.Name([b'a"; }\n#', b"{$HOME}%s/24:53", b"\\.\xff", b""]).to_text()
    (folder / "my zone").write_text("@ 60 SOA ns.example. admin.example. 7 1 1 1 1\n@ 60 NS ns.example.\n")
    with serve(server_id, origin, folder / "my zone", folder) as server:
        (soa,) = server.tcp(origin, "SOA").answer
    assert (soa.name.to_text(), soa[0].serial) == (origin, 7)


@every_server
def test_the_version_is_a_number(server_id):
    assert re.fullmatch(r"\d+\.\d+\.\d+", installed_version(SERVERS[server_id]))


@pytest.mark.parametrize(
    ("server_id", "remedy"), [("bind", "apt-get install bind9"), ("coredns", "make build")]
)
def test_a_missing_program_is_named_with_its_remedy(monkeypatch, server_id, remedy):
    monkeypatch.setattr(executables, "find", lambda name: None)
    assert remedy in installed_check(shipped_programs().servers[server_id]).remedy
