"""The comparison that a run prints."""

from collections.abc import Iterable, Sequence

from rich import box
from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

from pqlab.analysis.cells import CellResult
from pqlab.analysis.statistics import NoFigure, Summary, show_figure

_HEADINGS = [
    "secure",
    "failed",
    "p50\nms",
    "p95\nms",
    "round\ntrips",
    "packets\nout/in",
    "bytes\nout/in",
    "used",
]
_BUSY = "This machine was too busy for some trials: stop other programs and run again, or raise measurement.tolerance."
_NO_FIGURE = {NoFigure.AMONG_FAILURES: "failed", NoFigure.TOO_FEW: "too few"}


def _figure(value: float | NoFigure | None) -> str:
    if isinstance(value, NoFigure):
        return _NO_FIGURE[value]
    return "-" if value is None else show_figure(value)


def _figures(summary: Summary) -> list[str]:
    share = summary.delivery_used_share
    return [
        f"{summary.secure}/{summary.queries}",
        f"{summary.failed}" + (f" +{summary.bogus} bogus" if summary.bogus else ""),
        _figure(summary.latency_p50_ms),
        _figure(summary.latency_p95_ms),
        _figure(summary.upstream_round_trips),
        f"{_figure(summary.upstream_tx_packets)}/{_figure(summary.upstream_rx_packets)}",
        f"{_figure(summary.upstream_tx_bytes)}/{_figure(summary.upstream_rx_bytes)}",
        "-" if share is None else f"{_figure(share * 100)}%",
    ]


def _console() -> Console:
    # Never narrower than the table: a figure cut short is a wrong figure.
    return Console(width=10_000, highlight=False, markup=False, emoji=False)


def print_table(headings: Sequence[str], rows: Iterable[Sequence[object]], text_columns: int) -> None:
    """The columns after the first `text_columns` hold figures."""
    columns = [
        Column(Text(heading), justify="left" if index < text_columns else "right")
        for index, heading in enumerate(headings)
    ]
    table = Table(*columns, box=box.SIMPLE_HEAD, pad_edge=False, padding=(0, 0, 0, 1), show_edge=False)
    for row in rows:
        table.add_row(*(value if isinstance(value, Text) else Text(str(value)) for value in row))
    _console().print(table)


def print_comparison(results: list[CellResult]) -> None:
    rows = [
        [*each.labels.values(), *(_figures(each.summary) if each.summary else [each.missing[0].status])]
        for each in results
    ]
    print_table([*results[0].labels, *_HEADINGS], rows, len(results[0].labels))
    console = _console()
    console.print("\nRound trips, packets and bytes are means per query, between resolver and name servers.")
    console.print("used: the share of their answers that needed the delivery, and came by it.")
    for result in results:
        name = ", ".join(result.labels.values())
        if result.summary and result.summary.fallbacks:
            console.print(f"{name}: {result.summary.fallbacks} fallbacks; queries.csv has their reasons")


def print_missing(results: list[CellResult]) -> None:
    lines = [
        f"{', '.join(result.labels.values())} (trial {', '.join(numbers)}): {status}: {reason}"
        for result in results
        for (status, reason), numbers in _grouped(result).items()
    ]
    if any("machine_was_busy" in outcome.evidence for result in results for outcome in result.missing):
        lines += ["", _BUSY]
    if lines:
        _console().print("\n".join(["", *lines]))


def _grouped(result: CellResult) -> dict[tuple[str, str | None], list[str]]:
    groups: dict[tuple[str, str | None], list[str]] = {}
    for outcome in result.missing:
        groups.setdefault((outcome.status, outcome.reason), []).append(str(outcome.trial.number))
    return groups
