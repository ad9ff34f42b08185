"""What the signer writes, judged by other people's tools."""

import json
import os
import stat
import subprocess
import time

import dns.dnssec
import dns.name
import pytest
from zone_tools import (
    DENIALS,
    DIGEST,
    HEAD,
    ORIGIN,
    SHAPES,
    data_of,
    load,
    rows,
    sign,
    try_sign,
    validate_with_dnspython,
    verify,
    write,
)

from support.processes import tool
from support.programs import PQDNS, pqdns
from support.record_types import EVERY_TYPE

ALGORITHMS = {row["id"]: row for row in json.loads(pqdns("catalogue").stdout)["algorithms"]}
CLASSICAL = [name for name, row in ALGORITHMS.items() if row["standing"] == "classical"]
SMALLEST = "@ 60 SOA ns.example.net. hostmaster 1 2 3 4 5\n@ NS ns.example.net.\n"
EXISTING = ["", "ns1", "www", "*.wild", "f.*.e", "host.two.deep", "alias", "moved", "secure", "b.mixed"]
INSECURE = ["insecure", "a.only-insecure", "a.mixed"]
EMPTY = ["wild", "e", "*.e", "deep", "two.deep", "mixed"]


@pytest.fixture
def keys(tmp_path_factory, algorithm):
    """One folder per algorithm for all tests: RSA-4096 keys take seconds to make."""
    return tmp_path_factory.getbasetemp() / f"keys-{algorithm}"


def absolute(name):
    return f"{name}.{ORIGIN}".removeprefix(".")


@pytest.mark.parametrize("algorithm", [name for name in ALGORITHMS if name != "uov-ip"])
def test_every_algorithm_signs_and_verifies_and_one_changed_byte_does_not(tmp_path, keys, algorithm):
    out = tmp_path / "out"
    report = sign(write(tmp_path, SMALLEST), out, "--keys", keys, algorithm=algorithm)
    assert report["rrsigs"] == verify(out)["valid"] == 4
    assert any("DNSKEY set" in text for text in report["warnings"]) == (algorithm == "uov-ip-pkc")
    signatures = [rdata for _, _, rdata in load(out).iterate_rdatas() if rdata.rdtype == 46]
    assert {rrsig.algorithm for rrsig in signatures} == {ALGORITHMS[algorithm]["number"]}
    expected = {ALGORITHMS[algorithm]["signature_bytes"]}
    if ladder := ALGORITHMS[algorithm]["ladder"]:
        # The keys, alone in their series; then the SOA and the NS set in one tree, and the NSEC in another.
        expected = {ladder["full_bytes"] + 32, ladder["full_bytes"] + 16 + 2 * 32, 77 + 16, 77}
    assert {len(rrsig.signature) for rrsig in signatures} == expected
    out.write_text(out.read_text().replace(" 1 2 3 4 5", " 0 2 3 4 5"))
    (problem,) = verify(out, status=1)["problems"]
    assert problem.endswith("does not verify")


def test_key_too_large_for_a_record_is_refused_before_anything_is_made(tmp_path):
    source = write(tmp_path, SMALLEST)
    done = try_sign(source, tmp_path / "out", "--keys", tmp_path / "keys", algorithm="uov-ip", status=2)
    assert "278432 bytes, and a DNSKEY record holds 65531" in done.stderr
    assert list(tmp_path.iterdir()) == [source]


def test_rrset_that_its_signature_makes_too_large_is_a_warning(tmp_path):
    source = write(tmp_path, HEAD + "$GENERATE 1-300 big TXT ${0,200}\n")
    assert sign(source, tmp_path / "out")["warnings"] == []
    (warning,) = sign(source, tmp_path / "out", algorithm="ml-dsa-44")["warnings"]
    assert warning.startswith(f"{source}:5: this RRset makes a signed answer of 66398 bytes")


