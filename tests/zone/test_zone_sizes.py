"""Sizes worked out without signing are those that a server sends."""

import json

import dns.rcode
import pytest
from zone_tools import DENIALS, HEAD, ORIGIN, SHAPES, rows, sign, write

from servers.serving import serve
from support.programs import pqdns

MORE = """@ MX 10 www
@ MX 20 ns.secure
_sip._tcp SRV 1 1 5060 www
*.aliases CNAME www
dangling CNAME nowhere
outward CNAME www.example.net.
loop CNAME loop
to-cut CNAME x.secure
inward DNAME deep
sibling NS ns.secure
sibling NS ns1
"""
NAMES = """@ ns1 WWW missing x.www wild x.wild *.wild x.e x.y.e f.*.e deep two.deep alias moved x.moved secure x.secure
insecure x.insecure only-insecure x.only-insecure a.only-insecure mixed a.mixed x.b.mixed _sip._tcp x.aliases dangling
outward loop to-cut host.two.inward x.inward x.sibling zzz"""
TYPES = "A TXT NS MX SRV DS SOA CNAME DNSKEY NSEC NSEC3PARAM ANY RRSIG"
QUESTIONS = [
    (f"{name}.{ORIGIN}".removeprefix("@."), rtype) for name in NAMES.split() for rtype in TYPES.split()
]
# A referral, NXDOMAIN and the key set.
ROOT_QUESTIONS = [("www.example.nl.", "A"), ("example.", "A"), (".", "DNSKEY")]
ROOT_SIZES = {
    "ecdsa-p256": [376, 456, 280],
    "rsa-2048": [568, 1032, 864],
    "falcon-512": [978, 2262, 2548],
    "ml-dsa-44": [2732, 7524, 5132],
    "sphincs-sha2-128s": [8168, 23832, 8008],
}


def sizes(zone, *options, origin=ORIGIN):
    return json.loads(pqdns("sizes", zone, "--origin", origin, *options).stdout)


def per_query(zone, folder, questions, *options, origin=ORIGIN):
    file = write(folder, "".join(f"{name} {rtype}\n" for name, rtype in questions), "queries")
    return [
        case["per_query"]
        for case in sizes(zone, "--queries", file, "--per-query", *options, origin=origin)["cases"]
    ]


def assert_server_agrees(server, questions, answers):
    # No server can send a longer message whole.
    paired = {q: answer for q, answer in zip(questions, answers, strict=True) if answer["bytes"] <= 65_535}
    assert len(paired) >= len(questions) - 1
    sent = {question: server.tcp(*question) for question in paired}
    assert {q: answer["bytes"] for q, answer in paired.items()} == {
        q: reply.size for q, reply in sent.items()
    }
    for question, answer in paired.items():
        assert (answer["kind"] == "nxdomain") == (sent[question].rcode() == dns.rcode.NXDOMAIN), question


@pytest.mark.parametrize(
    ("suite", "layout", "denial", "full"),
    [
        *(("falcon-512", "ksk-zsk", denial, False) for denial in DENIALS),
        ("ml-dsa-44/falcon-512", "zsk-rollover", "nsec3", True),
        # Long enough that later names lie beyond a pointer's reach.
        ("ml-dsa-87+dilithium5", "ksk-rollover", "nsec", True),
    ],
)
def test_every_answer_has_the_size_that_coredns_sends(tmp_path, suite, layout, denial, full):
    source, options = write(tmp_path, SHAPES + MORE), ["--layout", layout, "--denial", denial]
    sign(source, tmp_path / "out", *options, algorithm=suite)
    (answers,) = per_query(
        source, tmp_path, QUESTIONS, "--algorithm", suite, *options, *["--full-answers"] * full
    )
    with serve("coredns", ORIGIN, tmp_path / "out", tmp_path, minimal=not full) as server:
        assert_server_agrees(server, QUESTIONS, answers)


def test_root_zone_has_the_published_sizes(outside_data, tmp_path):
    algorithms = [f"--algorithm={algorithm}" for algorithm in ROOT_SIZES]
    cases = per_query(outside_data / "root.zone", tmp_path, ROOT_QUESTIONS, *algorithms, origin=".")
    assert [[answer["bytes"] for answer in case] for case in cases] == list(ROOT_SIZES.values())
    assert [answer["kind"] for answer in cases[0]] == ["referral", "nxdomain", "dnskey"]


def test_root_zones_own_nxdomain_lists_its_zonemd(outside_data, tmp_path):
    with serve("nsd", ".", outside_data / "root.zone", tmp_path) as server:
        assert [server.tcp(*question).size for question in ROOT_QUESTIONS[:2]] == ROOT_SIZES["rsa-2048"][:2]


def test_root_zone_with_falcon_has_the_sizes_that_servers_send(outside_data, tmp_path):
    sign(outside_data / "root.zone", out := tmp_path / "out", origin=".", algorithm="falcon-512")
    tlds = sorted({row[0] for row in rows(out, "NS")} - {"."})[::20]
    every_kind = (
        [(f"www.{tld}", "A") for tld in tlds]
        + [(f"x-{tld}", "A") for tld in tlds]
        + [(t, "DS") for t in tlds]
    )
    # The signed zone, unlike its source, has no ZONEMD.
    for server_id, questions in [
        ("coredns", every_kind),
        ("nsd", ROOT_QUESTIONS),
        ("knot", ROOT_QUESTIONS[1:]),
    ]:
        (answers,) = per_query(out, tmp_path, questions, "--algorithm", "falcon-512", origin=".")
        with serve(server_id, ".", out, tmp_path) as server:
            assert_server_agrees(server, questions, answers)


