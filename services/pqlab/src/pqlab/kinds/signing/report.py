"""The tables and charts of a signing run."""

from collections.abc import Sequence

from pqlab.analysis.report import (
    Report,
    ReportBar,
    ReportChart,
    ReportColumn,
    ReportedCell,
    ReportEntry,
    ReportMark,
    ReportTable,
)
from pqlab.analysis.significance import MIN_REPETITIONS
from pqlab.analysis.statistics import show_figure
from pqlab.kinds.layout import (
    CODE,
    CODE_NOTE,
    REPETITIONS,
    Layout,
    bar,
    code,
    figure,
    mean,
    mean_column,
    repetitions,
)
from pqlab.kinds.signing import significance
from pqlab.kinds.signing.baseline import BASELINE, Baselines
from pqlab.kinds.signing.settings import READINGS

_MEANS = {
    "signed_bytes": "Signed zone (MB)",
    "sign_total_s": "Signing (s)",
    "verify_total_s": "Verifying (s)",
    "sign_memory_bytes": "Memory, signing (MB)",
    "verify_memory_bytes": "Memory, verifying (MB)",
}
_STEPS = {
    "parse_s": "Parse (s)",
    "sign_s": "Sign (s)",
    "write_s": "Write (s)",
    "verify_parse_s": "Parse signed (s)",
    "verify_s": "Verify (s)",
}


def report(cells: Sequence[ReportedCell]) -> Report:
    layout = Layout.of(cells, zoned=True)
    baselines = Baselines(layout)
    families = list(significance.families(layout, baselines))
    return Report(
        tables=[
            _means(layout),
            _ratios(layout, baselines, families),
            _steps(layout),
            _step_ratios(layout, baselines),
            *significance.tables(layout, families),
        ],
        charts=[
            _zone_size(layout),
            *(_time(layout, baselines, metric, word) for metric, word in significance.TIMES.items()),
        ],
    )


def _figures(cell: ReportedCell, metrics: Sequence[str]) -> list[ReportEntry]:
    return [mean(cell.estimate(id_), READINGS[id_].scale) for id_ in metrics]


def _window(cell: ReportedCell) -> ReportEntry:
    """By the slowest repetition: a window that is kept on average is still missed."""
    share = max(cell.values("window_share"), default=None)
    entry = figure(
        share, lambda value: f"{'fits' if value <= 1 else 'too slow'}: {show_figure(value * 100)}%"
    )
    entry.tone = None if share is None else "good" if share <= 1 else "bad"
    return entry


def _means(layout: Layout) -> ReportTable:
    windows = " or ".join({row.facets.get("window", ""): 0 for row in layout.rows})
    return ReportTable(
        id="means",
        view="overview",
        title="Size, time and peak memory",
        note=f"{layout.shared}Means of n repetitions ± their standard error. Both times include parsing, and "
        f"signing includes writing. Window: the slowest repetition's share of {windows}. {CODE_NOTE}",
        columns=[
            *layout.columns,
            REPETITIONS,
            CODE,
            *(mean_column(READINGS[id_], head) for id_, head in _MEANS.items()),
            ReportColumn(id="window_share_max", head="Window", unit="ratio"),
        ],
        rows=[
            [
                *layout.entries(row),
                repetitions(row.cell),
                code(row.cell),
                *_figures(row.cell, list(_MEANS)),
                _window(row.cell),
            ]
            for row in layout.rows
        ],
    )


def _steps(layout: Layout) -> ReportTable:
    return ReportTable(
        id="steps",
        view="time",
        title="Time by step",
        note="The file is written while signing goes on, so those two overlap.",
        columns=[*layout.columns, *(mean_column(READINGS[id_], head) for id_, head in _STEPS.items())],
        rows=[
            [*layout.entries(row), *_figures(row.cell, list(_STEPS))]
            for row in layout.rows
            if row.cell.readings
        ],
    )


def _ratio_columns(heads: dict[str, str]) -> list[ReportColumn]:
    return [
        ReportColumn(id=f"{id_}_ratio", head=head.rpartition(" (")[0], unit="ratio", has_errors=True)
        for id_, head in heads.items()
    ]


def _step_ratios(layout: Layout, baselines: Baselines) -> ReportTable:
    return ReportTable(
        id="step-ratios",
        view="time",
        title=f"Time by step, as multiples of {BASELINE}",
        note="With standard errors.",
        columns=[*layout.columns, *_ratio_columns(_STEPS)],
        rows=[
            [*layout.entries(row), *(mean(baselines.ratio(row, id_)) for id_ in _STEPS)]
            for row in baselines.others
        ],
        is_detail=True,
    )


def _ratios(layout: Layout, baselines: Baselines, families: list[significance.Family]) -> ReportTable:
    verdicts = significance.against_baseline(families)
    tested = significance.TIMES if verdicts else {}
    note = "Dunn's test against it is at p < 0.05, adjusted by Benjamini-Hochberg."
    return ReportTable(
        id="ratios",
        view="overview",
        title=f"As multiples of {BASELINE}",
        note="Each mean over that of the cell that differs only in the algorithm, ± the standard error. "
        + (note if verdicts else f"With {MIN_REPETITIONS} repetitions, the differences are tested too."),
        columns=[
            *layout.columns,
            *_ratio_columns(_MEANS),
            *(ReportColumn(id=f"{id_}_verdict", head=f"Test of {word}") for id_, word in tested.items()),
        ],
        rows=[
            [
                *layout.entries(row),
                *(mean(baselines.ratio(row, id_)) for id_ in _MEANS),
                *(verdicts.get((id_, id(row)), figure(None)) for id_ in tested),
            ]
            for row in baselines.others
        ],
    )


def _zone_size(layout: Layout) -> ReportChart:
    """A zone's size depends on no other setting, so one cell stands for those that differ in others."""
    keys = [key for key in ("zone", "keys") if key == "zone" or key in layout.keys]
    unsigned: dict[str, ReportBar] = {}
    signed: dict[tuple[str, ...], ReportBar] = {}
    for row in layout.rows:
        panel, series = row.label(keys), row.facets["denial"] if "denial" in layout.keys else ""
        place = panel, row.facets["algorithm"], series
        if place not in signed or (signed[place].value is None and row.cell.readings):
            signed[place] = bar(row, panel, series, row.cell.estimate("signed_bytes"), 1e-6)
        if row.cell.readings:
            plain = bar(row, panel, "", row.cell.estimate("unsigned_bytes"), 1e-6)
            unsigned[panel] = plain.model_copy(update={"group": "unsigned", "algorithm": ""})
    bars = [*unsigned.values(), *signed.values()]
    return ReportChart(id="zone-size", view="overview", title="Size of the zone file", axis="MB", bars=bars)


def _time(layout: Layout, baselines: Baselines, metric: str, word: str) -> ReportChart:
    relative = all(baselines.ratio(row, metric).value for row in layout.rows if row.cell.values(metric))
    relative = relative and len({row.facets["algorithm"] for row in layout.rows}) > 1
    return ReportChart(
        id=f"{word}-time",
        view="time",
        title=f"{word.capitalize()} time",
        axis=f"multiples of {BASELINE}'s time" if relative else "seconds",
        marks=[ReportMark(value=1, label=BASELINE)] if relative else [],
        bars=[
            layout.bar(row, "denial", baselines.ratio(row, metric) if relative else row.cell.estimate(metric))
            for row in layout.rows
        ],
    )