@pytest.mark.parametrize("denial", DENIALS)
@pytest.mark.parametrize("algorithm", CLASSICAL)
def test_bind_and_ldns_accept_classical_zones(tmp_path, keys, algorithm, denial):
    out = tmp_path / "out"
    report = sign(write(tmp_path, SHAPES), out, "--denial", denial, "--keys", keys, algorithm=algorithm)
    tool("ldns-verify-zone", "-k", write(tmp_path, report["ds"] + "\n", "ds"), out)
    tool("dnssec-verify", "-x", "-o", ORIGIN, out)
    verdict = verify(out)
    assert (verdict["denial"], verdict["valid"]) == (denial, report["rrsigs"])
    assert verdict["records"] == report["records"] == len(rows(out))


@pytest.mark.parametrize("denial", DENIALS)
def test_every_type_is_signed_as_others_read_it(tmp_path, denial):
    out = tmp_path / "out"
    report = sign(EVERY_TYPE, out, "--denial", denial, algorithm="ecdsa-p256")
    assert validate_with_dnspython(load(out)) == report["rrsigs"] == verify(out)["valid"]
    tool("dnssec-verify", "-x", "-o", ORIGIN, out)
    # ldns takes NSAP-PTR's name for a string.
    sign(write(tmp_path, EVERY_TYPE.read_text().replace("NSAP-PTR", "PTR")), out, "--denial", denial)
    tool("ldns-verify-zone", out)


def test_nsec_chain_holds_exactly_the_zones_own_names(tmp_path):
    hidden = "under.moved A 192.0.2.9\ndeep.secure NS a.\nsecure TXT hidden\n"
    out = tmp_path / "out"
    report = sign(write(tmp_path, SHAPES + hidden), out)
    chain = {row[0]: row[4].split() for row in rows(out, "NSEC")}
    names = sorted(map(absolute, EXISTING + INSECURE), key=dns.name.from_text)
    assert {name: data[0] for name, data in chain.items()} == dict(
        zip(names, names[1:] + names[:1], strict=True)
    )
    assert chain[ORIGIN][1:] == ["NS", "SOA", "RRSIG", "NSEC", "DNSKEY"]
    assert chain[absolute("secure")][1:] == ["NS", "DS", "RRSIG", "NSEC"]
    assert chain[absolute("insecure")][1:] == ["NS", "RRSIG", "NSEC"]

    signed = {(row[0], row[4].split()[0]) for row in rows(out, "RRSIG")}
    assert {name for name, _ in signed} == set(names)
    assert {rtype for name, rtype in signed if name == absolute("secure")} == {"DS", "NSEC"}
    owners = {row[0] for row in rows(out)}
    assert {absolute("ns.secure"), absolute("deep.secure")} <= owners
    assert absolute("under.moved") not in owners
    assert len(report["warnings"]) == 3


@pytest.mark.parametrize(
    ("denial", "flags", "names"),
    [
        ("nsec3", "0", [*EXISTING, *EMPTY, *INSECURE, "only-insecure"]),
        ("nsec3-opt-out", "1", EXISTING + EMPTY),
    ],
)
def test_nsec3_chain_holds_empty_non_terminals_as_rfc_5155_requires(tmp_path, denial, flags, names):
    out = tmp_path / "out"
    sign(write(tmp_path, SHAPES + "under.moved A 192.0.2.9\n"), out, "--denial", denial)
    hashed = {absolute(dns.dnssec.nsec3_hash(absolute(name), None, 0, 1).lower()): name for name in names}
    assert {row[0] for row in rows(out, "NSEC3")} == set(hashed)
    chain = {hashed[row[0]]: row[4].split() for row in rows(out, "NSEC3")}
    assert {tuple(data[:4]) for data in chain.values()} == {("1", flags, "0", "-")}
    assert [row[4] for row in rows(out, "NSEC3PARAM")] == ["1 0 0 -"]
    assert all(chain[name][5:] == [] for name in EMPTY)
    assert all(chain[name][5:] == ["NS"] for name in INSECURE if name in chain)


@pytest.mark.parametrize("denial", DENIALS)
def test_dname_at_the_apex_leaves_a_whole_chain(tmp_path, denial):
    sign(write(tmp_path, SMALLEST + "@ DNAME example.net.\n"), tmp_path / "out", "--denial", denial)
    assert verify(tmp_path / "out")["problem_count"] == 0
    tool("nsd-checkzone", ORIGIN, tmp_path / "out")


