"""The commands on stored runs: a data folder's, or with --server a service's."""

import functools
import json
import re
import sys
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from pqlab.cli.options import JUNIT, OUT_FILE, SERVER, store_options
from pqlab.cli.programs import PROGRAMS
from pqlab.cli.table import print_report
from pqlab.kinds.registry import kind_of
from pqlab.system.errors import InputError
from pqlab.system.files import replacing

if TYPE_CHECKING:
    from pqlab.client import Client
    from pqlab.service.runs.schemas import RunDetail

_RUN = click.argument("run")
_JSON = click.option("--json", "as_json", is_flag=True, help="Print JSON, as the API gives it.")
_TOLERANCE = "10%"
_PLOTS = ["latency", "bytes", "distribution", "tail", "sweep", "bars", "change"]
COMMANDS: list[click.Command] = []


def run_identifier(text: str) -> str:
    if not re.fullmatch(r"[0-9a-f]{12}", text):
        raise InputError(f"{text} is no run's identifier; `pqlab list` shows them")
    return text


def _command(name: str) -> Callable[[Callable[..., None]], None]:
    def register(work: Callable[..., None]) -> None:
        @functools.wraps(work)
        def connected(server: str | None, data: Path | None, database_url: str | None, **given: Any) -> None:
            if "run" in given:
                run_identifier(given["run"])
            from pqlab.client import connect, open_data

            with connect(server) if server else open_data(data, database_url) as client:
                work(client, **given)

        COMMANDS.append(click.command(name)(SERVER(store_options(connected))))

    return register


def show(client: "Client", run_id: str) -> "RunDetail":
    run = client.run(run_id)
    click.echo(f"{run.id}  {run.name}  {run.status}" + (f": {run.reason}" if run.reason else ""))
    click.echo(f"{run.headline or 'No figures.'}\n")
    if kind_of(run.kind).sampled:
        # Unlike the summary that `pqlab run` prints, this table has the intervals.
        click.echo(client.request("GET", f"/runs/{run_id}/export/table", params={"format": "md"}).text)
    print_report(client.report(run_id))
    for cell in run.cells:
        for each in cell.missing:
            click.echo(f"trial {', '.join(map(str, each.trials))}: {each.status}: {each.reason}")
    for warning in run.warnings:
        click.echo(warning, err=True)
    return run


def exit_status(run: "RunDetail", junit: Path | None = None) -> int:
    """Of a run that has ended. It also says which expectations were missed."""
    from pqlab.cli.findings import report_findings, write_junit

    errors = [] if run.status == "done" else [f"{run.status}: {run.reason}"]
    missed = report_findings(run.expectations)
    if junit:
        write_junit(junit, run.name, run.expectations, errors)
    return int(missed or bool(errors))


def _check_ended(client: "Client", run_id: str) -> "RunDetail":
    """Refuses a run that is under way, and says so if one was cut short."""
    run = client.run(run_id)
    if not run.status.ended:
        raise InputError(f"the run {run_id} has not ended; wait for it, or cancel it")
    if run.trials.cancelled:
        ran = f"{run.trials.total - run.trials.cancelled} of the {run.trials.total} trials"
        click.echo(f"Only {ran} of {run_id} ran: {run.reason}", err=True)
    return run


@_command("list")
@click.option(
    "--search", help="Only runs with these words in their name, description, tags, owner or matrix."
)
@click.option(
    "--status", multiple=True, help="Only runs with this status, such as done or failed. Repeatable."
)
@click.option("--tag", multiple=True, help="Only runs with this tag. Repeatable.")
@click.option("--owner", help="Only this user's runs.")
@_JSON
def _list(client: "Client", as_json: bool, **filters: Any) -> None:
    """List runs, newest first."""
    runs = client.runs(**{key: value for key, value in filters.items() if value})
    if as_json:
        click.echo(json.dumps([run.model_dump(mode="json") for run in runs], indent=2))
        return
    for run in runs:
        trials = f"{run.trials.total - run.trials.pending}/{run.trials.total}"
        tags = f"  [{', '.join(run.tags)}]" if run.tags else ""
        click.echo(
            f"{run.id}  {run.created_at:%Y-%m-%d %H:%M}  {run.status:9} {trials:>9}  {run.owner}  {run.name}{tags}"
            + (f"  (expectations missed: {run.missed})" if run.missed else "")
        )


@_command("show")
@_RUN
@_JSON
def _show_run(client: "Client", run: str, as_json: bool) -> None:
    """Show a run's state and figures."""
    if as_json:
        click.echo(json.dumps(client.run(run).model_dump(mode="json"), indent=2))
        return
    from pqlab.cli.findings import report_findings

    report_findings(show(client, run).expectations)


