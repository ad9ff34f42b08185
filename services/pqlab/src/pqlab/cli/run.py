"""`pqlab run` and `pqlab check`."""

import asyncio
import re
import signal
import sys
import time
from pathlib import Path

import click

from pqlab.backends import BACKENDS
from pqlab.cli.progress import reporting
from pqlab.cli.table import print_comparison
from pqlab.experiment import rules
from pqlab.experiment.load import Experiment, Trial, load_experiment
from pqlab.results.cells import by_cell
from pqlab.results.folder import RunFolder
from pqlab.runner.machine import Machine, default_jobs
from pqlab.runner.outcome import Status
from pqlab.runner.provenance import describe_run
from pqlab.runner.run import Run, check_inputs, check_machine
from pqlab.zones.cache import ZoneCache, default_folder
from pqlab.zones.inputs import Inputs

_EXPERIMENT = click.argument("file", metavar="EXPERIMENT.yaml", type=click.Path(path_type=Path))


def _read(file: Path) -> tuple[Experiment, Inputs]:
    experiment = load_experiment(file)
    inputs = asyncio.run(check_inputs(experiment))
    for warning in inputs.warnings:
        click.echo(warning, err=True)
    return experiment, inputs


@click.command()
@_EXPERIMENT
def check(file: Path) -> None:
    """Check an experiment and the files that it names, and list its cells."""
    experiment, _ = _read(file)
    click.echo(f"{experiment.name}: {len(experiment.cells)} cells, {len(experiment.trials())} trials")
    for cell in experiment.cells:
        settings = cell.settings.model_dump_json(by_alias=True, exclude_none=True)
        reason = rules.unsupported(cell.settings)
        click.echo(settings + (f"\n  unsupported: {reason}" if reason else ""))


@click.command()
@_EXPERIMENT
@click.option(
    "--out", type=click.Path(path_type=Path), help="Folder for the results.  [default: results/NAME-TIME]"
)
@click.option(
    "--backend", "backend_name", type=click.Choice(list(BACKENDS)), default="local", show_default=True
)
@click.option(
    "--jobs", type=click.IntRange(1, 64), help="Trials side by side, at most.  [default: 3 per core]"
)
def run(file: Path, out: Path | None, backend_name: str, jobs: int | None) -> None:
    """Run an experiment, and write its results."""
    experiment, inputs = _read(file)
    backend, machine = BACKENDS[backend_name](), Machine(jobs or default_jobs())
    check_machine(experiment, backend)
    slug = re.sub(r"[^\w]+", "-", experiment.name).strip("-")[:50] or "run"
    out = out or Path("results", f"{slug}-{time.strftime('%Y%m%d-%H%M%S')}")

    trials = experiment.running_order()
    with RunFolder(out, experiment, describe_run(experiment, inputs, backend, machine.jobs)) as folder:
        if folder.earlier:
            click.echo(f"Moved an earlier run's files to {folder.earlier}", err=True)
        with reporting(folder, len(trials)) as reporter:
            work = Run(inputs, backend, machine, ZoneCache(default_folder()), folder.trials, reporter)
            stopped_by = asyncio.run(_until_signal(work, trials))

    results = by_cell(folder.outcomes)
    print_comparison(results)
    if any(result.summary for result in results):
        # Imported late: it takes a second, which bad input should not wait for.
        from pqlab.results.charts import write_charts

        write_charts(folder.path, experiment.name, results)
    click.echo(f"\nResults are in {out}")
    if stopped_by:
        sys.exit(128 + stopped_by)
    sys.exit(int(any(outcome.status in (Status.FAILED, Status.INVALID) for outcome in folder.outcomes)))


async def _until_signal(work: Run, trials: list[Trial]) -> int | None:
    """The signal that stopped the run, if one did. A second does not cut the cleaning up short."""
    task = asyncio.create_task(work.run(trials))
    received: list[int] = []

    def stop(number: int) -> None:
        if not received:
            task.cancel()
        received.append(number)

    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        # Not SIGHUP under nohup.
        if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN:
            asyncio.get_running_loop().add_signal_handler(number, stop, number)
    await asyncio.wait([task])
    if task.cancelled():
        return received[0]
    task.result()
    return None
