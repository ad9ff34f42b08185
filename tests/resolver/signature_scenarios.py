"""Scenarios that turn on signatures and keys."""

import dns.dnssec
import dns.flags
from scenario import (
    BOGUS,
    DNSKEY_MISSING,
    EXPIRED,
    KID,
    NO_ZONE_KEY_BIT,
    NOT_YET_VALID,
    RRSIGS_MISSING,
    bogus,
    secure,
    secure_nxdomain,
    zone,
)
from signed_tree import ZSK, Key
from tampering import (
    deny,
    edit_signature,
    flags,
    flip,
    flipped,
    inject,
    records,
    rename,
    replay,
    sign_for,
    signatures,
    strip,
    together,
    ttl,
    when,
)

Z_BIT = 0x0040
CHILD = zone(children={"kid": KID})


def same_tag_as(dnskey):
    """Swapping two 16-bit words keeps the sum that makes the tag."""
    key = dnskey.key
    twin = dnskey.replace(key=key[:8] + key[10:12] + key[8:10] + key[12:])
    assert dns.dnssec.key_id(twin) == dns.dnssec.key_id(dnskey)
    return twin


def by_a_stranger(what):
    return signatures(what, lambda zone, rrset, _: [zone.sign(rrset, Key.generate(13, ZSK))])


def by_the_childs_key(zone, rrset, _):
    return [zone.children["kid"].sign(rrset)]


DATA = [
    secure("address", "www A", "A"),
    secure("address-in-mixed-case", "WwW A", "A"),
    secure("name-in-data-in-mixed-case", "mail MX", "MX"),
    secure("soa", "@ SOA", "SOA"),
    secure("ns", "@ NS", "NS"),
    secure("dnskey", "@ DNSKEY", "DNSKEY"),
    secure("ds", "@ DS", "DS"),
    secure("root-dnskey", ". DNSKEY", "DNSKEY"),
    secure("root-ds", ". DS"),
    secure_nxdomain("missing-top-level-name", "missing. A"),
    secure("unknown-type", "odd TYPE65400", "TYPE65400", spec=zone("odd TYPE65400 \\# 3 010203")),
    secure("odd-bytes-in-a-name", "a\\000\\.b A", "A", spec=zone("a\\000\\.b A 192.0.2.9")),
    secure("zero-ttl", "now A", "A", spec=zone("now 0 A 192.0.2.9")),
    secure(
        "answer-that-needs-tcp",
        "big TXT",
        "TXT",
        spec=zone("".join(f"big TXT {n}{'x' * 200}\n" for n in range(20))),
    ),
    *(
        secure(f"algorithm-{number}", "www A", "A", spec=zone(algorithm=number))
        for number in (5, 7, 8, 10, 14, 15, 16)
    ),
    *(
        bogus(f"algorithm-{number}-tampered", "www A", BOGUS, flip("www A"), zone(algorithm=number))
        for number in (5, 8, 10, 14, 15, 16)
    ),
    secure("records-reordered", "www A", "A", records("www A", reversed)),
    secure("ttl-raised", "www A", "A", ttl("www A", 80_000)),
    secure(
        "bad-signature-beside-a-good-one",
        "www A",
        "A",
        signatures("www A", lambda _, __, good: [good.replace(signature=flipped(good.signature)), good]),
    ),
    secure(
        "unknown-algorithm-beside-a-good-one",
        "www A",
        "A",
        signatures("www A", lambda _, __, good: [good.replace(algorithm=200), good]),
    ),
    secure(
        "data-signed-by-the-ksk",
        "www A",
        "A",
        signatures("www A", lambda zone, rrset, _: [zone.sign(rrset, zone.ksk)]),
    ),
    secure("optional-glue-tampered", "www A", "A", flip("ns A")),
    secure(
        "stranger-in-the-answer",
        "www A",
        "A",
        when("www A", inject("answer", "www.signed.test. A", "192.0.2.66")),
    ),
    secure("z-bit-on-good-data", "www A", "A", flags(on=Z_BIT)),
    bogus("z-bit-on-unsigned-data", "www A", RRSIGS_MISSING, together(strip("www A"), flags(on=Z_BIT))),
    bogus(
        "ad-bit-on-unsigned-data", "www A", RRSIGS_MISSING, together(strip("www A"), flags(on=dns.flags.AD))
    ),
    bogus("signature-tampered", "www A", BOGUS, flip("www A")),
    bogus("signature-stripped", "www A", RRSIGS_MISSING, strip("www A")),
    bogus("signature-expired", "www A", EXPIRED, sign_for("www A", -30, -5)),
    bogus("signature-not-yet-valid", "www A", NOT_YET_VALID, sign_for("www A", 5, 30)),
    bogus("signature-cut-short", "www A", BOGUS, edit_signature("www A", signature=b"\1" * 63)),
    bogus(
        "signature-lifetime-extended",
        "www A",
        BOGUS,
        signatures("www A", lambda _, __, rrsig: [rrsig.replace(expiration=rrsig.expiration + 1)]),
    ),
    bogus("signature-original-ttl-changed", "www A", BOGUS, edit_signature("www A", original_ttl=7200)),
    bogus("signature-with-too-many-labels", "www A", BOGUS, edit_signature("www A", labels=9)),
    bogus(
        "signature-of-an-unknown-algorithm", "www A", DNSKEY_MISSING, edit_signature("www A", algorithm=200)
    ),
    bogus("signature-by-an-unpublished-key", "www A", DNSKEY_MISSING, by_a_stranger("www A")),
    bogus("signature-by-a-child", "www A", RRSIGS_MISSING, signatures("www A", by_the_childs_key), CHILD),
    bogus("record-changed", "www A", BOGUS, records("www A", lambda old: [old[0], "192.0.2.66"])),
    bogus("record-added", "www A", BOGUS, records("www A", lambda old: [*old, "192.0.2.66"])),
    bogus("record-removed", "www A", BOGUS, records("www A", lambda old: old[:1])),
    bogus(
        "record-of-another-name", "mail A", BOGUS, when("mail A", replay("www A"), rename("www A", "mail"))
    ),
]

