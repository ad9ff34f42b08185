"""Runs that a command makes itself: each is written to a folder and to the store, and stops on a signal."""

import asyncio
import itertools
from collections.abc import Coroutine, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import click

from pqlab.analysis.figures import Figures
from pqlab.cli.progress import Reporter
from pqlab.cli.signals import until_signal
from pqlab.experiment.model import Experiment, Trial
from pqlab.kinds.context import Run
from pqlab.kinds.machine import Machine
from pqlab.measure.outcome import Outcome, Status
from pqlab.runner.destination import Destination
from pqlab.runner.folder import RunFolder
from pqlab.runner.provenance import describe_run
from pqlab.store.mirror import Mirror
from pqlab.store.states import RunStatus
from pqlab.testbed.backend import Backend
from pqlab.zones.cache import ZoneCache, default_folder
from pqlab.zones.inputs import Inputs


@dataclass(frozen=True)
class CommandContext:
    """What the runs of one command share."""

    machine: Machine
    reporter: Reporter
    data: Path | None
    database_url: str | None


class RecordedRun:
    def __init__(
        self, context: CommandContext, backend: Backend, inputs: Inputs, folder: RunFolder, mirror: Mirror
    ) -> None:
        self.folder = folder
        self.mirror = mirror
        self.numbering = folder.numbering
        self.ended: set[int] = set()
        self.is_interrupted = False
        self._reporter = context.reporter
        cache = ZoneCache(default_folder())
        self.work = Run(inputs, backend, context.machine, cache, folder.trials, self, mirror.run_id)

    def progress(self, trial: Trial, phase: str, done: int, total: int) -> None:
        self._reporter.progress(trial, phase, done, total)
        self.mirror.progress(trial, phase, done, total)

    def finished(self, outcome: Outcome) -> None:
        self.folder.add(outcome)
        self._reporter.finished(outcome)
        self.mirror.finished(outcome)
        self.ended.add(outcome.trial.number)

    def figures(self, cell: int) -> Figures | None:
        return self.folder.result_of(cell).figures

    def add_trials(self, cells: Sequence[int]) -> None:
        self.numbering.add(cells)
        self.mirror.add_trials(cells)
        self._reporter.expect(len(cells))

    @property
    def failed(self) -> bool:
        return any(outcome.status in (Status.FAILED, Status.INVALID) for outcome in self.folder.outcomes)

    @property
    def errors(self) -> list[str]:
        ended_badly = (
            each for each in self.folder.outcomes if each.status not in (Status.OK, Status.UNSUPPORTED)
        )
        return [f"trial {each.trial.number}: {each.status}: {each.reason}" for each in ended_badly]


def archive_earlier_run(out: Destination) -> None:
    if earlier := out.archive_earlier_run():
        click.echo(f"Moved an earlier run's files to {earlier}", err=True)


@contextmanager
def recorded(
    context: CommandContext,
    backend: Backend,
    experiment: Experiment,
    inputs: Inputs,
    out: Destination,
    tags: Sequence[str],
) -> Iterator[RecordedRun]:
    described = describe_run(experiment, inputs, backend, context.machine.jobs)
    for warning in backend.platform.warnings if backend.platform else []:
        click.echo(warning, err=True)
    archive_earlier_run(out)
    with RunFolder(out.path, experiment, described) as folder:
        mirror = Mirror(folder.trials, lambda warning: click.echo(warning, err=True))
        mirror.open(context.data, context.database_url, experiment, inputs, described, list(tags))
        try:
            yield (recorded_run := RecordedRun(context, backend, inputs, folder, mirror))
        except Exception as error:
            mirror.close(RunStatus.FAILED, str(error))
            raise
        stopped = len(folder.outcomes) < folder.numbering.total
        # Between two rounds of `precision`, no trial is waiting and yet the run is not done.
        stopped |= recorded_run.is_interrupted and experiment.precision is not None
        mirror.close(*((RunStatus.CANCELLED, "the run was stopped") if stopped else (None, None)))


async def run_until_stopped(
    work: Coroutine[None, None, None], recorded_runs: Sequence[RecordedRun]
) -> int | None:
    """The signal that stopped the work, if one did. Cancelling any of the runs stops all."""
    task = asyncio.create_task(work)
    # One run at a time, since reading the database takes CPU from the testbeds.
    turns = itertools.cycle(recorded_runs)
    stopped_by = await until_signal(task, task.cancel, lambda: bool(next(turns).mirror.cancelled_by()))
    for recorded_run in recorded_runs:
        recorded_run.is_interrupted = task.cancelled()
    return stopped_by if task.cancelled() else None
