"""The tables and charts of a serving run."""

from collections.abc import Sequence

from pydantic import BaseModel, TypeAdapter

from pqlab.analysis.report import Report, ReportBar, ReportChart, ReportedCell, ReportEntry, ReportTable
from pqlab.analysis.statistics import show_figure
from pqlab.kinds.layout import (
    REPETITIONS,
    Column,
    Layout,
    Row,
    bar,
    figure,
    headings,
    mean,
    mean_column,
    words,
)
from pqlab.kinds.serving.settings import READINGS
from pqlab.measure.serving import Peak


class _Assumed(BaseModel):
    shares: dict[str, float]


class _Queries(BaseModel):
    total: int
    outside_zone: int
    drawn: int
    assumed: _Assumed | None


class _Sample(BaseModel):
    names: int
    sampled_names: int


_QUERIES, _SAMPLE, _PEAK = TypeAdapter(_Queries), TypeAdapter(_Sample), TypeAdapter(Peak)
_TEXTS = TypeAdapter(list[str])
_TRAFFIC = {
    "sent_ip_bytes": "IP bytes sent",
    "sent_dns_bytes": "DNS bytes sent",
    "sent_packets": "Packets sent",
    "received_ip_bytes": "IP bytes received",
    "truncated_share": "Got TC (%)",
}
# By reading: the chart's name, its tab, its title and its axis.
_CHARTS = {
    "cpu_per_query_us": ("server-cpu", "overview", "CPU per query", "µs"),
    "bandwidth_mbit_s": ("bandwidth", "overview", "Bandwidth that the server sends", "Mbit/s"),
    "tcp_share": ("tcp-share", "traffic", "Queries over TCP", "% of queries"),
    "open_connections": ("open-connections", "traffic", "Open connections", "connections, mean"),
    "whole_zone_memory_bytes": ("server-memory", "capacity", "Memory with the whole zone", "MB"),
}


def report(cells: Sequence[ReportedCell]) -> Report:
    layout = Layout.of(cells, zoned=True)
    measured = layout.where(lambda row: row.cell.readings)
    charts = [_chart(layout, id_) for id_ in _CHARTS]
    return Report(
        tables=[_at_rate(layout), _cautions(measured), _capacity(measured), _traffic(measured)],
        charts=[*charts, _highest_rates(layout.where(lambda row: row.cell.values("highest_rate_at_least")))],
    )


def _means(heads: dict[str, str]) -> list[Column]:
    return [mean_column(READINGS[id_], head) for id_, head in heads.items()]


def _values(layout: Layout, key: str) -> str:
    return " or ".join({row.facets.get(key, ""): 0 for row in layout.rows})


def _answered(row: Row) -> ReportEntry:
    """Never 100 for a few failures."""
    entry = mean(estimate := row.cell.estimate("answered_share"), 100)
    if estimate.value is not None and estimate.value < 1:
        entry.text, entry.tone = show_figure(min(estimate.value * 100, 99.9)), "bad"
    return entry


def _at_rate(layout: Layout) -> ReportTable:
    note = (
        f"{layout.shared}Server: {_values(layout, 'server')}, on one core, at {_values(layout, 'queries_per_second')} "
        f"queries a second. {_query_note(layout)}Each TCP query has a connection of its own, open for a round trip of "
        f"{_values(layout, 'connections.round_trip')} and {_values(layout, 'connections.keep_open')} more. "
        "Means of n repetitions ± their standard error."
    )
    heads = {
        "cpu_per_query_us": "CPU a query (µs)",
        "bandwidth_mbit_s": "Sent (Mbit/s)",
        "tcp_share": "Over TCP (%)",
        "open_connections": "Open connections",
    }
    columns = [REPETITIONS, Column("answered_share", "Answered (%)", _answered, "share", has_errors=True)]
    return layout.table("serving", "overview", "At the rate", note, [*columns, *_means(heads)])


