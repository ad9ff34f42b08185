"""Gives each packet to its exchange, and each exchange to its query.

The logs are in the order of time, not of queries, and may be larger than memory. So each is read once, in blocks,
and its rows are sorted into batches of queries on disk. Memory keeps a few numbers for each query and exchange.
"""

import os
from collections import defaultdict
from collections.abc import Iterator
from typing import IO, Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from pqlab.measure.columns import Column, Columns, reduce_by, run_starts
from pqlab.measure.records import BLOCK_BYTES, PRIMING, Answer, Exchange, Observations
from pqlab.measure.round_trips import chain_lengths, count_round_trips

# A pair is sorted and searched as one number: `first << 32 | second`.
_LOW = (1 << 32) - 1


class Batch:
    """Some queries with all their records, in the order of query, exchange and time.

    `query` and `exchange` are rows of this batch. On the client's link, a query is one exchange.
    """

    def __init__(
        self, answers: Columns, exchanges: Columns, packets: Columns, client_packets: Columns
    ) -> None:
        self.answers, self.exchanges = answers, exchanges
        self.packets, self.client_packets = packets, client_packets
        self.answered: Column = (answers["security"] == "secure") | (answers["security"] == "insecure")
        own, self.packet_round_trips = count_round_trips(packets, exchanges["finished_ns"])
        own[exchanges.has("background")] = 0
        chains = chain_lengths(exchanges, own)
        self.round_trips_before = chains - own
        self.round_trips = reduce_by(np.maximum, exchanges["query"], chains, answers.rows)
        # Only where the answer became whole, and each packet's exchange is known.
        self.has_round_trips: Column = answers["security"] != "failed"
        self.has_round_trips[exchanges["query"][exchanges["pipelined"] & exchanges.has("host")]] = False


class _Spool:
    """Rows on disk, by the batch of their query. Those of no query are dropped."""

    def __init__(self, file: IO[bytes], batch_size: int) -> None:
        self._file, self._batch_size = file, batch_size
        # By batch, the size and offset of each part.
        self.places: defaultdict[int, list[tuple[int, int]]] = defaultdict(list)

    def add(self, table: pa.Table, **columns: Any) -> None:
        for name, column in columns.items():
            table = table.append_column(name, [column])
        self._schema, batches = table.schema, columns["query"] // self._batch_size
        for batch in np.unique(batches[batches >= 0]):
            for part in table.filter(batches == batch).to_batches():
                offset = self._file.tell()
                self.places[batch].append((self._file.write(part.serialize()), offset))
        self._file.flush()

    def read(self, batch: int, *order: str) -> Columns:
        parts = (pa.py_buffer(os.pread(self._file.fileno(), *place)) for place in self.places.get(batch, []))
        batches = [pa.ipc.read_record_batch(part, self._schema) for part in parts]
        table = pa.Table.from_batches(batches, self._schema)
        return Columns(table.sort_by([(name, "ascending") for name in order]))


