"""Files as people save them give the same zone; mistakes get a file, a line and a cause."""

import gzip
import re

import pytest
from zone_tools import DIGEST, HEAD, ORIGIN, data_of, inspect, load, refusal, rows, sign, try_sign, write

from support.processes import tool
from support.programs import pqdns
from support.record_types import EVERY_TYPE

CLEAN = """example.test. 3600 IN SOA ns1.example.test. hostmaster.example.test. 1 7200 1800 604800 300
example.test. 3600 IN NS ns1.example.test.
ns1.example.test. 3600 IN A 192.0.2.1
ns1.example.test. 3600 IN TXT "a; b"
h1.sub.example.test. 3600 IN A 192.0.2.11
h2.sub.example.test. 3600 IN A 192.0.2.12
"""
LINES = CLEAN.splitlines(keepends=True)
TSIG = "key. 0 ANY TSIG hmac-sha256. 1767225600 300 3 AAEC 4660 NOERROR 0\n"

SAME_ZONE = {
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "bom": "\ufeff" + CLEAN,
    "bom-in-the-middle": "\ufeff".join(LINES),
    "utf-16le": ("\ufeff" + CLEAN.replace("\n", "\r\n")).encode("utf-16-le"),
    "utf-16be": ("\ufeff" + CLEAN).encode("utf-16-be"),
    "utf-16-pair-across-buffers": ("\ufeff; " + "\U0001f511" * 40_000 + "\n" + CLEAN).encode("utf-16-le"),
    "latin-1-comment": ('; caf\xe9 " (\n' + CLEAN).encode("latin-1"),
    "no-final-newline": CLEAN.rstrip(),
    "ctrl-z": CLEAN + "\x1a",
    "gzip": gzip.compress(CLEAN.encode()),
    "gzip-members": b"".join(gzip.compress(line.encode()) for line in LINES),
    "gzip-utf-16": gzip.compress(CLEAN.encode("utf-16")),
    "ttl-units": "$TTL 1h\n" + CLEAN.replace(" 3600 IN", "").replace("7200 1800 604800", "1H60m 30M 1w"),
    "last-ttl": LINES[0] + "".join(LINES[1:]).replace(" 3600", ""),
    "class-before-ttl": CLEAN.replace("3600 IN", "IN 3600"),
    "lower-case": "$ttl 5\n" + CLEAN.lower(),
    "upper-case": CLEAN.upper().replace("A; B", "a; b"),
    "relative": CLEAN.replace(".example.test.", "").replace("example.test.", "@"),
    "origin": "".join(LINES[:4])
    + "$ORIGIN sub\nh1 3600 A 192.0.2.11\n$ORIGIN test.\nh2.sub.example A 192.0.2.12",
    "blank-owner": CLEAN.replace("ns1.example.test. 3600 IN TXT", "\n  ; note\n\tTXT"),
    "parentheses": CLEAN.replace("1 7200 1800 604800 300", "(1 ; serial)\n7200\n\n 1800 604800\n300)"),
    "escapes": CLEAN.replace("ns1", r"\110\s\049").replace('"a; b"', r"a\;\032b"),
    "generic": CLEAN.replace("IN A 192.0.2.1\n", "CLASS1 TYPE1 \\# 4 c000 0201\n"),
    "generate": "".join(LINES[:4]) + "$GENERATE 1-2 h$.sub 3600 IN A 192.0.2.${10}\n",
    "reversed": "".join(reversed(LINES)),
    "duplicates": CLEAN + CLEAN.upper().replace("A; B", "a; b"),
    "dig-axfr": f"\n; <<>> DiG <<>> axfr\n;; global options: +cmd\n{CLEAN}{LINES[0]}{TSIG};; XFR size: 7 records\n",
}


@pytest.fixture(scope="module")
def signed_text(tmp_path_factory):
    """Ed25519 is deterministic: with the same keys and times, the same zone gives the same bytes."""
    folder = tmp_path_factory.mktemp("reading")

    def text(source, *options):
        times = ["--inception", "2026-01-01", "--expiration", "2026-02-01"]
        report = sign(source, folder / "out.zone", "--keys", folder, *times, *options)
        assert report["warnings"] == []
        return (folder / "out.zone").read_text()

    return text


@pytest.mark.parametrize("form", SAME_ZONE)
def test_file_as_people_save_it_is_the_same_zone(tmp_path, signed_text, form):
    assert signed_text(write(tmp_path, SAME_ZONE[form])) == signed_text(write(tmp_path, CLEAN))


def test_record_data_equals_dnspythons_reading(tmp_path):
    assert sign(EVERY_TYPE, tmp_path / "out")["warnings"] == []
    # Signing lowers the names whose case other software does not keep.
    lowered = EVERY_TYPE.read_text().replace("Capital", "capital")
    assert data_of(load(tmp_path / "out")) == data_of(load(write(tmp_path, lowered)))


