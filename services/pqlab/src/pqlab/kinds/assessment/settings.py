"""The settings and the readings of `kind: assessment`."""

from pathlib import Path
from typing import Annotated

from pydantic import Field

from pqlab.analysis.metrics import Measure, by_id
from pqlab.kinds.cpu import Threads
from pqlab.kinds.sizes.settings import TRAFFIC_WORDS, TrafficSettings
from pqlab.parsing.quantities import BitsPerSecond, Count, Factor, Minutes, Share, between, lasting
from pqlab.parsing.sections import Section, one_of
from pqlab.programs.registry import programs

NO_SERVER = "none"
# The most that the server sends in a datagram.
UDP_BYTES = 1232
# A DNS cookie or a longer name adds about this much to an answer, which can tip many over that limit at once.
LONGER_BYTES = 32

# What stands for a setting that is left out. The report says which were.
ASSUMED = {"tcp_share": "10%", "bandwidth": "1Gbit", "window": "30min", "memory_gb": "16"}
ASSUMED_QUERIES_PER_SECOND = 1_000
ASSUMED_CHURN = 0.01
# Unless the zone file is signed.
ASSUMED_VALIDITY_S = 30 * 86_400


class Limits(Section):
    tcp_share: Share | None = None
    bandwidth_bps: BitsPerSecond | None = Field(None, alias="bandwidth")
    window_us: Annotated[Minutes, lasting("1ms", "168h")] | None = Field(None, alias="window")
    memory_gb: Annotated[Factor, between(0.001, 100_000)] | None = None
    cores: Threads | None = None

    @property
    def or_assumed(self) -> "Limits":
        return Limits.model_validate(ASSUMED | self.model_dump(by_alias=True, exclude_none=True))


class AssessmentSettings(TrafficSettings):
    queries_per_second: Annotated[Count, between(1, 100_000_000)] | None = None
    churn: Share | None = None
    server: Annotated[str, one_of(lambda: [*programs().servers, NO_SERVER])] = "coredns"
    limits: Limits = Field(default_factory=Limits)

    @property
    def zone_file(self) -> tuple[Path, str]:
        """With its origin. The kind refuses settings without them."""
        assert self.zone.file and self.zone.name
        return self.zone.file, self.zone.name

    @property
    def daily_churn(self) -> float:
        return ASSUMED_CHURN if self.churn is None else self.churn


WORDS = {
    **TRAFFIC_WORDS,
    "queries_per_second": (
        "Queries per second",
        f"The rate at one name server. If empty, the capture's rate, or {ASSUMED_QUERIES_PER_SECOND:,}.",
    ),
    "churn": ("Churn", f"The share of names that change in a day. If empty, {ASSUMED_CHURN:.0%}."),
    "server": ("Name server", "The server whose CPU and memory are measured. With none, they are left out."),
    "limits.tcp_share": (
        "TCP share",
        f"The largest share of queries that may end on TCP. If empty, {ASSUMED['tcp_share']}.",
    ),
    "limits.bandwidth": ("Bandwidth", f"What one name server can send. If empty, {ASSUMED['bandwidth']}."),
    "limits.window": (
        "Publishing window",
        f"The time allowed to sign, verify and transfer the whole zone. If empty, {ASSUMED['window']}.",
        "min",
    ),
    "limits.memory_gb": (
        "Memory in GB",
        f"The memory of one name server. If empty, {ASSUMED['memory_gb']} GB.",
    ),
    "limits.cores": ("Cores", "The cores of one name server, and of the signer. If empty, this machine's."),
}

