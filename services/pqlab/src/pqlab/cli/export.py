"""`pqlab export` and `pqlab import`."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from pqlab.cli.compare import PLOTS
from pqlab.cli.connected import RUN, check_ended, connected_command
from pqlab.cli.options import OUT_FILE
from pqlab.system.errors import InputError
from pqlab.system.files import replacing

if TYPE_CHECKING:
    from pqlab.client import Client


@connected_command("export")
@RUN
@click.argument("what")
@click.argument("out", type=OUT_FILE)
@click.option(
    "--page",
    type=click.IntRange(1),
    help="Which page to draw. A page has six panels of a chart, or 40 rows of a plot.",
)
def export(client: "Client", run: str, what: str, out: Path, page: int | None) -> None:
    """Save a run's cells, trials, samples or bundle, or a plot, table or chart by name.

    OUT's suffix is the format.
    """
    routes = {"cells": "table", "trials": "table", "samples": "samples", "bundle": "bundle"}
    ended = check_ended(client, run)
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
    if is_chart and what in PLOTS and what not in own:
        paged = {"page": page} if page else {}
        client.download("/export/plot", out, select=run, plot=what, format=out.suffix[1:], **paged)
        return
    if what not in own:
        names = ", ".join([*(PLOTS if is_chart else routes), *own])
        raise InputError(f"there is no {what} to save as {out.name}; use one of: {names}")
    if is_chart:
        save(f"/runs/{run}/report/charts/{what}", page=page or 1, whole=page is None)
    else:
        save(f"/runs/{run}/report/tables/{what}")


@connected_command("import")
@click.argument("bundle", type=click.Path(path_type=Path, exists=True, dir_okay=False))
def import_bundle(client: "Client", bundle: Path) -> None:
    """Add a bundle as a new run."""
    with bundle.open("rb") as content:
        click.echo(client.request("POST", "/imports", content=content).json()["id"])
