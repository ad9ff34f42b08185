"""`sign --previous`: what is kept, what is renewed, and that nothing bogus is carried over."""

import base64
import gzip
import shutil
from collections import Counter
from pathlib import Path

import dns.dnssec
import pytest
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from zone_tools import (
    DENIALS,
    HEAD,
    ORIGIN,
    SHAPES,
    load,
    rows,
    sign,
    try_sign,
    validate_with_dnspython,
    verify,
    write,
)

from support.processes import tool

ECDSA = "ecdsa-p256"
DAY = 86_400
START = 1_800_000_000
# What the signer makes for `edited`.
EDITS = {("", "SOA"), ("host3.", "A"), ("ns1.", "NSEC"), ("zz.", "A"), ("zz.", "NSEC")}


def hosts(count=20, serial=1):
    return HEAD.replace("hostmaster 1", f"hostmaster {serial}") + "".join(
        f"host{number} A 192.0.2.1\n" for number in range(1, count + 1)
    )


def edited(count=20):
    return hosts(count, serial=2) + "host3 A 192.0.2.9\nzz A 192.0.2.1\n"


def first(folder, text, *options, algorithm=ECDSA):
    return sign(write(folder, text), folder / "old", "--keys", folder / "keys", *options, algorithm=algorithm)


def again(folder, text, *options, algorithm=ECDSA, output="new", at=None):
    """Signs after the file `old`, and checks that the result is valid."""
    clock = ["--at", at] if at else []
    options = ["--keys", folder / "keys", "--previous", folder / "old", *clock, *options]
    source = text if isinstance(text, Path) else write(folder, text)
    report = sign(source, folder / output, *options, algorithm=algorithm)
    assert verify(folder / output, *clock)["valid"] == report["rrsigs"] == report["kept"] + report["made"]
    return report


def signatures(path):
    return {(row[0].removesuffix(ORIGIN), row[4].split()[0], row[4]) for row in rows(path, "RRSIG")}


def made(folder):
    return {(name, rtype) for name, rtype, _ in signatures(folder / "new") - signatures(folder / "old")}


def corrupt(path, owner):
    """Flips a bit in the signature of an address. Returns its line's number."""
    [(number, row)] = (
        (number, row)
        for number, row in enumerate(rows(path), 1)
        if row[0] == owner + ORIGIN and row[3] == "RRSIG" and row[4].startswith("A ")
    )
    signature = bytearray(base64.b64decode(text := row[4].split()[-1]))
    signature[40] ^= 1
    path.write_text(path.read_text().replace(text, base64.b64encode(signature).decode()))
    return number


def outside_judges_accept(path):
    tool("dnssec-verify", "-x", "-o", ORIGIN, path)
    tool("named-checkzone", "-i", "local", ORIGIN, path)
    tool("kzonecheck", "--dnssec", "on", "-o", ORIGIN, path)


@pytest.mark.parametrize("algorithm", [ECDSA, "rsa-2048", "falcon-512", "mayo-2", "ed25519+ml-dsa-44-mtl"])
def test_only_what_changed_is_signed_again(tmp_path, algorithm):
    whole = first(tmp_path, hosts(), algorithm=algorithm)
    assert (whole["kept"], whole["made"], whole["renewed"]) == (0, whole["rrsigs"], 0)
    report = again(tmp_path, edited(), algorithm=algorithm)
    assert (report["made"], report["renewed"]) == (len(EDITS) * len(algorithm.split("+")), 0)
    assert report["expiration"] == whole["expiration"]
    # In Merkle Tree Ladder mode, the paths of kept leaves grow.
    if "mtl" not in algorithm:
        assert made(tmp_path) == EDITS
        assert report["warnings"] == []


@pytest.mark.parametrize("denial", DENIALS)
def test_bind_knot_and_dnspython_accept_the_result(tmp_path, denial):
    first(tmp_path, SHAPES, "--denial", denial)
    changed = SHAPES.replace("alias CNAME www", "new A 192.0.2.9").replace("b.mixed DS", "insecure DS")
    report = again(tmp_path, changed, "--denial", denial)
    assert report["kept"] > report["made"] > 0
    assert validate_with_dnspython(load(tmp_path / "new")) == report["rrsigs"]
    outside_judges_accept(tmp_path / "new")