def test_generate_equals_binds_reading(tmp_path):
    source = write(tmp_path, HEAD + r"""
$GENERATE 8-20/4 d${-8,3}-o${0,0,o}-x${0,2,x} 60 A 192.0.2.$
$GENERATE 250-260/5 ${0,7,n}.ip6 PTR h${0,4,X}
$GENERATE 17-18 ${0,0,N}.short IN CNAME n${0,4,n}x
$GENERATE 1-2 mx$ MX "$ mail$"
$GENERATE 1-2 txt$ TXT "\"costs \$$ or $$5\""
""")  # fmt: skip
    tool("named-compilezone", "-i", "none", "-k", "ignore", "-o", tmp_path / "bind", ORIGIN, source)
    sign(source, tmp_path / "out")
    assert data_of(load(tmp_path / "out")) == data_of(load(tmp_path / "bind"))


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("@ SOA ns1 hostmaster 0 7200 1800 604800 300", "second, different SOA (the first is at "),
        ("sub SOA ns1 hostmaster 1 7200 1800 604800 300", "the SOA is at sub.example.test."),
        ("NS1 CNAME www", "CNAME beside A"),
        ("@ CNAME www", "CNAME beside NS"),
        (f"@ DS 1 13 2 {DIGEST}", "belongs in its parent"),
        ("x A 192.0.2.256", "'192.0.2.256' is not an IPv4 address; write it as A 192.0.2.1"),
        ("x A 192.0.2.1 192.0.2.2", "one word too many"),
        ("x MX mail", "write it as MX NUMBER HOST"),
        ("x MX 65536 mail", "from 0 to 65535"),
        ("x MX 10", "ends too early"),
        ("x TXT", "incomplete"),
        ("x 3600 IN", "no type"),
        ("x IN AA 1", "'AA' is not a record type"),
        (" www A 192.0.2.1", "remove the blank"),
        ("x CH TXT a", "use IN"),
        ("x 1h30 A 192.0.2.1", "not a TTL"),
        ("x 2147483648 A 192.0.2.1", "not a TTL"),
        (r"x OPT \# 0", "cannot be stored"),
        ("x TYPE999 abc", "only in the generic form"),
        (r"x TYPE999 \# 2 ab", "says 2 bytes"),
        (r"x A \# 3 c00002", "malformed"),
        (r"x NS \# 2 c00c", "malformed"),
        ("x DS 1 13 2 abcd", "has 32 bytes, not 2"),
        ("x DNSKEY 256 3 13 !!!!", "not base64"),
        ("x LOC 91 N 0 E 0", "latitude"),
        ("x HTTPS 1 . port=1 port=2", "comes twice"),
        ("x HTTPS 1 . mandatory=alpn", "malformed"),
        ("x APL 1:192.0.2.0/33", "malformed"),
        ("a..b A 192.0.2.1", "empty label"),
        ("a" * 64 + " A 192.0.2.1", "more than 63 bytes"),
        (("a" * 60 + ".") * 3 + "a" * 58 + " A 192.0.2.1", "more than 255 bytes"),
        (r"x\256 A 192.0.2.1", "backslash"),
        ('x TXT "open', "closing"),
        ("x TXT ( a\nb\nc", "not closed"),
        ("x TXT a )", "has no '('"),
        ("x TXT " + "a" * 256, "one holds 255"),
        ("x TXT" + (" " + "a" * 255) * 256, "65536 bytes of data"),
        ("\n".join(f"x TXT {n:0200}" for n in range(310)), "makes an answer of 66062 bytes"),
        ("x TXT " + "a" * (1 << 20), "longer than 1 MiB"),
        ("www\u00a0IN A 192.0.2.1", "U+00A0 is not ASCII"),
        ("x TXT \u201cv=spf1 -all\u201d", "U+201C is not ASCII"),
        ("x\0 A 192.0.2.1", "control character"),
        ("$FOO bar", "no directive"),
        ("$TTL", "write it as $TTL 1h"),
        ("$GENERATE 5-1 h$ A 192.0.2.$", "rising range"),
        ("$GENERATE 1-5/0 h$ A 192.0.2.$", "rising range"),
        ("$GENERATE 0-4294967295 h$ A 192.0.2.1", "narrow the range"),
        ("$GENERATE 1-4000000 h$ TXT ${0,255} ${0,255}", "narrow the range"),
        ("$GENERATE 1-2 h${0,999999999} A 192.0.2.1", "width"),
        ("$GENERATE 1-9 h${-2,0,x} A 192.0.2.1", "out of range"),
        ("$GENERATE 250-260 h$ A 192.0.2.$", "192.0.2.256"),
    ],
    ids=lambda value: ascii(value[:30]),
)
def test_mistake_is_refused_with_file_line_and_cause(tmp_path, line, cause):
    source = write(tmp_path, (HEAD + line + "\n").replace("\n", "\r\n"))
    message = refusal(source)
    assert message.startswith(f"pqdns: {source}:5: ")
    assert cause in message


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "no SOA record at example.test."),
        ("www 60 A 192.0.2.1", "no SOA record at example.test."),
        (LINES[0], ":1: there is no NS record"),
        ("@ NS ns1", ":1: the record has no TTL"),
        (" 60 NS ns1", ":1: the first record has no owner"),
        (HEAD + "x CNAME a\nx CNAME b", ":6: x.example.test. has a second, different CNAME"),
        (HEAD + "x NS ns1\nx DNAME b.", ":6: x.example.test. has a DNAME beside NS"),
        (gzip.compress(CLEAN.encode())[:-9], "gzip data is damaged"),
        (gzip.compress((b";" * 9999 + b"\n") * 5000), "grows more than 200 times"),
        (CLEAN.encode("utf-16")[:-1], ":6: U+FFFD is not ASCII"),
        (b"PK\x03\x04rest", "zip archive"),
    ],
    ids=lambda value: ascii(value[:20]),
)
def test_file_that_is_no_zone_is_refused(tmp_path, content, cause):
    source = write(tmp_path, content)
    assert re.match(f"pqdns: {re.escape(str(source))}.*{re.escape(cause)}", refusal(source))


