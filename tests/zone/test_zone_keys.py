"""Key folders: reuse, BIND's files, concurrent use, shared tags and KEM keys."""

import base64
import itertools
import json
import re
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import dns.dnssec
import pytest
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from zone_tools import HEAD, ORIGIN, load, rows, sign, try_sign, verify, write

from support.processes import tool
from support.programs import pqdns

BIND_ALGORITHMS = {
    "rsa-2048": ["-a", "RSASHA256", "-b", "2048"],
    "ecdsa-p256": ["-a", "ECDSAP256SHA256"],
    "ecdsa-p384": ["-a", "ECDSAP384SHA384"],
    "ed25519": ["-a", "ED25519"],
}


def keygen(folder, *options, algorithm="ed25519", origin=ORIGIN):
    return json.loads(
        pqdns("keygen", "--origin", origin, "--algorithm", algorithm, "--keys", folder, *options).stdout
    )


def test_sign_without_keys_prints_the_ds_and_says_how_to_keep_them(tmp_path):
    source = write(tmp_path, HEAD)
    done = try_sign(source, tmp_path / "out")
    (ksk,) = (key for key in load(tmp_path / "out").find_rdataset(ORIGIN, "DNSKEY") if key.flags == 257)
    assert done.stdout == f"{ORIGIN} 3600 IN DS {dns.dnssec.make_ds(ORIGIN, ksk, 'SHA256')}\n"
    assert "--keys DIR" in done.stderr
    assert sorted(tmp_path.iterdir()) == [source, tmp_path / "out"]


def test_keys_are_reused_and_only_the_missing_are_made(tmp_path):
    folder = tmp_path / "new/keys"
    first = keygen(folder)
    assert [key["role"] for key in first["keys"]] == ["ksk", "zsk"]
    assert all(Path(key["private_file"]).stat().st_mode & 0o077 == 0 for key in first["keys"])
    keygen(folder, algorithm="falcon-512")
    keygen(folder, origin="test.")
    signed = sign(write(tmp_path, HEAD), tmp_path / "out", "--keys", folder, origin=ORIGIN.upper())
    assert (signed["ds"], signed["keys"]) == (first["ds"], first["keys"])

    for suffix in (".private", ".key"):
        Path(first["keys"][1]["private_file"]).with_suffix(suffix).unlink()
    again = keygen(folder)
    assert again["keys"][0] == first["keys"][0]
    assert again["keys"][1] != first["keys"][1]


def test_processes_that_share_a_folder_get_the_same_keys(tmp_path):
    with ThreadPoolExecutor(8) as pool:
        reports = list(pool.map(lambda _: keygen(tmp_path / "keys", algorithm="rsa-1280"), range(8)))
    assert all(report == reports[0] for report in reports)
    assert len(list((tmp_path / "keys").iterdir())) == 4


@pytest.mark.parametrize("algorithm", BIND_ALGORITHMS)
def test_binds_keys_sign_here(tmp_path, algorithm):
    make = ["dnssec-keygen", "-q", "-K", tmp_path, *BIND_ALGORITHMS[algorithm]]
    stems = [tool(*make, *role, ORIGIN).strip() for role in (["-f", "KSK"], [])]
    report = sign(write(tmp_path, HEAD), tmp_path / "out", "--keys", tmp_path, algorithm=algorithm)
    assert [Path(key["private_file"]).stem for key in report["keys"]] == stems
    assert (
        report["ds"].upper().split()[-4:] == tool("dnssec-dsfromkey", "-2", tmp_path / stems[0]).split()[-4:]
    )
    tool("dnssec-verify", "-x", "-o", ORIGIN, tmp_path / "out")


@pytest.mark.parametrize("algorithm", BIND_ALGORITHMS)
def test_our_keys_sign_in_bind(tmp_path, algorithm):
    keygen(tmp_path, algorithm=algorithm)
    tool("dnssec-signzone", "-S", "-o", ORIGIN, "-f", "out", write(tmp_path, HEAD), cwd=tmp_path)
    assert verify(tmp_path / "out")["valid"] >= 6


