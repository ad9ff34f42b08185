"""A run's main table: answers, latency and traffic, a row per cell."""

from collections.abc import Sequence

from pqlab.analysis.metrics import Unit
from pqlab.analysis.report import ReportColumn, ReportedCell, ReportTable
from pqlab.analysis.statistics import NoFigure, show_figure
from pqlab.kinds.layout import Layout, words
from pqlab.kinds.resolution.matrix_layout import pooled

_HEADS: dict[str, Unit] = {
    "secure": "count",
    "failed": "count",
    "p50\nms": "ms",
    "p95\nms": "ms",
    "p99\nms": "ms",
    "round\ntrips": "count",
    "packets\nout/in": "count",
    "bytes\nout/in": "bytes",
    "used": "share",
}
_NO_FIGURE = {NoFigure.AMONG_FAILURES: "failed", NoFigure.TOO_FEW: "too few", None: "-"}
_NOTES = (
    "Round trips, packets and bytes are means per query, between resolver and name servers.",
    "used: the share of their answers that were too large for UDP, and came by this delivery.",
)


def comparison_table(cells: Sequence[ReportedCell]) -> ReportTable:
    layout, notes = Layout.by_labels(cells), list(_NOTES)
    for cell in cells:
        if cell.figures and (per_query := pooled(cell, "fallbacks_per_query").value):
            name, count = ", ".join(cell.labels.values()), round(per_query * cell.figures.queries)
            notes.append(f"{name}: {count} fallbacks; queries.csv has their reasons")
    columns = [ReportColumn(id=head, head=head, unit=unit) for head, unit in _HEADS.items()]
    lines = ((row, map(words, _texts(row.cell))) for row in layout.rows)
    return layout.listing("comparison", "overview", "", "\n".join(notes), columns, lines)


def _texts(cell: ReportedCell) -> list[str]:
    if not (figures := cell.figures):
        return [cell.status]

    def shown(metric: str) -> str:
        estimate = pooled(cell, metric)
        return _NO_FIGURE[estimate.no_value] if estimate.value is None else show_figure(estimate.value)

    used = pooled(cell, "delivery_used_share").value
    return [
        f"{figures.secure}/{figures.queries}",
        f"{figures.failed} +{figures.bogus} bogus" if figures.bogus else str(figures.failed),
        shown("latency_p50_ms"),
        shown("latency_p95_ms"),
        shown("latency_p99_ms"),
        shown("upstream_round_trips"),
        f"{shown('upstream_tx_packets')}/{shown('upstream_rx_packets')}",
        f"{shown('upstream_tx_bytes')}/{shown('upstream_rx_bytes')}",
        "-" if used is None else f"{show_figure(used * 100)}%",
    ]
