"""Bar charts of latency and bytes: a colour per algorithm and a hatch per delivery, the same in every run."""

from collections.abc import Callable
from pathlib import Path

import matplotlib as mpl
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from pqlab.catalogue import load_catalogue
from pqlab.experiment.levels import plan_zones
from pqlab.results.cells import CellResult
from pqlab.results.statistics import NoFigure

_ROWS_PER_PAGE = 40
_MAX_PAGES = 10
# Okabe and Ito's colours, safe for colour-blind readers, by the start of the algorithm's identifier.
_COLOURS = {
    "rsa": "#999999",
    "ec": "#56B4E9",
    "ed": "#0072B2",
    "ml-dsa": "#E69F00",
    "dilithium": "#F0E442",
    "falcon": "#009E73",
    "sphincs": "#D55E00",
}
_OTHER_COLOUR = "#CC79A7"
_HATCHES = ["", "..", "oo", "--", "\\\\", "//", "||", "++", "xx", "**", "O", "\\|"]
_MARKER = {"color": "#555555", "linestyle": ":", "linewidth": 1, "zorder": 0}


def write_charts(folder: Path, title: str, results: list[CellResult]) -> None:
    pages = [results[start : start + _ROWS_PER_PAGE] for start in range(0, len(results), _ROWS_PER_PAGE)]
    charts: dict[str, Callable[[Figure, list[CellResult]], None]] = {"latency": _latency, "bytes": _bytes}
    # Users' text is never mathematics.
    with mpl.rc_context({"text.parse_math": False, "font.size": 9, "hatch.linewidth": 0.5}):
        for number, page in enumerate(pages[:_MAX_PAGES], 1):
            for name, draw in charts.items():
                figure = Figure(figsize=(9, 1.4 + 0.3 * len(page)), layout="constrained")
                figure.suptitle(title[:90], fontweight="bold")
                draw(figure, page)
                stem = name if number == 1 else f"{name}-{number}"
                for suffix in ("png", "svg"):
                    figure.savefig(folder / f"{stem}.{suffix}", dpi=130)


def _bars(
    axes: Axes, results: list[CellResult], values: list[float | NoFigure | None], ends: list[float]
) -> None:
    """`ends` is how far each row's other marks reach; its figure is written beyond them."""
    deliveries = [delivery.id for delivery in load_catalogue().deliveries]
    for row, (result, value, end) in enumerate(zip(results, values, ends, strict=True)):
        if isinstance(value, float):
            leaf = plan_zones(result.cell.settings)[-1]
            colour = next(
                (c for start, c in _COLOURS.items() if leaf.algorithm.startswith(start)), _OTHER_COLOUR
            )
            hatch = _HATCHES[deliveries.index(leaf.delivery) % len(_HATCHES)]
            axes.barh(row, value, height=0.7, color=colour, hatch=hatch, edgecolor="#333333", linewidth=0.5)
            text = f"{value:,.0f}" if value >= 100 else f"{value:.3g}"
        else:
            text = str(value or result.missing[0].status)
        if (summary := result.summary) and (lost := summary.failed + summary.bogus):
            text += f" ({lost / summary.queries:.1%} failed)"
        place = (max(end, value) if isinstance(value, float) else 0, row)
        backing = {"facecolor": "white", "edgecolor": "none", "pad": 0.5}
        axes.annotate(text, place, xytext=(6, 0), textcoords="offset points", va="center", bbox=backing)
    axes.set_yticks(range(len(results)), [" · ".join(result.labels.values())[:70] for result in results])
    axes.set_ylim(len(results) - 0.5, -0.5)
    axes.set_xlim(0, axes.get_xlim()[1] * 1.12)
    axes.spines[["top", "right"]].set_visible(False)


def _latency(figure: Figure, results: list[CellResult]) -> None:
    axes = figure.subplots()
    tails = [result.summary.latency_p95_ms if result.summary else None for result in results]
    marks = [(tail, row) for row, tail in enumerate(tails) if isinstance(tail, float)]
    axes.plot([tail for tail, _ in marks], [row for _, row in marks], "k|", markersize=12)
    medians = [result.summary.latency_p50_ms if result.summary else None for result in results]
    _bars(axes, results, medians, [tail if isinstance(tail, float) else 0 for tail in tails])
    label = "latency at the client (ms); bar: median, tick: 95th percentile"
    delays = {
        result.cell.settings.link_to(name).delay_us for result in results for name in ("client", "leaf")
    }
    if len(delays) == 1 and (round_trip_ms := delays.pop() / 500) and axes.get_xlim()[1] < 30 * round_trip_ms:
        for multiple in range(1, 1 + int(axes.get_xlim()[1] / round_trip_ms)):
            axes.axvline(multiple * round_trip_ms, **_MARKER)  # type: ignore[arg-type]
        label += f", dotted: round trips of {round_trip_ms:g} ms"
    axes.set_xlabel(label)


def _bytes(figure: Figure, results: list[CellResult]) -> None:
    received, sent = figure.subplots(1, 2, sharey=True, width_ratios=[2, 1])
    received.axvline(1232, **_MARKER)
    for axes, field, label in (
        (received, "upstream_rx_bytes", "bytes that the resolver receives per query; dotted: 1,232"),
        (sent, "upstream_tx_bytes", "bytes that it sends"),
    ):
        _bars(axes, results, [getattr(result.summary, field, None) for result in results], [0] * len(results))
        axes.set_xlabel(label)
