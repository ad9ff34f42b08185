"""What a workload at a rate cost, and how far a ramp came."""

from collections.abc import Sequence

from pydantic import TypeAdapter

from pqlab.analysis.report import Report, ReportColumn, ReportedCell, ReportEntry, ReportTable
from pqlab.kinds.layout import MISSING, Column, Layout, Row, figure, headings, words
from pqlab.kinds.resolution.matrix_layout import Shown, bar_chart, figure_columns
from pqlab.measure.step import Bottleneck, RampResult

VIEW = "Load"
_ERRORS = "± is the standard error across n repetitions."
_VALIDATIONS = Shown("validations_per_second", "Validations per second")
_CACHE = Shown("cache_bytes", "Cache (MB)", 1e-6)
_HOST_CPU = Shown("resolver_host_cpu_ms", "CPU per answer (µs)", 1e3)
_HELD = Shown("ramp_held_per_second", "Held, at least (queries/s)")
_TRAFFIC = [
    Shown("answers_per_second", "Answers per second"),
    Shown("unanswered_share", "Unanswered (%)", 100),
    Shown("latency_p99_ms", "p99 (ms)"),
    Shown("cache_hit_share", "Cache hits (%)", 100),
    _CACHE,
    _VALIDATIONS,
    Shown("tcp_share", "Over TCP (%)", 100),
    Shown("tcp_connections_peak", "Most open connections"),
    Shown("amplification", "Amplification"),
]
_PARTS = {
    "resolver": "Resolver",
    "resolver_sidecar": "Its sidecar",
    "servers": "Servers",
    "server_sidecars": "Their sidecars",
}
_COSTS = [
    *(Shown(f"{id_}_cpu_ms", f"{part} CPU (µs)", 1e3) for id_, part in _PARTS.items()),
    *(Shown(f"{id_}_memory_bytes", f"{part} memory (MB)", 1e-6) for id_, part in _PARTS.items()),
]
_RAMP = TypeAdapter(RampResult)


def load_report(every: Sequence[ReportedCell]) -> Report:
    """Empty for cells that send one query at a time."""
    paces = {"workload.queries_per_second", "workload.replay_speed"}
    cells = [cell for cell in every if paces & cell.settings.keys()]
    layout = Layout.by_labels(cells)
    ramps = Layout.by_labels([cell for cell in cells if "ramp.p99" in cell.settings])
    upstream = f"TCP, connections and amplification are between resolver and name servers. {_ERRORS}"
    measured = f"Over the measured phase. CPU needs a trial that runs alone: set measurement.cpu. {_ERRORS}"
    tables = [
        layout.table("load", VIEW, "Traffic and cache", upstream, figure_columns(_TRAFFIC)),
        layout.table("load-parts", VIEW, "CPU per answer, and memory", measured, figure_columns(_COSTS)),
        _limits(ramps),
        _steps(ramps),
    ]
    charted = {"load-cpu": _HOST_CPU, "load-validations": _VALIDATIONS, "load-cache": _CACHE, "ramp": _HELD}
    charts = [bar_chart(id_, VIEW, layout, shown) for id_, shown in charted.items()]
    return Report(tables=tables, charts=charts)


def _ramp(row: Row) -> RampResult | None:
    return row.cell.evidence_as(_RAMP, "ramp")


def _limit(row: Row) -> ReportEntry:
    if not (ramp := _ramp(row)):
        return words(MISSING)
    return words(ramp.limit, "good" if ramp.limit is Bottleneck.SATURATED else "caution")


def _limits(layout: Layout) -> ReportTable:
    note = (
        "A highest rate counts only where a part under test used a whole core and had it to itself, in every "
        "repetition. The limit and cause are the first repetition's."
    )
    columns = [
        Column("limit", "Limit", _limit),
        Column("cause", "Cause", lambda row: words(ramp.cause if (ramp := _ramp(row)) else MISSING)),
        *figure_columns([_HELD, Shown("ramp_highest_per_second", "Highest rate (queries/s)")]),
    ]
    return layout.table("ramp", VIEW, "Ramp", note, columns)


def _steps(layout: Layout) -> ReportTable:
    columns = [
        *headings({"verdict": "Verdict", "cause": "Cause"}),
        *headings({"per_second": "Asked (queries/s)", "sent_per_second": "Sent (queries/s)"}, "per_s"),
        ReportColumn(id="latency_p99_ms", head="p99 (ms)", unit="ms"),
        ReportColumn(id="cores", head="CPU-seconds per second of sending", unit="count"),
    ]
    lines = []
    for row in layout.rows:
        for step in ramp.steps if (ramp := _ramp(row)) else []:
            cores = sum(step.cores.values()) if step.cores else None
            figures = map(figure, (step.per_second, step.sent_per_second, step.p99_ms, cores))
            lines.append((row, [words(step.limit or "held"), words(step.cause or ""), *figures]))
    note = (
        "Of each cell's first repetition, in the order tried. A p99 that falls among failures has no figure."
    )
    return layout.listing("ramp-steps", VIEW, "Steps of the ramp", note, columns, lines, is_detail=True)
