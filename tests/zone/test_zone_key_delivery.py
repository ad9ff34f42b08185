"""Zones whose keys are in chunks or on a web server. The format is from docs/formats/key-delivery.md."""

import base64
import hashlib
import struct
from pathlib import Path

import dns.dnssec
import dns.name
import dns.rdataset
import pytest
from zone_tools import DENIALS, HEAD, ORIGIN, SHAPES, load, rows, sign, try_sign, verify, write

INDIRECT, UOV_KEY_BYTES = 252, 278_432
CHUNKED, HTTP = ["--key-delivery=chunked"], ["--key-delivery=http", "--key-url=http://keys.example.test/k"]
APEX = dns.name.from_text(ORIGIN)


@pytest.fixture(scope="module")
def keys(tmp_path_factory):
    return f"--keys={tmp_path_factory.mktemp('keys')}"


def digest(rdata):
    return hashlib.sha256(APEX.to_wire() + rdata).digest()


def from_chunks(zone, link):
    key = b""
    while any(link):
        [chunk] = zone.find_rdataset(f"_{base64.b32hexencode(link).decode()}", "DNSKEY")
        assert (chunk.flags, chunk.algorithm, digest(chunk.to_wire())[:15]) == (0, INDIRECT, link)
        link, key = chunk.key[:15], key + chunk.key[15:]
    return key


def real_keys(path):
    zone = load(path)
    for record in zone.find_rdataset(APEX, "DNSKEY"):
        tag, algorithm, digest_type, named, size, method = struct.unpack("!HBB32sIB", record.key[:41])
        locator, file = record.key[41:], f"{named[:16].hex()}.pub"
        assert method == 1 or (method, locator) == (2, f"http://keys.example.test/k/{file}".encode())
        key = from_chunks(zone, locator) if method == 1 else Path(f"{path}.keys", file).read_bytes()
        real = record.replace(algorithm=algorithm, key=key)
        assert (record.algorithm, digest_type, size) == (INDIRECT, 2, len(key))
        assert named == digest(struct.pack("!HBB", real.flags, 3, algorithm) + key)
        yield tag, real


@pytest.mark.parametrize("delivery", [CHUNKED, HTTP], ids=["chunked", "http"])
def test_uov_signs_and_verifies_under_a_ds_that_is_the_real_keys(tmp_path, keys, delivery):
    report = sign(write(tmp_path, HEAD), tmp_path / "out", keys, *delivery, algorithm="uov-ip")
    assert (report["warnings"], len(report["key_files"])) == ([], 2 * (delivery is HTTP))
    assert verify(tmp_path / "out", "--strict")["valid"] == report["rrsigs"]
    found = dict(real_keys(tmp_path / "out"))
    assert found.keys() == {key["tag"] for key in report["keys"]}
    assert {len(key.key) for key in found.values()} == {UOV_KEY_BYTES}
    ksk = found[report["keys"][0]["tag"]]
    assert report["ds"].endswith(digest(struct.pack("!HBB", 257, 3, ksk.algorithm) + ksk.key).hex())


@pytest.mark.parametrize("denial", DENIALS)
def test_dnspython_validates_every_signature_with_the_keys_from_the_chunks(tmp_path, keys, denial):
    options = [keys, *CHUNKED, "--key-chunk-size=256", f"--denial={denial}"]
    report = sign(write(tmp_path, SHAPES), tmp_path / "out", *options, algorithm="rsa-2048")
    assert verify(tmp_path / "out")["valid"] == report["rrsigs"]
    zone, real = load(tmp_path / "out"), [key for _, key in real_keys(tmp_path / "out")]
    trusted = {APEX: dns.rdataset.from_rdata_list(60, real)}
    signatures = list(zone.iterate_rdatas("RRSIG", "DNSKEY")) + list(zone.iterate_rdatas("RRSIG", "A"))
    for name, _, rrsig in signatures:
        dns.dnssec.validate_rrsig((name, zone.find_rdataset(name, rrsig.type_covered)), rrsig, trusted)
    assert len(rows(tmp_path / "out", "DNSKEY")) == 2 + 4 < len(signatures)


def test_signing_again_drops_the_old_chunks_and_keeps_the_ds(tmp_path, keys):
    first = sign(write(tmp_path, HEAD), tmp_path / "chunked", keys, *CHUNKED)
    again = sign(tmp_path / "chunked", tmp_path / "inline", keys)
    assert again["ds"] == first["ds"]
    assert [row[0] for row in rows(tmp_path / "inline", "DNSKEY")] == [ORIGIN] * 2


def test_kept_algorithms_and_kem_keys_stay_inline(tmp_path, keys):
    options = [keys, *HTTP, "--keep-inline=ed25519", "--kem=ml-kem-512"]
    sign(write(tmp_path, HEAD), tmp_path / "out", *options, algorithm="ed25519+uov-ip")
    algorithms = sorted(key.algorithm for key in load(tmp_path / "out").find_rdataset(APEX, "DNSKEY"))
    assert algorithms == [15, 15, 118, INDIRECT, INDIRECT]
    assert verify(tmp_path / "out", "--strict")["problems"] == []


def test_a_changed_or_missing_chunk_is_a_problem(tmp_path, keys):
    out = tmp_path / "out"
    sign(write(tmp_path, HEAD), out, keys, *CHUNKED)
    text = out.read_text()
    chunk = next(row for row in rows(out, "DNSKEY") if row[0] != ORIGIN)
    changed = base64.b64encode(base64.b64decode(chunk[4].split()[3])[:15] + bytes(32)).decode()
    out.write_text(text.replace(chunk[4].split()[3], changed))
    assert f"the chunk at {chunk[0]} does not match the digest" in verify(out, status=1)["problems"][0]
    out.write_text(text.replace("\t".join(chunk) + "\n", ""))
    assert f"the chunk at {chunk[0]} is missing" in verify(out, status=1)["problems"][0]


def test_a_changed_or_missing_key_file_is_a_problem(tmp_path, keys):
    out, web_root = tmp_path / "out", f"--web-root={tmp_path / 'www'}"
    file = Path(sign(write(tmp_path, HEAD), out, keys, *HTTP, web_root)["key_files"][0])
    assert verify(out, web_root)["problems"] == []
    assert "name the key files' folder with --web-root" in verify(out, status=1)["problems"][0]
    file.write_bytes(file.read_bytes()[::-1])
    [problem] = verify(out, web_root, status=1)["problems"]
    assert problem.endswith("it does not match the digest in its reference")


@pytest.mark.parametrize(
    ("records", "options", "complaint"),
    [
        ("", ["--key-delivery=post"], "use one of: inline, chunked, http"),
        ("", ["--key-delivery=http"], "needs --key-url"),
        ("", ["--key-url=http://a/"], "inline has no use for --key-url"),
        ("", [*CHUNKED, "--key-chunk-size=255"], "256..=60000"),
        ("", [HTTP[0], "--key-url=https://keys.example.test/"], "is not of the form http://HOST/PATH"),
        ("", [HTTP[0], "--key-url=http://keys.example.test:8080/"], "a port other than 80"),
        ("", [*CHUNKED, "--keep-inline=rainbow"], "rainbow"),
        ("@ DNAME example.net.\n", CHUNKED, "the DNAME at the apex would hide its chunks"),
    ],
)
def test_bad_input_is_refused_and_nothing_is_written(tmp_path, records, options, complaint):
    source = write(tmp_path, HEAD + records)
    assert complaint in try_sign(source, tmp_path / "out", *options, status=2).stderr
    assert list(tmp_path.iterdir()) == [source]