def test_origin_too_long_for_nsec3_is_refused(tmp_path):
    source, origin = write(tmp_path, SMALLEST), ("a" * 55 + ".") * 4
    assert (
        "no room" in try_sign(source, tmp_path / "out", "--denial", "nsec3", origin=origin, status=2).stderr
    )
    sign(source, tmp_path / "out", "--denial", "nsec3", origin=origin[3:])


@pytest.mark.parametrize(("soa_ttl", "expected"), [(60, "60"), (3600, "300")])
@pytest.mark.parametrize("denial", ["nsec", "nsec3"])
def test_denial_ttl_is_the_lesser_of_soa_ttl_and_minimum(tmp_path, denial, soa_ttl, expected):
    sign(write(tmp_path, HEAD.replace("@ SOA", f"@ {soa_ttl} SOA")), tmp_path / "out", "--denial", denial)
    assert {row[1] for row in rows(tmp_path / "out", denial.upper())} == {expected}


def test_ksk_alone_signs_the_key_set_from_an_hour_ago_for_30_days(tmp_path):
    before = int(time.time())
    report = sign(write(tmp_path, HEAD), tmp_path / "out")
    after = time.time()
    ksk, zsk = (key["tag"] for key in report["keys"])
    signatures = [rdata for _, _, rdata in load(tmp_path / "out").iterate_rdatas() if rdata.rdtype == 46]
    assert {(rrsig.type_covered == 48, rrsig.key_tag) for rrsig in signatures} == {(True, ksk), (False, zsk)}
    ((inception, expiration),) = {(rrsig.inception, rrsig.expiration) for rrsig in signatures}
    assert before <= inception + 3600 == expiration - 30 * 86400 <= after
    assert report["expiration"] == expiration


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--inception", "2026-02-01", "--expiration", "2026-01-01"], "set --expiration after --inception"),
        (["--expiration", "next week"], "write it as 2026-01-06T00:00:00Z"),
        (["--denial", "nsec5"], "nsec, nsec3, nsec3-opt-out"),
        (["--threads", "0"], "1 to 1024"),
        (["--kem", "ed25519"], "ml-kem-512"),
    ],
)
def test_bad_option_is_refused(tmp_path, options, cause):
    assert cause in try_sign(write(tmp_path, HEAD), tmp_path / "out", *options, status=2).stderr


def test_signing_again_drops_what_the_last_signing_left(tmp_path):
    first, second = tmp_path / "first", tmp_path / "second"
    source = write(tmp_path, SHAPES)
    sign(source, first, "--denial", "nsec3")
    stale = f"@ 60 CDS 1 13 2 {DIGEST}\n@ 60 CDNSKEY 257 3 13 AAEC\n@ 60 ZONEMD 1 1 1 {'ab' * 48}\n"
    first.write_text(first.read_text() + stale)
    sign(first, second, algorithm="ecdsa-p256")
    assert data_of(load(second)) == data_of(load(source))
    assert [row[4].split()[2] for row in rows(second, "DNSKEY")] == ["13", "13"]
    assert verify(second)["denial"] == "nsec"


def test_graft_replaces_whole_rrsets_and_nothing_else(tmp_path):
    graft = write(tmp_path, f"SECURE 60 NS a.\nsecure NS b.\nnew NS c.\nnew DS 9 13 2 {DIGEST}\n", "graft")
    expected = SHAPES.replace("secure NS ns.secure", "secure 60 NS a.\nsecure 60 NS b.")
    expected += f"new 60 NS c.\nnew 60 DS 9 13 2 {DIGEST}\n"
    sign(write(tmp_path, SHAPES), tmp_path / "out", "--graft", graft)
    assert data_of(load(tmp_path / "out")) == data_of(load(write(tmp_path, expected, "expected")))
    verify(tmp_path / "out")

    graft.write_text("alias 60 NS a.\n")
    assert (
        f"(see {graft}:1)"
        in try_sign(tmp_path / "in.zone", tmp_path / "out", "--graft", graft, status=2).stderr
    )