def test_an_unchanged_zone_comes_out_the_same_even_in_the_previous_files_place(tmp_path):
    first(tmp_path, hosts(), algorithm="falcon-512")
    before = (tmp_path / "old").read_bytes()
    options = ["--keys", tmp_path / "keys", "--previous", tmp_path / "old"]
    done = try_sign(tmp_path / "in.zone", tmp_path / "old", *options, algorithm="falcon-512")
    assert "Kept 46 signatures and made 0" in done.stderr
    assert (tmp_path / "old").read_bytes() == before
    assert sorted(path.name for path in tmp_path.iterdir()) == ["in.zone", "keys", "old"]


def test_another_ttl_needs_another_signature(tmp_path):
    first(tmp_path, hosts() + "www 60 A 192.0.2.2\n")
    again(tmp_path, hosts() + "www 61 A 192.0.2.2\n")
    assert made(tmp_path) == {("www.", "A")}


def test_renewals_are_spread_evenly_from_half_to_three_quarters_of_the_validity(tmp_path):
    total = first(tmp_path, hosts(500), "--at", START)["rrsigs"]
    days = [15, 16.875, 18.75, 20.625, 22.5, 31]
    reports = [again(tmp_path, hosts(500, serial=2), at=START + int(day * DAY)) for day in days]
    # The SOA has changed.
    shares = [report["renewed"] / (total - 1) for report in reports]
    assert shares == [0, *(pytest.approx(share, abs=0.05) for share in (0.25, 0.5, 0.75)), 1, 1]
    assert all(
        each["expiration"] >= START + (day + 7.5) * DAY for day, each in zip(days, reports, strict=True)
    )


def test_signing_daily_renews_a_signature_once_in_five_eighths_of_its_validity(tmp_path):
    total = first(tmp_path, hosts(100), "--at", START, algorithm="ed25519")["rrsigs"]
    options, seen = ["--keys", tmp_path / "keys", "--previous", tmp_path / "old"], Counter()
    for day in range(1, 31):
        sign(tmp_path / "in.zone", tmp_path / "new", *options, "--at", START + day * DAY)
        seen.update((key, day) for key in made(tmp_path))
        (tmp_path / "new").replace(tmp_path / "old")
    assert len(seen) == len({key for key, _ in seen}) == total
    # A run comes half a day late, on average.
    assert sum(day for _, day in seen) / total == pytest.approx(18.75 + 0.5, abs=0.5)
    assert verify(tmp_path / "old", "--at", START + 37 * DAY)["valid"] == total


def test_an_rrset_that_was_renewed_early_once_is_not_always(tmp_path):
    """Otherwise those of one lifetime would stay in step, and the daily share would never even out."""
    early = []
    for start in (START, START + DAY):
        total = first(tmp_path, hosts(500), "--at", start)["rrsigs"]
        again(tmp_path, hosts(500), at=start + int(18.75 * DAY))
        early.append(made(tmp_path))
    assert len(early[0] & early[1]) / total == pytest.approx(0.5 * 0.5, abs=0.05)


@pytest.mark.parametrize(
    ("day", "options", "is_kept"),
    [
        (24, ["--refresh", "5d", "--jitter", "0"], True),
        (25, ["--refresh", "5d", "--jitter", "0"], False),
        (1, ["--refresh", "29d", "--jitter", "1h"], False),
        (-1, [], False),
        (1, ["--validity", "29d"], True),
        (1, ["--validity", "28d"], False),
        (1, ["--expiration", START + 29 * DAY], False),
        (1, ["--inception", START - DAY], False),
        (29, ["--inception", START - 3600, "--expiration", START + 30 * DAY], True),
    ],
)
def test_the_options_decide_which_times_still_serve(tmp_path, day, options, is_kept):
    total = first(tmp_path, hosts(), "--at", START)["rrsigs"]
    report = again(tmp_path, hosts(), *options, at=START + day * DAY)
    assert (report["kept"], report["renewed"]) == ((total, 0) if is_kept else (0, total))
    assert ["secondaries will not fetch" in text for text in report["warnings"]] == [True] * (not is_kept)


