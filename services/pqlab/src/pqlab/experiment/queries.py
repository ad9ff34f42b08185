"""Query files: a name and a type per line, as dnsperf reads them."""

import re
from pathlib import Path
from typing import NamedTuple

import dns.exception
import dns.name
import dns.rdatatype

from pqlab.errors import InputError
from pqlab.experiment.settings import MAX_QUERIES
from pqlab.experiment.text import read_text

MAX_FILE_BYTES = 32 * 1024 * 1024
_HEADINGS = re.compile(r"(q?name|domain|host(name)?|query)( (q|rr?|record ?)?_?type)")
# A backslash takes the next character with it. Spreadsheets add the quotes, commas and semicolons.
_WORD = re.compile(r"""(?:\\.|[^\s,;"\\])+""")


class Query(NamedTuple):
    # Absolute, in presentation form.
    name: str
    type: str


def read_queries(path: Path) -> list[Query]:
    queries: list[Query] = []
    for number, line in enumerate(read_text(path, MAX_FILE_BYTES).split("\n"), 1):
        words = _WORD.findall(re.split(r"^\s*;|(?:^|\s)#|\s;\s", line, maxsplit=1)[0])
        if not words or (not queries and _HEADINGS.fullmatch(" ".join(words).lower())):
            continue
        try:
            if len(queries) == MAX_QUERIES:
                raise ValueError(f"the file is over the limit of {MAX_QUERIES:,} queries")
            queries.append(_parse(words))
        except (ValueError, dns.exception.DNSException) as error:
            raise InputError(f"{path}:{number}: {error}") from error
    if not queries:
        raise InputError(f"{path}:1: there is no query; write lines such as: www.example.test A")
    return queries


def _parse(words: list[str]) -> Query:
    if len(words) == 3 and words[1].upper() == "IN":
        del words[1]
    if len(words) != 2:
        raise ValueError("expected a name and a type, such as: www.example.test A")
    name, rtype = words
    if not name.isascii():
        raise ValueError(f"write {name[:80]} in its xn-- form")
    try:
        number = dns.rdatatype.from_text(rtype)
    except dns.rdatatype.UnknownRdatatype:
        raise ValueError(f"{rtype[:80]} is no record type; use A, AAAA, MX... or TYPE and a number") from None
    if number != dns.rdatatype.ANY and (number == 0 or dns.rdatatype.is_metatype(number)):
        raise ValueError(f"a resolver cannot be asked for {rtype}")
    return Query(dns.name.from_text(name).to_text(), dns.rdatatype.to_text(number))
