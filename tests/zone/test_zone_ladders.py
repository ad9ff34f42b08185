"""Ladders in zone files, judged by a second verifier written from docs/formats/merkle-tree-ladders.md."""

import base64
import hashlib
import json
import struct
from collections import Counter

import dns.dnssec
import pytest
from cryptography.hazmat.primitives.asymmetric.mldsa import MLDSA44PublicKey
from zone_tools import DENIALS, HEAD, ORIGIN, SHAPES, load, rows, sign, try_sign, verify, write

from support.programs import pqdns

MTL = "ml-dsa-44-mtl"
HOSTS = HEAD + "$GENERATE 0-19 host$ A 192.0.2.1\n"
DAY = 86_400


def cshake128(data, customisation):
    """OpenSSL has cSHAKE's padding under this name. The first block is SP 800-185's."""
    block = bytes([1, 168, 1, 0, 1, 8 * len(customisation)]) + customisation
    return hashlib.new("KECCAK-KMAC-128", block.ljust(168, b"\0") + data).digest(16)


def signatures(zone):
    return {
        (name.to_text(), rrsig.type_covered.name): rrsig
        for name, _, rrsig in zone.iterate_rdatas()
        if rrsig.rdtype == 46
    }


def rungs_of(zone, rrsig):
    """By the leaves that each spans, once the ladder's signature has been checked."""
    ladder = rrsig.signature[77 + 16 * int.from_bytes(rrsig.signature[75:77]) :]
    end = 36 + 32 * int.from_bytes(ladder[34:36])
    [key] = (key for key in zone.find_rdataset(ORIGIN, "DNSKEY") if dns.dnssec.key_id(key) == rrsig.key_tag)
    assert int.from_bytes(ladder[end : end + 4]) == 2420
    MLDSA44PublicKey.from_public_bytes(key.key).verify(ladder[end + 4 :], ladder[:end])
    return {(first, last): root for first, last, root in struct.iter_unpack(">QQ16s", ladder[36:end])}


def reaches(zone, owner, rrsig, rungs):
    _, _, series, randomiser, index, _, _, count = struct.unpack_from(">BH32s16sQQQH", rrsig.signature)
    rrset = zone.find_rrset(owner, rrsig.type_covered)
    message = dns.dnssec._make_rrsig_signature_data(rrset, rrsig)
    node, first, last = cshake128(series + index.to_bytes(8) + randomiser + message, b"MTLLEAF"), index, index
    for height, (sibling,) in enumerate(struct.iter_unpack("16s", rrsig.signature[77 : 77 + 16 * count])):
        if (first, last) in rungs:
            break
        first, last = first & ~(1 << height), last | 1 << height
        pair = sibling + node if index >> height & 1 else node + sibling
        node = cshake128(series + first.to_bytes(8) + last.to_bytes(8) + pair, b"MTLINT")
    return rungs.get((first, last)) == node


def unreached(zone, by=None):
    """The RRsets whose paths do not lead to the ladders of `by`, which is the zone itself if not given."""
    by = by or zone
    apex = [signatures(by)[ORIGIN, rtype] for rtype in ("SOA", "DNSKEY")]
    ladders = {rrsig.key_tag: rungs_of(by, rrsig) for rrsig in apex}
    found = signatures(zone).items()
    return {key for key, rrsig in found if not reaches(zone, key[0], rrsig, ladders[rrsig.key_tag])}


def sign_version(folder, name, text, *options):
    report = sign(write(folder, text), folder / name, "--keys", folder / "keys", *options, algorithm=MTL)
    assert verify(folder / name)["valid"] == report["rrsigs"]
    return report, load(folder / name)


def growth(report):
    return [(series["leaves"], series["new_leaves"]) for series in report["series"]]


def test_the_judges_hash_gives_nists_first_sample():
    assert cshake128(bytes(range(4)), b"Email Signature").hex() == "c1c36925b6409a04f1b504fcbca9d82b"


@pytest.mark.parametrize(
    ("denial", "layout"), [*((denial, "ksk-zsk") for denial in DENIALS), ("nsec", "csk")]
)
def test_a_second_verifier_accepts_every_signature(tmp_path, denial, layout):
    report, zone = sign_version(tmp_path, "out", SHAPES, "--denial", denial, "--layout", layout)
    assert len(signatures(zone)) == report["rrsigs"] == sum(leaves for leaves, _ in growth(report))
    assert not unreached(zone)


def test_only_the_soa_and_the_keys_are_signed_in_full_and_sizes_follow_the_formula(tmp_path):
    report, zone = sign_version(tmp_path, "out", HOSTS)
    # 45 leaves make trees of 32, 8, 4 and 1. The SOA is the first.
    assert growth(report) == [(1, 1), (45, 45)]
    sizes = {key: len(rrsig.signature) for key, rrsig in signatures(zone).items()}
    assert (sizes.pop((ORIGIN, "SOA")), sizes.pop((ORIGIN, "DNSKEY"))) == (2537 + 16 * 5 + 32 * 4, 2537 + 32)
    assert Counter(sizes.values()) == {77 + 16 * 5: 31, 77 + 16 * 3: 8, 77 + 16 * 2: 4, 77: 1}


