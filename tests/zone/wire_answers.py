"""Checks an answer's signature on the bytes that were sent. dnspython would parse the data, and may change it."""

import struct

import dns.name
from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey

from servers.serving import query

RRSIG = 46
SIGNATURE_BYTES = 64
# By type, the bytes before its names, and how many names. Only the types of RFC 1035 may be compressed.
COMPRESSIBLE = dict.fromkeys([2, 3, 4, 5, 7, 8, 9, 12], (0, 1)) | {6: (0, 2), 14: (0, 2), 15: (2, 1)}


def answer_section(server, name, rdtype):
    """As pairs of a type and its data."""
    with server.connect() as connection, connection.makefile("rb") as stream:
        connection.sendall(query(name, rdtype).to_wire(prepend_length=True))
        wire = stream.read(int.from_bytes(stream.read(2)))
    at = 12 + dns.name.from_wire(wire, 12)[1] + 4
    for _ in range(int.from_bytes(wire[6:8])):
        at += dns.name.from_wire(wire, at)[1] + 10
        found, _, _, length = struct.unpack("!HHIH", wire[at - 10 : at])
        before, names = COMPRESSIBLE.get(found, (0, 0))
        data, rest = wire[at : at + before], at + before
        for _ in range(names):
            target, size = dns.name.from_wire(wire, rest)
            data, rest = data + target.to_wire(), rest + size
        at += length
        yield found, data + wire[rest:at]


def signed_rrset_is_intact(server, name, rdtype, dnskey):
    """Whether the server's answer verifies with an Ed25519 key (RFC 4034, 3.1.8.1)."""
    records = list(answer_section(server, name, rdtype))
    [rrsig] = (data for found, data in records if found == RRSIG)
    head = dns.name.from_text(name).to_wire() + struct.pack("!HH", rdtype, 1) + rrsig[4:8]
    rrset = sorted(data for found, data in records if found == rdtype)
    message = rrsig[:-SIGNATURE_BYTES] + b"".join(head + len(data).to_bytes(2) + data for data in rrset)
    try:
        Ed25519PublicKey.from_public_bytes(dnskey.key).verify(rrsig[-SIGNATURE_BYTES:], message)
    except InvalidSignature:
        return False
    return True
