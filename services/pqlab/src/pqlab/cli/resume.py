"""`pqlab resume` and `pqlab extend`."""

import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from pqlab.cli.connected import run_identifier
from pqlab.cli.options import SERVER, store_options
from pqlab.cli.programs import PROGRAMS
from pqlab.cli.run import CHARTS, JOBS, OUT
from pqlab.experiment.precision import MAX_REPETITIONS
from pqlab.system.errors import InputError

_DETACH = click.option("--detach", is_flag=True, help="With --server: do not wait.")


def _options(command: Callable[..., None]) -> Callable[..., None]:
    return click.argument("run")(OUT(JOBS(CHARTS(PROGRAMS(store_options(SERVER(_DETACH(command))))))))


def _carry_on(
    run: str,
    repetitions: int,
    out: Path | None,
    jobs: int | None,
    charts: bool,
    data: Path | None,
    database_url: str | None,
    server: str | None,
    detach: bool,
) -> None:
    run_identifier(run)
    if server and jobs:
        raise InputError("--jobs is the service's to choose; leave it out with --server")
    if detach and (out or not server):
        raise InputError("--detach needs --server, and writes no --out")
    # Imported late: the database takes a second, which bad input should not wait for.
    from pqlab.cli.resuming import carry_on_here, carry_on_remotely

    if server:
        sys.exit(carry_on_remotely(server, run, repetitions, out, detach=detach, charts=charts))
    sys.exit(carry_on_here(data, database_url, run, repetitions, out, jobs, charts=charts))


@click.command()
@_options
def resume(**given: Any) -> None:
    """Run the trials of a stored run that did not end, and write all its results."""
    _carry_on(repetitions=0, **given)


@click.command()
@click.option(
    "--repetitions",
    type=click.IntRange(1, MAX_REPETITIONS),
    required=True,
    help="How many repetitions to add to each cell.",
)
@_options
def extend(**given: Any) -> None:
    """Add repetitions with fresh seeds to a stored run, and write all its results."""
    _carry_on(**given)
