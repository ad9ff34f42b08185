"""The findings' chart."""

from findings.stored import figure
from findings.tables import fastest_first
from pqlab.analysis.charts.bars import Bar, Panel, bar_chart
from pqlab.analysis.charts.image import image_of, svg_of
from pqlab.analysis.statistics import show_figure

IMAGE = "images/findings.png"
_WIDTH_PX = 1000


def _bar(name: str, metric: str) -> Bar:
    found, failed = figure("mix", metric, name), figure("mix", "unanswered_share", name).value or 0
    warning = f"{failed:.1%} failed" if failed >= 0.001 and metric != "upstream_bytes" else ""
    return Bar(name, show_figure(found.value or 0), found.value, found.low, found.high, warning=warning)


def png() -> bytes:
    order = fastest_first()
    axes = {"latency_mean_ms": "Mean latency of answered queries (ms)", "upstream_bytes": "Bytes a query"}
    panels = [
        Panel([_bar(name, id_) for name in order], axis, logarithmic=True) for id_, axis in axes.items()
    ]
    spec = bar_chart(panels, "Each approach on internet-mix", ["whiskers: 95% interval"], _WIDTH_PX)
    return image_of(svg_of(spec), "png")
