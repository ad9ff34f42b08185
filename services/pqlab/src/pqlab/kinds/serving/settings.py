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
    "server": ("Name server", "The program that serves the zone, on one core."),
    "queries_per_second": ("Rate", "Evenly spaced. A retry over TCP is not another query.", "queries/s"),
    "duration": ("Duration", "Of the measurement at that rate."),
    "sample": (
        "Sample",
        "The server loads so many, and those that the queries need. If empty, all.",
        "names",
    ),
    "find_highest_rate": ("Find the highest rate", "It takes one or two seconds more."),
    "max_udp_size": ("Largest UDP answer", "The server's own limit, whatever a query offers.", "bytes"),
    "connections.round_trip": (
        "Round trip",
        "To the resolvers. A connection stays open so long after its answer.",
    ),
    "connections.keep_open": ("Kept open", "How much longer a resolver keeps an idle connection."),
    "measurement.tolerance": ("Tolerance", "How much of the rate the client may fail to send, or to read."),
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