def test_a_zone_signed_ahead_of_time_is_judged_as_of_its_inception(tmp_path):
    later = first(tmp_path, hosts())["expiration"] - 5 * DAY
    options = ["--keys", tmp_path / "keys", "--previous", tmp_path / "old", "--inception", later]
    assert sign(tmp_path / "in.zone", tmp_path / "new", *options, algorithm=ECDSA)["kept"] == 0


@pytest.mark.parametrize(
    ("options", "text"),
    [
        (["--refresh", "30d"], "take up the whole validity"),
        (["--jitter", "23d"], "take up the whole validity"),
        (["--refresh", "soon"], "is not a period"),
        (["--validity", "1d", "--expiration", "2030-01-01"], "cannot be used with"),
    ],
)
def test_an_impossible_schedule_is_refused(tmp_path, options, text):
    previous = ["--keys", tmp_path / "keys", "--previous", tmp_path / "old"]
    assert text in try_sign(write(tmp_path, HEAD), tmp_path / "new", *previous, *options, status=2).stderr


def test_the_dates_of_keys_are_judged_at_the_same_time(tmp_path):
    zsk = first(tmp_path, hosts())["keys"][1]["private_file"]
    tool("dnssec-settime", "-I", "20400101", zsk)
    options = [tmp_path / "in.zone", tmp_path / "new", "--keys", tmp_path / "keys", "--at"]
    try_sign(*options, "2039-12-31", algorithm=ECDSA)
    assert "cannot be used" in try_sign(*options, "2040-01-02", algorithm=ECDSA, status=2).stderr


@pytest.mark.parametrize("algorithm", [ECDSA, "falcon-512", "ml-dsa-44-mtl"])
def test_a_corrupt_signature_is_made_anew_with_a_warning(tmp_path, algorithm):
    first(tmp_path, hosts(), algorithm=algorithm)
    line = corrupt(tmp_path / "old", "host7.")
    report = again(tmp_path, hosts(), algorithm=algorithm)
    [warning] = report["warnings"]
    assert report["made"] == 1
    assert warning.startswith(f"{tmp_path / 'old'}:{line}: this signature does not verify")


@pytest.mark.parametrize("count", [20, 5000], ids=["small", "large enough for a checksum"])
def test_the_zone_file_may_be_the_previous_file_edited_by_hand(tmp_path, count):
    first(tmp_path, hosts(count))
    old = tmp_path / "old"
    address = f"host7.{ORIGIN}\t3600\tIN\tA\t192.0.2."
    old.write_text(old.read_text().replace(address + "1", address + "7"))
    report = again(tmp_path, old)
    assert made(tmp_path) == {("host7.", "A")}
    assert "does not verify" in report["warnings"][0]


def test_a_large_file_is_verified_unless_it_is_as_the_key_signed_it(tmp_path):
    first(tmp_path, hosts(5000))
    [checksums] = (tmp_path / "keys").glob("*.checksums")
    (tmp_path / "old").write_bytes(gzip.compress((tmp_path / "old").read_bytes(), 1))
    report = again(tmp_path, edited(5000), output="old")
    # The KSK has no list.
    assert (report["made"], report["verified"]) == (len(EDITS), 1)
    checksums.write_bytes(b"\xff damaged")
    report = again(tmp_path, edited(5000), output="old")
    assert (report["verified"], report["warnings"]) == (report["rrsigs"], [])
    corrupt(tmp_path / "old", "host4321.")
    assert again(tmp_path, edited(5000))["made"] == 1


