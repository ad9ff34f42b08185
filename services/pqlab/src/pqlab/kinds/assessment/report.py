"""The tables and charts of an assessment. The handout takes its own from here."""

from collections.abc import Callable, Sequence

from pqlab.analysis.report import Report, ReportChart, ReportedCell, ReportEntry, ReportMark, ReportTable
from pqlab.analysis.statistics import show_figure
from pqlab.kinds.assessment import amounts
from pqlab.kinds.assessment.case import Case, layout_of
from pqlab.kinds.assessment.settings import LONGER_BYTES, READINGS
from pqlab.kinds.assessment.verdict import LIMITS, TONES, Grade, Limit
from pqlab.kinds.layout import Column, Layout, Row, bar, figure, words

_MARKS = {Grade.OVER: " ▲", Grade.CLOSE: " ≈"}
MARKS_NOTE = "Marks: ▲ over the limit; ≈ borderline; ≤ at most."


def report(cells: Sequence[ReportedCell]) -> Report:
    layout = layout_of(cells)
    return Report(
        tables=[
            _verdicts(layout),
            _answers(layout),
            _publishing(layout),
            _serving(layout),
            _everything(layout),
        ],
        charts=[
            _chart(layout, "tcp-share", "traffic", "Queries that need TCP", "% of queries", "tcp_share", 100),
            _chart(
                layout, "bandwidth", "traffic", "What one name server sends", "Mbit/s", "bandwidth_mbit_s"
            ),
            _chart(
                layout,
                "publishing-time",
                "publishing",
                "Time to publish the whole zone",
                "seconds",
                "publish_s",
            ),
            _chart(layout, "transfer-size", "publishing", "A full zone transfer", "MB", "axfr_bytes", 1e-6),
            _chart(
                layout, "server-cpu", "serving", "The name server's CPU", "µs per query", "cpu_per_query_us"
            ),
        ],
    )


def verdict_entry(row: Row) -> ReportEntry:
    if not row.cell.readings:
        return words(row.cell.status, "quiet")
    grade = Case(row).verdict.grade
    return words(str(grade), TONES[grade])


def limited(limit: Limit) -> Column:
    """A figure, marked if it is over its limit or near it."""

    def entry(row: Row) -> ReportEntry:
        case = Case(row)
        shown, grade = figure(case.value(limit.reading), limit.show), case.verdict.grade_of(limit)
        if shown.value is not None and case.verdict.is_upper_bound(limit):
            shown.text = f"≤\N{NO-BREAK SPACE}{shown.text}"
        if grade in _MARKS:
            shown.text += _MARKS[grade].replace(" ", "\N{NO-BREAK SPACE}")
            shown.tone = TONES[grade]
        return shown

    return Column(limit.reading, limit.head, entry, READINGS[limit.reading].unit)


def _column(reading: str, head: str, show: Callable[[float], str] = show_figure) -> Column:
    return Column(reading, head, lambda row: figure(Case(row).value(reading), show), READINGS[reading].unit)


def _verdicts(layout: Layout) -> ReportTable:
    note = layout.shared
    if first := next((Case(row) for row in layout.rows if row.cell.readings), None):
        bounds = (
            f"{limit.name} {first.verdict.show_bound(limit)}"
            + (" (assumed)" if first.verdict.is_assumed(limit) else "")
            for limit in LIMITS
        )
        rate = show_figure(first.value("queries_per_second") or 0)
        note += f"At {rate} queries a second. Limits: {'; '.join(bounds)}. {MARKS_NOTE} "
        note += "Times, memory and cores are estimates. "
        if first.facts and first.facts.traffic.source == "assumed":
            note += "There was no capture, so the mix of queries is assumed."
    columns = [Column("verdict", "Verdict", verdict_entry), *map(limited, LIMITS)]
    return layout.table("verdicts", "overview", "Against the limits", note.strip(), columns)


