"""What each side computes for a query, where a run compares online signing with the rest."""

from collections.abc import Sequence

from pqlab.analysis.report import Report, ReportedCell, ReportTable
from pqlab.kinds.resolution.matrix_layout import Shown, bar_chart, figure_grid

VIEW = "Operations"
_SERVER_CPU = Shown("server_sidecars_cpu_ms", "Servers' sidecars: CPU (µs)", 1e3)
_SHOWN = [
    Shown("server_signatures_per_query", "Server: sign"),
    Shown("server_decapsulations_per_query", "decap"),
    Shown("server_key_derivations_per_query", "KDF"),
    Shown("server_macs_per_query", "MAC"),
    Shown("server_sidecars_cpu_ms", "CPU (µs)", 1e3),
    Shown("validations_per_query", "Resolver: verify"),
    Shown("resolver_encapsulations_per_query", "encap"),
    Shown("resolver_key_derivations_per_query", "KDF"),
    Shown("resolver_macs_per_query", "MAC"),
    Shown("resolver_host_cpu_ms", "CPU (µs)", 1e3),
]
_MOST_ROWS_PRINTED = 24


def operations_report(every: Sequence[ReportedCell]) -> Report:
    """Empty unless a zone is signed online."""
    settings = (each for cell in every for each in cell.settings.items())
    online = any(key.rpartition(".")[2] == "signing" and text == "online" for key, text in settings)
    cells = every if online else []
    columns, rows = figure_grid(cells, _SHOWN)
    table = ReportTable(
        id="operations",
        view=VIEW,
        title="Cryptographic operations per query",
        note="Counted where they happen. CPU is per answer: the servers' sidecars, and the resolver with its own.",
        columns=columns,
        rows=rows,
        is_detail=len(rows) > _MOST_ROWS_PRINTED,
    )
    labelled = [cell for cell in cells if cell.labels]
    return Report(tables=[table], charts=[bar_chart("operations-cpu", VIEW, labelled, _SERVER_CPU)])
