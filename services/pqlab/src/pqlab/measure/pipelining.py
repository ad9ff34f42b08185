"""Queries that shared a TCP connection. Their packets are known only together, so each gets a share by its answers."""

from typing import Any

import numpy as np
import pyarrow as pa

from pqlab.measure.attribution import Batch
from pqlab.measure.columns import Column, reduce_by

_SHARED = ("upstream_tx_packets", "upstream_rx_packets", "upstream_tx_bytes", "upstream_rx_bytes")


def weights_of(batch: Batch) -> Column:
    """The bytes of each such query's answers, and 0 for the other queries."""
    exchanges, count = batch.exchanges, batch.answers.rows
    answer_bytes = reduce_by(np.add, exchanges["query"], np.maximum(exchanges["answer_bytes"], 1), count)
    return np.where(reduce_by(np.add, exchanges["query"], exchanges["pipelined"], count), answer_bytes, 0)


def shared_out(samples: pa.Table, weights: Column) -> pa.Table:
    """Every total stays as it is."""
    if not (sharing := weights > 0).any():
        return samples
    columns: dict[str, Any] = {name: samples[name] for name in samples.column_names}
    for name in _SHARED:
        values = columns[name] = columns[name].to_numpy().copy()
        running = np.rint(np.cumsum(weights[sharing]) / weights.sum() * values[sharing].sum())
        values[sharing] = np.diff(running, prepend=0)
    sent, received = columns["upstream_tx_bytes"], columns["upstream_rx_bytes"]
    columns["amplification"] = pa.array(received / np.maximum(sent, 1), mask=sent == 0)
    return pa.table(columns, samples.schema)
