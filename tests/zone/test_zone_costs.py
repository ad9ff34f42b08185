"""Generated zones, estimates, what signing reports of itself, CPU levels and bare rates."""

import json
from collections import Counter

import dns.name
import pytest
from zone_tools import DENIALS, HEAD, ORIGIN, rows, sign, verify, write

from support.processes import tool
from support.programs import pqdns

CATALOGUE = json.loads(pqdns("catalogue").stdout)
needs_levels = pytest.mark.skipif(
    "avx2" not in CATALOGUE["cpu_levels"], reason="this machine has no AVX2 level"
)
# Delegations, those with a DS record, and bytes.
PUBLISHED = {
    "nu": (216_317, 118_224, 40_902_886),
    "se": (1_411_206, 840_878, 268_483_576),
    "nl": (6_210_813, 3_834_915, 1_174_758_893),
}


def ask(*arguments):
    return json.loads(pqdns(*arguments).stdout)


@pytest.fixture(scope="module")
def small_nu(tmp_path_factory):
    path = tmp_path_factory.mktemp("generated") / "nu.zone"
    ask("generate", "--shape", "nu", "--scale", 0.005, "--output", path)
    return path


@pytest.mark.parametrize(("shape", "scale"), [("nu", 0.05), ("se", 0.005), ("nl", 0.001)])
def test_generated_zone_has_the_published_shape(tmp_path, shape, scale):
    path, options = tmp_path / "zone", ["--shape", shape, "--scale", scale]
    report = ask("generate", *options, "--output", path)
    assert report == ask("generate", *options, "--dry-run")
    rrsets = dict.fromkeys((row[0], row[3]) for row in rows(path) if row[0] != f"{shape}.")
    counts, (delegations, signed, size) = Counter(rtype for _, rtype in rrsets), PUBLISHED[shape]
    assert counts["NS"] == report["delegations"] == round(delegations * scale)
    assert counts["DS"] == report["signed_delegations"] == pytest.approx(signed * scale, abs=1)
    assert path.stat().st_size == report["bytes"] == pytest.approx(size * scale, rel=0.001)
    assert counts["A"] > 0
    names = [dns.name.from_text(owner) for owner, _ in rrsets]
    assert names == sorted(names)
    inspected = ask("inspect", path, "--origin", shape)
    assert (inspected["records"], inspected["warnings"]) == (report["records"], [])


def test_seed_alone_decides_the_zone(tmp_path):
    for name, seed in [("a", 1), ("b", 1), ("c", 2)]:
        ask("generate", "--shape", "nu", "--scale", 0.001, "--seed", seed, "--output", tmp_path / name)
    assert (tmp_path / "a").read_text() == (tmp_path / "b").read_text() != (tmp_path / "c").read_text()


@pytest.mark.parametrize("denial", DENIALS)
def test_generated_zone_is_signed_as_estimated_and_accepted_by_bind_and_ldns(small_nu, tmp_path, denial):
    out = tmp_path / "out"
    for suite, layout in [("ml-dsa-44+ed25519", "csk"), ("ecdsa-p256", "ksk-zsk")]:
        options = ["--denial", denial, "--layout", layout]
        report = sign(small_nu, out, *options, origin="nu", algorithm=suite)
        assert (report["input_bytes"], report["output_bytes"]) == (
            small_nu.stat().st_size,
            out.stat().st_size,
        )
        for zone in ([small_nu, "--origin", "nu"], ["--shape", "nu", "--scale", 0.005]):
            (case,) = ask("estimate", *zone, "--algorithm", suite, *options)["cases"]
            assert (case["rrsigs"], case["refusal"]) == (report["rrsigs"], None)
            assert case["output_bytes"] == pytest.approx(report["output_bytes"], rel=0.03)
    assert verify(out, origin="nu")["valid"] == report["rrsigs"]
    tool("dnssec-verify", "-x", "-o", "nu", out)
    tool("ldns-verify-zone", out)


def test_estimate_says_what_cannot_fit(tmp_path):
    def refusals(*options):
        return [case["refusal"] for case in ask("estimate", "--shape", "nl", *options)["cases"]]

    fits, too_long = refusals("--scale", 0.001, "--algorithm", "mayo-1", "--algorithm", "uov-ip")
    assert (fits, "a DNSKEY record holds" in too_long) == (None, True)
    assert "MB of memory" in refusals("--algorithm", "ed25519", "--max-memory-mib", 500)[0]
    huge = [
        "--scale",
        10,
        "--algorithm",
        "sphincs-sha2-256s+sphincs-sha2-128f",
        "--max-memory-mib",
        4_000_000_000,
    ]
    assert "MB of disk" in refusals(*huge, "--folder", tmp_path)[0]


