"""One trace per query: who sent what when, in milliseconds from the client's send.

JSON is put together by the column, from a text for each distinct value.
"""

import json
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from pqlab.measure.attribution import Batch
from pqlab.measure.columns import Column, Columns

_ANSWER = ("index", "name", "type", "latency_ms", "rcode", "security")
_EXCHANGE = ("zone", "name", "type", "delivery", "failure", "answer_bytes", "used", "fallback")
_PACKET = ("fate", "protocol", "bytes", "payload_bytes", "tcp_flags")
# Its last argument goes between the others.
_join: Any = pc.binary_join_element_wise


def traces_of(batch: Batch) -> str:
    answers, exchanges, packets, client = batch.answers, batch.exchanges, batch.packets, batch.client_packets
    sent_ns, (events, owners) = answers["sent_ns"][exchanges["query"]], exchanges.items_of("events")
    messages = _objects(
        at_ms=_ms(events["at_ns"], sent_ns[owners]),
        **_copied(events, "direction", "protocol", "bytes", "label"),
    )
    exchange_objects = _objects(
        **_copied(exchanges, *_EXCHANGE, "retransmissions", "reconnects", "ladder"),
        server=_json(exchanges.table["link"]),
        started_ms=_ms(exchanges["started_ns"], sent_ns),
        finished_ms=_ms(exchanges["finished_ns"], sent_ns),
        messages=_lists(messages, owners, exchanges.rows),
    )
    own, trips = packets["exchange"], batch.packet_round_trips
    counted = (trips > 0) & batch.has_round_trips[packets["query"]] & ~exchanges.has("background")[own]
    upstream = _packet_objects(
        batch,
        packets,
        ("resolver", packets.table["link"]),
        own - np.searchsorted(exchanges["query"], packets["query"]),
        round_trip=_json(pa.array(batch.round_trips_before[own] + trips, mask=~counted)),
        repeated_segment=_json(pa.array(packets["repeated"])),
    )
    both = pa.concat_arrays(
        [_packet_objects(batch, client, ("client", "resolver"), [None] * client.rows), upstream]
    )
    entered_ns, queries = (np.concatenate([client[name], packets[name]]) for name in ("entered_ns", "query"))
    order = np.lexsort([entered_ns, queries])
    traces = _objects(
        **_copied(answers, *_ANSWER),
        exchanges=_lists(exchange_objects, exchanges["query"], answers.rows),
        packets=_lists(both.take(order), queries[order], answers.rows),
    )
    return "\n".join(traces.to_pylist()) + "\n"


def _packet_objects(
    batch: Batch, packets: Columns, ends: tuple[Any, Any], exchanges: Any, **notes: Any
) -> Any:
    sent_ns, requests = batch.answers["sent_ns"][packets["query"]], packets.table["is_request"]
    return _objects(
        **{"from": _json(pc.if_else(requests, *ends)), "to": _json(pc.if_else(requests, *reversed(ends)))},
        sent_ms=_ms(packets["entered_ns"], sent_ns),
        arrived_ms=_ms(packets["left_ns"], sent_ns),
        exchange=_json(pa.array(exchanges, pa.int64())),
        **_copied(packets, "is_copy"),
        **notes,
        **_copied(packets, *_PACKET),
    )


def _ms(times_ns: Column, since_ns: Column) -> Any:
    """To the microsecond. Only `round` knows on which side of a half a float lies."""
    spans_ns = times_ns - since_ns
    ms, halves = np.rint(spans_ns / 1000) / 1000, spans_ns % 1000 == 500
    ms[halves] = [round(span_ns / 1e6, 3) for span_ns in spans_ns[halves].tolist()]
    return _json(pa.array(ms, mask=times_ns < 0))


def _copied(rows: Columns, *names: str) -> dict[str, Any]:
    return {name: _json(rows.table[name]) for name in names}


def _json(values: Any) -> Any:
    array = values.combine_chunks() if isinstance(values, pa.ChunkedArray) else values
    coded = array.dictionary_encode(null_encoding="encode")
    texts = json.dumps(coded.dictionary.to_pylist(), separators=("\n", ":"))[1:-1].split("\n")
    return pa.array(texts).take(coded.indices)


def _objects(**members: Any) -> Any:
    parts: list[Any] = [part for name, texts in members.items() for part in (f',"{name}":', texts)]
    return _join("{" + parts[0][1:], *parts[1:], "}", "")


def _lists(items: Any, owners: Column, count: int) -> Any:
    """`owners` is sorted, and gives the list of each item."""
    offsets = pa.array(np.searchsorted(owners, np.arange(count + 1)), pa.int32())
    return _join("[", pc.binary_join(pa.ListArray.from_arrays(offsets, items), ","), "]", "")