KEYS = [
    secure("one-key-for-everything", "www A", "A", spec=zone(single_key=True)),
    secure("ksk-without-the-sep-flag", "www A", "A", spec=zone(ksk_flags=256)),
    secure(
        "colliding-zsk-tags",
        "www A",
        "A",
        spec=zone(algorithm=8, spare_keys=lambda zone: [same_tag_as(zone.zsk.dnskey)]),
    ),
    secure(
        "colliding-ksk-tags", "www A", "A", spec=zone(spare_keys=lambda zone: [same_tag_as(zone.ksk.dnskey)])
    ),
    secure(
        "spare-key-of-an-unknown-algorithm",
        "www A",
        "A",
        spec=zone(spare_keys=lambda zone: [zone.zsk.dnskey.replace(algorithm=200)]),
    ),
    bogus("dnskey-signature-tampered", "www A", BOGUS, flip("@ DNSKEY")),
    bogus("dnskey-signature-stripped", "www A", RRSIGS_MISSING, strip("@ DNSKEY")),
    bogus("dnskey-signature-expired", "www A", EXPIRED, sign_for("@ DNSKEY", -30, -5)),
    bogus("dnskey-signature-not-yet-valid", "www A", NOT_YET_VALID, sign_for("@ DNSKEY", 5, 30)),
    bogus(
        "dnskey-signed-by-the-zsk-alone",
        "www A",
        DNSKEY_MISSING,
        signatures("@ DNSKEY", lambda zone, rrset, _: [zone.sign(rrset, zone.zsk)]),
    ),
    bogus(
        "dnskey-added", "www A", BOGUS, records("@ DNSKEY", lambda old: [*old, Key.generate(13, ZSK).dnskey])
    ),
    bogus("dnskey-denied", "www A", DNSKEY_MISSING, when("@ DNSKEY", deny("NOERROR", "@"))),
    bogus("zone-stripped", "www A", RRSIGS_MISSING, strip("everything")),
    bogus("zsk-without-the-zone-flag", "www A", NO_ZONE_KEY_BIT, spec=zone(zsk_flags=0)),
    bogus("ksk-without-the-zone-flag", "www A", NO_ZONE_KEY_BIT, spec=zone(ksk_flags=1)),
    bogus(
        "zsk-revoked",
        "www A",
        DNSKEY_MISSING,
        spec=zone(zsk_flags=256 | 128),
        unbound=("secure", "it ignores REVOKE on a key that is no trust anchor"),
    ),
]

SCENARIOS = DATA + KEYS
