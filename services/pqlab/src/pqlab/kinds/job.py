"""What the kinds share whose trials are `pqdns` commands in a workspace, with no testbed."""

from abc import abstractmethod
from collections.abc import Hashable
from typing import Annotated, ClassVar, TypeVar

from pydantic import Field

from pqlab.experiment.load import Experiment, Trial
from pqlab.experiment.quantities import Minutes, lasting
from pqlab.experiment.settings import Section
from pqlab.kinds.base import Kind
from pqlab.kinds.context import Run
from pqlab.kinds.job_run import Job, JobRun, Result
from pqlab.measure.outcome import Outcome, Status
from pqlab.testbed.backend import Backend

JOB_WORDS = {"timeout": ("Timeout", "After it, a trial is stopped and has failed.", "min")}


class JobSettings(Section):
    timeout_us: Annotated[Minutes, lasting("1s", "168h")] = Field("120min", alias="timeout")  # type: ignore[assignment]


S = TypeVar("S", bound=JobSettings)


class JobKind(Kind[S]):
    # Such a trial has the machine to itself.
    measures_cpu: ClassVar[bool]

    def batch_of(self, trial: Trial[S]) -> Hashable:
        """Trials with the same share a workspace."""
        return trial.number

    @abstractmethod
    async def measure(self, job: Job) -> list[Result]:
        """Starts the workspace, and gives a result for each of the job's trials."""

    def check_machine(self, experiment: Experiment[S], backend: Backend) -> None:
        backend.check_workspaces()

    async def run(self, run: Run, trials: list[Trial[S]]) -> None:
        batches: dict[Hashable, list[Trial[S]]] = {}
        for trial in trials:
            if reason := self.unsupported(trial.cell.settings):
                run.listener.finished(Outcome(trial, Status.UNSUPPORTED, reason))
            else:
                batches.setdefault(self.batch_of(trial), []).append(trial)
        for batch in batches.values():
            limit_us = batch[0].cell.settings.timeout_us
            for outcome in await JobRun(run, batch, self.measure, self.measures_cpu, limit_us).run():
                run.listener.finished(outcome)
