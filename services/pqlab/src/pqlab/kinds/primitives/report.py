"""The tables and the chart of a primitives run."""

from collections.abc import Sequence

from pqlab.analysis.report import Report, ReportChart, ReportColumn, ReportedCell, ReportMark, ReportTable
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
from pqlab.kinds.primitives.scorecard import REQUIREMENTS, scorecard
from pqlab.kinds.primitives.settings import OPERATIONS, READINGS, SIZES

_RATES = {f"{id_}_per_s": label for id_, label in OPERATIONS.items()}


def report(cells: Sequence[ReportedCell]) -> Report:
    layout = Layout.of(cells, zoned=False)
    return Report(tables=[scorecard(layout), _rates(layout), _sizes(layout)], charts=[_chart(layout)])


def _measured(layout: Layout, heads: dict[str, str]) -> dict[str, str]:
    return {id_: head for id_, head in heads.items() if any(row.cell.values(id_) for row in layout.rows)}


def _rates(layout: Layout) -> ReportTable:
    heads = _measured(layout, _RATES)
    return ReportTable(
        id="rates",
        view="rates",
        title="Operations per second",
        note=f"{layout.shared}Means of n repetitions ± their standard error. {CODE_NOTE}",
        columns=[
            *layout.columns,
            REPETITIONS,
            CODE,
            *(mean_column(READINGS[id_], head) for id_, head in heads.items()),
        ],
        rows=[
            [
                *layout.entries(row),
                repetitions(row.cell),
                code(row.cell),
                *(mean(row.cell.estimate(id_)) for id_ in heads),
            ]
            for row in layout.rows
        ],
    )


def _sizes(layout: Layout) -> ReportTable:
    heads = _measured(layout, SIZES)
    rows = {row.facets["algorithm"]: row for row in layout.rows if row.cell.readings}
    once = Layout(list(rows.values()), ["algorithm"])
    return ReportTable(
        id="key-sizes",
        view="overview",
        title="Sizes in bytes",
        note="Of the keys, signatures and ciphertexts that were made.",
        columns=[
            *once.columns,
            *(ReportColumn(id=id_, head=head, unit="bytes") for id_, head in heads.items()),
        ],
        rows=[
            [*once.entries(row), *(figure(row.cell.estimate(id_).value) for id_ in heads)]
            for row in once.rows
        ],
        is_detail=True,
    )


def _chart(layout: Layout) -> ReportChart:
    others = [key for key in layout.keys if key != "algorithm"]
    return ReportChart(
        id="rates",
        view="rates",
        title="Speed of each operation",
        axis="operations per second",
        logarithmic=True,
        marks=[
            ReportMark(value=each.limit, label=f"required: {each.limit:,}", panel=_RATES[each.metric])
            for each in REQUIREMENTS
            if each.is_rate
        ],
        bars=[
            bar(row, label, row.label(others), row.cell.estimate(id_))
            for id_, label in _RATES.items()
            for row in layout.rows
            if row.cell.values(id_)
        ],
    )