def _query_note(layout: Layout) -> str:
    notes = {}
    for queries in filter(None, (row.cell.evidence_as(_QUERIES, "queries") for row in layout.rows)):
        if queries.assumed:
            missing = f"{queries.assumed.shares.get('missing_name', 0):.0%} are for missing names"
            notes[f"The queries are assumed: all names are as likely, {missing}, and all have DO. "] = 0
        elif queries.drawn < queries.total:
            notes[f"{queries.drawn:,} queries stand for the file's {queries.total:,}. "] = 0
        if queries.outside_zone:
            notes[f"Queries for other zones are left out: {queries.outside_zone:,}. "] = 0
    return "".join(notes)


def _cautions(layout: Layout) -> ReportTable:
    lines = (
        (row, [words(text, "caution")])
        for row in layout.rows
        for text in row.cell.evidence_as(_TEXTS, "cautions") or []
    )
    note = "Of each cell's first repetition."
    return layout.listing("cautions", "overview", "Cautions", note, headings({"caution": "Caution"}), lines)


def _highest_rate(row: Row) -> ReportEntry:
    """Its value is the server's own limit, or missing."""
    if row.cell.values("highest_rate") or not row.cell.values("highest_rate_at_least"):
        return mean(row.cell.estimate("highest_rate"))
    at_least = figure(row.cell.estimate("highest_rate_at_least").value).text
    return ReportEntry(text=f"at least {at_least}", value=None, tone="caution")


def _limit(row: Row) -> ReportEntry:
    peak = row.cell.evidence_as(_PEAK, "highest_rate")
    if peak and len({each.get("highest_rate") is None for each in row.cell.readings}) > 1:
        return words("sometimes saturated")
    return words(peak.limit.value) if peak else figure(None)


def _capacity(layout: Layout) -> ReportTable:
    note = "The highest rate is the server's own only where it was saturated."
    if samples := [each for row in layout.rows if (each := row.cell.evidence_as(_SAMPLE, "sample"))]:
        loaded = " or ".join({f"{each.sampled_names:,} of {each.names:,}": 0 for each in samples})
        note += (
            f" With a sample, of {loaded} names, the whole zone's memory is an estimate, "
            "and the whole zone's highest rate may be lower."
        )
    columns = [
        *_means({"memory_bytes": "Memory (MB)", "whole_zone_memory_bytes": "Whole zone (MB)"}),
        Column("highest_rate", "Highest rate (queries/s)", _highest_rate, "per_s", has_errors=True),
        *_means({"cpu_at_highest_rate_us": "CPU a query there (µs)"}),
        Column("limit", "Limit", _limit),
    ]
    return layout.table("capacity", "capacity", "Memory, and the highest rate on one core", note, columns)


def _traffic(layout: Layout) -> ReportTable:
    note = "Means over all queries, with truncated answers, handshakes and acknowledgements."
    return layout.table(
        "traffic", "traffic", "The server's traffic per query", note, _means(_TRAFFIC), is_detail=True
    )


def _bar(layout: Layout, row: Row, id_: str) -> ReportBar:
    series = next((key for key in ("server", "denial") if key in layout.keys), "")
    panel = row.label(key for key in layout.keys if key not in ("algorithm", series))
    made = bar(row, panel, row.facets.get(series, ""), row.cell.estimate(id_), READINGS[id_].scale)
    if (answered := row.cell.estimate("answered_share").value) is not None and answered < 1:
        made.warning = f"{show_figure(100 * (1 - answered))}% failed"
    return made


def _chart(layout: Layout, id_: str) -> ReportChart:
    name, view, title, axis = _CHARTS[id_]
    if id_ == "whole_zone_memory_bytes" and any(row.cell.evidence.get("sample") for row in layout.rows):
        title += ", estimated from a sample"
    bars = [_bar(layout, row, id_) for row in layout.rows]
    return ReportChart(id=name, view=view, title=title, axis=axis, bars=bars)


def _highest_rates(layout: Layout) -> ReportChart:
    bars = [_bar(layout, row, "highest_rate_at_least") for row in layout.rows]
    for row, each in zip(layout.rows, bars, strict=True):
        if not row.cell.values("highest_rate"):
            each.text = f"at least {each.text}"
    title = "Highest rate on one core"
    return ReportChart(id="highest-rate", view="capacity", title=title, axis="queries a second", bars=bars)
