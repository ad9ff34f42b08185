"""One key or two, an algorithm per key, several at once, and the phases of a rollover."""

import json

import dns.dnssec
import pytest
from zone_tools import HEAD, ORIGIN, SHAPES, load, rows, sign, try_sign, verify, write

from support.processes import tool
from support.programs import pqdns

OLD = ["ksk:ecdsa-p256", "zsk:ecdsa-p256"]


def signers(path):
    """The tags that are published, that sign the DNSKEY set, and that sign the SOA."""
    zone = load(path)
    published = {dns.dnssec.key_id(key) for key in zone.find_rdataset(ORIGIN, "DNSKEY")}
    signing = ({s.key_tag for s in zone.find_rdataset(ORIGIN, "RRSIG", rtype)} for rtype in ("DNSKEY", "SOA"))
    return published, *signing


def sign_phase(folder, specs, status=0):
    keys = [word for spec in specs for word in ("--key", spec)]
    options = ["--origin", ORIGIN, "--output", folder / "out", "--keys", folder / "keys", "--json"]
    return pqdns("sign", write(folder, SHAPES), *options, *keys, status=status)


def without(path, rtype, algorithm):
    """The zone, less one algorithm's signatures over one type."""
    kept = (
        row for row in rows(path) if not (row[3] == "RRSIG" and row[4].startswith(f"{rtype} {algorithm} "))
    )
    return write(path.parent, "".join(" ".join(row) + "\n" for row in kept), "damaged")


@pytest.mark.parametrize(
    ("suite", "layout", "roles", "counts"),
    [
        ("ecdsa-p256", "csk", "csk", (1, 1, 1)),
        ("ecdsa-p256", "zsk-rollover", "ksk zsk zsk", (3, 1, 1)),
        ("ecdsa-p256", "ksk-rollover", "ksk zsk ksk", (3, 2, 1)),
        ("ecdsa-p256+ed25519", "ksk-zsk", "ksk zsk ksk zsk", (4, 2, 2)),
        ("ecdsa-p256+ed25519", "csk", "csk csk", (2, 2, 2)),
        ("rsa-2048/rsa-1280", "ksk-zsk", "ksk zsk", (2, 1, 1)),
    ],
)
def test_layout_is_kept_in_its_folder_and_accepted_by_bind_and_ldns(tmp_path, suite, layout, roles, counts):
    source, out = write(tmp_path, SHAPES), tmp_path / "out"
    first, again = (
        sign(source, out, "--layout", layout, "--keys", tmp_path, algorithm=suite) for _ in range(2)
    )
    assert (first["keys"], again["warnings"]) == (again["keys"], [])
    assert [key["role"] for key in first["keys"]] == roles.split()
    assert tuple(map(len, signers(out))) == counts
    entry_points = [key for key in load(out).find_rdataset(ORIGIN, "DNSKEY") if key.flags == 257]
    records = {f"{ORIGIN} 3600 IN DS {dns.dnssec.make_ds(ORIGIN, key, 'SHA256')}" for key in entry_points}
    assert {key["ds"] for key in first["keys"]} - {None} == records
    assert verify(out, "--strict")["valid"] == first["rrsigs"]
    tool("dnssec-verify", "-z" if layout == "csk" else "-x", "-o", ORIGIN, out)
    tool("ldns-verify-zone", out)


def test_algorithm_per_key_is_valid_with_a_warning_and_bogus_when_strict(tmp_path):
    out = tmp_path / "out"
    report = sign(write(tmp_path, HEAD), out, algorithm="ml-dsa-44/ed25519")
    assert [key["algorithm"] for key in report["keys"]] == ["ml-dsa-44", "ed25519"]
    verdict = verify(out)
    assert (verdict["valid"], len(verdict["warnings"]), len(report["warnings"])) == (6, 2, 2)
    assert verify(out, "--strict", status=1)["problem_count"] == 6
    assert verify(without(out, "A", 15), status=1)["problem_count"] == 1


@pytest.mark.parametrize("layout", ["ksk-zsk", "csk"])
@pytest.mark.parametrize("rtype", ["A", "SOA", "DNSKEY"])
def test_one_of_two_algorithms_missing_from_an_rrset_is_bogus(tmp_path, layout, rtype):
    sign(write(tmp_path, HEAD), tmp_path / "out", "--layout", layout, algorithm="ecdsa-p256+ed25519")
    problems = verify(without(tmp_path / "out", rtype, 15), status=1)["problems"]
    assert all("signature of algorithm 15" in problem for problem in problems)


def test_conservative_algorithm_rollover_keeps_its_keys_and_is_valid_in_every_phase(tmp_path):
    new = ["new=ksk:falcon-512", "new=zsk:falcon-512"]
    phases = [OLD, [*OLD, f"{new[1]}:unpublished"], OLD + new, [*new, f"{OLD[1]}:unpublished"], new]
    tags, seen, unchecked = {}, [], []
    for specs in phases:
        for key in json.loads(sign_phase(tmp_path, specs).stdout)["keys"]:
            assert tags.setdefault((key["name"], key["role"]), key["tag"]) == key["tag"]
        seen.append(signers(tmp_path / "out"))
        unchecked.append(verify(tmp_path / "out")["unchecked"] > 0)
        verify(tmp_path / "out", "--strict", status=int(unchecked[-1]))
    k1, z1, k2, z2 = (tags[name, role] for name in (None, "new") for role in ("ksk", "zsk"))
    assert unchecked == [False, True, False, True, False]
    assert seen == [
        ({k1, z1}, {k1}, {z1}),
        ({k1, z1}, {k1}, {z1, z2}),
        ({k1, z1, k2, z2}, {k1, k2}, {z1, z2}),
        ({k2, z2}, {k2}, {z1, z2}),
        ({k2, z2}, {k2}, {z2}),
    ]


def test_signature_by_an_unpublished_key_does_not_stand_in_for_a_missing_one(tmp_path):
    tag = json.loads(sign_phase(tmp_path, [*OLD, "new=zsk:ecdsa-p256:unpublished"]).stdout)["keys"][1]["tag"]
    kept = (
        row for row in rows(tmp_path / "out") if not (row[4].startswith("DS 13 ") and f" {tag} " in row[4])
    )
    problems = verify(write(tmp_path, "\n".join(map(" ".join, kept))), status=1)["problems"]
    assert ["DS has no signature" in problem for problem in problems] == [True, True]


@pytest.mark.parametrize(
    ("specs", "cause"),
    [
        (["ksk:ed25519"], "an active key must sign"),
        (["ksk:ed25519", "zsk:ed25519:unpublished"], "an active key must sign"),
        (["ksk:ed25519", "csk:ed25519"], "named twice"),
        (["ed25519"], "write it as [NAME=]ROLE:ALGORITHM[:STATE]"),
        (["key:ed25519"], "ksk, zsk, csk"),
        (["csk:ed25519:retired"], "active, published, unpublished"),
        (["../up=csk:ed25519"], "a name has"),
        (["csk:uov-ip"], "a DNSKEY record holds"),
        ([f"k{number}=csk:ed25519" for number in range(17)], "at most 16"),
    ],
)
def test_bad_keys_are_refused(tmp_path, specs, cause):
    assert cause in sign_phase(tmp_path, specs, status=2).stderr
    assert not (tmp_path / "out").exists()


def test_csk_of_two_algorithms_is_refused(tmp_path):
    done = try_sign(
        write(tmp_path, HEAD), tmp_path / "out", "--layout", "csk", algorithm="mayo-1/ed25519", status=2
    )
    assert "a CSK has one algorithm" in done.stderr