def test_rsa_key_of_another_size_and_revoked_key_are_passed_over(tmp_path):
    make = ["dnssec-keygen", "-q", "-K", tmp_path, "-a", "RSASHA256", "-b"]
    tool(*make, 1024, ORIGIN)
    tool("dnssec-revoke", "-r", "-K", tmp_path, tool(*make, 1280, "-f", "KSK", ORIGIN).strip())
    report = sign(write(tmp_path, HEAD), tmp_path / "out", "--keys", tmp_path, algorithm="rsa-1280")
    causes = sorted(text.split("not used: ")[1] for text in report["warnings"])
    assert causes == ["it has 1024 bits, so it is not rsa-1280", "it is revoked"]
    keys = load(tmp_path / "out").find_rdataset(ORIGIN, "DNSKEY")
    assert sorted((key.flags, len(key.key)) for key in keys) == [(256, 164), (257, 164)]


def test_damaged_key_file_is_refused_and_not_replaced(tmp_path):
    private = Path(keygen(tmp_path)["keys"][0]["private_file"])
    private.write_text("Private-key-format: v1.3\n")
    done = pqdns("keygen", "--origin", ORIGIN, "--algorithm", "ed25519", "--keys", tmp_path, status=2)
    assert str(private) in done.stderr
    assert len(list(tmp_path.iterdir())) == 4


def test_an_rsa_key_whose_secret_numbers_are_damaged_signs_nothing(tmp_path):
    source, options = write(tmp_path, HEAD), ["--keys", tmp_path / "keys"]
    private = Path(sign(source, tmp_path / "good", *options, algorithm="rsa-1280")["keys"][0]["private_file"])
    private.write_text(re.sub(r"(?m)^(PrivateExponent|Exponent1): ....", r"\1: AAAA", private.read_text()))
    done = try_sign(source, tmp_path / "bad", *options, algorithm="rsa-1280", status=2)
    assert f"{private}: it does not belong to the public key" in done.stderr


def test_an_ecdsa_secret_of_zero_is_refused_though_its_empty_public_key_matches(tmp_path):
    write(tmp_path, f"{ORIGIN} IN DNSKEY 257 3 13\n", f"K{ORIGIN}+013+00001.key")
    private = write(tmp_path, "PrivateKey: AA==\n", f"K{ORIGIN}+013+00001.private")
    done = pqdns("keygen", "--origin", ORIGIN, "--algorithm", "ecdsa-p256", "--keys", tmp_path, status=2)
    assert f"{private}: its PrivateKey is zero, or too large for the curve" in done.stderr


def test_two_keys_with_the_same_tag_are_both_published_and_both_tried(tmp_path):
    by_tag = {}
    for number in itertools.count():
        seed = number.to_bytes(32, "big")
        dnskey = dns.dnssec.make_dnskey(Ed25519PrivateKey.from_private_bytes(seed).public_key(), 15)
        by_tag.setdefault(tag := dns.dnssec.key_id(dnskey), []).append((seed, dnskey))
        if len(by_tag[tag]) == 2:
            break
    for suffix, (seed, dnskey) in zip(["", "-1"], by_tag[tag], strict=True):
        stem = f"K{ORIGIN}+015+{tag:05}{suffix}"
        write(tmp_path, f"{ORIGIN} IN DNSKEY {dnskey}\n", stem + ".key")
        write(tmp_path, f"PrivateKey: {base64.b64encode(seed).decode()}\n", stem + ".private")

    out = tmp_path / "out"
    report = sign(write(tmp_path, HEAD), out, "--keys", tmp_path)
    assert [key["tag"] for key in report["keys"][1:]] == [tag, tag]
    assert len(rows(out, "DNSKEY")) == 3
    assert verify(out)["valid"] == report["rrsigs"] == 1 + 2 * 5
    tool("ldns-verify-zone", out)


@pytest.mark.parametrize("kem", json.loads(pqdns("catalogue").stdout)["kems"], ids=lambda kem: kem["id"])
def test_kem_key_is_published_under_the_ksk_and_signs_nothing(tmp_path, kem):
    plain = keygen(tmp_path)
    made = keygen(tmp_path, "--kem", kem["id"])
    assert (made["ds"], made["keys"][:2]) == (plain["ds"], plain["keys"])
    source, out = write(tmp_path, HEAD), tmp_path / "out"
    assert sign(source, out, "--keys", tmp_path, "--kem", kem["id"])["keys"] == made["keys"]
    (key,) = (key for key in load(out).find_rdataset(ORIGIN, "DNSKEY") if key.flags == 258)
    assert (key.algorithm, len(key.key)) == (kem["number"], kem["public_key_bytes"])
    assert dns.dnssec.key_id(key) == made["keys"][2]["tag"]
    assert verify(out)["valid"] == 6

    sign(source, out, "--keys", tmp_path)
    assert len(rows(out, "DNSKEY")) == 2
