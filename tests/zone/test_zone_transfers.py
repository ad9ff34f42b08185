"""Transfer sizes worked out without signing are those that dig counts."""

import json

import pytest
from primaries import primary
from test_zone_sizes import MORE
from zone_tools import DENIALS, HEAD, ORIGIN, SHAPES, rows, sign, write

from pqlab.programs.versions import installed_version
from support.programs import pqdns
from support.servers import SERVERS

START, DAY = 1_800_000_000, 86_400
HOSTS = """$GENERATE 1-900 host$ A 192.0.2.1
$GENERATE 1-300 host$ MX 1 mail.example.net.
$GENERATE 1-200 www.host$ CNAME host$
$GENERATE 1-200 host$ TXT "v=spf1 -all"
"""


def transfers(source, *options, origin=ORIGIN):
    return json.loads(pqdns("transfers", source, "--origin", origin, *options).stdout)


def tld(folder, scale):
    pqdns("generate", "--shape=nu", "--scale", scale, "--output", folder / "nu.zone")
    return folder / "nu.zone"


def two_versions(source, origin, folder, churn, days, *options, algorithm):
    """Signed before the change and `days` later after it; and the share of signatures that was only renewed."""
    pqdns("change", source, "--origin", origin, "--churn", churn, "--output", changed := folder / "changed")

    def signed(zone, name, at, *more):
        keys = ["--keys", folder / "keys", "--at", at]
        sign(zone, folder / name, *keys, *options, *more, origin=origin, algorithm=algorithm)
        return folder / name

    old = signed(source, "old", START)
    before = {tuple(row) for row in rows(old, "RRSIG")}
    versions = [signed(changed, f"new{at}", START + at, "--previous", old) for at in (1, 1 + days * DAY)]
    unchanged, kept = (sum(tuple(row) in before for row in rows(new, "RRSIG")) for new in versions)
    return old, versions[1], 1 - kept / unchanged


def check(source, origin, folder, algorithm, denial, servers, *, churn=0.03, days=16, layout="ksk-zsk"):
    """`servers` gives each one's tolerance for the AXFR and the IXFR."""
    options = ["--denial", denial, "--layout", layout]
    old, new, renewed = two_versions(source, origin, folder, churn, days, *options, algorithm=algorithm)
    assert (renewed > 0) == (days > 15)
    options += ["--algorithm", algorithm, "--churn", churn, "--renewed", renewed]
    (case,) = transfers(source, *options, origin=origin)["cases"]
    for server_id, (axfr_within, ixfr_within) in servers.items():
        with primary(server_id, origin, old, folder) as server:
            serial, axfr = server.serial(), server.dig("AXFR")
            assert axfr["records"] == case["axfr"]["records"]
            assert axfr["bytes"] == pytest.approx(case["axfr"]["bytes"], rel=axfr_within), server_id
            if server_id == "nsd":
                assert axfr["messages"] == pytest.approx(case["axfr"]["messages"], rel=0.02, abs=1)
                continue
            server.load(new)
            ixfr = server.dig(f"IXFR={serial}")
            assert ixfr["records"] == case["ixfr"]["records"]
            assert ixfr["bytes"] == pytest.approx(case["ixfr"]["bytes"], rel=ixfr_within), server_id


@pytest.mark.parametrize("denial", DENIALS)
def test_delegations_with_short_signatures(tmp_path, denial):
    # The shorter the signatures, the more it shows that each server compresses names in its own way.
    bind_axfr = 0.03 if installed_version(SERVERS["bind"]).startswith("9.18.") else 0.05
    servers = {"nsd": (0.005, None), "bind": (bind_axfr, 0.02), "knot": (0.09, 0.03)}
    check(tld(tmp_path, 0.02), "nu.", tmp_path, "ecdsa-p256", denial, servers)


@pytest.mark.parametrize(
    ("algorithm", "denial", "days"),
    [("falcon-512", "nsec3-opt-out", 16), ("ml-dsa-44", "nsec", 0), ("ml-dsa-44", "nsec3", 16)],
)
def test_delegations_with_long_signatures(tmp_path, algorithm, denial, days):
    servers = {"nsd": (0.005, None), "bind": (0.02, 0.02), "knot": (0.025, 0.02)}
    check(tld(tmp_path, 0.003), "nu.", tmp_path, algorithm, denial, servers, days=days)