def test_query_file_weights_the_shares(tmp_path):
    lines = (
        f"ns1.{ORIGIN} A\n" * 5
        + f"NS1.{ORIGIN} a\n"
        + f"x.{ORIGIN} A\n" * 3
        + f"{ORIGIN} DNSKEY\nexample.net A\n"
    )
    report = sizes(
        write(tmp_path, HEAD), "--algorithm", "falcon-512", "--queries", write(tmp_path, lines, "q")
    )
    (case,) = report["cases"]
    assert report["queries"] == {"total": 11, "distinct": 3, "outside_zone": 1}
    assert "1 of 11 queries are left out" in report["warnings"][0]
    assert case["all"]["over"] == {"1232": 0.4, "1400": 0.4, "4096": 0, "65535": 0}
    positive, nxdomain, dnskey = (case["kinds"][kind] for kind in ("positive", "nxdomain", "dnskey"))
    assert case["all"]["histogram"] == [[positive["max"], 6], [nxdomain["max"], 3], [dnskey["max"], 1]]
    assert (case["all"]["p50"], case["all"]["p95"]) == (positive["max"], dnskey["max"])
    assert (nxdomain["max_rrsigs"], nxdomain["max_denial_records"], case["kinds"]["referral"]) == (3, 2, None)


def test_answer_at_a_limit_is_not_over_it(tmp_path):
    def positive(length):
        zone = write(tmp_path, f"{HEAD}t TXT {'a' * 250} {'b' * length}\n")
        queries = write(tmp_path, f"t.{ORIGIN} TXT", "q")
        return sizes(zone, "--algorithm", "falcon-512", "--queries", queries)["cases"][0]["all"]

    fits = 1232 - positive(1)["max"] + 1
    assert [positive(length)["over"]["1232"] for length in (fits, fits + 1)] == [0, 1]


def test_without_queries_every_name_is_asked_or_a_sample_is_labelled(tmp_path):
    zone = write(tmp_path, HEAD + "$GENERATE 1-40 d$-x NS ns.example.net.\n")
    (whole,), (part,) = (
        sizes(zone, "--algorithm", "ed25519", *more)["cases"] for more in ([], ["--sample", 10])
    )
    counts = {kind: (spread["count"], spread["sampled"]) for kind, spread in whole["kinds"].items()}
    assert counts == {
        kind: (count, False)
        for kind, count in [
            ("positive", 3),
            ("referral", 40),
            ("nxdomain", 42),
            ("nodata", 42),
            ("dnskey", 1),
        ]
    }
    assert (whole["all"], part["kinds"]["referral"]["count"], part["kinds"]["referral"]["sampled"]) == (
        None,
        10,
        True,
    )
    assert part["kinds"]["positive"] == whole["kinds"]["positive"]


def test_bad_query_file_is_refused_with_its_line(tmp_path):
    queries = write(tmp_path, "a A\nb\n", "q")
    done = pqdns("sizes", write(tmp_path, HEAD), "--origin", ORIGIN, "--queries", queries, status=2)
    assert f"{queries}:2: " in done.stderr


@pytest.mark.parametrize("denial", ["nsec", "nsec3"])
@pytest.mark.parametrize(("options", "edns"), [("+bufsize=4096", 0), ("+noedns", None)])
def test_an_answer_without_do_has_the_size_that_coredns_sends(tmp_path, denial, options, edns):
    zone = write(tmp_path, SHAPES + MORE)
    sign(zone, tmp_path / "out", "--denial", denial)
    asked = [(name, f"{rtype} 1 {options}") for name, rtype in QUESTIONS]
    [answers] = per_query(zone, tmp_path, asked, "--counted", "--algorithm=ed25519", "--denial", denial)
    with serve("coredns", ORIGIN, tmp_path / "out", tmp_path) as server:
        sent = {question: server.tcp(*question, do=False, edns=edns).size for question in QUESTIONS}
    assert dict(zip(QUESTIONS, (answer["bytes"] for answer in answers), strict=True)) == sent


def test_a_share_near_a_limit_says_how_far_it_could_move(tmp_path):
    zone = write(tmp_path, f"{HEAD}x TXT {('a' * 199 + ' ') * 5} {'a' * 60}\n")
    queries = write(tmp_path, f"x.{ORIGIN} TXT\nns1.{ORIGIN} A\n", "queries")
    [case] = sizes(zone, "--queries", queries, "--algorithm=ed25519")["cases"]
    assert 1232 - 32 < case["all"]["max"] <= 1232
    assert (case["all"]["over"]["1232"], case["all"]["near"]["1232"]) == (0, [0, 0.5])
    queries = write(tmp_path, f"x.{ORIGIN} TXT 1 +dnssec\n{ORIGIN} MAILA 1\n", "queries")
    [case] = sizes(zone, "--queries", queries, "--counted", "--algorithm=ed25519")["cases"]
    assert [case["all"][key] for key in ("count", "over_offered", "near_offered")] == [1, 0, [0, 1]]