def test_phases_add_up_to_the_total(tmp_path):
    signed = sign(write(tmp_path, HEAD), tmp_path / "out")["seconds"]
    verified = verify(tmp_path / "out")["seconds"]
    assert signed["total"] == pytest.approx(
        sum(signed[phase] for phase in ("parse", "keys", "sign", "flush"))
    )
    assert signed["flush"] <= signed["write"] <= signed["sign"] + signed["flush"]
    assert verified["total"] == pytest.approx(verified["parse"] + verified["verify"])


@needs_levels
@pytest.mark.parametrize(("signer", "verifier"), [("portable", "avx2"), ("avx2", "portable")])
@pytest.mark.parametrize("algorithm", ["falcon-512", "mayo-2", "ml-dsa-44"])
def test_each_level_counts_its_own_calls_and_verifies_the_others(tmp_path, algorithm, signer, verifier):
    signed = sign(write(tmp_path, HEAD), tmp_path / "out", "--cpu-level", signer, algorithm=algorithm)
    verified = verify(tmp_path / "out", "--cpu-level", verifier)
    for report, level, operation in [(signed, signer, "_signature"), (verified, verifier, "_verify")]:
        ((function, count),) = (
            call for call in report["cpu_level"]["calls"].items() if call[0].endswith(operation)
        )
        assert (report["cpu_level"]["ran"], count) == (level, report["rrsigs"])
        assert ("avx2" in function.lower()) == (level == "avx2")


@needs_levels
def test_classical_algorithm_claims_no_level(tmp_path):
    level = sign(write(tmp_path, HEAD), tmp_path / "out", "--cpu-level", "x86-64-v2")["cpu_level"]
    assert (level["requested"], level["ran"], level["calls"]) == ("portable", None, {})


@needs_levels
@pytest.mark.parametrize("level", ["portable", "avx2"])
def test_every_family_has_both_levels(level):
    algorithms = ["dilithium2", "falcon-1024", "sphincs-sha2-128f", "mayo-1", "uov-ip"]
    named = [f"--algorithm={id}" for id in algorithms] + [f"--kem={kem['id']}" for kem in CATALOGUE["kems"]]
    results = ask("primitives", *named, "--seconds", 0, "--cpu-level", level)["results"]
    assert [result["code"] for result in results] == [level] * len(named)


def test_primitives_count_what_they_ran():
    named = ["--algorithm", "ml-dsa-44", "--algorithm", "ed25519", "--kem", "ml-kem-512", "--hmac", "sha512"]
    report = ask("primitives", *named, "--seconds", 0.01, "--threads", 2)
    ml_dsa, ed25519, kem, hmac = report["results"]
    assert [ml_dsa[f"{part}_bytes"] for part in ("public_key", "private_key", "signature")] == [
        1312,
        2560,
        2420,
    ]
    assert (kem["ciphertext_bytes"], kem["signature_bytes"], hmac["mac_bytes"]) == (768, None, 64)
    assert (ed25519["code"], set(kem["operations"])) == (None, {"keygen", "encapsulate", "decapsulate"})
    for rate in (rate for result in report["results"] for rate in result["operations"].values()):
        assert rate["count"] == pytest.approx(rate["per_second"] * rate["seconds"])
    if "portable" in CATALOGUE["cpu_levels"]:
        calls = {name.rsplit("_", 1)[1]: count for name, count in report["cpu_level"]["calls"].items()}
        assert calls["signature"] == ml_dsa["operations"]["sign"]["count"]
        assert calls["dec"] == kem["operations"]["decapsulate"]["count"]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["generate", "--shape", "com", "--dry-run"], "nu, se, nl"),
        *(
            (["generate", "--shape", "nu", "--scale", scale, "--dry-run"], "at most 10")
            for scale in (0, 11, "nan")
        ),
        (["estimate", "--origin", ORIGIN], "ZONEFILE"),
        (["primitives", "--seconds", 61], "0 to 60"),
        (["primitives", "--algorithm", "ml-kem-512"], "is no algorithm"),
        (["primitives", "--cpu-level", "v4"], "portable (x86-64-v2)"),
    ],
)
def test_bad_option_is_refused(arguments, cause):
    assert cause in pqdns(*arguments, status=2).stderr
