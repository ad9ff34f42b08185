"""`pqlab compare`."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from pqlab.cli.connected import check_ended, connected_command, run_identifier
from pqlab.cli.options import JUNIT, OUT_FILE
from pqlab.system.errors import InputError

if TYPE_CHECKING:
    from pqlab.client import Client

_TOLERANCE = "10%"
PLOTS = ["latency", "bytes", "distribution", "tail", "sweep", "bars", "change"]


@connected_command("compare")
@click.argument("select", metavar="RUN[.cN|.tN]...", nargs=-1, required=True)
@click.option(
    "--baseline",
    help="The cell, trial or run to compare with.  [default: the first row, or its run cell by cell]",
)
@click.option(
    "--metric",
    multiple=True,
    help="A figure to show in the table, or in a sweep, bars or change plot. Repeatable.",
)
@click.option(
    "--percentile", type=float, multiple=True, help="A percentile of latency as a metric, such as 99.5."
)
@click.option("--plot", type=click.Choice(PLOTS), help="Draw this plot to --out, in place of the table.")
@click.option("--against", help="The setting along the horizontal axis of a sweep.")
@click.option("--width-mm", type=int, help="Draw the plot this wide and with no title, for a page.")
@click.option(
    "--page", type=click.IntRange(1), help="Which page of a large plot to draw. A page has 40 rows or lines."
)
@click.option(
    "--out",
    type=OUT_FILE,
    help=(
        "The file to write. Its suffix gives the format: csv, json, md or tex for a table, and svg, "
        "pdf or png for a plot."
    ),
)
@click.option(
    "--fail-if-worse", is_flag=True, help="Exit with status 1 if a figure is worse than the baseline's."
)
@click.option(
    "--tolerance",
    metavar="SHARE",
    help=f"With --fail-if-worse: how much worse a figure may be.  [default: {_TOLERANCE}]",
)
@JUNIT
def compare(
    client: "Client",
    out: Path | None,
    fail_if_worse: bool,
    tolerance: str | None,
    junit: Path | None,
    **given: Any,
) -> None:
    """Compare runs, cells or trials with a baseline.

    With --fail-if-worse, each cell is held to the same cell of the first run. It judges the figures that --metric and
    --percentile name, or else the kind's main ones, and always the shares of unanswered and of secure queries. A change
    within the noise passes. With one repetition the noise of latency is unknown, so the tolerance alone decides.
    It also fails if a cell is in only one run, has a trial that did not end well, or lacks a figure of its baseline.
    """
    if (tolerance or junit) and not fail_if_worse:
        raise InputError("--tolerance and --junit need --fail-if-worse")
    first, *rest = given["select"]
    if fail_if_worse and not given["baseline"] and any(not ref.startswith(first) for ref in rest):
        # Or a run with no cell in common would be set against the first row alone.
        given["baseline"] = first
    params = {key: value for key, value in given.items() if value}
    if out or fail_if_worse:
        refs = filter(None, [*given["select"], given["baseline"]])
        for run in dict.fromkeys(ref.partition(".")[0] for ref in refs):
            check_ended(client, run_identifier(run))
    if out:
        client.download(
            "/export/plot" if given["plot"] else "/export/comparison", out, format=out.suffix[1:], **params
        )
        # Neither a plot nor a table for programs has a place for them.
        for warning in client.compare(*given["select"], baseline=given["baseline"]).warnings:
            click.echo(warning, err=True)
    elif given["plot"]:
        raise InputError("--plot needs --out")
    else:
        click.echo(client.request("GET", "/export/comparison", params=params | {"format": "md"}).text)
    if fail_if_worse:
        from pqlab.cli.worse import judge

        sys.exit(judge(client, given, tolerance or _TOLERANCE, junit))
