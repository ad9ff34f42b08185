"""How far each algorithm is from a standard, in plain words."""

from pqlab.analysis.report import ReportEntry
from pqlab.kinds.layout import words
from pqlab.pqdns.catalogue import STAND_IN, Scheme

# The catalogue's numbers from here on are pqlab's own.
_FIRST_UNASSIGNED = 100
_STANDINGS = {
    "classical": words("In use. A large quantum computer would break it.", "quiet"),
    "standard": words("A NIST standard.", "good"),
    "selected": words("Chosen by NIST; the standard is not final.", "caution"),
    "superseded": words("Replaced by a NIST standard that differs from it.", "bad"),
    "round2-candidate": words(
        "A candidate, here in its round-2 form. It may change, or prove insecure.", "caution"
    ),
    "round3-candidate": words("A candidate. It may change, or prove insecure.", "caution"),
    STAND_IN: words("Known here only by its sizes.", "quiet"),
}


def standing(algorithm: Scheme) -> ReportEntry:
    return _STANDINGS.get(algorithm.standing) or words(algorithm.standing)


def has_number(algorithm: Scheme) -> bool:
    """Whether IANA has given it one for DNSSEC."""
    return algorithm.number < _FIRST_UNASSIGNED


def is_ready(algorithm: Scheme) -> bool:
    return algorithm.standing in ("classical", "standard") and has_number(algorithm)
