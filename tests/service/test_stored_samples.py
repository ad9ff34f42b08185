"""Runs stored before samples had outcomes must still be read, and must not be given any."""

from dataclasses import fields

import pyarrow.parquet as pq

from pqlab.analysis.intervals import figures_of
from pqlab.analysis.statistics import stored_totals, summary_of, tally_columns
from pqlab.measure.samples import Sample
from pqlab.store.samples import FILE, SCHEMA, columns_of, read_samples, table_of

LATER = [field.name for field in fields(Sample) if field.default is None]


def test_older_samples_and_totals_read_as_missing(tmp_path):
    texts = {"name": "a.", "type": "A", "rcode": "NOERROR", "security": "secure", "fallback_reason": None}
    counts = {field.name: 1 for field in fields(Sample) if field.default is not None}
    older = table_of([Sample(**counts | texts | {"error": None})] * 2).drop_columns(LATER)
    pq.write_table(older, tmp_path / FILE)
    table = read_samples(tmp_path)
    assert table.schema.equals(SCHEMA) and table["outcome"].null_count == 2

    counted = tally_columns(columns_of(table))
    imported = figures_of([counted])
    assert (imported.survival.outcome, imported.survival.reasons) == ("falls back", [])
    assert imported.metrics["blocked_packets_per_query"].value is None
    assert imported.metrics["unproved_amplification"].value is None

    totals = {name: total for name, total in counted.totals.items() if name not in ("fell_back", "repeated")}
    stored = summary_of(stored_totals(totals), 1.0, 1.0, None)
    assert (stored.retransmitted_share, stored.unproved_amplification, stored.secure) == (None, None, 2)
