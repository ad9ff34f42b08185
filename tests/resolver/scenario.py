"""One question to a zone of its own, and what must come of it."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

from signed_tree import Spec

RECORDS = f"""
www A 192.0.2.1
www A 192.0.2.2
www TXT "text"
mail MX 10 WwW
alias CNAME www
chain CNAME alias
dangling CNAME missing
to-signed CNAME www.signed.test.
to-unsigned CNAME www.unsigned.test.
*.wild A 192.0.2.3
real.wild A 192.0.2.4
*.wild-alias CNAME www
f.*.e A 192.0.2.5
a.b.empty A 192.0.2.6
old DNAME new
x.new A 192.0.2.7
far DNAME signed.test.
long DNAME {"a" * 63}.{"b" * 63}.signed.test.
"""

KID = Spec("www A 192.0.2.8")
UNSIGNED_KID = replace(KID, denial=None)


def zone(extra="", **settings):
    return Spec(RECORDS + extra, **settings)


@dataclass(frozen=True)
class Scenario:
    status: str
    rcode: str
    name: str
    question: str
    # For an answer: the types in its answer section, in order. For SERVFAIL: the Extended Error's code.
    expected: str | int = ""
    tamper: Callable | None = None
    spec: Spec = zone()  # noqa: RUF009 (it is frozen)
    # Where Unbound is known to differ: its status, and why.
    unbound: tuple[str, str] | None = None


secure = partial(Scenario, "secure", "NOERROR")
secure_nxdomain = partial(Scenario, "secure", "NXDOMAIN")
insecure = partial(Scenario, "insecure", "NOERROR")
insecure_nxdomain = partial(Scenario, "insecure", "NXDOMAIN")
bogus = partial(Scenario, "bogus", "SERVFAIL")
failed = partial(Scenario, "failed", "SERVFAIL")

BOGUS, EXPIRED, NOT_YET_VALID, DNSKEY_MISSING, RRSIGS_MISSING, NO_ZONE_KEY_BIT, NSEC_MISSING = range(6, 13)
OTHER, NO_REACHABLE_AUTHORITY = 0, 22
