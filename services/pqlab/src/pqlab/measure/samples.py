"""One sample per query."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Annotated, Any

import numpy as np
import pyarrow as pa

from pqlab.experiment.settings import Settings
from pqlab.measure.attribution import Batch
from pqlab.measure.columns import Column, reduce_by, schema_of
from pqlab.measure.paths import path_column
from pqlab.measure.proof import unproved_packets
from pqlab.measure.survival import distinct_by_query, outcomes_of


@dataclass(frozen=True, slots=True)
class Sample:
    """A row of queries.csv. `upstream` is between resolver and name servers, seen from the resolver."""

    name: Annotated[str, "The name that the client asked for."]
    type: Annotated[str, "The record type that the client asked for."]
    rcode: Annotated[str | None, "The answer's response code. It is empty after a timeout."]
    security: Annotated[
        str,
        (
            "`secure` if the answer has the AD bit, `insecure` for an answer without it, `bogus` for "
            "SERVFAIL with a DNSSEC Extended Error, and `failed` for anything else."
        ),
    ]
    latency_ms: Annotated[
        float | None, "The time from the client's query to its answer. It is empty after a timeout."
    ]
    upstream_round_trips: Annotated[
        int | None,
        (
            "Round trips to name servers, counted from the packets. It is empty for a failed query, "
            "and for one that shared a connection with another query in progress."
        ),
    ]
    upstream_tx_packets: Annotated[int | None, "Packets that the resolver sent to name servers."]
    upstream_rx_packets: Annotated[int | None, "Packets that the resolver received from name servers."]
    upstream_tx_bytes: Annotated[int | None, "Bytes that the resolver sent to name servers."]
    upstream_rx_bytes: Annotated[int | None, "Bytes that the resolver received from name servers."]
    amplification: Annotated[float | None, "The bytes received, divided by the bytes sent."]
    upstream_exchanges: Annotated[int, "Questions put to name servers."]
    upstream_answers: Annotated[int, "Answers that came from name servers."]
    delivery_used: Annotated[int, "How many of those answers came by the delivery's own mechanism."]
    retransmissions: Annotated[int, "Datagrams that the resolver's sidecar sent again."]
    tcp_retransmissions: Annotated[
        int | None, "TCP segments that either side sent again. It is empty under QUIC."
    ]
    reconnects: Annotated[int, "Reused connections that had to be opened again."]
    lost_packets: Annotated[int | None, "Packets that the links to name servers lost."]
    fallbacks: Annotated[int, "How often the delivery gave way to another."]
    fallback_reason: Annotated[str | None, "Why the delivery gave way."]
    error: Annotated[str | None, "The text of the resolver's Extended DNS Error, or `timeout`."]
    blocked_packets: Annotated[int | None, "Packets that a middlebox dropped."]
    outcome: Annotated[
        str | None,
        (
            "`works` if the query was answered without a fallback, `falls back` if it was answered "
            "after one, and `fails` if it failed, timed out or was bogus."
        ),
    ]
    outcome_reason: Annotated[
        str | None,
        "What was blocked on which link, the first exchange that went wrong, and how the query ended.",
    ]
    icmp_errors: Annotated[int | None, "ICMP errors on the links to name servers."]
    unproved_tx_bytes: Annotated[int | None, "Bytes that the resolver sent before its address was proved."]
    unproved_rx_bytes: Annotated[
        int | None, "Bytes that the resolver received before its address was proved."
    ]
    unproved_amplification: Annotated[float | None, "`unproved_rx_bytes`, divided by `unproved_tx_bytes`."]
    path: Annotated[
        str | None,
        (
            "The network path to the servers of the query's leaf: its name, or else its keys. It is "
            "empty if the leaves have no paths, for a name above the leaves, and in runs stored by "
            "0.1.0."
        ),
    ]


SCHEMA = schema_of(Sample)


def samples_of(batch: Batch, settings: Settings, paths: Mapping[str, str], *, saw_packets: bool) -> pa.Table:
    """`paths` are by leaf."""
    answers, exchanges = batch.answers, batch.exchanges
    asked, whole = exchanges.has("host"), ~exchanges.has("failure")
    fell_back = asked & exchanges.has("fallback")
    fallbacks = distinct_by_query(exchanges, fell_back, "fallback")
    outcomes, reasons = zip(*outcomes_of(batch, settings), strict=True)
    errors = zip(answers["extended_error_text"], answers["rcode"], strict=True)

    def total(values: Column) -> Column:
        return reduce_by(np.add, exchanges["query"], values * asked, answers.rows)

    columns: dict[str, Any] = {
        **{name: answers.table[name] for name in ("name", "type", "rcode", "security", "latency_ms")},
        "upstream_exchanges": total(asked),
        "upstream_answers": total(whole),
        "delivery_used": total(exchanges["used"] & whole),
        "retransmissions": total(exchanges["retransmissions"]),
        "reconnects": total(exchanges["reconnects"]),
        "fallbacks": total(fell_back),
        "fallback_reason": [
            "; ".join(text for (text,) in fallbacks[query]) or None for query in range(answers.rows)
        ],
        "error": [text or (None if rcode else "timeout") for text, rcode in errors],
        "outcome": outcomes,
        "outcome_reason": reasons,
        "path": path_column(answers.table, paths),
    }
    for name, values in _packet_columns(batch).items():
        # Missing is null, never zero.
        columns[name] = values if saw_packets else pa.nulls(answers.rows)
    return pa.table(columns, SCHEMA)


def _packet_columns(batch: Batch) -> dict[str, Any]:
    """The resolver sent what was then lost, and never received what was lost on the way to it.

    Of the link's copies, it sent none and received all. ICMP errors are counted apart: as bytes sent, they
    would make a delivery that causes them amplify less.
    """
    packets = batch.packets

    def total(values: Column) -> Column:
        return reduce_by(np.add, packets["query"], values, batch.answers.rows)

    icmp, unproved = packets["protocol"] == "icmp", unproved_packets(batch)
    sent = ~icmp & packets["is_request"] & ~packets["is_copy"]
    received = ~icmp & ~packets["is_request"] & (packets["left_ns"] > 0)
    tx, rx, unproved_tx, unproved_rx = (
        total(packets["bytes"] * among) for among in (sent, received, sent & unproved, received & unproved)
    )
    # What QUIC sends again is encrypted.
    has_proof = np.isin(batch.exchanges["proof"], ["handshake", "earlier"])[packets["exchange"]]
    by_quic = total(has_proof & (packets["protocol"] == "udp")) > 0
    return {
        "upstream_round_trips": pa.array(batch.round_trips, mask=~batch.has_round_trips),
        "upstream_tx_packets": total(sent),
        "upstream_rx_packets": total(received),
        "upstream_tx_bytes": tx,
        "upstream_rx_bytes": rx,
        "amplification": pa.array(rx / np.maximum(tx, 1), mask=tx == 0),
        "tcp_retransmissions": pa.array(total(packets["repeated"]), mask=by_quic),
        "lost_packets": total((packets["fate"] == "lost") | (packets["fate"] == "queue-full")),
        "blocked_packets": total(packets["blocked"]),
        "icmp_errors": total(icmp & ~packets["is_copy"]),
        "unproved_tx_bytes": unproved_tx,
        "unproved_rx_bytes": unproved_rx,
        "unproved_amplification": pa.array(unproved_rx / np.maximum(unproved_tx, 1), mask=tx == 0),
    }
