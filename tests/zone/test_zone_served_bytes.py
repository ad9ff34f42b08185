"""A name server sends the very bytes that were signed, for data that a parser might tidy."""

import dns.rdatatype
import pytest
from wire_answers import signed_rrset_is_intact
from zone_tools import HEAD, ORIGIN, load, sign, write

from servers.serving import serve
from support.servers import SERVERS

RECORDS = [
    'ISDN "150862028003217"',
    'ISDN "1 2" ""',
    'HINFO "a b" ""',
    r'HINFO "\000\"" "\\"',
    r'X25 "1234"',
    "SVCB 1 . key65535",
    r'SVCB 1 . key667="\000,\\"',
    "HTTPS 1 . ipv6hint=::ffff:192.0.2.1",
    'TXT ""',
    r'TXT "\\032" "\255\000"',
    r'CAA 0 issue "\\\"\000\255"',
    'CAA 0 issue ""',
    r'URI 1 1 "\\\255"',
    r'NAPTR 1 1 "u" "E2U+sip" "!^(.*)$!\\1!" .',
    "AAAA ::ffff:192.0.2.1",
    "APL",
    "APL 1:0.0.0.0/0 2:::ffff:192.0.2.0/120",
    "LOC 0 N 0 E 0 0 0 0",
    "AMTRELAY 1 1 3 Relay",
    "IPSECKEY 1 2 2 ::ffff:192.0.2.1 AAECAwQF",
    "CSYNC 1 0",
    r"MX 0 a\.b\\\000.example.net.",
    r"NULL \# 2 0001",
    r"TYPE65280 \# 0",
]


@pytest.mark.parametrize("server_id", SERVERS)
def test_each_signature_holds_on_the_bytes_that_are_sent(tmp_path, server_id):
    text = "".join(f"r{number} {record}\n" for number, record in enumerate(RECORDS))
    sign(write(tmp_path, HEAD + text), signed := tmp_path / "out", "--layout", "csk")
    keys = "".join(line for line in signed.read_text().splitlines(True) if line.startswith(ORIGIN))
    [dnskey] = load(write(tmp_path, keys, "apex")).find_rdataset(ORIGIN, "DNSKEY")
    with serve(server_id, ORIGIN, signed, tmp_path) as server:
        changed = [
            record
            for number, record in enumerate(RECORDS)
            if not signed_rrset_is_intact(
                server, f"r{number}.{ORIGIN}", dns.rdatatype.from_text(record.split()[0]), dnskey
            )
        ]
    assert not changed
