"""A mix of query types, as in `A 60%, AAAA 40%`."""

import re
from collections.abc import Mapping

from pqlab.experiment.record_types import parse_type
from pqlab.parsing.quantities import parse_share, show_share

_MAX_TYPES = 32
_PART = re.compile(r"\s*([A-Za-z][\w-]*)\s*[:=]?\s*(\d+(?:[.,]\d+)?\s*%?)?\s*(?:[,;]|$|(?=[A-Za-z]))")
_FORM = "write types and their shares, such as A 60%, AAAA 40%"


def parse_mix(value: object) -> dict[str, float]:
    """From text or a mapping. A single type needs no share."""
    if isinstance(value, Mapping):
        value = ", ".join(f"{name} {share}" for name, share in value.items())
    if not isinstance(value, str) or not 0 < len(value) <= 1000:
        raise ValueError(_FORM)
    shares: dict[str, float] = {}
    at = 0
    while at < len(value):
        if not (part := _PART.match(value, at)):
            raise ValueError(_FORM)
        if (name := parse_type(part[1])) in shares:
            raise ValueError(f"it names {name} twice")
        shares[name], at = parse_share(part[2] or "100%"), part.end()
    if len(shares) > _MAX_TYPES:
        raise ValueError(f"use at most {_MAX_TYPES} types")
    # Three shares of 33.3% will do.
    if abs((total := sum(shares.values())) - 1) > 0.005:
        raise ValueError(f"the shares add up to {total * 100:g}%; make them add up to 100%")
    return {name: share for name, share in shares.items() if share}


def normalise_mix(value: object) -> str:
    return ", ".join(f"{name} {show_share(share)}" for name, share in parse_mix(value).items())
