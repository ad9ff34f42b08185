"""Every registered type is read as BIND reads it, and whatever is signed, BIND loads."""

import random
import subprocess

import dns.rdatatype
import pytest
from wire_answers import signed_rrset_is_intact
from zone_tools import HEAD, ORIGIN, inspect, load, refusal, rows, sign, write

from servers.serving import serve
from support.processes import tool
from support.programs import pqdns
from support.record_types import EVERY_TYPE, RARE, numbered, rare_served_by
from support.servers import SERVERS


def as_bind_reads(path):
    text = tool("named-compilezone", "-q", "-i", "none", "-k", "ignore", "-o", "-", ORIGIN, path)
    records = (tuple(line.lower().split()) for line in text.splitlines())
    return {each for each in records if each[3:] and each[3] not in ("rrsig", "nsec", "dnskey", "resign")}


def test_every_type_is_read_as_bind_reads_it_and_verifies(tmp_path):
    source = write(tmp_path, EVERY_TYPE.read_text() + numbered(RARE))
    assert sign(source, tmp_path / "out")["warnings"] == []
    assert as_bind_reads(tmp_path / "out") == as_bind_reads(source)
    tool("dnssec-verify", "-o", ORIGIN, tmp_path / "out")


def test_types_that_are_newer_than_bind_are_read(tmp_path):
    records = ["CLA TCP-v4-v7", "IPN 1.2", "IPN 4294967298", "SVCB 1 . tls-supported-groups=29,23"]
    sign(write(tmp_path, HEAD + numbered(records)), tmp_path / "out")
    assert [row[4].split()[-1] for row in rows(tmp_path / "out") if row[3].startswith("TYPE")] == [
        b"\x09TCP-v4-v7".hex(),
        *["0000000100000002"] * 2,
        "00010000090004001d0017",
    ]


@pytest.mark.parametrize("server_id", SERVERS)
def test_rare_types_are_served_as_they_were_signed(tmp_path, server_id):
    records = rare_served_by(server_id)
    sign(write(tmp_path, HEAD + numbered(records)), signed := tmp_path / "out", "--layout", "csk")
    keys = "".join(line for line in signed.read_text().splitlines(True) if line.startswith(ORIGIN))
    [dnskey] = load(write(tmp_path, keys, "apex")).find_rdataset(ORIGIN, "DNSKEY")
    asked = [row for row in rows(signed) if row[0].startswith("r") and row[3] not in ("RRSIG", "NSEC")]
    assert len(asked) == len(records)
    with serve(server_id, ORIGIN, signed, tmp_path) as server:
        intact = lambda row: signed_rrset_is_intact(server, row[0], dns.rdatatype.from_text(row[3]), dnskey)
        assert [row for row in asked if not intact(row)] == []


@pytest.mark.parametrize(
    "line",
    [
        "x MD a",
        "* NS a.",
        "x KEY 256 3 13",
        "x KEY NOKEY 3 13 AAAA",
        "x X25 12",
        "x ISDN a b c",
        *(
            f'x NAPTR 1 1 u s "{rule}" .'
            for rule in ("bad", "!(!a!", r"!a!\\2!", "!*!a!", "![a!b!", "!a!b!x")
        ),
        *(
            f'x NAPTR 1 1 u s "!{pattern}!a!" .'
            for pattern in ("[0-9-+]", "(a|)", "a|", "a{4,2}", "{1}", "[z-a]", "[[:foo:]]", r"a\\1", "a**")
        ),
        *(f"x SVCB 1 . dohpath=/q{template}" for template in ("{?dns}%", "{?dns:0}", "{}{?dns}")),
        r"x WKS \# 6 c00002010600",
        r"x APL \# 5 0001080100",
        r"x LOC \# 16 00010000800000008000000000000000",
        r"x HIP \# 5 0102000000",
        r"x DSYNC \# 1 00",
        "x ZONEMD 1 1 240 00",
        "x IPSECKEY 1 0 0 .",
        "x HTTPS 1 . dohpath=/x",
    ],
)
def test_what_bind_refuses_is_refused(tmp_path, line):
    source = write(tmp_path, f"{HEAD}{line}\n")
    assert subprocess.run(["named-checkzone", "-q", ORIGIN, source], check=False).returncode == 1
    assert f"{source}:5: " in refusal(source)