# Worked out, and so without noise.
COMPUTED = by_id(
    Measure(
        "tcp_share",
        "Queries over TCP",
        "share",
        description="The share of queries that end on TCP, computed from the whole zone.",
    ),
    Measure(
        "bandwidth_mbit_s",
        "Bandwidth sent",
        "mbit_s",
        description="What one name server sends at `queries_per_second`, computed from the whole zone.",
    ),
    Measure(
        "axfr_bytes",
        "Full transfer",
        "storage",
        description="The size of a full zone transfer, computed from the whole zone.",
    ),
    Measure(
        "ixfr_bytes",
        "A day's IXFR",
        "storage",
        description=(
            "The size of the transfer of one day's changes and renewed signatures. Signatures "
            "are taken to last as long as in your file, or else 30 days."
        ),
    ),
    Measure(
        "queries_per_second",
        "Queries per second",
        "per_s",
        lower_is_better=None,
        description="The rate of queries at one name server: yours, the capture's, or else an assumed one.",
    ),
    Measure(
        "tcp_share_if_longer",
        f"Queries over TCP, with answers {LONGER_BYTES} bytes longer",
        "share",
        description=f"`tcp_share` if every answer were {LONGER_BYTES} bytes longer, as with DNS cookies.",
    ),
    Measure(
        "sent_dns_bytes",
        "DNS bytes sent per query",
        "bytes",
        description="The DNS bytes that a name server sends per query, without packet headers.",
    ),
    Measure("sent_ip_bytes", "IP bytes sent per query", "bytes", description="The same with packet headers."),
    Measure(
        "unanswerable_share",
        "Queries whose answer fits no message",
        "share",
        description="The share of queries whose answer is too long for any DNS message.",
    ),
    Measure(
        "referral_bytes",
        "Median referral",
        "bytes",
        description="The median size of a referral, for a sample of the zone's own names.",
    ),
    Measure(
        "positive_bytes",
        "Median positive answer",
        "bytes",
        description="The median size of a positive answer, for a sample of the zone's own names.",
    ),
    Measure(
        "nxdomain_bytes",
        "Median NXDOMAIN answer",
        "bytes",
        description="The median size of an NXDOMAIN answer, for a sample of missing names.",
    ),
    Measure("dnskey_bytes", "DNSKEY answer", "bytes", description="The size of the DNSKEY answer."),
    Measure(
        "rrsigs",
        "Signatures",
        "count",
        lower_is_better=None,
        description="The number of signatures in the signed zone, estimated from the whole zone.",
    ),
    Measure(
        "signed_bytes",
        "Signed zone file",
        "storage",
        description="The size of the signed zone file, estimated from the whole zone.",
    ),
)
READINGS = COMPUTED | by_id(
    Measure(
        "cores",
        "Cores",
        "count",
        lower_is_better=None,
        description="The number of cores that the signer is taken to have.",
    ),
    Measure(
        "sign_s",
        "Signing the whole zone",
        "s",
        description=(
            "The time to sign the whole zone. The CPU time for a sample is scaled to the zone "
            "and divided by `cores`, so waiting for a disk is left out."
        ),
    ),
    Measure(
        "verify_s",
        "Verifying it",
        "s",
        description="The time to verify the whole zone, estimated in the same way.",
    ),
    Measure(
        "transfer_s",
        "Transferring it",
        "s",
        description="The time of a full transfer at the limit of bandwidth.",
    ),
    Measure(
        "publish_s",
        "Signing, verifying and transferring it",
        "s",
        description="The sum of `sign_s`, `verify_s` and `transfer_s`.",
    ),
    Measure(
        "resign_s",
        "Re-signing after a day",
        "s",
        description="The time to sign the zone again after one day, estimated from a sample.",
    ),
    Measure(
        "cpu_per_query_us",
        "Server CPU per query",
        "us",
        description="A real name server's CPU time per query, measured on a sample of the zone.",
    ),
    Measure(
        "highest_rate",
        "Highest rate on one core",
        "per_s",
        lower_is_better=False,
        description="`highest_rate_at_least`, but only if the server's own core limited the rate.",
    ),
    Measure(
        "highest_rate_at_least",
        "Highest rate on one core, at least",
        "per_s",
        lower_is_better=False,
        description="The highest rate of answers that this server reached on one core.",
    ),
    Measure(
        "server_cores",
        "Server cores needed",
        "count",
        description="The cores that one name server needs at `queries_per_second`.",
    ),
    Measure(
        "memory_bytes",
        "Server memory",
        "storage",
        description="One name server's memory, scaled from the sample to the whole zone.",
    ),
    Measure(
        "open_connections",
        "Open TCP connections",
        "count",
        description="One name server's open TCP connections, scaled to `queries_per_second`.",
    ),
    Measure(
        "served_tcp_share",
        "Queries over TCP, as served",
        "share",
        description="The share of queries that the real server answered over TCP. It checks `tcp_share`.",
    ),
    Measure(
        "served_ip_bytes",
        "IP bytes per query, as served",
        "bytes",
        description="The IP bytes per query that the real server sent. It checks `sent_ip_bytes`.",
    ),
)