@_command("wait")
@_RUN
@JUNIT
@click.option(
    "--timeout", type=click.IntRange(1), metavar="SECONDS", help="Give up after this long, with status 1."
)
def _wait(client: "Client", run: str, junit: Path | None, timeout: int | None) -> None:
    """Wait until a run has ended. The status is 1 if it failed, was cancelled or missed an expectation."""
    from pqlab.cli.findings import write_junit

    if junit:
        write_junit(junit, run, [], ["the wait ended before the run did"])
    client.wait(run, lambda line: click.echo(line, err=True), timeout)
    ended = client.despite_restart(lambda: client.run(run))
    click.echo(f"{ended.status}: {ended.reason}" if ended.reason else ended.status)
    sys.exit(exit_status(ended, junit))


@_command("tag")
@_RUN
@click.argument("tags", nargs=-1)
def _tag(client: "Client", run: str, tags: tuple[str, ...]) -> None:
    """Replace a run's tags."""
    client.request("PUT", f"/runs/{run}/tags", json={"tags": tags})


@_command("cancel")
@_RUN
def _cancel(client: "Client", run: str) -> None:
    """Cancel a run, keeping its finished trials."""
    client.request("POST", f"/runs/{run}/cancel")


@_command("again")
@_RUN
@PROGRAMS
def _again(client: "Client", run: str) -> None:
    """Queue a run's experiment again, with the same seed, for `pqlab serve` to run."""
    click.echo(client.request("POST", f"/runs/{run}/again").json()["id"])
    click.echo("It is queued, and runs once `pqlab serve` has this store open.", err=True)


@_command("delete")
@_RUN
def _delete(client: "Client", run: str) -> None:
    """Delete a run and its samples."""
    client.request("DELETE", f"/runs/{run}")


@_command("logs")
@_RUN
@click.argument("trial", type=click.IntRange(1))
@click.option("--pcap", type=OUT_FILE, help="Also save the trial's packet capture to this file.")
def _logs(client: "Client", run: str, trial: int, pcap: Path | None) -> None:
    """Print the logs of a trial's processes."""
    path = f"/runs/{run}/trials/{trial}"
    for log in client.request("GET", path).json()["logs"]:
        click.echo(f"== {log['name']}\n" + client.request("GET", f"{path}/logs/{log['name']}").text)
    if pcap:
        with replacing(pcap, private=bool(client.run(run).files)) as file:
            client.copy(f"{path}/pcap", file)


@_command("compare")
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
@click.option("--plot", type=click.Choice(_PLOTS), help="Draw this plot to --out, in place of the table.")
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
def _compare(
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
            _check_ended(client, run_identifier(run))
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


@_command("export")
@_RUN
@click.argument("what")
@click.argument("out", type=OUT_FILE)
@click.option(
    "--page",
    type=click.IntRange(1),
    help="Which page to draw. A page has six panels of a chart, or 40 rows of a plot.",
)
def _export(client: "Client", run: str, what: str, out: Path, page: int | None) -> None:
    """Save a run's cells, trials, samples or bundle, or a plot, table or chart by name.

    OUT's suffix is the format.
    """
    routes = {"cells": "table", "trials": "table", "samples": "samples", "bundle": "bundle"}
    ended = _check_ended(client, run)
    if what == "samples" and not ended.trials.ok:
        raise InputError(f"the run {run} has no samples, as no trial is ok; export its trials to see why")
    # All but the figures of cells and trials may hold the user's zone, or names from it.
    private = bool(ended.files) and what not in ("cells", "trials")

    def save(path: str, **params: Any) -> None:
        with replacing(out, private=private) as file:
            client.copy(path, file, format=out.suffix[1:], **params)

    if what in routes:
        save(f"/runs/{run}/export/{routes[what]}", table=what)
        return
    report, is_chart = client.report(run), out.suffix in (".svg", ".pdf", ".png")
    own = (
        [each.id for each in report.charts if each.bars]
        if is_chart
        else [each.id for each in report.tables if each.rows]
    )
    if is_chart and what in _PLOTS and what not in own:
        paged = {"page": page} if page else {}
        client.download("/export/plot", out, select=run, plot=what, format=out.suffix[1:], **paged)
        return
    if what not in own:
        names = ", ".join([*(_PLOTS if is_chart else routes), *own])
        raise InputError(f"there is no {what} to save as {out.name}; use one of: {names}")
    if is_chart:
        save(f"/runs/{run}/report/charts/{what}", page=page or 1, whole=page is None)
    else:
        save(f"/runs/{run}/report/tables/{what}")


@_command("import")
@click.argument("bundle", type=click.Path(path_type=Path, exists=True, dir_okay=False))
def _import(client: "Client", bundle: Path) -> None:
    """Add a bundle as a new run."""
    with bundle.open("rb") as content:
        click.echo(client.request("POST", "/imports", content=content).json()["id"])
