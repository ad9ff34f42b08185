"""Real queries, from a query file or a capture, with their names mapped into the testbed."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import dns.name

from pqlab import pqdns
from pqlab.experiment.queries import Query, Recording, read_query_file
from pqlab.experiment.record_types import parse_type
from pqlab.experiment.settings import MAX_QUERIES
from pqlab.parsing.text import read_start

# How pcap in either byte order and precision, and pcapng, begin.
_CAPTURE_MAGIC = tuple(map(bytes.fromhex, ["a1b2c3d4", "d4c3b2a1", "a1b23c4d", "4d3cb2a1", "0a0d0d0a"]))
# Under a country's TLD, domains are registered below these.
_SECOND_LEVELS = {b"ac", b"co", b"com", b"edu", b"go", b"gov", b"ne", b"net", b"or", b"org"}


@dataclass(frozen=True)
class Mapped:
    queries: list[Query]
    # How many hosts each leaf needs, by its name.
    hosts: Counter[str]


def is_capture(path: Path) -> bool:
    return read_start(path, 4).startswith(_CAPTURE_MAGIC)


async def read_recording(path: Path, zone: str | None = None) -> Recording:
    """Of a capture at a resolver: what its clients asked, or what it asked of `zone`'s servers, if anything."""
    if not is_capture(path):
        return read_query_file(path)
    capture = await pqdns.call("capture", path, f"--limit={MAX_QUERIES}")
    rows, left_out = [], Counter[str](capture["left_out"])
    asks_zone = zone is not None and any(
        dns.name.from_text(row["name"]).is_subdomain(dns.name.from_text(zone))
        for row in capture["queries"]
        if row["upstream"]
    )
    for row in capture["queries"]:
        if row["upstream"] and not asks_zone:
            left_out["the resolver's own queries"] += 1
        elif asks_zone and row["recursive"] and not row["upstream"]:
            left_out["queries of the resolver's clients"] += 1
        else:
            rows.append(row)
    queries = [
        Query(row["name"], parse_type(f"TYPE{row['type']}"), row["at_us"] - rows[0]["at_us"]) for row in rows
    ]
    missing = frozenset(row["name"] for row in rows if row["missing"])
    options = [row["options"] for row in rows]
    return Recording(queries, None, capture["warnings"], dict(left_out), missing=missing, options=options)


def map_names(recording: Recording, leaves: Sequence[str]) -> Mapped:
    """Equal names stay equal, different ones different, and the names of one domain share a leaf.

    Domains take the leaves in turn, in the order of their first queries.
    """
    leaf_of: dict[tuple[bytes, ...], str] = {}
    mapped: dict[str, str] = {}
    hosts = Counter[str]()
    for text in dict.fromkeys(query.name.lower() for query in recording.queries):
        leaf = leaf_of.setdefault(_domain(dns.name.from_text(text)), leaves[len(leaf_of) % len(leaves)])
        if text in recording.missing:
            mapped[text] = missing_name(len(mapped), leaf)
        else:
            mapped[text] = host_name(hosts[leaf], leaf)
            hosts[leaf] += 1
    return Mapped([query._replace(name=mapped[query.name.lower()]) for query in recording.queries], hosts)


def host_name(index: int, leaf: str) -> str:
    return f"test{index}.{leaf}"


def missing_name(index: int, leaf: str) -> str:
    """It sorts among the hosts, so that its denial needs two NSEC records, as most do."""
    return f"test{index}-missing.{leaf}"


def _domain(name: dns.name.Name) -> tuple[bytes, ...]:
    labels = name.labels[:-1]
    is_public = len(labels) > 2 and len(labels[-1]) == 2 and labels[-2] in _SECOND_LEVELS
    return labels[-3:] if is_public else labels[-2:]
