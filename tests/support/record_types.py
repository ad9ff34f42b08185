"""Records of every registered type, for the zone example.test."""

from pathlib import Path

from pqlab.programs.versions import installed_version
from support.servers import SERVERS

DIGEST = "ab" * 32
EVERY_TYPE = Path(__file__).parents[1] / "zone/every-type.zone"
# Of every-type.zone. NSD 4.12 refuses the generic form of NSAP-PTR, DLV, and a CSYNC with a type over 255.
TROUBLES_NSD = r"(?m)^.* (NSAP-PTR|DLV|Relay)\b.*$|(?<=A NS AAAA) TYPE1234"

# What every-type.zone cannot hold, as dnspython does not read it.
RARE = [
    "DSYNC CDS NOTIFY 5359 n.example.net.",
    "DSYNC 62 200 0 .",
    "EID 12 89ab",
    "NIMLOC 32",
    "ATMA +1.555.0100",
    "ATMA 47.0005.80",
    "A6 0 2001:db8::1",
    "A6 61 ::7:1:2:3:4 prefix",
    "A6 128 prefix",
    "NXT next A NXT 100",
    "SINK 1 2 3",
    "SINK 1 2 3 AAEC AwQF",
    "RKEY 0 1 13 AAECAwQF",
    "TALINK . Next",
    'DOA 0 1 2 "" -',
    'DOA 1234 5 1 "text/plain" AAEC AwQF',
    "HHIT AAEC AwQF",
    "BRID AAEC",
    "MB box",
    "MG box",
    "MR box",
    "MINFO box errors",
    'NINFO "a" b',
    "RESINFO qnamemin exterr=15,16",
    'WALLET "a" "b"',
    f"TA 1 13 SHA-256 {DIGEST}",
    f"CDS 1 13 sha256 {DIGEST}",
    "KEY NOCONF|ZONE EMAIL ED448 AAECAwQF",
    "KEY NOKEY 3 13",
    "SIG 1 13 2 60 20260201000000 20260101000000 1 signer AAEC",
    "SSHFP 1 3",
    "WKS 192.0.2.1 icmp",
    "WKS 192.0.2.1 tcp pop3 ftp-data",
    "LOC 1 2 3. N 1 E +5m .5m 1.",
    'HTTPS 1 . ech="abcd"',
    "HTTPS 1 . ech",
    "SVCB 1 . alpn=h2 dohpath=/q{?a,dns}",
    r"APL \# 5 0003080101",
    r"AMTRELAY \# 3 010400",
    r"UINFO \# 1 00",
    r"UID \# 4 00000001",
    r"GID \# 4 00000001",
    r"UNSPEC \# 0",
]


def rare_served_by(server):
    left_out = ()
    if server == "bind":
        # It answers a query for SIG without its RRSIG.
        left_out = ("SIG ",)
    if server == "nsd" and not installed_version(SERVERS[server]).startswith("4.6."):
        # 4.12 loads no SSHFP without a fingerprint, and sends no answer for an AMTRELAY of an unknown relay type.
        left_out = ("SSHFP ", "AMTRELAY ")
    return [record for record in RARE if not record.startswith(left_out)]


def numbered(records):
    return "".join(f"r{number} {record}\n" for number, record in enumerate(records))
