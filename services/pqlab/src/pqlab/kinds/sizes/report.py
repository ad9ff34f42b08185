"""The tables and charts of a sizes run."""

from collections.abc import Sequence
from functools import partial

from pydantic import BaseModel, TypeAdapter

from pqlab.analysis.report import (
    Report,
    ReportChart,
    ReportedCell,
    ReportEntry,
    ReportMark,
    ReportTable,
)
from pqlab.analysis.statistics import show_figure
from pqlab.kinds.layout import Column, Layout, Row, bar, figure, headings, words
from pqlab.kinds.sizes.settings import ANSWERS, LIMITS, STATISTICS
from pqlab.kinds.sizes.trials import MOST_ASKED

_DATAGRAM_BYTES = LIMITS[0]


class _Asked(BaseModel):
    name: str
    type: str
    count: int
    kind: str | None
    bytes: int | None
    options: str | None = None


class _Queries(BaseModel):
    total: int
    outside_zone: int


class _Evidence(BaseModel):
    queries: _Queries | None = None
    most_asked: list[_Asked] = []
    sampled: list[str] = []
    left_out: dict[str, int] = {}
    # How many queries are sized with their own options.
    as_asked: int = 0
    # By answer and limit: the share over it if answers were a little shorter, and a little longer.
    near: dict[str, dict[int, tuple[float, float]]] = {}
    near_offered: dict[str, tuple[float, float]] = {}


_EVIDENCE = TypeAdapter(_Evidence)


def _evidence(row: Row) -> _Evidence:
    return row.cell.evidence_as(_EVIDENCE) or _Evidence()


def report(cells: Sequence[ReportedCell]) -> Report:
    layout = Layout.of(cells, zoned=True)
    answers = {
        id_: head for id_, head in ANSWERS.items() if any(cell.values(f"{id_}_count") for cell in cells)
    }
    return Report(
        tables=[
            _medians(layout, answers),
            _over(layout, answers),
            *([_traffic(layout)] if not cells or any(cell.values("tcp_share") for cell in cells) else []),
            _near(layout, answers),
            _most_asked(layout),
            _spread(layout, answers),
        ],
        charts=[
            _chart(
                layout, answers, "answer-sizes", "overview", "Median size of each kind of answer", "p50_bytes"
            ),
            _chart(
                layout, answers, "over-limit", "limits", "Answers over 1,232 bytes", f"over_{_DATAGRAM_BYTES}"
            ),
        ],
    )


def _size(value: float | None) -> ReportEntry:
    entry = figure(value)
    entry.tone = "bad" if value and value > _DATAGRAM_BYTES else None
    return entry


def _percent(share: float) -> str:
    """Nearly all must not be rounded to all."""
    return ">99.9" if 0.999 < share < 1 else show_figure(share * 100)


def _share(value: float | None) -> ReportEntry:
    entry = figure(value, _percent)
    entry.tone = "quiet" if not value else "bad" if value >= 0.5 else "caution"
    return entry


def _weighting(evidence: _Evidence) -> str:
    if not (queries := evidence.queries):
        source = "Without a query file, the questions come from the zone's own names"
        return f"{source}, by a sample." if evidence.sampled else f"{source}."
    left_out = {"queries outside the zone": queries.outside_zone} | evidence.left_out
    reasons = "; ".join(f"{what}: {count:,}" for what, count in left_out.items() if count)
    used = queries.total - queries.outside_zone
    sentences = ["Weighted by 1 query." if used == 1 else f"Weighted by {used:,} queries."]
    if reasons:
        sentences.append(f"Left out are {reasons}.")
    if evidence.as_asked:
        sentences.append("Each answer follows its query's DO bit, EDNS and cookie.")
    if 0 < evidence.as_asked < queries.total:
        sentences.append(
            f"{queries.total - evidence.as_asked:,} packets are too short to tell; they count with DO."
        )
    return " ".join(sentences)


def _weighting_note(layout: Layout) -> str:
    sentences = [_weighting(_evidence(row)) for row in layout.rows if row.cell.readings]
    return " ".join(list(dict.fromkeys(sentences))[:4])


def _medians(layout: Layout, answers: dict[str, str]) -> ReportTable:
    def entry(row: Row, id_: str) -> ReportEntry:
        found = _size(row.cell.estimate(f"{id_}_p50_bytes").value)
        if (largest := row.cell.estimate(f"{id_}_max_bytes").value) and largest != found.value:
            found.text += f" ({show_figure(largest)})"
        if not row.cell.readings:
            found.text, found.tone = row.cell.status, "quiet"
        return found

    note = f"{layout.shared}DNS messages with name compression; unless a capture says otherwise, with DNSSEC records and no cookie. Red is a median over 1,232. {_weighting_note(layout)}"
    columns = [
        Column(f"{id_}_p50_bytes", head, partial(entry, id_=id_), "bytes") for id_, head in answers.items()
    ]
    return layout.table("answer-sizes", "overview", "Answer sizes in bytes: median (largest)", note, columns)