@pytest.mark.parametrize(
    ("lines", "loads"),
    [
        ("@ NS ns2", False),
        ("@ NS ns2\nns2 CNAME ns1", False),
        ("@ NS ns2\nx.ns2 A 192.0.2.2\n* A 192.0.2.2", False),
        ("@ DNAME example.net.", False),
        ("@ NS ns2\n* AAAA 2001:db8::2", True),
        ("@ NS ns.child\nchild NS ns.example.net.", True),
        ("$GENERATE 1-9 h${-5,3} TXT ${-2}", True),
        ('x NAPTR 1 1 u s "![[:alpha:](]{2,}()$|[]a-]!a!" .', True),
        ("x SVCB 1 . dohpath=/%41{/a*}{?dns:9}", True),
        ("x CNAME y\nx SIG A 13 3 60 20260201000000 20260101000000 1 signer AAEC", True),
    ],
)
def test_a_zone_is_signed_only_if_bind_loads_it(tmp_path, lines, loads):
    source, out = write(tmp_path, f"{HEAD}{lines}\n"), tmp_path / "out"
    assert subprocess.run(["named-checkzone", "-qi", "none", ORIGIN, source], check=False).returncode == (
        not loads
    )
    options = ["--origin", ORIGIN, "--algorithm=ed25519", "--keys", tmp_path / "keys", "--output", out]
    done = pqdns("sign", source, *options, status=0 if loads else 2)
    assert as_bind_reads(out) == as_bind_reads(source) if loads else "has no address" in done.stderr


def test_bind_loads_whatever_damaged_data_is_signed(tmp_path):
    sign(write(tmp_path, EVERY_TYPE.read_text() + numbered(RARE)), tmp_path / "out")
    generator, accepted = random.Random(1), []
    for row in (row for row in rows(tmp_path / "out") if row[4].startswith(r"\# ")):
        for _ in range(6):
            data = bytearray.fromhex("".join(row[4].split()[2:]))
            start = generator.randint(0, len(data))
            data[start : start + generator.choice([0, 1, 1, 99])] = generator.choice(
                [b"", b"\0", b"\x01", b"\x80", b"\xfd", b"("]
            )
            record = rf"{row[3]} \# {len(data)} {data.hex()}"
            source = write(tmp_path, f"{HEAD}x {record}\n")
            if not pqdns("inspect", source, "--origin", ORIGIN, status=None).returncode:
                accepted.append(record)
    assert len(accepted) > 100
    sign(write(tmp_path, HEAD + numbered(accepted)), tmp_path / "out")
    tool("dnssec-verify", "-o", ORIGIN, tmp_path / "out")


@pytest.mark.parametrize(
    ("lines", "warning"),
    [
        ("other.example.org. A 192.0.2.5\n TXT a", "other.example.org. is outside the zone example.test."),
        ("notexample.test. A 192.0.2.1", "is outside the zone"),
        (r"x\007example.test. A 192.0.2.1", "is outside the zone"),
        ("x DNSKEY 256 3 13 AA==", "a DNSKEY below the apex is left out"),
    ],
)
def test_what_does_not_belong_is_left_out_with_a_warning(tmp_path, lines, warning):
    source = write(tmp_path, f"{HEAD}{lines}\n")
    first, *_ = sign(source, tmp_path / "out")["warnings"]
    assert first.startswith(f"{source}:5: ") and warning in first
    assert inspect(source)["records"] == 3
    tool("dnssec-verify", "-o", ORIGIN, tmp_path / "out")


def test_threads_lose_no_warning(tmp_path):
    lines = (f"h{n}{'.example.org.' * (n % 1000 == 999)} TXT {'a' * 50}\n" for n in range(8000))
    source = write(tmp_path, HEAD + "".join(lines))
    one, three = (inspect(source, "--threads", threads)["warnings"] for threads in (1, 3))
    assert len(one) == 8 and three == one


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (HEAD.replace("@ SOA", "example.test SOA"), "lacks the final dot"),
        (HEAD.replace("@ SOA", "example.org. SOA"), "correct the origin"),
        (HEAD + "pc1 [AGE:3636591] 1200 A 192.0.2.9\n", "time stamp of Windows's DNS server"),
        (HEAD.encode("utf-16-le"), "UTF-16 without a byte-order mark"),
        (HEAD.encode("utf-16-be"), "UTF-16 without a byte-order mark"),
    ],
)
def test_an_export_that_bind_refuses_too_gets_its_true_cause(tmp_path, text, cause):
    assert cause in refusal(write(tmp_path, text))
