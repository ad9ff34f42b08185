"""`pqlab run` and `pqlab check`."""

import asyncio
import re
import sys
import time
from pathlib import Path

import click

from pqlab.backends.registry import BACKENDS
from pqlab.cli.here import Here, destination_of, run_here
from pqlab.cli.options import JUNIT, PRESETS, SERVER, store_options
from pqlab.cli.programs import PROGRAMS
from pqlab.cli.summary import summary_lines
from pqlab.experiment.model import Experiment
from pqlab.experiment.presets import preset_files
from pqlab.kinds.machine import default_jobs
from pqlab.kinds.registry import kind_of, load_experiment
from pqlab.runner.run import check_inputs, check_machine
from pqlab.system.errors import InputError
from pqlab.zones.inputs import Inputs

EXPERIMENT = click.argument("file", metavar="EXPERIMENT.yaml|PRESET", type=click.Path(path_type=Path))
OUT = click.option(
    "--out", type=click.Path(path_type=Path), help="Folder for the results.  [default: results/NAME-TIME]"
)
BACKEND = click.option(
    "--backend",
    "backend_name",
    help="Where testbeds are built: on this machine, or on a cluster.",
    type=click.Choice(list(BACKENDS)),
    default="local",
    show_default=True,
)
JOBS = click.option(
    "--jobs",
    type=click.IntRange(1, 64),
    help="The most trials to run at once.  [default: 3 per core, or what the cluster has room for]",
)
CHARTS = click.option(
    "--charts/--no-charts",
    default=True,
    envvar="PQLAB_CHARTS",
    show_envvar=True,
    help="Draw the charts in the results' folder, which takes seconds.",
)


def read_experiment(file: Path, presets: Path | None) -> tuple[Experiment, Inputs]:
    experiment = load_experiment(file if file.is_file() else preset_files(presets).get(str(file), file))
    inputs = asyncio.run(check_inputs(experiment))
    for warning in inputs.warnings:
        click.echo(warning, err=True)
    return experiment, inputs


def default_out(name: str) -> Path:
    slug = re.sub(r"[^\w]+", "-", name).strip("-")[:50] or "run"
    return Path("results", f"{slug}-{time.strftime('%Y%m%d-%H%M%S')}")


@click.command()
@EXPERIMENT
@PRESETS
@PROGRAMS
@JOBS
@click.option("--json", "as_json", is_flag=True, help="Print each cell's resolved settings, a line for each.")
def check(file: Path, presets: Path | None, jobs: int | None, as_json: bool) -> None:
    """Check an experiment and the files that it names, and say what it would take."""
    experiment, inputs = read_experiment(file, presets)
    if not as_json:
        click.echo("\n".join(summary_lines(experiment, inputs, jobs or default_jobs())))
        return
    for cell in experiment.cells:
        click.echo(cell.settings.model_dump_json(by_alias=True, exclude_none=True))
        if reason := kind_of(cell.kind).unsupported(cell.settings):
            click.echo(f"cell {cell.number} is unsupported: {reason}", err=True)


@click.command()
@EXPERIMENT
@OUT
@BACKEND
@JOBS
@CHARTS
@JUNIT
@click.option("--tag", "tags", multiple=True, help="A tag for the stored run. Repeatable.")
@store_options
@PRESETS
@PROGRAMS
@SERVER
@click.option("--detach", is_flag=True, help="With --server: print the run's identifier, and do not wait.")
def run(
    file: Path,
    out: Path | None,
    backend_name: str,
    jobs: int | None,
    charts: bool,
    junit: Path | None,
    tags: tuple[str, ...],
    data: Path | None,
    database_url: str | None,
    presets: Path | None,
    server: str | None,
    detach: bool,
) -> None:
    """Run an experiment file, or one that `pqlab presets` lists, and write its results.

    The status is 1 if the run failed or missed an expectation. With --server, the service runs it: Ctrl-C then ends
    only the waiting, and a service that restarts is waited for, for up to ten minutes.
    """
    if server and (jobs or backend_name != "local"):
        raise InputError("--backend and --jobs are the service's to choose; leave them out with --server")
    if detach and (out or junit or not server):
        raise InputError("--detach needs --server, and writes no --out or --junit")
    if len(tags) > 20 or not all(tag.isprintable() and 0 < len(tag) <= 60 for tag in tags):
        raise InputError("--tag: use at most 20 tags, each of 1 to 60 printable characters")
    if server:
        from pqlab.cli.remote import offer_programs_of

        offer_programs_of(server)
    experiment, inputs = read_experiment(file, presets)
    destination = destination_of(
        out or default_out(experiment.name), experiment, inputs, [file], charts=charts
    )
    if server:
        from pqlab.cli.remote import run_remotely

        wanted = destination if out else None
        sys.exit(
            run_remotely(server, experiment, inputs, list(tags), wanted, junit, detach=detach, charts=charts)
        )
    backend = check_machine(experiment, BACKENDS[backend_name]())
    here = Here(backend, jobs, data, database_url)
    sys.exit(run_here(here, experiment, inputs, destination, tags=tags, junit=junit, charts=charts))
