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
    Measure("cpu_per_query_us", "Server's CPU per query", "us"),
    Measure("highest_rate", "Highest rate on one core", "per_s", lower_is_better=False),
    Measure("highest_rate_at_least", "Highest rate, at least", "per_s", lower_is_better=False),
    Measure("cpu_at_highest_rate_us", "Server's CPU per query at that rate", "us"),
    Measure("memory_bytes", "Server's memory", "storage"),
    Measure("whole_zone_memory_bytes", "Memory with the whole zone", "storage"),
    Measure("open_connections", "Open connections, mean", "count"),
    Measure("open_connections_peak", "Open connections, most", "count"),
    Measure("bandwidth_mbit_s", "Bandwidth sent", "mbit_s"),
    Measure("sent_ip_bytes", "IP bytes sent per query", "bytes"),
    Measure("sent_packets", "Packets sent per query", "count"),
    Measure("sent_dns_bytes", "DNS bytes sent per query", "bytes"),
    Measure("received_ip_bytes", "IP bytes received per query", "bytes"),
    Measure("tcp_share", "Queries over TCP", "share"),
    Measure("truncated_share", "Queries that got TC", "share"),
    Measure("answered_share", "Answered queries", "share", lower_is_better=False),
    Measure("offered_per_second", "Queries sent per second", "per_s", lower_is_better=None),
)