def _answers(layout: Layout) -> ReportTable:
    columns = [
        _column("referral_bytes", "Referral"),
        _column("positive_bytes", "Positive"),
        _column("nxdomain_bytes", "NXDOMAIN"),
        _column("dnskey_bytes", "DNSKEY"),
        _column("sent_ip_bytes", "Sent per query"),
        _column("tcp_share", "Over TCP", amounts.percent),
        _column("tcp_share_if_longer", f"Over TCP if {LONGER_BYTES} bytes longer", amounts.percent),
    ]
    note = (
        "The median size of each kind of answer, with DNSSEC records. A referral points to a delegated zone, a positive "
        "answer holds the records asked for, NXDOMAIN says that a name does not exist, and DNSKEY holds the zone's keys. "
        "An answer over 1,232 bytes needs TCP, unless it is a referral that fits once some servers' addresses are left out. "
        "The last three columns cover all queries. Their bytes include packet headers and retries over TCP."
    )
    return layout.table("answers", "traffic", "Answers, in bytes", note, columns, is_detail=True)


def _publishing(layout: Layout) -> ReportTable:
    columns = [
        _column("sign_s", "Sign", amounts.time),
        _column("verify_s", "Verify", amounts.time),
        _column("transfer_s", "Transfer", amounts.time),
        _column("resign_s", "Re-sign after a day", amounts.time),
        _column("axfr_bytes", "Full transfer (AXFR)", amounts.storage),
        _column("ixfr_bytes", "A day's changes (IXFR)", amounts.storage),
    ]
    note = "Times are estimates. The first three are for the whole zone, and add up to the time to publish."
    return layout.table("publishing", "publishing", "Signing and transfers", note, columns, is_detail=True)


def _serving(layout: Layout) -> ReportTable:
    columns = [
        _column("cpu_per_query_us", "CPU per query (µs)", amounts.rough),
        _column("highest_rate_at_least", "Queries a second on one core, at least", amounts.rough),
        _column("memory_bytes", "Memory", amounts.storage),
        _column("open_connections", "Open connections", amounts.rough),
        _column("served_tcp_share", "Over TCP, measured", amounts.percent),
        _column("served_ip_bytes", "Bytes per query, measured"),
    ]
    note = (
        "A query costs less CPU at the highest rate than at the rate of the first column. "
        "Connections are scaled to the zone's rate of queries, and memory to the whole zone. "
        "The last two columns check the computed figures. They can differ a little, since the server got only a sample of the queries."
    )
    served = layout.where(lambda row: row.cell.values("cpu_per_query_us"))
    return served.table("serving", "serving", "One name server", note, columns, is_detail=True)


# What the columns of assessment.csv mean that are no readings.
CASE_COLUMNS = {
    "algorithm": "The case's algorithm.",
    "denial": "The case's denial: how the zone proves that a name is missing.",
    "today": "`yes` for the case that stands for the zone as it is signed today.",
    "verdict": "Whether the case stays within your limits.",
}


def _everything(layout: Layout) -> ReportTable:
    """`assessment.csv`."""

    def column(id_: str) -> Column:
        return _column(id_, READINGS[id_].heading, lambda value: show_figure(value * READINGS[id_].scale))

    columns = [
        Column("today", "Today", lambda row: words("yes" if Case(row).is_today else "no")),
        Column("verdict", "Verdict", verdict_entry),
        *map(column, READINGS),
    ]
    return layout.table("assessment", "all figures", "Every figure", layout.shared, columns, is_detail=True)


def _chart(
    layout: Layout, id_: str, view: str, title: str, axis: str, reading: str, scale: float = 1
) -> ReportChart:
    others = [key for key in layout.keys if key != "algorithm"]
    bars = [bar(row, "", row.label(others), row.cell.estimate(reading), scale) for row in layout.rows]
    is_time = READINGS[reading].unit == "s"
    for each in bars:
        if is_time and each.value is not None:
            each.text = amounts.time(each.value)
    return ReportChart(
        id=id_,
        view=view,
        title=title,
        axis=axis,
        logarithmic=is_time,
        marks=_limit_marks(layout, reading, scale, max((each.value or 0 for each in bars), default=0)),
        bars=bars,
    )


def _limit_marks(layout: Layout, reading: str, scale: float, longest: float) -> list[ReportMark]:
    """A limit far beyond every bar would squeeze them to nothing."""
    verdicts = [Case(row).verdict for row in layout.rows if row.cell.readings]
    shown = {
        bound * scale: verdict.show_bound(limit)
        for verdict in verdicts
        for limit, bound in verdict.bounds.items()
        if limit.reading == reading and bound and bound * scale <= 2 * longest
    }
    return [ReportMark(value=value, label=f"limit of {text}") for value, text in shown.items()]