class Attribution:
    """`scratch` is an empty file, which the batches are read from."""

    def __init__(self, observations: Observations, scratch: IO[bytes]) -> None:
        self._observations = observations
        self._links = pa.array(["", *observations.link_of_host.values()])
        size = _batch_size(observations)
        self._answers, self._exchanges, self._packets, self._client = (
            _Spool(scratch, size) for _ in range(4)
        )
        # Packets between resolver and name servers that belong to no query.
        self.unexplained = self.too_big = 0
        self._read_answers()
        self._read_exchanges()
        self._read_packets()

    def batches(self) -> Iterator[Batch]:
        for number in sorted(self._answers.places):
            answers = self._answers.read(number, "query")
            exchanges = self._exchanges.read(number, "query", "started_ns")
            exchanges["pipelined"] = self._pipelined[exchanges["row"]]
            packets = self._packets.read(number, "query", "rank", "entered_ns")
            packets["repeated"] = self._repeated[packets["row"]]
            client = self._client.read(number, "query", "entered_ns")
            for rows in (exchanges, packets, client):
                rows["query"] = np.searchsorted(answers["query"], rows["query"])
            by_rank = np.argsort(ranks := self._ranks[exchanges["row"]])
            packets["exchange"] = by_rank[np.searchsorted(ranks[by_rank], packets["rank"])]
            client["exchange"] = client["query"]
            yield Batch(answers, exchanges, packets, client)

    def _read_answers(self) -> None:
        kept = []
        for block in map(Columns, self._observations.record_blocks("answers.jsonl", Answer)):
            self._answers.add(block.table, query=block["index"])
            kept.append(
                (_causes(block), block["index"], block["sent_ns"], block["latency_ms"], block["truncated"])
            )
        causes, indexes, sent_ns, latencies_ms, truncated = _joined(kept)
        self._causes, firsts = np.unique(causes, return_index=True)
        self._indexes, self.queries = indexes[firsts], len(firsts)
        # From the first query to the last; and of all queries together.
        self.sending_ns = int(np.ptp(sent_ns)) if self.queries else 0
        self.latency_ms = float(np.nansum(latencies_ms))
        self._truncated: defaultdict[int, list[tuple[int, int]]] = defaultdict(list)
        for cause, index, time_ns in np.column_stack([causes, indexes, sent_ns])[truncated].tolist():
            self._truncated[cause & _LOW].append((index, time_ns))

    def _query_of(self, causes: Column) -> Column:
        """Its index, or -1."""
        found, places = np.full(len(causes), -1), np.searchsorted(self._causes, causes)
        known = places < np.searchsorted(self._causes, causes, "right")
        found[known] = self._indexes[places[known]]
        return found

    def _read_exchanges(self) -> None:
        observations, count, kept, used = self._observations, 0, [], []
        warm_up_ports: Column = np.empty(0, int)
        for block in map(Columns, observations.record_blocks("exchanges.jsonl", Exchange)):
            started_ns, causes = block["started_ns"], _causes(block)
            measured = (observations.started_ns <= started_ns) & (started_ns <= observations.ended_ns)
            measured &= block["cause"] != PRIMING
            queries = np.where(measured, self._query_of(causes), -1)
            # After a truncated answer the client asks again over TCP, with the same ID but from another port.
            for row in np.flatnonzero(measured & (queries < 0)):
                same_id = self._truncated.get(causes[row] & _LOW, [])
                queries[row] = max((index for index, sent in same_id if sent <= started_ns[row]), default=-1)
            # The resolver goes on with a query of the warm-up after its client has given up.
            early = (started_ns < observations.started_ns) & (causes >= 0)
            warm_up_ports = np.union1d(warm_up_ports, causes[early] >> 32)
            measured &= (queries >= 0) | ~np.isin(causes >> 32, warm_up_ports)
            link_of = {host: observations.link_of(host) for host in set(block["host"])}
            links = pa.array([link_of[host] for host in block["host"]], pa.string())
            self._exchanges.add(block.table, query=queries, link=links, row=count + np.arange(block.rows))
            flows, owners = block.items_of("flows")
            used.append((self._flows(links.fill_null("").take(owners), flows, "port"), count + owners))
            kept.append((started_ns, block["finished_ns"], queries, measured))
            count += block.rows
        started_ns, finished_ns, queries, measured = _joined(kept)
        # An exchange's rank is its place in the order of starts.
        order = np.argsort(started_ns, kind="stable")
        self._ranks, self._started_ns = np.argsort(order), started_ns[order]
        # The last entry stands for no exchange, whose rank is -1.
        self._queries, self._measured = np.append(queries[order], -1), np.append(measured[order], True)
        flow_numbers, rows = _joined(used)
        self._users = np.unique(flow_numbers << 32 | self._ranks[rows])
        self._pipelined = self._overlapping(finished_ns[order])[self._ranks]

    def _flows(self, links: Any, rows: Columns, port: str) -> Column:
        """One number for a link, protocol and port. An ICMP error has the ports of the datagram that it is about."""
        link = pc.index_in(links, self._links).fill_null(pa.scalar(len(self._links), pa.int32())).to_numpy()
        protocol = (rows["protocol"] == "tcp") + 2 * np.isin(rows["protocol"], ["udp", "icmp"])
        return np.asarray((link.astype(int) * 3 + protocol) << 17 | (rows[port] + 1))

    def _overlapping(self, finished_ns: Column) -> Column:
        """By rank, whether it shared a connection with one under way, so that its packets are not known."""
        ranks, shared = self._users & _LOW, np.zeros(len(finished_ns), bool)
        # In place of each user's rank, that of the first exchange to start once it has finished.
        free_from = self._users - ranks + np.searchsorted(self._started_ns, finished_ns[ranks])
        overlaps = self._users[1:] < np.maximum.accumulate(free_from)[:-1]
        shared[ranks[1:][overlaps]] = shared[ranks[:-1][overlaps]] = True
        return shared

    def _owners(self, flows: Column, times_ns: Column) -> Column:
        """A socket's packets belong to the exchange that took it last, closing packets included."""
        later = np.searchsorted(
            self._users, flows << 32 | np.searchsorted(self._started_ns, times_ns, "right")
        )
        ranks, owned = np.full(len(flows), -1), later > np.searchsorted(self._users, flows << 32)
        ranks[owned] = self._users[later[owned] - 1] & _LOW
        return ranks

    def _read_packets(self) -> None:
        count, segments = 0, []
        for block in map(Columns, self._observations.packet_blocks()):
            client, rows = block["link"] == "client", count + np.arange(block.rows)
            askers = np.where(client, self._query_of(block["asker_port"] << 32 | block["dns_id"]), -1)
            self._client.add(block.table, query=askers)
            flows = self._flows(block.table["link"], block, "asker_port")
            ranks = self._owners(flows, block["entered_ns"])
            self._packets.add(block.table, query=self._queries[ranks], rank=ranks, flow=flows, row=rows)
            self.unexplained += int(np.sum(~client & self._measured[ranks] & (self._queries[ranks] < 0)))
            self.too_big += int(np.sum(block["fate"] == "too-big"))
            sent = (ranks >= 0) & (block["protocol"] == "tcp") & ~block["is_copy"]
            sent &= (block["payload_bytes"] > 0) | block["syn"] | block["fin"]
            # One number for its connection, direction and sequence number.
            starts = (flows << 1 | block["is_request"]) << 33 | (block["tcp_seq"] + 1)
            segments.append((starts[sent], block["entered_ns"][sent], rows[sent]))
            count += block.rows
        # By connection, not by exchange: on a shared one, a later exchange owns the second sending.
        starts, entered_ns, rows = _joined(segments)
        order, self._repeated = np.lexsort([entered_ns, starts]), np.zeros(count, bool)
        self._repeated[rows[order]] = ~run_starts(starts[order])


def _batch_size(observations: Observations) -> int:
    """As many queries as have a block's worth of records. One query may have thousands of packets."""
    with (observations.folder / "answers.jsonl").open("rb") as lines:
        queries = sum(1 for _ in lines)
    logs = (observations.folder / name for name in ("answers.jsonl", "exchanges.jsonl", "packets.csv"))
    return 1 + queries * BLOCK_BYTES // (1 + sum(log.stat().st_size for log in logs if log.exists()))


def _causes(rows: Columns) -> Column:
    """The port and ID of `port/id` as one number."""
    parts = (cause.partition("/") for cause in rows["cause"])
    return np.array([int(port) << 32 | int(id_) if id_ else -1 for port, _, id_ in parts], int)


def _joined(blocks: list[Any]) -> list[Column]:
    columns = [np.concatenate(parts) for parts in zip(*blocks, strict=True)]
    blocks.clear()
    return columns
