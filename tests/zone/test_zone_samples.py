"""`sample`, `change` and `questions` write zones and queries that stand in for a user's own."""

import json
from collections import Counter

import pytest
from test_zone_sizes import MORE, QUESTIONS, per_query, sizes
from zone_tools import HEAD, ORIGIN, SHAPES, inspect, load, rows, sign, write

from support.processes import tool
from support.programs import pqdns

MANY_HOSTS = "$GENERATE 1-600 h$ A 192.0.2.9\n"


def run(command, source, output, *options, origin=ORIGIN):
    return json.loads(pqdns(command, source, "--origin", origin, "--output", output, *options).stdout)


def by_owner(path):
    owners = {}
    for owner, *rest in rows(path):
        owners.setdefault(owner, set()).add(" ".join(rest).lower())
    return owners


@pytest.fixture(scope="module")
def tld(tmp_path_factory):
    path = tmp_path_factory.mktemp("tld") / "nu.zone"
    pqdns("generate", "--shape=nu", "--scale=0.05", "--output", path)
    return path


def test_sample_has_whole_delegations_in_the_zones_own_mix(tld, tmp_path):
    report = run("sample", tld, out := tmp_path / "out", "--names=3000", origin="nu")
    whole, part = inspect(tld, origin="nu"), inspect(out, origin="nu")
    assert report == {
        "names": whole["names"],
        "sampled_names": part["names"],
        "records": whole["records"],
        "sampled_records": part["records"],
        "bytes": out.stat().st_size,
        "whole": False,
    }
    assert part["names"] in (3000, 3001)
    assert part["signed_delegations"] / 3000 == pytest.approx(118_224 / 216_317, abs=0.03)
    every, kept = by_owner(tld), by_owner(out)
    assert all(records == every[owner] for owner, records in kept.items())
    glue = {row[4] for row in rows(out, "NS")} & set(every)
    assert glue
    assert glue == {row[0] for row in rows(out, "A")}


@pytest.mark.parametrize("denial", ["nsec", "nsec3-opt-out"])
def test_sample_answers_the_queries_as_the_whole_zone_does(tmp_path, denial):
    source = write(tmp_path, SHAPES + MORE + MANY_HOSTS)
    options = ["--algorithm=ecdsa-p256", "--denial", denial]
    (expected,) = per_query(source, tmp_path, QUESTIONS, *options)
    # One name at a time, so that none leans on what another has kept.
    for name in dict(QUESTIONS):
        own = [at for at, question in enumerate(QUESTIONS) if question[0] == name]
        queries = write(tmp_path, f"{name} A\n", "asked")
        report = run("sample", source, out := tmp_path / "out", "--names=100", "--queries", queries)
        assert 100 <= report["sampled_names"] < 115
        (found,) = per_query(out, tmp_path, [QUESTIONS[at] for at in own], *options)
        for answer, at in zip(found, own, strict=True):
            assert answer["kind"] == expected[at]["kind"], answer
            # A proof names other neighbours, and one record may happen to do the work of two.
            exact = answer["kind"] in ("positive", "dnskey") and answer["type"] == "A" and "x." not in name
            assert answer["bytes"] == pytest.approx(expected[at]["bytes"], abs=0 if exact else 210), answer


def test_sample_ends_where_dnames_go_round_in_a_circle(tmp_path):
    source = write(tmp_path, HEAD + MANY_HOSTS + "a DNAME b\nb DNAME a\n")
    queries = write(tmp_path, f"x.a.{ORIGIN} A\n", "asked")
    run("sample", source, out := tmp_path / "out", "--names=0", "--queries", queries)
    assert set(by_owner(out)) == {ORIGIN, *(f"{name}.{ORIGIN}" for name in ("a", "b", "ns1"))}


def test_small_zone_is_copied_whole_and_unsigned(tmp_path):
    sign(source := write(tmp_path, SHAPES), signed := tmp_path / "signed")
    assert run("sample", signed, out := tmp_path / "out", "--names=100")["whole"]
    assert load(out) == load(source)


def test_change_is_a_third_each_added_removed_and_modified(tld, tmp_path):
    report = run("change", tld, out := tmp_path / "out", "--churn=0.1", origin="nu")
    old, new = (
        {owner: records for owner, records in by_owner(path).items() if owner.count(".") == 2}
        for path in (tld, out)
    )
    counts = {
        "added": len(new.keys() - old.keys()),
        "removed": len(old.keys() - new.keys()),
        "modified": sum(old[owner] != new[owner] for owner in old.keys() & new.keys()),
    }
    assert counts == {key: report[key] for key in counts} == {"added": 361, "removed": 360, "modified": 361}
    assert report["serial"] == int(rows(out, "SOA")[0][4].split()[2]) == 2
    assert all(row[0].split(".", 1)[1] in new for row in rows(out, "A"))
    for seed, is_same in [(1, True), (2, False)]:
        run("change", tld, again := tmp_path / "again", "--churn=0.1", "--seed", seed, origin="nu")
        assert (again.read_bytes() == out.read_bytes()) == is_same


