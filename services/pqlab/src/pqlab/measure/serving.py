"""What a name server did under a load, and whether to believe it."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

from pydantic import BaseModel

from pqlab.measure.step import BUSY_SHARE, WAITING_SHARE, Bottleneck
from pqlab.measure.verdict import Busy

_ETHERNET_BYTES = 14
# IPv4's header, and TCP's with timestamps.
_SEGMENT_BYTES = 52
# From this share of a core, a process has no time to spare.
_FULL_SHARE = 0.9
_FAILING_SHARE = 0.01
# A sample that adds less to a server's memory is lost in the steps by which that grows.
_LEAST_GROWTH_BYTES = 4_000_000


class Tally(BaseModel):
    """What `pqdns load` prints. Its own source says what each is."""

    queries: int
    answered: int
    failed: dict[str, int]
    over_tcp: int
    truncated: int
    truncated_needlessly: int
    reply_bytes: int
    connection_us: int
    most_connections: int
    closed_by_server: int
    kernel_drops: int
    slipped_us: int | None
    sending_us: int
    answered_while_sending: int
    cpu_ns: int | None
    waited_ns: int | None


@dataclass(frozen=True)
class Load:
    client: Tally
    server_cpu_s: float
    # Ready to run, but without its core. Threads of its own that wait for each other count too.
    server_waited_s: float | None
    # The growth of the counters of the server's host.
    kernel: Counter[str]
    # What a hypervisor took from all its cores together.
    stolen_s: float

    @property
    def seconds(self) -> float:
        return max(self.client.sending_us, 1) / 1e6

    @property
    def server_busy(self) -> float:
        return self.server_cpu_s / self.seconds

    @property
    def client_busy(self) -> float:
        return (self.client.cpu_ns or 0) / 1e9 / self.seconds

    @property
    def cpu_per_query_us(self) -> float | None:
        """Per answer. Dropping a query costs a server nothing, which must not make it seem cheap."""
        return self.server_cpu_s * 1e6 / self.client.answered if self.client.answered else None

    @property
    def overflows(self) -> int:
        """Datagrams and connections for which the server's queues had no room."""
        return self.kernel["UdpRcvbufErrors"] + self.kernel["TcpExtListenOverflows"]

    @property
    def merged_segments(self) -> int:
        """Those that segmentation offload passed to the device as parts of others. None where it is off."""
        kernel = self.kernel
        datagrams = kernel["UdpOutDatagrams"] - kernel["IpFragOKs"] + kernel["IpFragCreates"]
        packets = kernel["TcpOutSegs"] + kernel["TcpRetransSegs"] + datagrams + kernel["IcmpOutMsgs"]
        return max(packets - kernel["DeviceOutPackets"], 0)

    def ip_bytes(self, direction: str) -> int:
        """`In` or `Out`, as the device counted them."""
        return (
            self.kernel[f"Device{direction}Bytes"]
            - self.kernel[f"Device{direction}Packets"] * _ETHERNET_BYTES
        )


def check_client(load: Load, per_second: int, tolerance: float) -> None:
    """Raises unless the server got the rate, and had the chance to answer it."""
    client = load.client
    if (offered := offered_per_second(load, per_second)) < per_second * (1 - tolerance):
        advice = "lower queries_per_second" if load.client_busy >= BUSY_SHARE else "stop other programs"
        raise Busy(
            f"the client sent {offered:,.0f} of {per_second:,} queries a second, and used "
            f"{min(load.client_busy, 1):.0%} of a core; {advice}"
        )
    if tolerance == 1:
        return
    if client.kernel_drops:
        raise Busy(f"the client did not read {client.kernel_drops:,} answers in time; stop other programs")
    waited = (load.server_waited_s or 0) / load.seconds
    if client.failed and load.overflows and load.server_busy < BUSY_SHARE and waited > WAITING_SHARE:
        raise Busy(f"the server lost queries, and waited for its core for {min(waited, 1):.0%} of the time")


def offered_per_second(load: Load, per_second: int) -> float:
    return min(load.client.queries / load.seconds, per_second)


