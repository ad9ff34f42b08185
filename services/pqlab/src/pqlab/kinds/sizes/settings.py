"""The settings and the readings of `kind: sizes`."""

from collections.abc import Iterator
from pathlib import Path

from pydantic import Field

from pqlab.analysis.metrics import Measure, by_id
from pqlab.experiment.algorithms import STAND_IN_WORDS, StandIns, catalogue_of
from pqlab.experiment.conflict import Conflict
from pqlab.kinds.zone import ZONE_WORDS, ZoneSettings
from pqlab.parsing.quantities import Share
from pqlab.parsing.sections import Section
from pqlab.pqdns.catalogue import Catalogue

# `all` is every query of the query file.
ANSWERS = {
    "positive": "Positive",
    "referral": "Referral",
    "nxdomain": "NXDOMAIN",
    "nodata": "No data",
    "dnskey": "DNSKEY",
    "all": "All queries",
}
STATISTICS = {"min": "smallest", "p50": "median", "mean": "mean", "p95": "95th percentile", "max": "largest"}
MOST = {"rrsigs": "signatures", "denial_records": "NSEC or NSEC3 records"}
# No DNS message is larger than the last, over TCP either.
LIMITS = (1232, 1400, 4096, 65_535)
# Each reading, and its name in the `traffic` of `pqdns sizes`.
TRAFFIC = {"tcp_share": "tcp_share", "sent_dns_bytes": "dns_bytes", "sent_ip_bytes": "ip_bytes"}


class Queries(Section):
    file: Path | None = None


class Answers(Section):
    minimal: bool = True


class SizesSettings(ZoneSettings):
    queries: Queries = Field(default_factory=Queries)
    answers: Answers = Field(default_factory=Answers)
    algorithms: StandIns = Field(default_factory=dict)

    @property
    def catalogue(self) -> Catalogue:
        return catalogue_of(self.algorithms)


class TrafficSettings(SizesSettings):
    """Of the kinds that assume a zone's traffic when they have no query file."""

    missing: Share | None = None

    @property
    def assuming_options(self) -> list[str]:
        """Of `pqdns questions`."""
        return [] if self.missing is None else [f"--missing={self.missing}"]

    def mistakes(self) -> Iterator[Conflict]:
        if self.missing is not None and self.queries.file:
            yield Conflict(
                "missing", "it is for assumed traffic, and the query file has its own missing names"
            )


WORDS = {
    **ZONE_WORDS,
    **STAND_IN_WORDS,
    "queries.file": (
        "Query file",
        (
            "A capture, or a name and a type per line, with or without counts. If empty, the questions "
            "come from the zone's own names."
        ),
    ),
    "answers.minimal": (
        "Minimal answers",
        "Leaves the authority and additional records out of positive answers.",
    ),
}

TRAFFIC_WORDS = {
    **WORDS,
    "queries.file": (
        "Query file",
        "A capture, or a name and a type per line. If empty, the traffic is assumed from the zone's names.",
    ),
    "missing": (
        "Missing names",
        "The share of queries for names that do not exist, if there is no query file. If empty, 15%.",
    ),
}

READINGS = by_id(
    *(
        measure
        for id_, label in ANSWERS.items()
        for measure in (
            Measure(
                f"{id_}_count",
                f"{label}: answers",
                "count",
                lower_is_better=None,
                description="The number of these answers.",
            ),
            *(
                Measure(
                    f"{id_}_{name}_bytes",
                    f"{label}: {word} size",
                    "bytes",
                    description=f"The {word} size of their DNS messages.",
                )
                for name, word in STATISTICS.items()
            ),
            *(
                Measure(
                    f"{id_}_over_{limit}",
                    f"{label}: over {limit:,} bytes",
                    "share",
                    description=f"The share of them that is larger than {limit:,} bytes.",
                )
                for limit in LIMITS
            ),
            Measure(
                f"{id_}_over_offered",
                f"{label}: over what the query offered",
                "share",
                description=(
                    "For a capture, the share of them that is larger than the query's EDNS size, or "
                    "than 512 bytes without EDNS. TCP takes any message."
                ),
            ),
            *(
                Measure(
                    f"{id_}_max_{name}",
                    f"{label}: most {noun}",
                    "count",
                    description=f"The most {noun} in one of them.",
                )
                for name, noun in MOST.items()
            ),
        )
    ),
    Measure(
        "tcp_share",
        "Queries that end on TCP",
        "share",
        description=(
            "The share of queries that end on TCP, including those asked over TCP. A "
            "capture's retry of a truncated query counts once."
        ),
    ),
    Measure(
        "sent_dns_bytes",
        "DNS bytes sent per query",
        "bytes",
        description=(
            "The DNS bytes that the server sends per query: the datagram and, if that was "
            "truncated, the whole answer too."
        ),
    ),
    Measure(
        "sent_ip_bytes",
        "IP bytes sent per query",
        "bytes",
        description="The same with IPv4, UDP and TCP headers, at an MTU of 1,500 bytes and with no loss.",
    ),
)
