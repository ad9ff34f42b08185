"""The real root zone, Verisign's small zones, and the ML-DSA-44 draft's example."""

import re

import dns.rdatatype
import pytest
from zone_tools import DENIALS, data_of, load, rows, sign, validate_with_dnspython, verify, write

from support.processes import tool
from support.programs import pqdns

SMALL_ZONES = {
    "10-uppercase-owner-names": "example.",
    "11-uppercase-rdata-names": "example.",
    "12-duplicate-rrs": "example.",
    "13-extra-soa": "example.",
    "16-occluding-ns": "example.",
    "17-occluding-dname": "example.",
    "19-wildcard": "example.",
    "21-out-of-zone-data": "example.",
    "22-lots-rr-types": "example.com.",
    "81-mixed-ttls": "example.",
    "root-servers.net": "root-servers.net.",
    "uri.arpa": "uri.arpa.",
}


def test_root_zone_verifies_as_of_its_day(outside_data):
    verdict = verify(outside_data / "root.zone", "--at", "2026-01-06T00:00:00Z", origin=".")
    assert (verdict["rrsigs"], verdict["valid"], verdict["problems"]) == (2789, 2789, [])


def test_root_zone_has_expired_today(outside_data):
    done = pqdns("verify", outside_data / "root.zone", "--origin", ".", status=1)
    assert "2789 of 2789 signatures have expired" in done.stderr
    assert "expired on 2026-01-18T05:00:00Z" in done.stderr


def test_root_zone_signed_with_ml_dsa_is_accepted_by_dnspython(outside_data, tmp_path):
    out = tmp_path / "out"
    report = sign(outside_data / "root.zone", out, origin=".", algorithm="ml-dsa-44")
    assert (len(rows(out, "NSEC")), len(rows(out, "DNSKEY")), len(rows(out, "TYPE63"))) == (1439, 2, 0)
    assert (
        validate_with_dnspython(load(out, "."))
        == report["rrsigs"]
        == verify(out, origin=".")["valid"]
        == 2788
    )
    covered = {(row[0] == ".", row[4].split()[0]) for row in rows(out, "RRSIG")}
    assert {rtype for at_apex, rtype in covered if not at_apex} == {"DS", "NSEC"}


@pytest.mark.parametrize("denial", DENIALS[1:])
def test_root_zone_with_nsec3_is_accepted_by_bind(outside_data, tmp_path, denial):
    out = tmp_path / "out"
    sign(outside_data / "root.zone", out, "--denial", denial, origin=".", algorithm="ecdsa-p256")
    assert len(rows(out, "NSEC3")) == (1439 if denial == "nsec3" else 1439 - 92)
    tool("dnssec-verify", "-x", "-o", ".", out)


@pytest.mark.parametrize("name", SMALL_ZONES)
def test_small_zone_keeps_its_data_and_is_accepted(outside_data, tmp_path, name):
    source, origin, out = outside_data / f"small-zones/{name}.zone", SMALL_ZONES[name], tmp_path / "out"
    for denial in DENIALS:
        report = sign(source, out, "--denial", denial, origin=origin, algorithm="ecdsa-p256")
        tool("ldns-verify-zone", out)
        tool("dnssec-verify", "-x", "-o", origin, out)
        assert verify(out, origin=origin)["valid"] == report["rrsigs"]

    # Without $TTL, dnspython takes the SOA minimum where RFC 1035 takes the last TTL given.
    def without_ttls(zone):
        return {
            (str(owner), rtype, data)
            for owner, _, rtype, data in data_of(zone)
            if rtype != dns.rdatatype.ZONEMD
        }

    expected = without_ttls(load(source, origin))
    if name == "17-occluding-dname":
        expected = {record for record in expected if record[0] != "a.d.example."}
    assert without_ttls(load(out, origin)) == expected


def test_uri_arpa_verifies_as_of_its_day(outside_data):
    assert (
        verify(outside_data / "small-zones/uri.arpa.zone", "--at", "2021-02-01", origin="uri.arpa")["valid"]
        == 15
    )


@pytest.fixture
def vector(outside_data):
    private, records = (outside_data / "ml-dsa-44-vector.txt").read_text().split("\n\n", 1)
    return private, {re.search(r"IN (\w+)", record)[1]: record + "\n" for record in records.split("\n\n")}


def test_ml_dsa_vector_gives_its_key_tag_and_ds_from_its_seed(vector, tmp_path):
    private, records = vector
    write(tmp_path, private, "Kexample.com.+018+59829.private")
    write(tmp_path, records["DNSKEY"], "Kexample.com.+018+59829.key")
    keygen = ["keygen", "--origin", "example.com", "--algorithm", "ml-dsa-44", "--keys", tmp_path]
    digest = "".join(re.search(r"\((.*)\)", records["DS"], re.DOTALL)[1].split())
    assert f'"example.com. 3600 IN DS 59829 18 2 {digest}"' in pqdns(*keygen).stdout

    # The public key comes from the seed, not from the file beside it.
    write(tmp_path, private.replace("AAEC", "AQEC"), "Kexample.com.+018+59829.private")
    assert "does not belong to the public key" in pqdns(*keygen, status=2).stderr


@pytest.mark.parametrize(("preference", "valid"), [(10, 1), (11, 0)])
def test_ml_dsa_vector_signature_verifies_only_over_its_record(vector, tmp_path, preference, valid):
    _, records = vector
    mx = records["MX"].replace("MX 10", f"MX {preference}")
    text = "@ 3600 SOA a. b. 1 2 3 4 5\n@ NS a.\n" + records["DNSKEY"] + mx + records["RRSIG"]
    # The example is no whole zone: its other RRsets are unsigned.
    verdict = verify(write(tmp_path, text), "--at", "2015-08-01", origin="example.com", status=1)
    assert (verdict["rrsigs"], verdict["valid"]) == (1, valid)
