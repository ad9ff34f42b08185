"""A bar for each row: of latency, of bytes, or of any other metric."""

from collections.abc import Callable, Sequence

from pqlab.analysis.charts import look
from pqlab.analysis.charts.bars import Bar, Panel, bar_chart
from pqlab.analysis.charts.chart import Chart, Value
from pqlab.analysis.charts.rows import COUNT_COLUMNS, Row, dotted_for, figure_columns
from pqlab.analysis.metrics import METRICS, Measure


def _panel(rows: Sequence[Row], metric: Measure, second: Measure | None, compared: str | None) -> Panel:
    factors = [row.factors for row in rows]
    compared = compared or look.compared_factor(factors)
    colours, bars = look.colour_order(factors, compared), []
    shown = [metric, second] if second else [metric]
    has_whiskers = any(row.plotted(metric).low is not None for row in rows)
    for row in rows:
        first, *_ = figures = [row.plotted(each) for each in shown]
        texts = [each.text for each in figures]
        # Two figures that are missing for one reason say it once.
        text = texts[0] if first.value is None and len(set(texts)) == 1 else " / ".join(texts)
        # Beside bars with whiskers, one without would look the most precise.
        if has_whiskers and first.value is not None and first.low is None:
            text += " (no interval)"
        bars.append(
            Bar(
                row.label,
                text if row.figures else "",
                first.value,
                first.low,
                first.high,
                figures[-1].value if second else None,
                warning=row.warning if row.figures else row.status,
                colour=colours.index(row.factors.get(compared or "", "")),
                hint="\n".join(figure.hint(each) for figure, each in zip(figures, shown, strict=True)),
            )
        )
    axis = metric.heading + (f"; diamond: {second.label.lower()}" if second else "")
    return Panel(bars, axis, dotted=dotted_for(metric, rows))


def _chart(
    rows: Sequence[Row], panels: list[Panel], metrics: list[Measure], title: str, name: str, width_px: int
) -> Chart:
    has_intervals = any(bar.low != bar.high for panel in panels for bar in panel.bars)
    spec = bar_chart(
        panels, f"{title}: {name}", ["whiskers: 95% interval"] if has_intervals else [], width_px
    )
    sampled = any(row.figures and row.figures.queries for row in rows)
    table: list[list[Value]] = [
        [
            row.label,
            row.missing_trials or ("ok" if row.figures else row.status),
            *(value for metric in metrics for value in row.plotted(metric).values),
            *(row.counts if sampled else []),
        ]
        for row in rows
    ]
    columns = ["Row", "Status", *(head for metric in metrics for head in figure_columns(metric))]
    return Chart(title=title, spec=spec, columns=columns + (COUNT_COLUMNS if sampled else []), rows=table)


def metric_chart(
    rows: Sequence[Row],
    name: str,
    width_px: int,
    metric: Measure,
    *,
    title: str = "",
    compared: str | None = None,
) -> Chart:
    return _chart(
        rows, [_panel(rows, metric, None, compared)], [metric], title or metric.label, name, width_px
    )


def latency_chart(rows: Sequence[Row], name: str, width_px: int) -> Chart:
    median, tail = METRICS["latency_p50_ms"], METRICS["latency_p95_ms"]
    panels = [_panel(rows, median, tail, None)]
    return _chart(rows, panels, [median, tail], "Latency at the client", name, width_px)


def bytes_chart(rows: Sequence[Row], name: str, width_px: int) -> Chart:
    metrics: list[Measure] = [METRICS["upstream_rx_bytes"], METRICS["upstream_tx_bytes"]]
    panels = [_panel(rows, metric, None, None) for metric in metrics]
    return _chart(rows, panels, metrics, "Bytes between resolver and name servers", name, width_px)


# Those that `pqlab run` draws of any run with queries.
QUERY_CHARTS: dict[str, Callable[[Sequence[Row], str, int], Chart]] = {
    "latency": latency_chart,
    "bytes": bytes_chart,
}