def test_a_key_keeps_the_checksums_of_eight_files(tmp_path):
    first(tmp_path, hosts(5000))
    [checksums] = (tmp_path / "keys").glob("*.checksums")
    checksums.write_text("".join(f"{age}\n" for age in range(8)))
    first(tmp_path, hosts(5000))
    assert checksums.read_text().splitlines()[1:] == list("0123456")


def test_a_list_of_checksums_that_cannot_be_written_is_only_a_warning(tmp_path):
    zsk = first(tmp_path, hosts())["keys"][1]["private_file"]
    Path(zsk).with_suffix(".checksums").mkdir()
    [warning] = again(tmp_path, hosts(5000))["warnings"]
    assert "the next run must verify" in warning


def test_signatures_are_kept_if_the_keys_travel_in_chunks(tmp_path):
    options = ["--key-delivery", "chunked"]
    first(tmp_path, hosts(), *options, algorithm="mayo-2")
    assert again(tmp_path, hosts(), *options, algorithm="mayo-2")["made"] == 0


def test_another_key_with_the_same_tag_inherits_no_signature(tmp_path):
    """Among some hundred keys, two are likely to share a tag."""

    def dnskey(seed):
        return dns.dnssec.make_dnskey(Ed25519PrivateKey.from_private_bytes(seed).public_key(), "ED25519")

    seeds, number = {}, 0
    while (tag := dns.dnssec.key_id(dnskey(seed := number.to_bytes(32)))) not in seeds:
        seeds[tag], number = seed, number + 1

    def install(seed):
        stem = f"keys/K{ORIGIN}+015+{tag:05}"
        write(tmp_path, f"{ORIGIN} IN DNSKEY {dnskey(seed)}\n", f"{stem}.key")
        fields = f"Algorithm: 15 (ED25519)\nPrivateKey: {base64.b64encode(seed).decode()}\n"
        write(tmp_path, f"Private-key-format: v1.3\n{fields}", f"{stem}.private")

    install(seeds[tag])
    first(tmp_path, hosts(5000), algorithm="ed25519")
    install(seed)
    report = again(tmp_path, hosts(5000), algorithm="ed25519")
    assert report["kept"] == 0
    assert "another key has the same tag" in report["warnings"][0]


@pytest.mark.parametrize(("others", "count"), [(63, 0), (64, 1)])
def test_only_64_signatures_of_an_rrset_are_looked_at(tmp_path, others, count):
    first(tmp_path, hosts())
    # They sort before the real one, by their algorithm.
    with (tmp_path / "old").open("a") as old:
        old.writelines(
            f"host7.{ORIGIN} 3600 RRSIG A 8 3 3600 2 1 {tag} {ORIGIN} AAAA\n" for tag in range(others)
        )
    assert again(tmp_path, hosts())["made"] == count


def test_a_rollover_keeps_the_signatures_of_keys_that_still_sign(tmp_path):
    first(tmp_path, hosts())
    again(tmp_path, hosts(), "--layout", "zsk-rollover")
    assert made(tmp_path) == {("", "DNSKEY")}
    report = again(tmp_path, hosts(), algorithm=f"{ECDSA}+falcon-512")
    assert (report["kept"], report["made"]) == (45, 47)


def test_a_mistyped_key_folder_does_not_replace_the_zone_with_one_of_new_keys(tmp_path):
    first(tmp_path, hosts())
    before = (old := tmp_path / "old").read_bytes()
    options = ["--keys", tmp_path / "kyes", "--previous", old]
    assert "correct --keys" in try_sign(write(tmp_path, hosts()), old, *options, status=2).stderr
    assert old.read_bytes() == before and not (tmp_path / "kyes").exists()


def test_a_previous_zone_of_other_keys_is_a_warning(tmp_path):
    first(tmp_path, hosts())
    sign(write(tmp_path, hosts()), tmp_path / "old", algorithm=ECDSA)
    report = again(tmp_path, hosts())
    assert report["kept"] == 0
    assert "everything is signed anew" in report["warnings"][0]