def readings_at_rate(load: Load, per_second: int) -> dict[str, float | None]:
    """Figures per second are for the rate that was asked, which a stall of the client must not lower."""
    client, queries = load.client, load.client.queries
    sent_bytes = load.ip_bytes("Out") + load.merged_segments * _SEGMENT_BYTES
    return {
        "cpu_per_query_us": load.cpu_per_query_us,
        "open_connections": client.connection_us / 1e6 / queries * per_second,
        "open_connections_peak": client.most_connections,
        "bandwidth_mbit_s": sent_bytes / queries * per_second * 8 / 1e6,
        "sent_ip_bytes": sent_bytes / queries,
        "sent_packets": (load.kernel["DeviceOutPackets"] + load.merged_segments) / queries,
        "sent_dns_bytes": client.reply_bytes / queries,
        "received_ip_bytes": load.ip_bytes("In") / queries,
        "tcp_share": client.over_tcp / queries,
        "truncated_share": client.truncated / queries,
        "answered_share": client.answered / queries,
        "offered_per_second": offered_per_second(load, per_second),
    }


def cautions_at_rate(load: Load) -> Iterator[str]:
    """Of whatever decided a figure and is not the zone's doing."""
    client, kernel = load.client, load.kernel
    if client.failed:
        causes = ", ".join(f"{cause}: {count:,}" for cause, count in client.failed.items())
        used = f"the server used {min(load.server_busy, 1):.0%} of its core"
        yield f"{client.queries - client.answered:,} of {client.queries:,} queries failed ({causes}), and {used}"
    if client.truncated_needlessly:
        yield (
            f"{client.truncated_needlessly:,} answers that fit a datagram came with TC, as under response rate "
            "limiting; one client sends all the queries, so turn that off"
        )
    if overflows := kernel["TcpExtListenOverflows"]:
        yield f"the server's backlog of connections was full {overflows:,} times"
    if drops := kernel["UdpRcvbufErrors"]:
        yield f"the server's UDP socket had no room for {drops:,} queries"
    if client.connection_us > client.most_connections * client.sending_us:
        yield (
            f"connections outlasted the measurement, so the server held only {client.most_connections:,}; "
            "their mean is that of a longer one"
        )
    if client.closed_by_server:
        yield f"the server itself closed {client.closed_by_server:,} connections, so fewer were open"


@dataclass(frozen=True)
class Peak:
    # Answered. The server can do at least this, and no more only if the limit is `saturated`.
    per_second: float
    limit: Bottleneck
    cause: str
    cpu_per_query_us: float | None


def judge_peak(load: Load) -> Peak:
    return Peak(load.client.answered_while_sending / load.seconds, *_limit_of(load), load.cpu_per_query_us)


def _limit_of(load: Load) -> tuple[Bottleneck, str]:
    """A busy server is not enough: one that gets too few queries spends its spare time on waking more often."""
    client, used = load.client, f"the server used {min(load.server_busy, 1):.0%} of its core"
    client_waited = (client.waited_ns or 0) / 1e9 / load.seconds
    waited = max(client_waited, load.stolen_s / load.seconds)
    if load.server_busy < _FULL_SHARE:
        waited = max(waited, (load.server_waited_s or 0) / load.seconds)
    if waited > WAITING_SHARE:
        return Bottleneck.HOST, f"a core was taken for {min(waited, 1):.0%} of the time"
    if load.client_busy + client_waited >= _FULL_SHARE:
        return Bottleneck.CLIENT, f"the client had no time to spare, and {used}"
    # They held places in the window until their timeout, or cost the server time and gave no answer.
    if (failed := client.queries - client.answered) > client.queries * _FAILING_SHARE:
        return Bottleneck.FAILURES, f"{failed:,} of {client.queries:,} queries failed, and {used}"
    if load.server_busy < _FULL_SHARE:
        return Bottleneck.LATENCY, f"neither was busy: {used}"
    return Bottleneck.SATURATED, f"{used}, and the client {load.client_busy:.0%} of another"


@dataclass(frozen=True)
class Loaded:
    """A server that has just loaded a zone."""

    zone_bytes: int
    memory_bytes: int | None


def further_memory_bytes(apex: Loaded, sample: Loaded, whole_zone_bytes: int) -> float | None:
    """What the rest of the zone would add, on the line through the two. So fixed memory is not multiplied."""
    if apex.memory_bytes is None or sample.memory_bytes is None:
        return None
    growth_bytes, rest_bytes = sample.memory_bytes - apex.memory_bytes, whole_zone_bytes - sample.zone_bytes
    if growth_bytes < _LEAST_GROWTH_BYTES:
        return None
    return growth_bytes * max(rest_bytes, 0) / (sample.zone_bytes - apex.zone_bytes)