def test_missing_file_and_folder_are_refused(tmp_path):
    assert "absent/x: No such file" in refusal(tmp_path / "absent/x")
    assert "Is a directory" in refusal(tmp_path)


def test_mixed_ttls_warn_with_the_line_and_the_lowest_is_used(tmp_path):
    source = write(tmp_path, HEAD + "x 300 A 192.0.2.9\ny A 192.0.2.1\nX 60 A 192.0.2.8\nx 900 A 192.0.2.8\n")
    warnings = sign(source, tmp_path / "out")["warnings"]
    assert warnings == [f"{source}:7: x.example.test. A has TTLs 300 and 60; the lowest, 60, is used"]
    assert [row[1] for row in rows(tmp_path / "out", "A") if row[0] == "x.example.test."] == ["60", "60"]


def test_zone_without_any_ttl_takes_the_soa_minimum(tmp_path):
    report = sign(write(tmp_path, HEAD.removeprefix("$TTL 3600\n")), tmp_path / "out")
    assert "SOA's minimum, 300" in report["warnings"][0]
    assert {row[1] for row in rows(tmp_path / "out")} == {"300"}


def test_warnings_are_capped_and_counted(tmp_path):
    source = write(tmp_path, HEAD + "$GENERATE 1-50 h$ 1 A 192.0.2.1\n$GENERATE 1-50 h$ 2 A 192.0.2.2\n")
    assert inspect(source)["warnings"][20:] == ["and 30 more"]


def test_zone_too_large_for_memory_is_refused(tmp_path):
    source = write(tmp_path, HEAD + "$GENERATE 1-30000 h$ A 192.0.2.1\n")
    assert f"{source}:5: the zone is too large for memory" in refusal(source, "--max-memory-mib", 1)
    assert inspect(source, "--max-memory-mib", 4)["records"] == 30_003


def test_include_reads_nested_files_and_restores_origin_and_owner(tmp_path, signed_text):
    hosts = write(tmp_path, "h1 A 192.0.2.11\n$INCLUDE more\n", "my parts/hosts")
    more = write(tmp_path, gzip.compress(b"h2 A 192.0.2.12\n$ORIGIN elsewhere.\n"), "my parts/more")
    source = write(tmp_path, HEAD + '$INCLUDE "my parts/hosts" sub\n TXT "a; b"\nns1 A 192.0.2.1\n')
    assert signed_text(source) == signed_text(write(tmp_path, CLEAN, "clean"))
    assert inspect(source)["files"] == [str(source), str(hosts), str(more)]


def test_lines_stay_right_across_an_include(tmp_path):
    part = write(tmp_path, "\n\nx CNAME ns1\n", "part")
    source = write(tmp_path, HEAD + "$INCLUDE part\n\nx A 192.0.2.1\n")
    assert f"{source}:7: x.example.test. has a CNAME beside A data (see {part}:3)" in refusal(source)