def test_another_denial_keeps_the_signatures_of_the_data_with_a_warning(tmp_path):
    first(tmp_path, hosts(), "--denial", "nsec3")
    report = again(tmp_path, hosts())
    assert {rtype for _, rtype in made(tmp_path)} == {"NSEC"}
    assert "use --denial nsec3" in report["warnings"][0]


def test_what_a_truncated_file_has_lost_is_made_anew(tmp_path):
    first(tmp_path, hosts(), algorithm="falcon-512")
    lines = (tmp_path / "old").read_text().splitlines()
    # The last signature is cut short, where its base64 still decodes.
    (tmp_path / "old").write_text("\n".join(lines[:-8])[:-40])
    assert again(tmp_path, hosts(), algorithm="falcon-512")["made"] == 5


@pytest.mark.parametrize(
    ("change", "text"),
    [
        (lambda text: text[:-3], "is not base64"),
        (lambda text: text.replace(ORIGIN, "other.test."), "outside the zone"),
        (lambda text: "", "SOA"),
    ],
    ids=["broken line", "another origin", "empty"],
)
def test_a_previous_file_that_cannot_be_read_is_refused_and_left_alone(tmp_path, change, text):
    first(tmp_path, hosts())
    old = tmp_path / "old"
    old.write_text(before := change(old.read_text()))
    options = ["--keys", tmp_path / "keys", "--previous", old]
    error = try_sign(tmp_path / "in.zone", old, *options, algorithm=ECDSA, status=2).stderr
    assert all(part in error for part in (str(old), text, "without --previous"))
    assert old.read_text() == before


def test_the_signatures_of_bind_are_kept_and_it_keeps_ours(tmp_path):
    first(tmp_path, hosts())
    signzone = ["dnssec-signzone", "-S", "-x", "-K", "keys", "-o", ORIGIN]
    tool(*signzone, "-e", "+90d", "-f", "old", "in.zone", cwd=tmp_path)
    assert again(tmp_path, edited())["made"] == len(EDITS)
    outside_judges_accept(tmp_path / "new")
    tool(*signzone, "-f", "theirs", "new", cwd=tmp_path)
    ours, theirs = (set(load(tmp_path / name).iterate_rdatas("RRSIG", "A")) for name in ("new", "theirs"))
    assert ours == theirs != set()


def test_the_signatures_of_knot_are_kept(tmp_path):
    keys = first(tmp_path, hosts())["keys"]
    policy = "policy:\n  - id: own\n    manual: on\n    rrsig-lifetime: 30d\n"
    zone = f"zone:\n  - domain: {ORIGIN}\n    file: {tmp_path}/in.zone\n    dnssec-signing: on\n    dnssec-policy: own\n"
    conf = write(tmp_path, f"database:\n  storage: {tmp_path}\n  kasp-db: kasp\n{policy}{zone}", "knot.conf")
    for key in keys:
        tag = tool("keymgr", "-c", conf, ORIGIN, "import-bind", key["private_file"]).split()[0]
        tool("keymgr", "-c", conf, ORIGIN, "set", tag, "publish=-1d", "active=-1d")
    (tmp_path / "knot").mkdir()
    tool("kzonesign", "-c", conf, "-o", tmp_path / "knot", ORIGIN)
    shutil.copy(tmp_path / "knot" / "in.zone", tmp_path / "old")
    report = again(tmp_path, edited())
    # Knot also publishes CDS and CDNSKEY, which its apex's NSEC lists.
    assert len(EDITS) <= report["made"] <= len(EDITS) + 1
    outside_judges_accept(tmp_path / "new")


def test_memory_does_not_grow_with_the_size_of_the_previous_signatures(tmp_path):
    first(tmp_path, hosts(2000), "--threads", 2, algorithm="ml-dsa-44")
    assert (tmp_path / "old").stat().st_size > 12 << 20
    options = ["--keys", tmp_path / "keys", "--previous", tmp_path / "old", "--max-memory-mib", 2]
    report = sign(tmp_path / "in.zone", tmp_path / "new", *options, algorithm="ml-dsa-44")
    assert report["made"] == 0
