"""Scenarios that turn on proofs. Most run once with NSEC and once with NSEC3."""

from dataclasses import replace

from scenario import (
    BOGUS,
    EXPIRED,
    KID,
    NSEC_MISSING,
    RRSIGS_MISSING,
    UNSIGNED_KID,
    bogus,
    insecure,
    insecure_nxdomain,
    secure,
    secure_nxdomain,
    zone,
)
from tampering import deny, drop, flip, inject, rcode, refuse, rename, replay, sign_for, strip, together, when

SIGNED_CHILD = zone(children={"kid": KID})
UNSIGNED_CHILD = zone(children={"kid": UNSIGNED_KID})


def forged(name, question, *steps, code=NSEC_MISSING, **settings):
    """Only the response to the question itself is damaged."""
    return bogus(name, question, code, when(question, *steps), **settings)


def forged_referral(*names):
    """The child's DS gives way to true proofs that do not prove its absence."""
    return together(drop("kid DS"), when("kid DS", deny("NOERROR", *names)))


EITHER_CHAIN = [
    secure_nxdomain("missing-name", "missing A"),
    secure_nxdomain("missing-name-in-mixed-case", "MiSsInG A"),
    secure_nxdomain("missing-name-after-the-last", "zzz A"),
    secure_nxdomain("missing-name-far-down", "a.b.c.d.missing A"),
    secure_nxdomain("missing-name-below-a-host", "x.www A"),
    secure_nxdomain("missing-name-below-an-empty-non-terminal", "x.empty A"),
    secure_nxdomain("missing-name-beside-a-wildcard", "x.real.wild A"),
    secure_nxdomain("alias-to-a-missing-name", "dangling A", "CNAME"),
    secure_nxdomain("dname-to-a-missing-name", "y.old A", "DNAME CNAME"),
    secure("missing-type", "www AAAA"),
    secure("missing-type-at-the-apex", "@ TXT"),
    secure("missing-type-at-a-dname", "old A"),
    secure("alias-to-a-missing-type", "alias AAAA", "CNAME"),
    secure("empty-non-terminal", "b.empty A"),
    secure("wildcard", "x.wild A", "A"),
    secure("wildcard-far-down", "x.y.z.wild A", "A"),
    secure("wildcard-by-its-own-name", "*.wild A", "A"),
    secure(
        "wildcard-below-an-asterisk",
        "*.x.wild A",
        "A",
        unbound=("bogus", "it rejects the signature when the name asked starts with an asterisk"),
    ),
    secure("wildcard-missing-type", "x.wild TXT"),
    secure("wildcard-alias", "x.wild-alias A", "CNAME A"),
    secure("wildcard-alias-to-a-missing-type", "x.wild-alias AAAA", "CNAME"),
    secure("empty-wildcard", "x.e A"),
    secure("ds-of-a-host", "www DS"),
    secure("ds-of-an-unsigned-child", "kid DS", spec=UNSIGNED_CHILD),
    insecure("unsigned-child", "www.kid A", "A", spec=UNSIGNED_CHILD),
    insecure_nxdomain("missing-name-in-an-unsigned-child", "missing.kid A", spec=UNSIGNED_CHILD),
    insecure(
        "unsigned-child-on-the-same-server",
        "www.kid A",
        "A",
        spec=zone(children={"kid": replace(UNSIGNED_KID, host=3)}),
    ),
    secure(
        "signed-child-far-down-on-the-same-server",
        "www.kid.x.y A",
        "A",
        spec=zone(children={"kid.x.y": replace(KID, host=3)}),
    ),
    forged("missing-name-with-no-proof", "missing A", drop("proofs")),
    forged("missing-name-not-covered", "missing A", drop("proof missing")),
    forged("missing-name-with-no-wildcard-proof", "missing A", drop("proof *")),
    forged("missing-name-with-unsigned-proof", "missing A", strip("proofs")),
    forged("missing-name-with-tampered-proof", "missing A", flip("proof missing"), code=BOGUS),
    forged("missing-name-with-expired-proof", "missing A", sign_for("proofs", -30, -5), code=EXPIRED),
    forged("missing-name-with-tampered-soa", "missing A", flip("@ SOA"), code=BOGUS),
    forged("missing-name-with-nothing", "missing A", refuse("NXDOMAIN"), code=RRSIGS_MISSING),
    forged("missing-name-called-present", "missing A", rcode("NOERROR")),
    forged("missing-type-with-no-proof", "www AAAA", drop("proofs")),
    forged("missing-type-with-another-names-proof", "www AAAA", replay("mail AAAA")),
    forged("present-type-denied", "www A", replay("www AAAA")),
    forged("present-name-denied", "www A", deny("NXDOMAIN", "www", "@", "*")),
    forged("alias-denied", "alias A", deny("NOERROR", "alias")),
    forged("wildcard-denied", "x.wild A", deny("NXDOMAIN", "x.wild", "*.wild")),
    forged("wildcard-type-denied", "x.wild A", replay("x.wild TXT")),
    forged("empty-wildcard-denied", "x.e A", rcode("NXDOMAIN"), drop("proof *.e")),
    forged("wildcard-with-no-proof", "x.wild A", drop("proofs")),
    forged("wildcard-with-tampered-proof", "x.wild A", flip("proofs"), code=BOGUS),
    forged("wildcard-alias-with-no-proof", "x.wild-alias A", drop("proofs")),
    forged("wildcard-over-a-real-name", "real.wild A", replay("x.wild A"), rename("x.wild A", "real.wild")),
    forged(
        "wildcard-below-a-real-name", "x.real.wild A", replay("x.wild A"), rename("x.wild A", "x.real.wild")
    ),
    forged("name-below-a-dname-denied", "x.old A", deny("NXDOMAIN", "old", "x.old", "*.old")),
    forged(
        "childs-name-denied-by-the-parent",
        "www.kid A",
        deny("NXDOMAIN", "kid", "www.kid", "*.kid"),
        spec=SIGNED_CHILD,
    ),
    forged("childs-type-denied-by-the-parent", "kid SOA", deny("NOERROR", "kid"), spec=SIGNED_CHILD),
    bogus(
        "ds-denied-by-a-proof-that-lists-it", "www.kid A", NSEC_MISSING, forged_referral("kid"), SIGNED_CHILD
    ),
    bogus("ds-denied-by-other-proofs", "www.kid A", NSEC_MISSING, forged_referral("@", "www"), SIGNED_CHILD),
    bogus("unsigned-child-with-no-proof", "www.kid A", NSEC_MISSING, drop("proofs"), UNSIGNED_CHILD),
    bogus("unsigned-child-with-tampered-proof", "www.kid A", BOGUS, flip("proofs"), UNSIGNED_CHILD),
    insecure(
        "unsigned-child-proved-only-when-asked",
        "www.kid A",
        "A",
        when("www.kid A", drop("proofs")),
        UNSIGNED_CHILD,
    ),
]

