"""The record types that a resolver can be asked for."""

import dns.rdatatype

# Those of IANA's registry that dnspython may not know.
_RARE = {
    "EID": 31, "NIMLOC": 32, "ATMA": 34, "SINK": 40, "RKEY": 57, "TALINK": 58, "DSYNC": 66, "HHIT": 67, "BRID": 68,
    "UINFO": 100, "UID": 101, "GID": 102, "NXNAME": 128, "DOA": 259, "CLA": 263, "IPN": 264,
}  # fmt: skip


class NotAskable(ValueError):
    """A transfer, or another type that no zone holds."""


def parse_type(text: str) -> str:
    try:
        number = dns.rdatatype.RdataType.make(_RARE.get(text.upper(), text))
    except (dns.rdatatype.UnknownRdatatype, ValueError):
        raise ValueError(f"{text[:80]} is no record type; use A, AAAA, MX... or TYPE and a number") from None
    if number != dns.rdatatype.ANY and (number == 0 or dns.rdatatype.is_metatype(number)):
        raise NotAskable(f"a resolver cannot be asked for {text}")
    # The one name that pqdns spells otherwise.
    return "TYPE23" if number == dns.rdatatype.NSAP_PTR else dns.rdatatype.to_text(number)