def test_signing_again_appends_what_changed_and_the_old_ladder_still_serves_the_rest(tmp_path):
    _, old = sign_version(tmp_path, "1", HOSTS)
    changed = HOSTS.replace("hostmaster 1", "hostmaster 2") + "host3 A 192.0.2.9\nzz A 192.0.2.1\n"
    report, new = sign_version(tmp_path, "2", changed, "--previous", tmp_path / "1")
    added = {("", "SOA"), ("host3.", "A"), ("ns1.", "NSEC"), ("zz.", "A"), ("zz.", "NSEC")}
    assert growth(report) == [(1, 0), (50, 5)]
    assert not unreached(new)
    assert unreached(new, by=old) == {(name + ORIGIN, rtype) for name, rtype in added}
    report, same = sign_version(tmp_path, "2", changed, "--previous", tmp_path / "2")
    assert growth(report) == [(1, 0), (50, 0)]
    assert signatures(same) == signatures(new)


def test_a_version_that_was_continued_already_starts_a_new_series(tmp_path):
    sign_version(tmp_path, "1", HOSTS)
    previous = ["--previous", tmp_path / "1"]
    sign_version(tmp_path, "2", HOSTS + "host3 A 192.0.2.9\n", *previous)
    report, _ = sign_version(tmp_path, "3", HOSTS + "host4 A 192.0.2.9\n", *previous)
    assert growth(report)[1] == (45, 45)
    assert "another version has already continued" in report["warnings"][0]
    report, _ = sign_version(tmp_path, "3", HOSTS + "host4 A 192.0.2.9\n", *previous, "--allow-fork")
    assert growth(report)[1] == (46, 1)


@pytest.mark.parametrize(("days", "new_leaves", "last_day"), [(40, 0, 30), (200, 45, 200)])
def test_a_signature_is_kept_while_a_quarter_of_the_new_validity_is_left(
    tmp_path, days, new_leaves, last_day
):
    first, _ = sign_version(tmp_path, "1", HOSTS)
    now = first["expiration"] - 30 * DAY
    report, _ = sign_version(
        tmp_path, "2", HOSTS, "--previous", tmp_path / "1", "--expiration", now + days * DAY
    )
    assert (growth(report)[1][1], report["expiration"]) == (new_leaves, now + last_day * DAY)


def test_a_previous_zone_of_other_keys_starts_a_new_series_with_a_warning(tmp_path):
    sign(write(tmp_path, HOSTS), tmp_path / "other", algorithm=MTL)
    report, _ = sign_version(tmp_path, "out", HOSTS, "--previous", tmp_path / "other")
    assert growth(report) == [(1, 1), (45, 45)]
    assert ["starts a new series" in text for text in report["warnings"]] == [True, True]
    options = ["--previous", tmp_path / "other"]
    assert (
        "--keys" in try_sign(tmp_path / "in.zone", tmp_path / "out", *options, algorithm=MTL, status=2).stderr
    )


def flip(place):
    return lambda field: field[:place] + bytes([field[place] ^ 1]) + field[place + 1 :]


@pytest.mark.parametrize(
    ("covered", "change", "problems", "text"),
    [
        ("NS", flip(80), 1, "does not verify"),
        ("SOA", flip(77 + 16 * 5 + 36 + 3 * 32 + 20), 45, "does not verify"),
        ("SOA", flip(2000), 45, "does not verify"),
        ("SOA", lambda field: b"\2" + field[1 : 77 + 16 * 5], 45, "must carry the key's ladder"),
    ],
    ids=["sibling", "rung", "ladder's signature", "no ladder"],
)
def test_a_changed_path_or_ladder_is_a_problem(tmp_path, covered, change, problems, text):
    sign(write(tmp_path, HOSTS), out := tmp_path / "out", algorithm=MTL)
    [field] = (row[4].split()[-1] for row in rows(out, "RRSIG") if row[4].split()[0] == covered)
    out.write_text(out.read_text().replace(field, base64.b64encode(change(base64.b64decode(field))).decode()))
    verdict = verify(out, status=1)
    assert verdict["problem_count"] == problems
    assert any(text in problem for problem in verdict["problems"])


def test_the_estimate_counts_paths_and_not_full_signatures(tmp_path):
    source = write(tmp_path, HEAD + "$GENERATE 0-2999 host$ A 192.0.2.1\n")
    [case] = json.loads(pqdns("estimate", source, "--origin", ORIGIN, "--algorithm", MTL).stdout)["cases"]
    report = sign(source, tmp_path / "out", algorithm=MTL)
    assert case["rrsigs"] == report["rrsigs"]
    assert case["output_bytes"] == pytest.approx(report["output_bytes"], rel=0.03)


def test_commands_that_need_one_signature_size_refuse(tmp_path):
    sizes = ["sizes", write(tmp_path, HOSTS), "--origin", ORIGIN]
    assert "depends on the ladders" in pqdns(*sizes, "--algorithm", MTL, status=2).stderr
    assert "mtl" not in pqdns(*sizes).stdout
    assert "a whole zone at once" in pqdns("primitives", "--algorithm", MTL, status=2).stderr
