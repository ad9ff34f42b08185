"""What a workload at a rate cost, and how far a ramp came."""

from collections.abc import Sequence

from pydantic import TypeAdapter, ValidationError

from pqlab.analysis.report import Report, ReportColumn, ReportedCell, ReportEntry, ReportTable
from pqlab.kinds.layout import MISSING, figure, words
from pqlab.kinds.resolution.matrix_layout import Shown, bar_chart, figure_grid, label_columns, label_entries
from pqlab.measure.step import Limit, RampResult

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
    ramps = [cell for cell in cells if "ramp.p99" in cell.settings]
    upstream = "TCP, connections and amplification are between resolver and name servers."
    limited = "A highest rate counts only where a part under test used a whole core and had it to itself, in every repetition."
    grids = {
        ("load", "Traffic and cache", f"{upstream} {_ERRORS}"): figure_grid(cells, _TRAFFIC),
        (
            "load-parts",
            "CPU per answer, and memory",
            f"Over the measured phase alone. {_ERRORS}",
        ): figure_grid(cells, _COSTS),
        ("ramp", "Ramp", f"{limited} The limit and cause are the first repetition's."): figure_grid(
            ramps,
            [_HELD, Shown("ramp_highest_per_second", "Highest rate (queries/s)")],
            (ReportColumn(id="limit", head="Limit"), _limit),
            (
                ReportColumn(id="cause", head="Cause"),
                lambda cell: words(ramp.cause if (ramp := _ramp(cell)) else MISSING),
            ),
        ),
    }
    tables = [
        ReportTable(id=id_, view=VIEW, title=title, note=note, columns=columns, rows=rows)
        for (id_, title, note), (columns, rows) in grids.items()
    ]
    charted = {"load-cpu": _HOST_CPU, "load-validations": _VALIDATIONS, "load-cache": _CACHE, "ramp": _HELD}
    charts = [bar_chart(id_, VIEW, cells, shown) for id_, shown in charted.items()]
    return Report(tables=[*tables, _steps(ramps)], charts=charts)


def _ramp(cell: ReportedCell) -> RampResult | None:
    """An imported run's evidence may hold anything."""
    try:
        return _RAMP.validate_python(cell.evidence.get("ramp"))
    except ValidationError:
        return None


def _limit(cell: ReportedCell) -> ReportEntry:
    if not (ramp := _ramp(cell)):
        return words(MISSING)
    return ReportEntry(
        text=ramp.limit, value=ramp.limit, tone="good" if ramp.limit is Limit.SATURATED else "caution"
    )


def _steps(cells: Sequence[ReportedCell]) -> ReportTable:
    columns = [
        ReportColumn(id="verdict", head="Verdict"),
        ReportColumn(id="cause", head="Cause"),
        ReportColumn(id="per_second", head="Asked (queries/s)", unit="per_s"),
        ReportColumn(id="sent_per_second", head="Sent (queries/s)", unit="per_s"),
        ReportColumn(id="latency_p99_ms", head="p99 (ms)", unit="ms"),
        ReportColumn(id="cores", head="CPU-seconds per second of sending", unit="count"),
    ]
    rows = [
        [
            *label_entries(cell),
            words(step.limit or "held"),
            words(step.cause or ""),
            *map(figure, (step.per_second, step.sent_per_second, step.p99_ms)),
            figure(sum(step.cores.values()) if step.cores else None),
        ]
        for cell in cells
        if (ramp := _ramp(cell))
        for step in ramp.steps
    ]
    note = (
        "Of each cell's first repetition, in the order tried. A p99 that falls among failures has no figure."
    )
    return ReportTable(
        id="ramp-steps",
        view=VIEW,
        title="Steps of the ramp",
        note=note,
        columns=label_columns(cells) + columns,
        rows=rows,
        is_detail=True,
    )
