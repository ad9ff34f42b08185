"""How a stored run went: as text, and as an exit status."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from pqlab.cli.table import print_report
from pqlab.kinds.registry import kind_of

if TYPE_CHECKING:
    from pqlab.client import Client
    from pqlab.service.runs.schemas import RunDetail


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