@pytest.mark.parametrize("text", [SHAPES + MORE, HEAD, "@ 60 SOA a. b. 4294967295 1 1 1 1\n@ NS a.\n"])
@pytest.mark.parametrize("churn", [0.0001, 1])
def test_any_zone_changes_into_one_that_signs_and_loads(tmp_path, text, churn):
    source = write(tmp_path, text)
    run("change", source, same := tmp_path / "same", "--churn=0")
    for seed in range(3):
        report = run("change", source, out := tmp_path / "out", "--churn", churn, "--seed", seed)
        assert report["added"] + report["removed"] + report["modified"] == max(
            1, int(churn * report["names"])
        )
        assert by_owner(out) != by_owner(same)
        sign(out, signed := tmp_path / "signed")
        tool("nsd-checkzone", ORIGIN, signed)


@pytest.mark.parametrize("is_tld", [True, False])
def test_assumed_questions_get_the_answers_that_their_shares_promise(tld, tmp_path, is_tld):
    source, origin = (tld, "nu") if is_tld else (write(tmp_path, HEAD + MANY_HOSTS + "*.w TXT a\n"), ORIGIN)
    report = run(
        "questions", source, out := tmp_path / "out", "--count=10000", "--missing=0.3", origin=origin
    )
    (case,) = sizes(source, "--algorithm=ed25519", "--queries", out, "--counted", origin=origin)["cases"]
    kinds = Counter({kind: spread["count"] for kind, spread in case["kinds"].items() if spread})
    asked = {name: round(10_000 * share) for name, share in report["shares"].items()}
    assert kinds.total() == sum(asked.values()) == 10_000
    assert kinds["nxdomain"] == asked["missing_name"] == 3_000
    assert kinds["dnskey"] == asked["dnskey"] == 35
    assert kinds["referral"] == asked["below_delegation"]
    if is_tld:
        assert asked["ds"] == pytest.approx(700, rel=0.1)
    else:
        assert kinds["nodata"] == asked["lacking_type"] == pytest.approx(1_400, rel=0.1)


def test_wildcard_leaves_no_name_missing(tmp_path):
    report = run("questions", write(tmp_path, HEAD + "* A 192.0.2.1\n"), tmp_path / "out", "--count=100")
    assert report["shares"]["missing_name"] == 0
    assert "only 0 of 15 questions" in report["warnings"][0]


@pytest.mark.parametrize(
    ("command", "option", "cause"),
    [
        ("change", "--churn=1.5", "from 0 to 1"),
        ("questions", "--missing=nan", "from 0 to 1"),
        ("questions", "--count=10000001", "1..=10000000"),
        ("sample", "--names=1", "would replace its own source"),
    ],
)
def test_bad_options_are_refused(tmp_path, command, option, cause):
    source = write(tmp_path, HEAD)
    assert cause in pqdns(command, source, "--origin", ORIGIN, "--output", source, option, status=2).stderr


def key(role, number, algorithm, public_key_bytes, signature_bytes, signs=""):
    sizes = {"public_key_bytes": public_key_bytes, "signature_bytes": signature_bytes}
    work = {"signs_keys": "keys" in signs, "signs_data": "data" in signs}
    return {"role": role, "number": number, "algorithm": algorithm, **sizes, **work}


def test_inspect_says_how_a_zone_is_signed(tmp_path):
    report = inspect(source := write(tmp_path, SHAPES))
    assert [report[k] for k in ("signed_with", "names", "delegations", "signed_delegations")] == [
        None,
        13,
        5,
        2,
    ]
    times = ["--inception=1000", "--expiration=6000"]
    sign(source, out := tmp_path / "out", "--layout=zsk-rollover", *times, algorithm="ml-dsa-44/ed25519")
    found = inspect(out)["signed_with"]
    assert found["validity_s"] == 5_000
    assert sorted(found["keys"], key=lambda key: (key["role"], key["signs_data"])) == [
        key("ksk", 18, "ml-dsa-44", 1312, 2420, "keys"),
        key("zsk", 15, "ed25519", 32, None),
        key("zsk", 15, "ed25519", 32, 64, "data"),
    ]


def test_inspect_gives_the_sizes_of_a_key_that_the_catalogue_lacks(tmp_path):
    source = write(tmp_path, HEAD)
    tool("dnssec-keygen", "-a", "RSASHA256", "-b", 1024, ORIGIN, cwd=tmp_path)
    tool("dnssec-signzone", "-S", "-z", "-P", "-o", ORIGIN, "-f", "out", source, cwd=tmp_path)
    found = inspect(tmp_path / "out")["signed_with"]
    assert found == {"keys": [key("csk", 8, None, 132, 128, "keys data")], "validity_s": 30 * 86_400}


def test_inspect_notes_100_000_keys(tmp_path):
    keys = "$GENERATE 1-100001 @ DNSKEY 256 3 99 ${0,8,d}\n@ RRSIG SOA 99 2 60 2000 1000 1 @ AAAA\n"
    assert len(inspect(write(tmp_path, HEAD + keys))["signed_with"]["keys"]) == 100_000


def test_inspect_knows_the_root_zones_keys(outside_data):
    keys = inspect(outside_data / "root.zone", origin=".")["signed_with"]["keys"]
    assert [k for k in keys if k["signature_bytes"]] == [
        key("ksk", 8, "rsa-2048", 260, 256, "keys"),
        key("zsk", 8, "rsa-2048", 260, 256, "data"),
    ]
