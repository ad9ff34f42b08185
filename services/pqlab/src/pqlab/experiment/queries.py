"""Query files: a name and a type per line, as dnsperf reads them."""

import csv
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

import dns.exception
import dns.name

from pqlab.experiment.record_types import NotAskable, parse_type
from pqlab.experiment.settings import MAX_QUERIES
from pqlab.parsing.text import read_text
from pqlab.system.errors import InputError

MAX_FILE_BYTES = 32 * 1024 * 1024
MAX_LINE_CHARACTERS = 4096
MAX_COUNT = 10_000_000_000
# As `pqdns capture` calls them.
NOT_ASKABLE = "transfers and types that no zone holds"
_NAME_HEADING = re.compile(r"(q|query[ _]?|domain[ _]?|host[ _]?)?name|domain|host|query")
_TYPE_HEADING = re.compile(r"(q|rr?|query|record)?[ _]?type")
_COUNT_HEADING = re.compile(
    r"(query[ _]?)?count(\(.*\))?|(num[ _]?)?(queries|requests)|cnt|hits|total|weight|freq(uency)?"
)
# As `uniq -c` writes it. By itself, `70 in NS` could be a name and a class.
_COUNTED_LINE = re.compile(
    r"^[ \t]*[0-9]+[ \t]+(?!in[ \t]+\S+[ \t]*$)\S+[ \t]+[a-z]", re.IGNORECASE | re.MULTILINE
)
_COUNT = re.compile(r"[0-9]+|[0-9]{1,3}([, '][0-9]{3})+")
# A backslash takes the next character with it. Spreadsheets add the quotes, commas and semicolons.
_WORD = re.compile(r"""(?:\\.|[^\s,;"\\])+""")
_COMMENT = re.compile(r"^\s*;|(?:^|\s)#|\s;\s|^sep=.$")


class Query(NamedTuple):
    # Absolute, in presentation form.
    name: str
    type: str
    # When to send it, from the start of a replay.
    at_us: int | None = None

    def is_within(self, origin: str) -> bool:
        """`origin` is absolute, and in lower case."""
        # dnspython takes seconds for a capture's names.
        if "\\" in self.name or "\\" in origin:
            return dns.name.from_text(self.name).is_subdomain(dns.name.from_text(origin))
        return origin == "." or f".{self.name.lower()}".endswith(f".{origin}")

    def as_text(self) -> str:
        """As in a query file, where `#` would start a comment."""
        return f"{self.name} {self.type}".replace("#", r"\035")

    def counted_line(self, count: int, options: str) -> str:
        """As `pqdns` reads it with `--counted`."""
        return f"{self.as_text()} {count} {options}\n"


class Recording(NamedTuple):
    """What a query file or a capture holds."""

    queries: list[Query]
    # How often each was asked, if the file says.
    counts: list[int] | None
    warnings: list[str]
    # How many queries are not among `queries`, by what they are.
    left_out: dict[str, int]
    first_query_line: int = 1
    # Names that a capture shows not to exist.
    missing: frozenset[str] = frozenset()
    # How each query of a capture was asked, as dig's options.
    options: list[str | None] | None = None

    def counted(self) -> Iterator[tuple[Query, int, str]]:
        """Each query with its count and options: once, and none, where the file does not say."""
        total = len(self.queries)
        rows = zip(self.queries, self.counts or [1] * total, self.options or [None] * total, strict=True)
        return ((query, count, options or "") for query, count, options in rows)

    def counted_text(self) -> str:
        return "".join(query.counted_line(count, options) for query, count, options in self.counted())


def left_out_warning(path: Path, used: int, left_out: Mapping[str, int]) -> list[str]:
    reasons = "; ".join(f"{what}: {count:,}" for what, count in left_out.items())
    read = "1 query is" if used == 1 else f"{used:,} queries are"
    return [f"{path}: {read} read. Left out are {reasons}"] if left_out else []


def counts_refused(path: Path, line: int) -> InputError:
    cause = "a testbed asks each line once, and would ignore the counts"
    return InputError(f"{path}:{line}: {cause}; remove them, or weigh answers by them with kind: sizes")


