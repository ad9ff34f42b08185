"""The dashboards' frame, and their three kinds of panel."""

from collections.abc import Mapping, Sequence
from typing import TypeVar

from grafana_foundation_sdk.builders import bargauge, common, prometheus, stat, timeseries
from grafana_foundation_sdk.builders import dashboard as build
from grafana_foundation_sdk.models import common as style
from grafana_foundation_sdk.models import dashboard as model

Panel = timeseries.Panel | bargauge.Panel | stat.Panel
_Panel = TypeVar("_Panel", timeseries.Panel, bargauge.Panel, stat.Panel)
# A variable, because a cluster's own Grafana has its own name for Prometheus.
_SOURCE = style.DataSourceRef("prometheus", "${datasource}")
_LAST = common.ReduceDataOptions().calcs(["lastNotNull"])
# One of Okabe and Ito's. Grafana's default, green turning red at 80, would mean nothing here.
_PLAIN = build.FieldColor().mode(model.FieldColorModeId.FIXED).fixed_color("#56B4E9")
_COLUMNS = 24


def choice(name: str, series: str) -> build.QueryVariable:
    """A variable with the values that the label of that name has in the time range."""
    query = f"label_values({series}, {name})"
    return (
        build.QueryVariable(name)
        .label(name.capitalize())
        .datasource(_SOURCE)
        .query(query)
        .definition(query)
        .refresh(model.VariableRefresh.ON_TIME_RANGE_CHANGED)
        .sort(model.VariableSort.NATURAL_ASC)
    )


def frame(
    uid: str, title: str, variables: Sequence[build.QueryVariable], rows: Mapping[str, Sequence[Panel]]
) -> build.Dashboard:
    others = build.DashboardLink("pqlab").type(model.DashboardLinkType.DASHBOARDS).tags(["pqlab"])
    board = (
        build.Dashboard(f"pqlab: {title}")
        .uid(uid)
        .description("Generated from grafana/ in pqlab's repository; change it there.")
        .tags(["pqlab"])
        .readonly()
        .time("now-30m", "now")
        .refresh("5s")
        .tooltip(model.DashboardCursorSync.CROSSHAIR)
        .link(others.keep_time(True).include_vars(True))
        .with_variable(build.DatasourceVariable("datasource").label("Data source").type("prometheus"))
    )
    for variable in variables:
        board.with_variable(variable)
    for number, (heading, panels) in enumerate(rows.items(), 1):
        board.with_row(build.Row(heading).id(100 * number))
        for place, panel in enumerate(panels, 1):
            board.with_panel(panel.id(100 * number + place).span(_COLUMNS // len(panels)))
    return board


def _panel(panel: _Panel, title: str, description: str, unit: str, height: int) -> _Panel:
    return panel.title(title).description(description).unit(unit).min(0).datasource(_SOURCE).height(height)


def _query(expression: str, legend: str, index: int = 0) -> prometheus.Dataquery:
    query = prometheus.Dataquery().datasource(_SOURCE).expr(expression).legend_format(legend)
    return query.ref_id(chr(ord("A") + index))


def lines(title: str, description: str, unit: str, series: Mapping[str, str], step: str) -> timeseries.Panel:
    """`series` maps legends to expressions. $__rate_interval is at least four times `step`."""
    panel = _panel(timeseries.Panel(), title, description, unit, 8).interval(step)
    panel.legend(common.VizLegendOptions().show_legend(True).placement(style.LegendPlacement.BOTTOM))
    for index, (legend, expression) in enumerate(series.items()):
        panel.with_target(_query(expression, legend, index).range().interval(step))
    return panel


def bars(title: str, description: str, unit: str, legend: str, expression: str) -> bargauge.Panel:
    return (
        _panel(bargauge.Panel(), title, description, unit, 10)
        .with_target(_query(expression, legend).instant())
        # Without it, a lone bar has no name.
        .display_name(legend.replace("{{", "${__field.labels.").replace("}}", "}"))
        .orientation(style.VizOrientation.HORIZONTAL)
        .display_mode(style.BarGaugeDisplayMode.BASIC)
        .reduce_options(_LAST)
        .color_scheme(_PLAIN)
    )


def figure(title: str, description: str, unit: str, expression: str) -> stat.Panel:
    return (
        _panel(stat.Panel(), title, description, unit, 4)
        .with_target(_query(expression, title).instant())
        .graph_mode(style.BigValueGraphMode.NONE)
        .reduce_options(_LAST)
        .color_scheme(_PLAIN)
    )
