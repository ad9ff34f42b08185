"""Ladder hits and full fetches, beside what they cost."""

from collections.abc import Sequence

from pqlab.analysis.report import Report, ReportedCell
from pqlab.kinds.layout import Layout
from pqlab.kinds.resolution.matrix_layout import Shown, bar_chart, figure_columns

VIEW = "Ladders"
_HIT_SHARE = Shown("ladder_hit_share", "Ladder hits (%)", 100)
_BYTES = Shown("upstream_rx_bytes", "Bytes received per query")
_FIGURES = [
    Shown("ladder_hits", "Ladder hits"),
    Shown("full_fetches", "Full fetches"),
    _HIT_SHARE,
    Shown("upstream_round_trips", "Round trips"),
    _BYTES,
    Shown("latency_mean_ms", "Mean latency (ms)"),
]


def ladder_report(every: Sequence[ReportedCell]) -> Report:
    """Empty for a run in which no answer was signed in Merkle Tree Ladder mode."""
    layout = Layout.by_labels(every if any(cell.values("full_fetches") for cell in every) else [])
    note = (
        "Name servers' answers in one trial. A hit needed only ladders that the resolver held; a full fetch "
        "carried a signed ladder. ± is the standard error across n repetitions."
    )
    table = layout.table("ladders", VIEW, "Ladder hits and full fetches", note, figure_columns(_FIGURES))
    charts = [
        bar_chart("ladder-hits", VIEW, layout, _HIT_SHARE),
        bar_chart("ladder-bytes", VIEW, layout, _BYTES),
    ]
    return Report(tables=[table], charts=charts)