@pytest.mark.parametrize("path", ["../upload-2/part", "{outside}", "link", "linked/part", "../absent", "."])
def test_include_never_reads_outside_the_root(tmp_path, path):
    outside = write(tmp_path, "private A 192.0.2.1\n", "upload-2/part")
    source = write(tmp_path, f"{HEAD}$INCLUDE {path.format(outside=outside)}\n", "upload/in.zone")
    (source.parent / "link").symlink_to(outside)
    (source.parent / "linked").symlink_to(outside.parent)
    assert re.search(r":5: \$INCLUDE .* is not a file inside", refusal(source))
    if path not in ("../absent", "."):
        assert "private.example.test." in inspect(source, "--include-root", tmp_path)["hosts"]


def test_include_loops_and_explosions_are_refused(tmp_path):
    write(tmp_path, "$INCLUDE loop\n", "loop")
    assert "nested more than 16" in refusal(write(tmp_path, HEAD + "$INCLUDE loop\n"))
    for level in range(9):
        write(tmp_path, f"$INCLUDE {level + 1}\n" * 10 * (level < 8), str(level))
    assert "10000 times" in refusal(write(tmp_path, HEAD + "$INCLUDE 0\n"))


def test_inspect_lists_the_first_authoritative_hosts(tmp_path):
    others = "* A 192.0.2.1\nv6 AAAA ::1\nd NS ns.d\nd A 192.0.2.1\nns.d A 192.0.2.1\n"
    report = inspect(write(tmp_path, HEAD + others + "$GENERATE 1-1500 h$ A 192.0.2.1\n"))
    assert report["hosts"] == [f"ns1.{ORIGIN}"] + [f"h{n}.{ORIGIN}" for n in range(1, 1000)]
    assert report["records"] == 1508
    assert report["rrsets_to_sign"] == sign(tmp_path / "in.zone", tmp_path / "out")["rrsigs"]


@pytest.mark.parametrize(
    ("child", "cut"),
    [
        ("D", ("d", "NS", ["192.0.2.1", "192.0.2.7", "2001:db8::7"])),
        ("x.hidden.d", ("d", "NS", ["192.0.2.1", "192.0.2.7", "2001:db8::7"])),
        ("x.moved", ("moved", "DNAME", [])),
        ("alias", ("alias", "CNAME", [])),
        ("x.alias", None),
        ("new", None),
    ],
)
def test_inspect_finds_the_cut_above_a_child(tmp_path, child, cut):
    text = "d NS ns.d\nd NS ns1\nns.d A 192.0.2.7\nns.d AAAA 2001:db8::7\nhidden.d NS a.\nmoved DNAME a.\nalias CNAME a.\n"
    found = inspect(write(tmp_path, HEAD + text), "--child", f"{child}.{ORIGIN}")["cut"]
    assert found == (cut and {"name": f"{cut[0]}.{ORIGIN}", "type": cut[1], "addresses": cut[2]})


def test_inspect_refuses_a_child_outside_the_zone(tmp_path):
    done = pqdns("inspect", write(tmp_path, HEAD), "--origin", ORIGIN, "--child", "example.org", status=2)
    assert "outside the zone" in done.stderr


@pytest.mark.parametrize("heading", ["; <<>> DiG 9.18 <<>> example.test AXFR", ";; AXFR for example.test."])
def test_a_transfer_that_breaks_off_is_refused(tmp_path, heading):
    begun = f"{heading}\n{CLEAN}"
    assert "in.zone:8: the zone transfer breaks off" in refusal(
        write(tmp_path, f"{begun}; Transfer failed.\n")
    )
    dropped = ";; communications error to 192.0.2.1#53: end of file\n"
    for tries in (f"{dropped}{CLEAN}", f"{dropped}{LINES[0]}{dropped};; XFR size: 7 records\n"):
        assert "breaks off" in refusal(write(tmp_path, begun + tries))
    for end in (LINES[0] + TSIG, dropped + CLEAN + LINES[0], ";; XFR size: 6 records\n"):
        assert inspect(write(tmp_path, begun + end))["records"] == 6


def test_an_earlier_denial_and_its_salt_are_not_dropped_in_silence(tmp_path):
    source = write(tmp_path, f"{CLEAN}{'0' * 32} 300 NSEC3 1 1 0 abcdef {'1' * 32} A\n")
    said = try_sign(source, tmp_path / "out").stderr
    assert "use --denial nsec3-opt-out" in said and "3 bytes shorter" in said
    assert "--denial" not in try_sign(source, tmp_path / "out", "--denial=nsec3-opt-out").stderr


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_dropped_bytes_are_those_of_the_old_signings_lines(tmp_path, end):
    old = "ns1 NSEC @ (\nA ) ; two lines\n".replace("\n", end)
    kept = f"{CLEAN}$GENERATE 1-9 g$ NSEC @ A\n; note\n".replace("\n", end)
    assert sign(write(tmp_path, kept + old), tmp_path / "out")["dropped_bytes"] == len(old)