def read_query_file(path: Path) -> Recording:
    queries: list[Query] = []
    counts: list[int] = []
    columns, not_askable, first_line = None, 0, 0
    text = read_text(path, MAX_FILE_BYTES)
    counts_first = bool(_COUNTED_LINE.search(text))
    for number, line in enumerate(text.split("\n"), 1):
        try:
            if len(line) > MAX_LINE_CHARACTERS:
                raise ValueError(f"the line is over the limit of {MAX_LINE_CHARACTERS:,} characters")
            if not (words := _WORD.findall(_COMMENT.split(line, maxsplit=1)[0])):
                continue
            if not queries and not columns and (columns := _Columns.from_heading(line)):
                continue
            count = None
            if columns:
                words, count = columns.pick(line)
            elif counts_first and words[0].isdecimal() and len(words) > 2:
                count, *words = words
            try:
                queries.append(_parse(words))
            except NotAskable:
                not_askable += 1 if count is None else _parse_count(count)
                continue
            if len(queries) > MAX_QUERIES:
                raise ValueError(f"the file is over the limit of {MAX_QUERIES:,} queries")
            first_line = first_line or number
            counts += [] if count is None else [_parse_count(count)]
            if len(counts) not in (0, len(queries)):
                raise ValueError("give every line a count, or none")
        except (ValueError, csv.Error, dns.exception.DNSException) as error:
            raise InputError(f"{path}:{number}: {error}") from error
    if not queries:
        raise InputError(f"{path}:1: there is no query; write lines such as: www.example.test A")
    warnings, left_out = [], {NOT_ASKABLE: not_askable} if not_askable else {}
    if counts and not columns:
        warnings.append(f"the number before each name is taken as its count, {sum(counts):,} in all")
    elif columns and columns.has_others and not counts:
        warnings.append("each row counts once; if a column holds counts, head it count")
    warnings = [f"{path}: {warning}" for warning in warnings]
    return Recording(queries, counts or None, warnings, left_out, first_line)


def _parse_count(text: str) -> int:
    if _COUNT.fullmatch(text) and 1 <= (count := int(re.sub(r"\D", "", text))) <= MAX_COUNT:
        return count
    raise ValueError(f"the count is {text[:80] or 'missing'}; use a whole number from 1 to {MAX_COUNT:,}")


class _Columns(NamedTuple):
    """Where a spreadsheet's heading puts the name, the type and any count."""

    delimiter: str
    name: int
    type: int
    times: int | None
    has_others: bool

    @classmethod
    def from_heading(cls, line: str) -> "_Columns | None":
        for delimiter in ",;\t ":
            cells = [cell.lower() for cell in _cells(line, delimiter)]
            names, types, counts = (
                [index for index, cell in enumerate(cells) if heading.fullmatch(cell)]
                for heading in (_NAME_HEADING, _TYPE_HEADING, _COUNT_HEADING)
            )
            if len(names) == len(types) == 1:
                if len(counts) > 1:
                    raise ValueError("several columns are headed like counts; keep one")
                return cls(delimiter, names[0], types[0], counts[0] if counts else None, len(cells) > 2)
        return None

    def pick(self, line: str) -> tuple[list[str], str | None]:
        cells = dict(enumerate(_cells(line, self.delimiter)))
        words = [word for index in (self.name, self.type) for word in cells.get(index, "").split()]
        return words, None if self.times is None else cells.get(self.times, "")


def _cells(line: str, delimiter: str) -> list[str]:
    if delimiter == " ":
        return line.split()
    return [cell.strip() for cell in next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))]


def _parse(words: list[str]) -> Query:
    if len(words) == 3 and words[1].upper() == "IN":
        del words[1]
    if len(words) != 2:
        raise ValueError("expected a name and a type, such as: www.example.test A")
    name, rtype = words
    if not name.isascii():
        raise ValueError(f"write {name[:80]} in its xn-- form")
    return Query(dns.name.from_text(name).to_text(), parse_type(rtype))
