"""One run, of any kind: checks everything first, then runs the trials."""

from collections.abc import Container, Sequence
from pathlib import Path
from typing import Protocol

from pqlab.analysis.figures import Figures
from pqlab.analysis.stopping import further_repetitions
from pqlab.experiment.model import Experiment, Trial
from pqlab.kinds.context import Run
from pqlab.kinds.registry import kind_of
from pqlab.parsing.sections import choices
from pqlab.runner.numbering import Numbering
from pqlab.system.errors import InputError
from pqlab.testbed.backend import Backend
from pqlab.zones.inputs import Inputs


class Records(Protocol):
    """What is kept of a run so far."""

    @property
    def numbering(self) -> Numbering: ...

    @property
    def ended(self) -> Container[int]: ...

    def figures(self, cell: int) -> Figures | None: ...

    def add_trials(self, cells: Sequence[int]) -> None: ...


async def check_inputs(experiment: Experiment, include_root: Path | None = None) -> Inputs:
    """Raises `InputError` for any mistake in the files that the experiment names."""
    metrics = kind_of(experiment.kind).metrics
    if experiment.precision and (metric := experiment.precision.metric) not in metrics:
        raise InputError(f"precision.metric: {metric} has no interval; {choices(metric, metrics)}")
    inputs = Inputs(include_root) if include_root else Inputs(experiment.folder, confined=False)
    await kind_of(experiment.kind).check_inputs(experiment, inputs)
    return inputs


def check_machine(experiment: Experiment, backend: Backend, shaper: str | None = None) -> Backend:
    return kind_of(experiment.kind).check_machine(experiment, backend, shaper)


async def run_trials(run: Run, trials: list[Trial]) -> None:
    """Tells the listener of each trial's end. After a cancellation, the rest have none."""
    if trials:
        with run.cache.using(run.inputs.zone_digests):
            await kind_of(trials[0].cell.kind).run(run, trials)


async def run_to_end(run: Run, experiment: Experiment, records: Records) -> None:
    """The trials that have not ended, and then round after round of those that `precision` asks for.

    A round is on record before it runs, and follows from the trials before it, so a run can stop anywhere.
    """
    numbering, precision = records.numbering, experiment.precision
    cells = list(numbering.cells)
    while cells:
        await run_trials(
            run, [trial for trial in numbering.running_order(experiment) if trial.number not in records.ended]
        )
        if not precision:
            return
        added = []
        async with run.machine.phase("work"):
            for cell in cells:
                if kind_of(experiment.kind).unsupported(experiment.cells[cell - 1].settings, run.backend):
                    continue
                figures, repetitions = records.figures(cell), numbering.repetitions_of(cell)
                added += [cell] * further_repetitions(precision, figures, repetitions)
        records.add_trials(added)
        cells = list(dict.fromkeys(added))