@pytest.mark.parametrize(("denial", "days"), [("nsec", 0), ("nsec3-opt-out", 0), ("nsec3", 17)])
def test_ordinary_zone(tmp_path, denial, days):
    servers = {"nsd": (0.005, None), "bind": (0.03, 0.02)}
    source = write(tmp_path, SHAPES + MORE + HOSTS)
    check(source, ORIGIN, tmp_path, "ed25519", denial, servers, churn=0.2, days=days)


def test_every_name_changes_under_several_keys(tmp_path):
    source, servers = write(tmp_path, SHAPES + MORE), {"nsd": (0.005, None), "knot": (0.02, 0.02)}
    keys = "ecdsa-p256+ml-dsa-44/falcon-512"
    check(source, ORIGIN, tmp_path, keys, "nsec3", servers, churn=1, days=29, layout="ksk-rollover")


def test_a_case_does_not_depend_on_the_others(tmp_path):
    # Enough names that some are forgotten on the way.
    source = tld(tmp_path, 0.2)
    algorithms = [f"--algorithm={id_}" for id_ in ("ed25519", "sphincs-sha2-256s", "ed25519+falcon-512")]
    together = transfers(source, *algorithms, origin="nu")["cases"]
    assert together == [transfers(source, one, origin="nu")["cases"][0] for one in algorithms]


def test_renewal_is_a_days_by_default_and_comes_on_top_of_the_change(tmp_path):
    source = write(tmp_path, HEAD + HOSTS)
    daily, without = (transfers(source, "--algorithm=ml-dsa-44", *more) for more in ([], ["--renewed=0"]))
    assert daily["renewed"] == pytest.approx(0.049, abs=0.001)
    ixfr, axfr = (daily["cases"][0][kind] for kind in ("ixfr", "axfr"))
    assert (
        ixfr["change_bytes"] == without["cases"][0]["ixfr"]["bytes"] == ixfr["bytes"] - ixfr["renewal_bytes"]
    )
    # Signatures are nearly all of this zone, and each that is renewed is deleted and added.
    assert ixfr["renewal_bytes"] == pytest.approx(2 * axfr["bytes"] * daily["renewed"], rel=0.04)


def test_what_cannot_be_worked_out_is_null_or_refused(tmp_path):
    report = transfers(source := write(tmp_path, HEAD), "--algorithm=uov-ip")
    assert (report["cases"][0]["axfr"], report["cases"][0]["ixfr"]) == (None, None)
    assert "a DNSKEY record holds 65531" in report["warnings"][0]
    refused = pqdns("transfers", source, "--origin", ORIGIN, "--algorithm=ml-dsa-44-mtl", status=2)
    assert "depends on the zone's past" in refused.stderr


def test_the_default_renewal_is_that_of_a_signer_that_runs_each_day(tmp_path):
    """A short validity settles within weeks, and a high churn takes many signatures before they are due."""
    zone, signed = write(tmp_path, HEAD + "$GENERATE 1-1000 host$ A 192.0.2.1\n"), tmp_path / "signed"
    expected = transfers(zone, "--algorithm=ed25519", "--churn=0.1", "--validity=8d")["renewed"]
    shares = []
    for day in range(35):
        pqdns(
            "change", zone, "--origin", ORIGIN, "--churn=0.1", "--seed", day, "--output", tmp_path / f"{day}"
        )
        options = ["--keys", tmp_path / "keys", "--validity=8d", "--at", START + day * DAY]
        report = sign(zone := tmp_path / f"{day}", signed, *options, *(["--previous", signed] if day else []))
        shares += [report["renewed"] / (report["renewed"] + report["kept"])] if day >= 15 else []
    assert sum(shares) / len(shares) == pytest.approx(expected, rel=0.04)
    assert transfers(zone, "--algorithm=ed25519", "--validity=1d")["renewed"] == pytest.approx(1)
