"""Scenarios that turn on delegations, aliases and servers."""

from dataclasses import replace

import dns.dnssec
import dns.flags
from scenario import (
    BOGUS,
    DNSKEY_MISSING,
    EXPIRED,
    KID,
    NO_REACHABLE_AUTHORITY,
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
from signed_tree import ds_of
from tampering import (
    at,
    drop,
    flags,
    flip,
    flipped,
    inject,
    records,
    refuse,
    sign_for,
    strip,
    when,
)

CHILD = zone(children={"kid": KID})
SHARED = zone(children={"kid": replace(KID, host=3)})
TWO_SERVERS = zone(glue=("127.0.3.1", "127.0.3.2"))
UNSIGNED = zone(denial=None)


def wrong(ds):
    return ds.replace(digest=flipped(ds.digest))


def aliases(count):
    return "".join(f"c{index} CNAME c{index + 1}\n" for index in range(count)) + f"c{count} A 192.0.2.9"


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

SCENARIOS = DELEGATIONS + ALIASES + SERVERS
