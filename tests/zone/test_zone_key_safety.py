"""The signer never changes a zone's keys without a word, and never writes over one."""

from pathlib import Path

import pytest
from zone_tools import HEAD, ORIGIN, rows, sign, try_sign, verify, write

from support.processes import tool
from support.programs import pqdns


def make_key(folder, *options):
    """By BIND. Returns its tag and its private file."""
    stem = tool("dnssec-keygen", "-q", "-K", folder, "-a", "ED25519", *options, ORIGIN).strip()
    return int(stem.rpartition("+")[2]), folder / f"{stem}.private"


def contents(folder):
    return {path: path.read_bytes() for path in folder.iterdir()}


def signers(zone):
    return {(row[4].split()[0], int(row[4].split()[6])) for row in rows(zone, "RRSIG")}


def published(zone):
    return {"".join(row[4].split()) for row in rows(zone, "DNSKEY")}


@pytest.fixture
def source(tmp_path_factory):
    return write(tmp_path_factory.mktemp("zone"), HEAD)


@pytest.mark.parametrize("others", [0, 1])
def test_a_ksk_without_its_private_file_is_refused(tmp_path, source, others):
    tag, private = make_key(tmp_path, "-f", "KSK")
    private.unlink()
    for _ in range(others):
        make_key(tmp_path, "-f", "KSK")
    before = contents(tmp_path)
    done = try_sign(source, tmp_path / "out", "--keys", tmp_path, status=2)
    assert f"{private.with_suffix('.key')}: the KSK {tag} cannot be used" in done.stderr
    assert contents(tmp_path) == before


def test_each_key_that_is_made_or_passed_over_is_named(tmp_path, source):
    tool("openssl", "genpkey", "-algorithm", "ed25519", "-out", pem := tmp_path / f"{'5e' * 20}.pem")
    other = tool("dnssec-keygen", "-q", "-K", tmp_path, "-a", "ECDSAP256SHA256", ORIGIN).strip()
    write(tmp_path, "Roll these in May.\n", "notes.txt")
    first, second = (try_sign(source, source.with_name("out"), "--keys", tmp_path).stderr for _ in range(2))
    assert "Made a new KSK" in first and "Made a new ZSK" in first and "Made" not in second
    assert f"{pem}: not used" in second and f"{other}.key: not used" in second and "notes" not in second


def test_dates_decide_which_keys_sign_and_are_published_as_in_bind(tmp_path, source):
    make_key(tmp_path, "-f", "KSK")
    for dates in (
        "",
        "-P -9d -A -9d -I -1d",
        "-P -9d -A -9d -I -2d -D -1d",
        "-P -9d -A -9d -I +2d -D +9d",
        "-P -1d -A +1d",
        "-P +1d -A +2d",
    ):
        make_key(tmp_path, *dates.split())
    ours, binds = source.with_name("ours"), source.with_name("binds")
    sign(source, ours, "--keys", tmp_path)
    options = ["-S", "-x", "-O", "full", "-K", tmp_path, "-o", ORIGIN, "-f", binds]
    tool("dnssec-signzone", *options, source, cwd=source.parent)
    lines = (line.split(None, 4) for line in binds.read_text().splitlines() if not line.startswith(";"))
    binds.write_text("".join("\t".join(line) + "\n" for line in lines if len(line) == 5))
    assert (published(ours), signers(ours)) == (published(binds), signers(binds))
    assert (len(published(ours)), len({tag for _, tag in signers(ours)})) == (5, 3)


@pytest.mark.parametrize("dates", ["-I -1d", "-I -2d -D -1d"])
def test_no_new_key_takes_the_place_of_a_retired_one(tmp_path, source, dates):
    tag, _ = make_key(tmp_path, "-f", "KSK", "-P", "-9d", "-A", "-9d", *dates.split())
    done = try_sign(source, tmp_path / "out", "--keys", tmp_path, status=2)
    assert f"the KSK {tag} cannot be used" in done.stderr
    assert len(contents(tmp_path)) == 2


@pytest.mark.parametrize("suffix", [".key", ".private"])
def test_the_output_never_replaces_a_key(tmp_path, source, suffix):
    key = make_key(tmp_path)[1].with_suffix(suffix)
    (link := source.with_name("link")).symlink_to(key)
    renamed = write(source.parent, key.read_bytes(), "backup")
    for output in (key, link, renamed):
        before = output.read_bytes()
        assert "would take the place of a key" in try_sign(source, output, status=2).stderr
        assert output.read_bytes() == before


def test_a_new_output_is_no_more_readable_than_its_source(source):
    source.chmod(0o600)
    sign(source, output := source.with_name("out"))
    assert output.stat().st_mode & 0o777 == 0o600
    output.chmod(0o640)
    sign(source, output)
    assert output.stat().st_mode & 0o777 == 0o640


@pytest.mark.parametrize(
    "origin", [r"a\(b.test.", r"a\;b\)\032\"\\.test.", "a/b.test.", ".".join([r"\200" * 50] * 4) + "."]
)
def test_keys_of_an_awkward_origin_are_read_back(tmp_path, source, origin):
    first, second = (
        sign(source, source.with_name("out"), "--keys", tmp_path, origin=origin) for _ in range(2)
    )
    assert first["keys"] == second["keys"]
    assert set(tmp_path.glob("*.private")) == {Path(key["private_file"]) for key in first["keys"]}
    assert verify(source.with_name("out"), origin=origin)["valid"] == second["rrsigs"]


@pytest.mark.parametrize(
    ("line_end", "encoding"), [("\r", "utf-8-sig"), ("\r\n", "utf-16"), ("\n", "latin-1")]
)
def test_key_files_are_read_as_editors_save_them(tmp_path, line_end, encoding):
    command = ["keygen", "--origin", "example.test", "--algorithm", "ed25519", "--keys", tmp_path]
    made = pqdns(*command).stdout
    for file in tmp_path.glob("K*"):
        text = "; caf\xe9\n" * (file.suffix == ".key") + file.read_text()
        file.write_text(text, encoding, newline=line_end)
    assert pqdns(*command).stdout == made
