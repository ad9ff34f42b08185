"""Draws a report's charts: grouped bars, with a panel beneath another and a hatch per series."""

import math
from collections.abc import Sequence
from pathlib import Path

import matplotlib as mpl
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.ticker import FuncFormatter

from pqlab.analysis.charts import HATCHES, MARKER, STYLE, colour_of, save_chart
from pqlab.analysis.report import Report, ReportBar, ReportChart
from pqlab.analysis.report_files import MAX_PAGES
from pqlab.analysis.statistics import show_figure

_PANELS_PER_PAGE = 6
_BARS_PER_PANEL = 150
_SHAPES = "osD^vP<>X*"
_NO_ALGORITHM = "#FFFFFF"
_BACKING = {"facecolor": "white", "edgecolor": "none", "pad": 0.5}
_EDGE = "#333333"


def pages_of(chart: ReportChart) -> list[list[tuple[str, list[ReportBar]]]]:
    """Each page's panels. One with too many bars to read goes on in the next."""
    grouped: dict[str, list[ReportBar]] = {}
    for bar in chart.bars:
        grouped.setdefault(bar.panel, []).append(bar)
    panels = [
        (title, bars[start : start + _BARS_PER_PANEL])
        for title, bars in grouped.items()
        if any(bar.value is not None for bar in bars)
        for start in range(0, len(bars), _BARS_PER_PANEL)
    ]
    return [panels[start : start + _PANELS_PER_PAGE] for start in range(0, len(panels), _PANELS_PER_PAGE)]


def write_report_charts(folder: Path, name: str, report: Report) -> None:
    with mpl.rc_context(STYLE):
        for chart in report.charts:
            for number, page in enumerate(pages_of(chart)[:MAX_PAGES], 1):
                save_chart(draw(chart, page, name), folder, chart.id, number)


def draw(chart: ReportChart, page: Sequence[tuple[str, list[ReportBar]]], name: str) -> Figure:
    series = list({bar.series: 0 for _, bars in page for bar in bars if bar.series})
    most = max(len(bars) + len({bar.group for bar in bars}) for _, bars in page)
    figure = Figure(figsize=(max(8, 1.5 + 0.16 * most), 1 + 2.7 * len(page)), layout="constrained")
    figure.suptitle(f"{name[:60]}: {chart.title}", fontweight="bold")
    for axes, (title, bars) in zip(figure.subplots(len(page), squeeze=False)[:, 0], page, strict=True):
        _panel(axes, chart, bars, series)
        axes.set_title(title[:110], loc="left", fontsize=9, fontweight="bold")
        for mark in (each for each in chart.marks if each.panel in (None, title)):
            axes.axhline(mark.value, **MARKER)
            place = {"xycoords": ("axes fraction", "data"), "xytext": (3, 0), "textcoords": "offset points"}
            axes.annotate(mark.label, (1, mark.value), va="center", fontsize=8, **place)
    handles = [
        Line2D([], [], marker=_SHAPES[index % len(_SHAPES)], color=_EDGE, fillstyle="none", linestyle="")
        if chart.logarithmic
        else Patch(facecolor="white", edgecolor=_EDGE, hatch=HATCHES[index % len(HATCHES)], linewidth=0.5)
        for index in range(len(series))
    ]
    labels = [f" {label[:50]}" for label in series]
    if any(bar.standard_error for _, bars in page for bar in bars):
        handles.append(Line2D([], [], marker="|", markersize=10, color="black", linestyle=""))
        labels.append("± standard error")
    if handles:
        figure.legend(handles, labels, loc="outside lower center", ncols=min(4, len(labels)), frameon=False)
    return figure


def _panel(axes: Axes, chart: ReportChart, bars: list[ReportBar], series: list[str]) -> None:
    groups: dict[str, list[ReportBar]] = {}
    for bar in bars:
        groups.setdefault(bar.group, []).append(bar)
    width, crowded = 0.8 / max(map(len, groups.values())), len(bars) > 16
    for centre, own in enumerate(groups.values()):
        for place, bar in enumerate(own):
            x = centre + (place - (len(own) - 1) / 2) * width
            _bar(axes, chart, bar, x, width, series.index(bar.series) if bar.series else 0, crowded)
    slanted = {"rotation": 35, "ha": "right"} if sum(map(len, groups)) > 70 else {}
    axes.set_xticks(range(len(groups)), [group[:40] for group in groups], **slanted)  # type: ignore[arg-type]
    # A lone group keeps the width that it would have among three.
    spare = 0.6 + max(0, 3 - len(groups)) / 2
    axes.set_xlim(-spare, len(groups) - 1 + spare)
    axes.set_ylabel(chart.axis)
    axes.margins(y=0.3 if crowded else 0.15)
    if chart.logarithmic:
        axes.set_yscale("log")
        # Whole decades, or a narrow range would have no labelled tick.
        low, high = map(math.log10, axes.get_ylim())
        axes.set_ylim(10.0 ** math.floor(low), 10.0 ** math.ceil(high))
        axes.yaxis.set_minor_formatter(FuncFormatter(lambda *_: ""))
        axes.grid(axis="y", color="#EEEEEE")
        axes.set_axisbelow(True)
    axes.yaxis.set_major_formatter(FuncFormatter(lambda value, _: show_figure(value)))
    axes.spines[["top", "right"]].set_visible(False)


def _bar(
    axes: Axes, chart: ReportChart, bar: ReportBar, x: float, width: float, index: int, crowded: bool
) -> None:
    words = {
        "xytext": (0, 5),
        "textcoords": "offset points",
        "ha": "center",
        "va": "bottom",
        "bbox": _BACKING,
        "fontsize": 7.5,
    }
    if bar.value is None:
        axes.annotate(bar.text, (x, 0), xycoords=("data", "axes fraction"), rotation=90, **words)  # type: ignore[arg-type]
        return
    look = {
        "color": colour_of(bar.algorithm) if bar.algorithm else _NO_ALGORITHM,
        "edgecolor": _EDGE,
        "linewidth": 0.5,
    }
    # A bar must start at zero, which a logarithmic axis lacks.
    if chart.logarithmic:
        axes.scatter(x, bar.value, marker=_SHAPES[index % len(_SHAPES)], s=40, **look)  # type: ignore[arg-type]
    else:
        axes.bar(x, bar.value, width, hatch=HATCHES[index % len(HATCHES)], **look)  # type: ignore[arg-type]
    if bar.standard_error:
        axes.errorbar(x, bar.value, bar.standard_error, color="black", linewidth=1, capsize=2)
    axes.annotate(bar.text, (x, bar.value + (bar.standard_error or 0)), rotation=90 * crowded, **words)  # type: ignore[arg-type]
