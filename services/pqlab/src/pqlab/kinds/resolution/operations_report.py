"""What each side computes for a query, where a run compares online signing with the rest."""

from collections.abc import Sequence

from pqlab.analysis.report import Report, ReportedCell
from pqlab.kinds.layout import Layout
from pqlab.kinds.resolution.matrix_layout import Shown, bar_chart, figure_columns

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
_ONLINE = (("signing", "online"), ("denial", "compact"))


def operations_report(every: Sequence[ReportedCell]) -> Report:
    """Empty unless a zone is signed online."""
    settings = (each for cell in every for each in cell.settings.items())
    online = any((key.rpartition(".")[2], text) in _ONLINE for key, text in settings)
    layout = Layout.by_labels(every if online else [])
    title, is_long = "Cryptographic operations per query", len(layout.rows) > _MOST_ROWS_PRINTED
    note = (
        "Counted where they happen. CPU is per answer: the servers' sidecars, and the resolver with its own."
    )
    table = layout.table("operations", VIEW, title, note, figure_columns(_SHOWN), is_detail=is_long)
    return Report(tables=[table], charts=[bar_chart("operations-cpu", VIEW, layout, _SERVER_CPU)])
