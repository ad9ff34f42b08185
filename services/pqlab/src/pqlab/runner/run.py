"""One run, of any kind: checks everything first, then runs the trials."""

from pathlib import Path

from pqlab.experiment.load import Experiment, Trial
from pqlab.kinds.context import Run
from pqlab.kinds.registry import kind_of
from pqlab.testbed.backend import Backend
from pqlab.zones.inputs import Inputs


async def check_inputs(experiment: Experiment, include_root: Path | None = None) -> Inputs:
    """Raises `InputError` for any mistake in the files that the experiment names."""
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
