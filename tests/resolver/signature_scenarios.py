"""Scenarios that turn on signatures, keys, delegations, aliases and servers."""

from dataclasses import replace

import dns.dnssec
import dns.flags
from scenario import (
    BOGUS,
    DNSKEY_MISSING,
    EXPIRED,
    KID,
    NO_REACHABLE_AUTHORITY,
    NO_ZONE_KEY_BIT,
    NOT_YET_VALID,
    NSEC_MISSING,
    OTHER,
    RRSIGS_MISSING,
    UNSIGNED_KID,
    Scenario,
    bogus,
    failed,
    insecure,
    secure,
    secure_nxdomain,
    zone,
)
from signed_tree import ZSK, Key, ds_of
from tampering import (
    at,
    deny,
    drop,
    edit_signature,
    flags,
    flip,
    flipped,
    inject,
    records,
    refuse,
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
SHARED = zone(children={"kid": replace(KID, host=3)})
TWO_SERVERS = zone(glue=("127.0.3.1", "127.0.3.2"))
UNSIGNED = zone(denial=None)


def wrong(ds):
    return ds.replace(digest=flipped(ds.digest))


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


def aliases(count):
    return "".join(f"c{index} CNAME c{index + 1}\n" for index in range(count)) + f"c{count} A 192.0.2.9"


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

DELEGATIONS = [
    secure("ds-sha1", "www A", "A", spec=zone(ds=lambda zone: [ds_of(zone, "SHA1")])),
    secure("ds-sha384", "www A", "A", spec=zone(ds=lambda zone: [ds_of(zone, "SHA384")])),
    secure(
        "wrong-ds-beside-a-good-one",
        "www A",
        "A",
        spec=zone(ds=lambda zone: [wrong(ds_of(zone)), ds_of(zone)]),
    ),
    secure(
        "unknown-ds-beside-a-good-one",
        "www A",
        "A",
        spec=zone(ds=lambda zone: [ds_of(zone).replace(algorithm=200), ds_of(zone)]),
    ),
    insecure(
        "ds-of-an-unknown-algorithm",
        "www A",
        "A",
        spec=zone(ds=lambda zone: [ds_of(zone).replace(algorithm=200)]),
    ),
    insecure(
        "ds-of-an-unknown-digest",
        "www A",
        "A",
        spec=zone(ds=lambda zone: [ds_of(zone).replace(digest_type=200)]),
    ),
    insecure("signed-zone-with-no-ds", "www A", "A", spec=zone(ds=lambda _: [])),
    insecure("tampered-zone-with-no-ds", "www A", "A", flip("www A"), zone(ds=lambda _: [])),
    insecure("signed-child-of-an-unsigned-zone", "www.kid A", "A", spec=replace(CHILD, denial=None)),
    bogus("ds-digest-wrong", "www A", DNSKEY_MISSING, spec=zone(ds=lambda zone: [wrong(ds_of(zone))])),
    bogus(
        "ds-tag-wrong",
        "www A",
        DNSKEY_MISSING,
        spec=zone(ds=lambda zone: [ds_of(zone).replace(key_tag=ds_of(zone).key_tag ^ 1)]),
    ),
    bogus(
        "ds-algorithm-wrong",
        "www A",
        DNSKEY_MISSING,
        spec=zone(ds=lambda zone: [ds_of(zone).replace(algorithm=15)]),
    ),
    bogus(
        "ds-sha1-beside-a-wrong-sha256",
        "www A",
        DNSKEY_MISSING,
        spec=zone(ds=lambda zone: [ds_of(zone, "SHA1"), wrong(ds_of(zone))]),
        unbound=("secure", "it falls back on the SHA-1 digest"),
    ),
    bogus(
        "wrong-ds-above-an-unsigned-child",
        "www.kid A",
        DNSKEY_MISSING,
        spec=zone(ds=lambda zone: [wrong(ds_of(zone))], children={"kid": UNSIGNED_KID}),
    ),
    secure("child", "www.kid A", "A", spec=CHILD),
    secure("child-ds", "kid DS", "DS", spec=CHILD),
    secure("ds-given-only-when-asked", "www.kid A", "A", when("www.kid A", drop("kid DS")), CHILD),
    bogus("ds-signature-tampered", "www.kid A", BOGUS, flip("kid DS"), CHILD),
    bogus("ds-signature-expired", "www.kid A", EXPIRED, sign_for("kid DS", -30, -5), CHILD),
    bogus("ds-signature-stripped", "www.kid A", RRSIGS_MISSING, strip("kid DS"), CHILD),
    bogus("ds-stripped", "www.kid A", RRSIGS_MISSING, drop("kid DS"), CHILD),
    bogus(
        "ds-changed-to-an-unknown-algorithm",
        "www.kid A",
        BOGUS,
        records("kid DS", lambda old: [old[0].replace(algorithm=200)]),
        CHILD,
    ),
    bogus(
        "delegation-invented",
        "x.www A",
        NSEC_MISSING,
        at(
            "127.0.3.1",
            when(
                "x.www A",
                refuse("NOERROR"),
                flags(off=dns.flags.AA),
                inject("authority", "www NS", "ns.www.delegation-invented.test."),
                inject("additional", "ns.www A", "127.0.3.2"),
            ),
        ),
    ),
    secure("child-on-the-same-server", "www.kid A", "A", spec=SHARED),
    secure("child-apex-on-the-same-server", "kid SOA", "SOA", spec=SHARED),
    secure("child-ds-on-the-same-server", "kid DS", "DS", spec=SHARED),
    secure_nxdomain("missing-name-in-a-child-on-the-same-server", "missing.kid A", spec=SHARED),
    secure(
        "alias-into-a-child-on-the-same-server",
        "in A",
        "CNAME A",
        spec=zone("in CNAME www.kid", children=SHARED.children),
    ),
    secure(
        "referral-from-a-child-on-the-same-server",
        "www.kid.kid A",
        "A",
        spec=zone(children={"kid": replace(KID, host=3, children={"kid": KID})}),
    ),
    secure(
        "grandchild-on-the-same-server",
        "www.kid.kid A",
        "A",
        spec=zone(children={"kid": replace(KID, children={"kid": replace(KID, host=3)})}),
    ),
    bogus("child-on-the-same-server-stripped", "www.kid A", RRSIGS_MISSING, strip("www.kid A"), SHARED),
    secure("glueless", "www A", "A", spec=zone(server_name="host3.signed.test.")),
    secure(
        "glueless-through-an-unsigned-zone",
        "www.kid A",
        "A",
        spec=zone(children={"kid": replace(KID, server_name="host4.unsigned.test.")}),
    ),
    secure(
        "glue-out-of-bailiwick",
        "www.kid A",
        "A",
        inject("additional", "host4.signed.test. A", "127.0.1.1"),
        zone(children={"kid": replace(KID, server_name="host4.signed.test.")}),
    ),
    failed(
        "glueless-server-missing",
        "www A",
        NO_REACHABLE_AUTHORITY,
        spec=zone(server_name="missing.signed.test."),
    ),
    failed(
        "glueless-cycle",
        "www.a A",
        NO_REACHABLE_AUTHORITY,
        spec=zone(
            children={
                "a": replace(KID, server_name="ns.b.glueless-cycle.test."),
                "b": replace(KID, server_name="ns.a.glueless-cycle.test."),
            }
        ),
    ),
]

ALIASES = [
    secure("alias", "alias A", "CNAME A"),
    secure("alias-asked-for", "alias CNAME", "CNAME"),
    secure("alias-chain", "chain A", "CNAME CNAME A"),
    secure("alias-chain-of-eight", "c0 A", "CNAME " * 8 + "A", spec=zone(aliases(8))),
    secure("alias-to-a-signed-zone", "to-signed A", "CNAME A"),
    secure("alias-into-a-child", "in A", "CNAME A", spec=zone("in CNAME www.kid", children={"kid": KID})),
    secure(
        "alias-with-a-forged-target",
        "to-signed A",
        "CNAME A",
        when("to-signed A", inject("answer", "www.signed.test. A", "192.0.2.66")),
    ),
    insecure("alias-to-an-unsigned-zone", "to-unsigned A", "CNAME A"),
    insecure("unsigned-alias-to-a-signed-zone", "to-signed A", "CNAME A", spec=UNSIGNED),
    insecure(
        "unsigned-alias-with-a-forged-target",
        "to-unsigned A",
        "CNAME A",
        when("to-unsigned A", inject("answer", "www.unsigned.test. A", "192.0.2.66")),
        UNSIGNED,
    ),
    bogus("alias-tampered", "alias A", BOGUS, flip("alias CNAME")),
    bogus("alias-redirected", "alias A", BOGUS, records("alias CNAME", lambda _: ["www.signed.test."])),
    bogus("alias-in-mid-chain-stripped", "chain A", RRSIGS_MISSING, strip("alias CNAME")),
    bogus("alias-target-tampered", "alias A", BOGUS, flip("www A")),
    bogus(
        "unsigned-alias-to-a-bogus-zone",
        "out A",
        BOGUS,
        spec=zone("out CNAME www.signature-tampered.test.", denial=None),
    ),
    failed("alias-loop", "a A", OTHER, spec=zone("a CNAME b\nb CNAME a")),
    failed("alias-chain-of-twenty", "c0 A", OTHER, spec=zone(aliases(20))),
    secure("dname", "x.old A", "DNAME CNAME A"),
    secure("dname-asked-for", "old DNAME", "DNAME"),
    secure("dname-to-another-zone", "www.far A", "DNAME CNAME A"),
    secure(
        "dname-with-a-forged-cname",
        "x.old A",
        "DNAME CNAME A",
        records("x.old CNAME", lambda _: ["www.unsigned.test."]),
    ),
    insecure("unsigned-dname", "x.old A", "DNAME CNAME A", spec=UNSIGNED),
    Scenario(
        "secure",
        "YXDOMAIN",
        "dname-overflow",
        f"{'c' * 63}.{'d' * 63}.long A",
        "DNAME",
        unbound=("insecure", "it does not validate YXDOMAIN"),
    ),
    bogus("dname-tampered", "x.old A", BOGUS, flip("old DNAME")),
    bogus("dname-stripped", "x.old A", RRSIGS_MISSING, strip("old DNAME")),
    secure("any", "www ANY", "A RRSIG"),
    bogus("any-tampered", "www ANY", BOGUS, flip("www A")),
    insecure("rrsig-asked-for", "www RRSIG", "RRSIG RRSIG RRSIG"),
]

NO_KEYS_IS_BOGUS = ("bogus", "it calls a zone bogus when it cannot fetch its keys")

SERVERS = [
    failed("server-fails", "www A", NO_REACHABLE_AUTHORITY, when("www A", refuse("SERVFAIL"))),
    failed("server-refuses", "www A", NO_REACHABLE_AUTHORITY, refuse("REFUSED")),
    failed(
        "server-is-the-parents",
        "www A",
        NO_REACHABLE_AUTHORITY,
        spec=zone(glue=("127.0.2.1",)),
        unbound=NO_KEYS_IS_BOGUS,
    ),
    failed(
        "server-fails-for-keys",
        "www A",
        NO_REACHABLE_AUTHORITY,
        when("@ DNSKEY", refuse("SERVFAIL")),
        unbound=NO_KEYS_IS_BOGUS,
    ),
    secure("one-server-of-two-fails", "www A", "A", at("127.0.3.1", refuse("SERVFAIL")), TWO_SERVERS),
    secure("one-server-of-two-tampers", "www A", "A", at("127.0.3.1", flip("www A")), TWO_SERVERS),
]

SCENARIOS = DATA + KEYS + DELEGATIONS + ALIASES + SERVERS