def _over(layout: Layout, answers: dict[str, str]) -> ReportTable:
    def entry(row: Row, near: Sequence[float], reading: str) -> ReportEntry:
        found = _share(row.cell.estimate(reading).value)
        if len(set(near)) > 1:
            found.text += f" ({' to '.join(map(_percent, near))})"
        return found

    lines = []
    for row in (row for row in layout.rows if row.cell.readings):
        evidence = _evidence(row)
        for limit in LIMITS:
            shares = [
                entry(row, evidence.near.get(id_, {}).get(limit, ()), f"{id_}_over_{limit}")
                for id_ in answers
            ]
            if limit != LIMITS[-1] or any(share.value for share in shares):
                lines.append((row, [figure(limit), *shares]))
        if row.cell.values("all_over_offered"):
            shares = [
                entry(row, evidence.near_offered.get(id_, ()), f"{id_}_over_offered") for id_ in answers
            ]
            lines.append((row, [ReportEntry(text="as offered", value=None), *shares]))
    note = "An answer over a resolver's limit for UDP needs TCP or fragments. One over 65,535 bytes cannot be sent. In brackets: the share if answers were 32 bytes shorter or longer, as other names or a cookie make them."
    columns = headings({"limit_bytes": "Over (bytes)"}, "bytes")
    columns += headings({f"{id_}_share": head for id_, head in answers.items()}, "share")
    return layout.listing("over-limit", "limits", "Answers over each limit, in percent", note, columns, lines)


def _traffic(layout: Layout) -> ReportTable:
    def size(row: Row, reading: str) -> ReportEntry:
        return figure(row.cell.estimate(reading).value)

    columns = [
        Column(
            "tcp_share", "Over TCP (%)", lambda row: _share(row.cell.estimate("tcp_share").value), "share"
        ),
        Column("sent_dns_bytes", "DNS bytes", partial(size, reading="sent_dns_bytes"), "bytes"),
        Column("sent_ip_bytes", "IP bytes", partial(size, reading="sent_ip_bytes"), "bytes"),
    ]
    note = "Means, for NSD over IPv4 with at most 1,232 bytes over UDP. After a truncated reply, the resolver asks again over a new TCP connection."
    return layout.table("traffic", "limits", "What the server sends per query", note, columns)


def _near(layout: Layout, answers: dict[str, str]) -> ReportTable:
    lines = []
    for row in layout.rows:
        evidence = _evidence(row)
        for id_, head in answers.items():
            ranges = {str(limit): near for limit, near in evidence.near.get(id_, {}).items()}
            if id_ in evidence.near_offered:
                ranges["offered"] = evidence.near_offered[id_]
            for limit, (shorter, longer) in ranges.items():
                shares = (shorter, row.cell.estimate(f"{id_}_over_{limit}").value, longer)
                answer = ReportEntry(text=head, value=id_)
                lines.append((row, [answer, words(limit), *map(_share, shares)]))
    heads = {
        "share_if_shorter": "32 bytes shorter",
        "share": "As they are",
        "share_if_longer": "32 bytes longer",
    }
    title = "How near each limit the answers stand, in percent over it"
    note = "Other names or a cookie easily change an answer by 32 bytes."
    columns = headings({"answer": "Answer", "limit": "Limit"}) + headings(heads, "share")
    return layout.listing("near-limit", "limits", title, note, columns, lines, is_detail=True)


def _spread(layout: Layout, answers: dict[str, str]) -> ReportTable:
    lines = []
    for row in layout.rows:
        for id_, head in answers.items():
            if count := row.cell.estimate(f"{id_}_count").value:
                sizes = (_size(row.cell.estimate(f"{id_}_{name}_bytes").value) for name in STATISTICS)
                lines.append((row, [ReportEntry(text=head, value=id_), figure(count), *sizes]))
    title, note = "Spread of each kind of answer", "Sizes are in bytes."
    columns = headings({"answer": "Answer"}) + headings({"count": "Count"}, "count")
    columns += headings({f"{name}_bytes": word.capitalize() for name, word in STATISTICS.items()}, "bytes")
    return layout.listing("spread", "overview", title, note, columns, lines, is_detail=True)


def _most_asked(layout: Layout) -> ReportTable:
    lines = []
    for row in layout.rows:
        for asked in _evidence(row).most_asked[:MOST_ASKED]:
            texts = (
                asked.name,
                f"{asked.type} {asked.options or ''}".strip(),
                asked.kind or "outside the zone",
            )
            lines.append((row, [*map(words, texts), figure(asked.count), _size(asked.bytes)]))
    title = "The most frequent queries"
    note = f"Up to {MOST_ASKED} of the query file, with the size of each answer."
    columns = headings({"name": "Name", "type": "Type", "answer": "Answer"})
    columns += headings({"count": "Asked"}, "count") + headings({"bytes": "Bytes"}, "bytes")
    return layout.listing("most-asked", "limits", title, note, columns, lines, is_detail=True)


def _chart(
    layout: Layout, answers: dict[str, str], id_: str, view: str, title: str, reading: str
) -> ReportChart:
    is_size = reading.endswith("_bytes")
    others = [key for key in layout.keys if key != "algorithm"]
    bars = [
        bar(row, head, row.label(others), row.cell.estimate(f"{answer}_{reading}"), 1 if is_size else 100)
        for answer, head in answers.items()
        for row in layout.rows
    ]
    for each in bars if not is_size else []:
        each.text = each.text if each.value is None else _percent(each.value / 100)
    return ReportChart(
        id=id_,
        view=view,
        title=title,
        axis="bytes" if is_size else "% of answers",
        marks=[ReportMark(value=_DATAGRAM_BYTES, label="1,232 bytes")] if is_size else [],
        bars=bars,
    )