OPT_OUT = zone(denial="opt-out", children={"kid": UNSIGNED_KID, "kid.hidden": UNSIGNED_KID, "signed": KID})

SCENARIOS = [
    *(
        replace(scenario, name=f"{denial}-{scenario.name}", spec=replace(scenario.spec, denial=denial))
        for denial in ("nsec", "nsec3")
        for scenario in EITHER_CHAIN
    ),
    secure("nsec-empty-non-terminal-called-missing", "b.empty A", "", when("b.empty A", rcode("NXDOMAIN"))),
    forged(
        "nsec3-empty-non-terminal-called-missing", "b.empty A", rcode("NXDOMAIN"), spec=zone(denial="nsec3")
    ),
    forged(
        "nsec-wildcard-denied-with-its-neighbours",
        "x.wild A",
        deny("NXDOMAIN", "x.wild", "wild", "*.wild"),
        unbound=("secure", "it takes the forged denial for no data"),
    ),
    forged(
        "nsec3-wildcard-denied-with-its-encloser",
        "x.wild A",
        deny("NXDOMAIN", "x.wild", "wild", "*.wild"),
        spec=zone(denial="nsec3"),
    ),
    secure("nsec-asked-for", "www NSEC", "NSEC"),
    secure("nsec-asked-for-at-an-alias", "alias NSEC", "NSEC"),
    forged(
        "nsec-expanded-from-a-wildcard",
        "real.wild A",
        deny("NOERROR", "*.wild"),
        rename("*.wild NSEC", "real.wild"),
        code=BOGUS,
    ),
    forged(
        "nsec-expanded-to-deny-a-type",
        "real.wild TXT",
        deny("NOERROR", "*.wild"),
        rename("*.wild NSEC", "real.wild"),
        code=BOGUS,
        spec=zone('real.wild TXT "real"'),
    ),
    forged("nsec3-with-no-closest-encloser", "x.www A", drop("proof www"), spec=zone(denial="nsec3")),
    secure_nxdomain(
        "nsec3-salted-and-iterated", "missing A", spec=zone(denial="nsec3", salt="AABBCC", iterations=12)
    ),
    secure_nxdomain("nsec3-at-the-iteration-limit", "missing A", spec=zone(denial="nsec3", iterations=150)),
    insecure_nxdomain(
        "nsec3-over-the-iteration-limit", "missing A", spec=zone(denial="nsec3", iterations=151)
    ),
    secure("nsec3-over-the-limit-still-signs-data", "www A", "A", spec=zone(denial="nsec3", iterations=151)),
    forged(
        "nsec3-over-the-limit-and-tampered",
        "missing A",
        flip("proofs"),
        code=BOGUS,
        spec=zone(denial="nsec3", iterations=151),
    ),
    bogus("nsec3-with-unknown-flags", "missing A", NSEC_MISSING, spec=zone(denial="nsec3", nsec3_flags=2)),
    secure("opt-out-data", "www A", "A", spec=OPT_OUT),
    secure("opt-out-missing-type", "www AAAA", spec=OPT_OUT),
    secure("opt-out-signed-child", "www.signed A", "A", spec=OPT_OUT),
    insecure("opt-out-unsigned-child", "www.kid A", "A", spec=OPT_OUT),
    insecure("opt-out-unsigned-child-far-down", "www.kid.hidden A", "A", spec=OPT_OUT),
    insecure("opt-out-ds-of-an-unsigned-child", "kid DS", spec=OPT_OUT),
    insecure("opt-out-wildcard", "x.wild A", "A", spec=OPT_OUT),
    insecure_nxdomain("opt-out-missing-name", "missing A", spec=OPT_OUT),
    forged("opt-out-cannot-unsign-data", "www A", strip("www A"), code=RRSIGS_MISSING, spec=OPT_OUT),
    bogus(
        "opt-out-cannot-unsign-a-child",
        "www.signed A",
        NSEC_MISSING,
        together(drop("signed DS"), when("signed DS", deny("NOERROR", "@", "signed"))),
        OPT_OUT,
    ),
    forged(
        "unsigned-data-at-a-missing-name",
        "missing A",
        refuse("NOERROR"),
        inject("answer", "missing A", "192.0.2.66"),
        code=RRSIGS_MISSING,
    ),
]
