"""What the kinds share whose trials are `pqdns` commands in a workspace, with no testbed."""

import asyncio
import json
import shlex
import shutil
from abc import abstractmethod
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Annotated, Any, ClassVar, TypeVar

from pydantic import Field

from pqlab.experiment.model import Experiment, Trial
from pqlab.kinds.base import Kind
from pqlab.kinds.context import Run
from pqlab.measure.outcome import Outcome, Status
from pqlab.measure.verdict import Disturbed
from pqlab.parsing.quantities import Minutes, lasting, show_minutes
from pqlab.parsing.sections import Section
from pqlab.system.errors import PqlabError
from pqlab.system.tasks import despite_cancellation
from pqlab.testbed.backend import Backend
from pqlab.testbed.workspace import Workspace

_LOGGED_CHARACTERS = 20_000
JOB_WORDS = {"timeout": ("Timeout", "A trial that takes longer is stopped, and has failed.", "min")}


class Unsupported(PqlabError):
    """The machine that the workspace turned out to be on cannot measure these settings."""


class Unverified(PqlabError):
    """Something other than what was asked for may have run. Running it again would not help."""


@dataclass
class Job:
    """What a kind works with."""

    run: Run
    trials: Sequence[Trial]
    workspace: Workspace
    # Of every one of its trials, as far as they came.
    evidence: dict[str, Any]
    _log: list[str] = field(default_factory=list)

    def report_phase(self, phase: str) -> None:
        self.run.listener.progress(self.trials[0], phase, 0, 1)

    async def call(self, *args: str) -> Any:
        self._log.append(f"$ pqdns {shlex.join(args)}")
        try:
            report = await self.workspace.call(*args)
        except PqlabError as error:
            self._log.append(str(error))
            raise
        self._log.append(json.dumps(report)[:_LOGGED_CHARACTERS])
        return report

    def write_logs(self) -> None:
        for trial in self.trials if self._log else ():
            (self.run.folder(trial) / "logs/pqdns.log").write_text("".join(f"{line}\n" for line in self._log))


@dataclass(frozen=True)
class Result:
    readings: Mapping[str, float | None]
    evidence: Mapping[str, Any] = field(default_factory=dict)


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

    def check_machine(self, experiment: Experiment[S], backend: Backend, shaper: str | None) -> Backend:
        backend.check_workspaces()
        return backend

    async def run(self, run: Run, trials: list[Trial[S]]) -> None:
        batches: dict[Hashable, list[Trial[S]]] = {}
        for trial in trials:
            if reason := self.unsupported(trial.cell.settings):
                run.listener.finished(Outcome(trial, Status.UNSUPPORTED, reason))
            else:
                batches.setdefault(self.batch_of(trial), []).append(trial)
        for batch in batches.values():
            try:
                outcomes = await self._attempt(run, batch, last=False)
            except Disturbed as error:
                outcomes = await self._attempt(run, batch, last=True)
                for outcome in outcomes:
                    outcome.evidence["run_again_because"] = str(error)
            for outcome in outcomes:
                run.listener.finished(outcome)

    async def _attempt(self, run: Run, trials: list[Trial[S]], *, last: bool) -> list[Outcome]:
        machine, evidence = run.machine, dict[str, Any](ran_alone=self.measures_cpu)
        places = machine.places(machine.jobs if self.measures_cpu else 1)
        async with places, machine.phase("measure" if self.measures_cpu else "work"):
            try:
                results = await self._in_workspace(run, trials, evidence)
            except (PqlabError, OSError) as error:
                if isinstance(error, Disturbed) and not last:
                    raise
                return [
                    Outcome(trial, _status_of(error), str(error), evidence=dict(evidence)) for trial in trials
                ]
        return [
            Outcome(trial, Status.OK, evidence=evidence | dict(each.evidence), readings=dict(each.readings))
            for trial, each in zip(trials, results, strict=True)
        ]

    async def _in_workspace(self, run: Run, trials: list[Trial[S]], evidence: dict[str, Any]) -> list[Result]:
        limit_us = trials[0].cell.settings.timeout_us
        for folder in map(run.folder, trials):
            shutil.rmtree(folder, ignore_errors=True)
            (folder / "logs").mkdir(parents=True)
        workspace = run.backend.workspace(run.folder(trials[0]), limit_us / 1e6)
        job = Job(run, trials, workspace, evidence)
        job.report_phase("starting")
        try:
            async with asyncio.timeout(limit_us / 1e6):
                results = await self.measure(job)
        except TimeoutError:
            raise PqlabError(f"it was stopped at its timeout of {show_minutes(limit_us)}") from None
        finally:
            await despite_cancellation(workspace.close())
            evidence |= workspace.where
            job.write_logs()
        await asyncio.to_thread(run.inputs.check_unchanged)
        return results


def _status_of(error: Exception) -> Status:
    if isinstance(error, Unsupported):
        return Status.UNSUPPORTED
    return Status.INVALID if isinstance(error, Disturbed | Unverified) else Status.FAILED
