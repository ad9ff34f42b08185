"""Ranks the values of an axis named `approach`, within each combination of the other axes."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from pqlab.analysis.changes import NEGLIGIBLE, Figure, figure_of
from pqlab.analysis.figures import Estimate
from pqlab.analysis.links import has_paths
from pqlab.analysis.report import Report, ReportColumn, ReportedCell, ReportEntry
from pqlab.analysis.standings import APPROACH_AXIS, shortfall
from pqlab.analysis.statistics import show_figure
from pqlab.kinds.layout import MISSING, REPETITIONS, Layout, Row, figure, words
from pqlab.kinds.resolution.matrix_layout import Shown, bar_chart, leaf_algorithm
from pqlab.kinds.resolution.ranks import ranks
from pqlab.kinds.resolution.traffic_noise import margins

VIEW = "Ranking"
_BYTES = Shown("upstream_bytes", "Bytes")
_AMPLIFICATION = Shown("unproved_amplification", "Unproved amplification")
_NOTE = (
    "Per query, with the 95% interval across n repetitions where it shows. Bytes are both ways between resolver and "
    "servers. Amplification counts only what goes to an address that "
    "no handshake or cookie has proved. A rank is one more than the number of approaches that a comparison calls "
    f"lower, by over {NEGLIGIBLE:.0%}. What cannot be told apart shares a rank, as latency does with one repetition."
)


@dataclass(frozen=True)
class _Rules:
    # Rows are in order of the first one's rank, and then of the others'.
    criteria: dict[str, Shown]
    ranks_shortfalls: bool
    note: str


_ON_ONE_PATH = _Rules(
    {
        "latency": Shown("latency_p50_ms", "Median latency (ms)"),
        "bytes": _BYTES,
        "cpu": Shown("total_cpu_ms", "CPU (ms)"),
        "amplification": _AMPLIFICATION,
    },
    ranks_shortfalls=False,
    note="CPU is that of resolver, servers and sidecars. "
    "One that fell back, or gave an answer that was not secure, has no rank.",
)
# Nearly every approach falls back or fails on some path, and the median is that of the good ones.
_ON_MANY_PATHS = _Rules(
    {
        "unanswered": Shown("unanswered_share", "Unanswered (%)", 100),
        "latency": Shown("latency_mean_ms", "Mean latency (ms)"),
        "tail": Shown("latency_p99_ms", "p99 (ms)"),
        "bytes": _BYTES,
        "amplification": _AMPLIFICATION,
    },
    ranks_shortfalls=True,
    note="The servers have paths of their own, so fallbacks count as part of an approach. "
    "The mean leaves out unanswered queries, which therefore order the rows first.",
)


def ranking_report(every: Sequence[ReportedCell]) -> Report:
    """Empty without that axis."""
    groups: dict[tuple[tuple[str, str], ...], list[Row]] = {}
    for cell in (cell for cell in every if APPROACH_AXIS in cell.labels):
        others = {key: text for key, text in cell.labels.items() if key != APPROACH_AXIS}
        groups.setdefault(tuple(others.items()), []).append(
            Row(cell, others | {APPROACH_AXIS: cell.labels[APPROACH_AXIS]})
        )
    rows = [row for group in groups.values() for row in group]
    rules = _ON_MANY_PATHS if all(has_paths(row.cell.settings) for row in rows) else _ON_ONE_PATH
    layout = Layout(rows, list(rows[0].facets) if rows else [], {})
    columns = [ReportColumn(id="algorithm", head="Algorithm"), REPETITIONS.heading]
    columns.append(ReportColumn(id="secure_share", head="Secure", unit="share"))
    for name, shown in rules.criteria.items():
        columns += [shown.column.heading, ReportColumn(id=f"{name}_rank", head="#", unit="count")]
    lines = (line for group in groups.values() for line in _lines(group, rules))
    table = layout.listing("ranking", VIEW, "Approaches, ranked", f"{_NOTE} {rules.note}", columns, lines)
    # A share that is often zero has no place on a logarithmic axis.
    charted = {name: shown for name, shown in rules.criteria.items() if name != "unanswered"}
    charts = [bar_chart(f"ranking-{name}", VIEW, layout, shown) for name, shown in charted.items()]
    return Report(tables=[table], charts=[chart.model_copy(update={"logarithmic": True}) for chart in charts])


def _secure_share(cell: ReportedCell) -> float | None:
    return cell.figures.secure / cell.figures.queries if cell.figures and cell.figures.queries else None


def _ranked_figure(cell: ReportedCell, metric_id: str, rules: _Rules) -> Figure | None:
    if not cell.figures or (shortfall(cell.figures, cell.settings) and not rules.ranks_shortfalls):
        return None
    return figure_of(cell.figures, margins(cell.settings, cell.figures), metric_id)


def _lines(group: Sequence[Row], rules: _Rules) -> Iterator[tuple[Row, list[ReportEntry]]]:
    by_criterion = [
        ranks([_ranked_figure(row.cell, shown.id, rules) for row in group])
        for shown in rules.criteria.values()
    ]
    placed = sorted(
        zip(group, zip(*by_criterion, strict=True), strict=True),
        key=lambda pair: [rank or len(group) + 1 for rank in pair[1]],
    )
    for row, own in placed:
        share = _secure_share(row.cell)
        secure = figure(share, lambda value: f"{show_figure(value * 100)}%")
        secure.tone = None if share in (1, None) else "bad"
        entries = [words(leaf_algorithm(row.cell)), REPETITIONS.entry(row), secure]
        for shown, rank, every in zip(rules.criteria.values(), own, by_criterion, strict=True):
            wins = rank == 1 and any(other and other > 1 for other in every)
            place = ReportEntry(text=str(rank or MISSING), value=rank, tone="good" if wins else None)
            entries += [_with_interval(shown.of(row.cell), shown.scale), place]
        yield row, entries


def _with_interval(estimate: Estimate, scale: float) -> ReportEntry:
    def show(value: float) -> str:
        return show_figure(value * scale)

    entry, low, high = figure(estimate.value, show), estimate.low, estimate.high
    if low is not None and high is not None and show(low) != show(high):
        entry.text += f" ({show(low)}–{show(high)})"
    if estimate.no_value:
        entry.text = str(estimate.no_value)
    entry.standard_error = estimate.standard_error
    return entry
