"""What each choice of keys cost, and which links of its chain are still classical."""

from collections.abc import Sequence

from pydantic import TypeAdapter

from pqlab.analysis.report import Report, ReportedCell, ReportEntry, ReportTable
from pqlab.experiment.keys import NONE
from pqlab.experiment.settings import LEVELS
from pqlab.kinds.layout import MISSING, Column, Layout, Row, headings, words
from pqlab.kinds.resolution.matrix_layout import Shown, bar_chart, figure_columns
from pqlab.zones.chain import ChainLink

VIEW = "Migration"
_BYTES = Shown("upstream_rx_bytes", "Bytes received per query")
_LATENCY = Shown("latency_p50_ms", "Median latency (ms)")
_COSTS = [
    _LATENCY,
    Shown("upstream_round_trips", "Round trips"),
    _BYTES,
    Shown("validations_per_query", "Validations per query"),
    Shown("post_quantum_validation_share", "Post-quantum ones (%)", 100),
]
_KEY_SETTINGS = (
    "ksk_algorithm",
    "zsk_algorithm",
    "combined_key",
    "hybrid",
    "rollover",
    "strip",
    "validation",
)
_DEFAULT_VALUES = (NONE, "false", "any-signature")
_LINKS = [(level, covers) for level in LEVELS for covers in ("keys", "data")]
_CHAIN = TypeAdapter(list[ChainLink])


def migration_report(every: Sequence[ReportedCell]) -> Report:
    """Empty for a run in which every zone has a KSK and a ZSK of the one algorithm."""
    layout = Layout.by_labels(every if any(map(_migrates, every)) else [])
    note = "Between resolver and name servers. ± is the standard error across n repetitions."
    columns = [Column("answers", "Answers", lambda row: _answers(row.cell)), *figure_columns(_COSTS)]
    costs = layout.table("migration", VIEW, "Cost of the keys", note, columns)
    charts = [
        bar_chart("migration-bytes", VIEW, layout, _BYTES),
        bar_chart("migration-latency", VIEW, layout, _LATENCY),
    ]
    return Report(tables=[costs, _grid(layout), _links(layout)], charts=charts)


def _migrates(cell: ReportedCell) -> bool:
    return any(
        (key.rpartition(".")[2] in _KEY_SETTINGS and text not in _DEFAULT_VALUES)
        or (key.endswith(".algorithm") and text != cell.settings.get("algorithm"))
        for key, text in cell.settings.items()
    )


def _answers(cell: ReportedCell) -> ReportEntry:
    if not (figures := cell.figures):
        return words(MISSING)
    counts = {word: getattr(figures, word) for word in ("secure", "insecure", "bogus", "failed")}
    text = ", ".join(word if n == figures.queries else f"{n:,} {word}" for word, n in counts.items() if n)
    if not any(key.endswith("strip") and value != NONE for key, value in cell.settings.items()):
        return words(text)
    # A failure says nothing of validation.
    if figures.secure or figures.bogus:
        text += "; stripping noticed" if figures.bogus else "; stripping unnoticed"
    return words(text, "good" if figures.bogus else "bad" if figures.secure else None)


def _chain(row: Row) -> list[ChainLink]:
    """None for a stock resolver, which cannot validate it."""
    return (row.cell.evidence_as(_CHAIN, "chain") or []) if row.cell.values("classical_links") else []


def _chain_status(links: list[ChainLink]) -> ReportEntry:
    """Of one link, in each group of zones that are signed alike."""
    if not links:
        return words(MISSING)
    classical, zones = sum(link.zones for link in links if link.classical), sum(link.zones for link in links)
    text = (
        "classical"
        if classical == zones
        else f"{classical:,} of {zones:,} classical"
        if classical
        else "post-quantum"
    )
    return words(text, "caution" if classical else "good")


def _grid(layout: Layout) -> ReportTable:
    columns = headings({f"{level}_{covers}": f"{level} {covers}" for level, covers in _LINKS})
    lines = (
        (
            row,
            [_chain_status([link for link in chain if (link.level, link.covers) == each]) for each in _LINKS],
        )
        for row in layout.rows
        if (chain := _chain(row))
    )
    note = (
        "keys: from a zone's DS to its DNSKEY set. data: from there to its other records, a child's DS included. "
        "A link is classical if the resolver would take a classical signature alone."
    )
    return layout.listing("chain", VIEW, "Chain of trust", note, columns, lines)


def _links(layout: Layout) -> ReportTable:
    heads = {
        "zone": "Zone",
        "covers": "Link",
        "trusted": "Trusted keys",
        "signed_by": "Signed by",
        "standing": "Standing",
    }
    lines = []
    for row in layout.rows:
        for link in _chain(row):
            zone = f"{link.zone} and {link.zones - 1:,} more" if link.zones > 1 else link.zone
            texts = zone, link.covers, ", ".join(link.trusted), ", ".join(link.signed_by)
            lines.append((row, [*map(words, texts), _chain_status([link])]))
    title = "Algorithms of each link"
    note = "As the zones' owners publish them, before anything is stripped."
    return layout.listing("chain-links", VIEW, title, note, headings(heads), lines, is_detail=True)
