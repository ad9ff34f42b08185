"""Small zones, and the steps that the zone tests share."""

import base64
import json
from pathlib import Path

import dns.dnssec
import dns.name
import dns.rdatatype
import dns.zone
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from support.programs import pqdns

ORIGIN = "example.test."
DENIALS = ["nsec", "nsec3", "nsec3-opt-out"]
MADE_BY_SIGNING = {"RRSIG", "NSEC", "NSEC3", "NSEC3PARAM", "DNSKEY"}
DIGEST = "ab" * 32

# Four lines, so what a test appends starts on line 5.
HEAD = """$TTL 3600
@ SOA ns1 hostmaster 1 7200 1800 604800 300
@ NS ns1
ns1 A 192.0.2.1
"""

# Every kind of name that denial of existence treats differently.
SHAPES = f"""{HEAD}www A 192.0.2.2
WWW AAAA 2001:db8::2
*.wild TXT "wildcard"
f.*.e A 192.0.2.3
host.two.deep A 192.0.2.4
alias CNAME www
moved DNAME example.net.
secure NS ns.secure
secure DS 1 13 2 {DIGEST}
secure A 192.0.2.5
ns.secure A 192.0.2.6
insecure NS ns.example.net.
a.only-insecure NS ns.example.net.
a.mixed NS ns.example.net.
b.mixed NS ns.example.net.
b.mixed DS 2 13 2 {DIGEST}
"""


def write(folder, content, name="in.zone"):
    path = folder / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def try_sign(source, output, *options, origin=ORIGIN, algorithm="ed25519", status=0):
    arguments = ["--origin", origin, "--algorithm", algorithm, "--output", output, *options]
    return pqdns("sign", source, *arguments, status=status)


def sign(source, output, *options, **choices):
    return json.loads(try_sign(source, output, "--json", *options, **choices).stdout)


def verify(path, *options, origin=ORIGIN, status=0):
    return json.loads(pqdns("verify", path, "--origin", origin, "--json", *options, status=status).stdout)


def inspect(path, *options, origin=ORIGIN):
    return json.loads(pqdns("inspect", path, "--origin", origin, *options).stdout)


def refusal(path, *options):
    return pqdns("inspect", path, "--origin", ORIGIN, *options, status=2).stderr


def rows(path, rtype=None):
    """The lines of a zone that we signed, as [owner, ttl, class, type, data]."""
    split = (line.split("\t") for line in path.read_text().splitlines())
    return [row for row in split if rtype in (None, row[3])]


def load(path, origin=ORIGIN):
    return dns.zone.from_file(str(path), origin, relativize=False)


def data_of(zone):
    """Every record that signing does not make, in canonical form."""
    return {
        (name.canonicalize(), ttl, rdata.rdtype, rdata.to_digestable())
        for name, ttl, rdata in zone.iterate_rdatas()
        if dns.rdatatype.to_text(rdata.rdtype) not in MADE_BY_SIGNING
    }


def validate_with_dnspython(zone):
    """Checks every signature, and returns how many there are."""
    keys = {zone.origin: zone.find_rdataset(zone.origin, "DNSKEY")}
    signatures = [
        (name, rrsig)
        for name, rdataset in zone.iterate_rdatasets()
        if rdataset.rdtype == dns.rdatatype.RRSIG
        for rrsig in rdataset
    ]
    for name, rrsig in signatures:
        dns.dnssec.validate_rrsig((name, zone.find_rdataset(name, rrsig.type_covered)), rrsig, keys)
    return len(signatures)


def ed25519_key(private_file):
    fields = dict(line.split(": ") for line in Path(private_file).read_text().splitlines())
    return Ed25519PrivateKey.from_private_bytes(base64.b64decode(fields["PrivateKey"]))
