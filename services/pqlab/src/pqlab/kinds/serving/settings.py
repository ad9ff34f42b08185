"""The settings and the readings of `kind: serving`."""

from typing import Annotated

from pydantic import Field

from pqlab.analysis.metrics import Measure, by_id
from pqlab.experiment.settings import MAX_RATE, ServerId
from pqlab.kinds.cpu import CpuMeasurement
from pqlab.kinds.sizes import settings as sizes
from pqlab.parsing.quantities import Count, Microseconds, between, lasting
from pqlab.parsing.sections import Section
from pqlab.programs.program import Program
from pqlab.programs.registry import programs


class Connections(Section):
    round_trip_us: Annotated[Microseconds, lasting("0ms", "2s")] = Field("20ms", alias="round_trip")  # type: ignore[assignment]
    keep_open_us: Annotated[Microseconds, lasting("0ms", "60s")] = Field("0ms", alias="keep_open")  # type: ignore[assignment]

    @property
    def hold_us(self) -> int:
        """From a server's answer to the resolver's FIN."""
        return self.round_trip_us + self.keep_open_us


class ServingSettings(sizes.TrafficSettings):
    server: ServerId = "nsd"
    queries_per_second: Annotated[Count, between(1, MAX_RATE)] = 5000
    duration_us: Annotated[Microseconds, lasting("1ms", "60s")] = Field("3s", alias="duration")  # type: ignore[assignment]
    sample: Annotated[Count, between(1, 100_000_000)] | None = None
    find_highest_rate: bool = True
    max_udp_size: Annotated[Count, between(256, 65_535)] = 1232
    connections: Connections = Field(default_factory=Connections)
    measurement: CpuMeasurement = Field(default_factory=CpuMeasurement)

    @property
    def program(self) -> Program:
        return programs().servers[self.server]


WORDS = {
    **sizes.TRAFFIC_WORDS,
    "server": (
        "Name server",
        (
            "The program that serves the zone, on one core. Those that come with pqlab run without rate "
            "limiting or cookies, and allow 40,000 connections."
        ),
    ),
    "queries_per_second": (
        "Rate",
        (
            "The rate of the evenly spaced queries. After a truncated reply the client asks again over a "
            "new TCP connection, which does not count as another query."
        ),
        "queries/s",
    ),
    "duration": ("Duration", "How long the measurement at that rate lasts, after 0.2 s of warm-up."),
    "sample": (
        "Sample",
        (
            "The server loads only this many random names, and those that the queries need. The whole "
            "zone's memory is then estimated. If empty, it loads the whole zone."
        ),
        "names",
    ),
    "find_highest_rate": (
        "Find the highest rate",
        (
            "Also sends queries as fast as the server answers them, as dnsperf does. This takes one or "
            "two seconds more."
        ),
    ),
    "max_udp_size": (
        "Largest UDP answer",
        "The most that the server sends over UDP, whatever a query offers.",
        "bytes",
    ),
    "connections.round_trip": (
        "Round trip",
        (
            "The round trip to the resolvers. A TCP connection stays open this long after its answer, as "
            "if its FIN were on the way. Packets are not delayed."
        ),
    ),
    "connections.keep_open": (
        "Kept open",
        "How much longer a resolver keeps an idle connection. It never uses one for a second query.",
    ),
    "measurement.tolerance": (
        "Tolerance",
        (
            "How far the client may fall short of the rate, in sending or in reading. 100% turns the "
            "checks for a busy machine off."
        ),
    ),
}

READINGS = by_id(
    Measure(
        "cpu_per_query_us",
        "Server's CPU per query",
        "us",
        description="The server's user and system CPU time per answered query.",
    ),
    Measure(
        "highest_rate",
        "Highest rate on one core",
        "per_s",
        lower_is_better=False,
        description=(
            "`highest_rate_at_least`, but only if the server was `saturated`: its own core, "
            "and nothing else, limited the rate."
        ),
    ),
    Measure(
        "highest_rate_at_least",
        "Highest rate, at least",
        "per_s",
        lower_is_better=False,
        description="Answers per second while the client kept the server as busy as it could.",
    ),
    Measure(
        "cpu_at_highest_rate_us",
        "Server's CPU per query at that rate",
        "us",
        description="The server's CPU time per query at that rate.",
    ),
    Measure(
        "memory_bytes",
        "Server's memory",
        "storage",
        description=(
            "The server's resident memory after the measurement. A page that its processes "
            "share counts once, and the kernel's socket buffers are left out."
        ),
    ),
    Measure(
        "whole_zone_memory_bytes",
        "Memory with the whole zone",
        "storage",
        description=(
            "The same for the whole zone. With `sample` it is an estimate, which is empty if "
            "the sample adds less than 4 MB."
        ),
    ),
    Measure(
        "open_connections",
        "Open connections, mean",
        "count",
        description=(
            "The mean number of open TCP connections, each from its handshake until the "
            "client closes it. It is given for the rate that you asked for."
        ),
    ),
    Measure(
        "open_connections_peak",
        "Open connections, most",
        "count",
        description="The most TCP connections that were open at once.",
    ),
    Measure(
        "bandwidth_mbit_s",
        "Bandwidth sent",
        "mbit_s",
        description=(
            "What the server sends at the rate that you asked for. It counts whole IPv4 "
            "packets at the server's network device, including truncated answers and TCP's "
            "own packets."
        ),
    ),
    Measure(
        "sent_ip_bytes",
        "IP bytes sent per query",
        "bytes",
        description="The bytes of the IPv4 packets that the server sent, per query.",
    ),
    Measure(
        "sent_packets",
        "Packets sent per query",
        "count",
        description="The packets that the server sent, per query.",
    ),
    Measure(
        "sent_dns_bytes",
        "DNS bytes sent per query",
        "bytes",
        description="The bytes of the DNS messages that the server sent, per query.",
    ),
    Measure(
        "received_ip_bytes",
        "IP bytes received per query",
        "bytes",
        description="The bytes of the IPv4 packets that the server received, per query.",
    ),
    Measure(
        "tcp_share",
        "Queries over TCP",
        "share",
        description="The share of queries that ended on TCP, including those that started there.",
    ),
    Measure(
        "truncated_share",
        "Queries that got TC",
        "share",
        description="The share of queries that got a truncated answer.",
    ),
    Measure(
        "answered_share",
        "Answered queries",
        "share",
        lower_is_better=False,
        description=(
            "The share of queries that were answered. A referral, NXDOMAIN and no data are "
            "answers. Any other response code, truncation over TCP, or no reply in time is a "
            "failure."
        ),
    ),
    Measure(
        "offered_per_second",
        "Queries sent per second",
        "per_s",
        lower_is_better=None,
        description="The rate of queries that the client really kept.",
    ),
)
