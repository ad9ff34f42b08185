"""One experiment, run by this command: from its folder to its exit status."""

import asyncio
import shlex
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import click

from pqlab.cli.present import present
from pqlab.cli.progress import reporting
from pqlab.experiment.model import Experiment
from pqlab.kinds.machine import Machine, default_jobs
from pqlab.programs.registry import programs
from pqlab.runner.destination import Destination
from pqlab.runner.folder import run_destination
from pqlab.runner.run import run_to_end
from pqlab.system.files import inherit_privacy
from pqlab.testbed.backend import Backend
from pqlab.zones.inputs import Inputs


@dataclass(frozen=True)
class Here:
    """Where the trials run, and where the run is stored."""

    backend: Backend
    jobs: int | None
    data: Path | None
    database_url: str | None


def command_line(words: list[str], data: Path | None) -> str:
    """For the user to run next."""
    where = ["--data", str(data.absolute())] if data else []
    if words[0] == "resume" and (own := [each for each in programs() if not each.origin.is_shipped]):
        where += ["--programs", str(own[0].origin.folder.absolute())]
    return shlex.join([sys.argv[0], words[0], *where, *words[1:]])


def destination_of(
    folder: Path, experiment: Experiment, inputs: Inputs, also_read: Sequence[Path] = (), *, charts: bool
) -> Destination:
    """What is written from now on is no more readable than the user's files."""
    read = [*experiment.files.values(), *inputs.sha256]
    inherit_privacy(read)
    return run_destination(folder, experiment, [*also_read, *read], charts=charts)


def run_here(
    here: Here,
    experiment: Experiment,
    inputs: Inputs,
    destination: Destination,
    *,
    charts: bool,
    tags: Sequence[str] = (),
    junit: Path | None = None,
) -> int:
    """The exit status."""
    # Imported late: the database takes a second, which bad input should not wait for.
    from pqlab.cli.findings import report_findings, write_junit
    from pqlab.cli.recorded import CommandContext, recorded, run_until_stopped

    machine = Machine(here.jobs or default_jobs(here.backend))
    with destination.claimed():
        with reporting(len(experiment.trials())) as reporter:
            context = CommandContext(machine, reporter, here.data, here.database_url)
            with recorded(context, here.backend, experiment, inputs, destination, tags) as recorded_run:
                work = run_to_end(recorded_run.work, experiment, recorded_run)
                stopped_by = asyncio.run(run_until_stopped(work, [recorded_run]))
        present(recorded_run.folder, charts=charts)
    click.echo(f"\nResults are in {destination.path}")
    if run_id := recorded_run.mirror.run_id:
        if stopped_by:
            click.echo(f"To run the rest: {command_line(['resume', run_id], here.data)}")
        click.echo(f"To see it in the dashboard: {command_line(['serve', '--open', run_id], here.data)}")
    missed = report_findings(findings := recorded_run.folder.findings())
    if junit:
        write_junit(junit, experiment.name, findings, recorded_run.errors)
    return 128 + stopped_by if stopped_by else int(recorded_run.failed or missed)