@pytest.mark.parametrize("denial", DENIALS)
def test_output_does_not_depend_on_the_thread_count(tmp_path, denial):
    source = write(tmp_path, SHAPES + "$GENERATE 1-700 h$.many A 192.0.2.1\n$GENERATE 1-700 d$ NS ns.d$\n")
    fixed = ["--keys", tmp_path, "--denial", denial, "--inception", 1767225600, "--expiration", 1769904000]
    for threads in (1, 7):
        sign(source, tmp_path / str(threads), "--threads", threads, *fixed)
    assert (tmp_path / "1").read_text() == (tmp_path / "7").read_text()
    verify(tmp_path / "7", "--at", "2026-01-02", "--threads", 3)


@pytest.fixture
def small_disk(tmp_path):
    (folder := tmp_path / "disk").mkdir()
    tool("mount", "-t", "tmpfs", "-o", "size=1m", "tmpfs", folder)
    yield folder
    tool("umount", folder)


def test_zone_too_large_for_the_disk_is_refused_beforehand(tmp_path, small_disk):
    source, out = write(tmp_path, HEAD + "$GENERATE 1-200 h$ A 192.0.2.1\n"), small_disk / "out"
    sign(source, out)
    earlier = out.read_text()
    assert "needs about 1.4 MB" in try_sign(source, out, algorithm="ml-dsa-44", status=2).stderr
    assert (list(small_disk.iterdir()), out.read_text()) == ([out], earlier)
    sign(source, tmp_path / "out", algorithm="ml-dsa-44")
    assert round((tmp_path / "out").stat().st_size / 1e6, 1) == 1.4


def test_previous_signatures_that_do_not_fit_beside_the_output_are_refused(tmp_path, small_disk):
    source, keys = write(tmp_path, HEAD + "$GENERATE 1-300 h$ A 192.0.2.1\n"), ["--keys", tmp_path / "keys"]
    sign(source, old := tmp_path / "old", *keys, algorithm="ml-dsa-44")
    done = try_sign(source, small_disk / "new", *keys, "--previous", old, algorithm="ml-dsa-44", status=2)
    assert f"scratch file in {small_disk}" in done.stderr
    assert list(small_disk.iterdir()) == []


@pytest.mark.parametrize("signal_action", ["''", "-"], ids=["write-fails", "signer-is-killed"])
def test_interrupted_write_leaves_the_old_file_and_nothing_else(tmp_path, signal_action):
    source = write(tmp_path, HEAD + "$GENERATE 1-500 h$ A 192.0.2.1\n")
    out = write(tmp_path, "old", "out")
    limit = f'trap {signal_action} XFSZ; ulimit -c 0 -f 16; exec "$@"'
    command = [PQDNS, "sign", source, "--origin", ORIGIN, "--algorithm", "ed25519", "--output", out]
    done = subprocess.run(["bash", "-c", limit, "-", *command], capture_output=True, text=True, check=False)
    if signal_action == "-":
        assert done.returncode < 0
    else:
        assert (done.returncode, "writing the signed zone failed" in done.stderr) == (1, True)
    assert (sorted(tmp_path.iterdir()), out.read_text()) == ([source, out], "old")


def test_pipe_is_written_to_and_not_replaced(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    reader = os.open(pipe, os.O_RDONLY | os.O_NONBLOCK)
    report = sign(write(tmp_path, HEAD), pipe)
    with os.fdopen(reader) as text:
        assert len(text.readlines()) == report["records"]
    assert stat.S_ISFIFO(pipe.stat().st_mode)


def test_unusable_output_is_refused(tmp_path):
    source = write(tmp_path, HEAD)
    assert "replace its own source" in try_sign(source, source, status=2).stderr
    assert "No such file" in try_sign(source, tmp_path / "absent/out", status=2).stderr
    assert "Is a directory" in try_sign(source, tmp_path, status=2).stderr
    assert source.read_text() == HEAD
