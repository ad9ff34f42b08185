"""One workspace, from an empty machine to the readings of the trials that share it."""

import asyncio
import json
import shlex
import shutil
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from pqlab.experiment.load import Trial
from pqlab.experiment.quantities import show_minutes
from pqlab.kinds.context import Run
from pqlab.measure.outcome import Outcome, Status
from pqlab.measure.verdict import Disturbed
from pqlab.system.errors import PqlabError
from pqlab.system.tasks import despite_cancellation
from pqlab.testbed.workspace import Workspace

_LOGGED_CHARACTERS = 20_000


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

    def folder(self, trial: Trial) -> Path:
        return self.run.trials_folder / str(trial.number)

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
        for trial in self.trials:
            (self.folder(trial) / "logs/pqdns.log").write_text("".join(f"{line}\n" for line in self._log))


@dataclass(frozen=True)
class Result:
    readings: Mapping[str, float | None]
    evidence: Mapping[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class JobRun:
    whole: Run
    trials: Sequence[Trial]
    # Gives a result per trial, in order.
    measure: Callable[[Job], Awaitable[list[Result]]]
    measures_cpu: bool
    limit_us: int

    async def run(self) -> list[Outcome]:
        try:
            return await self._attempt(last=False)
        except Disturbed as error:
            outcomes = await self._attempt(last=True)
            for outcome in outcomes:
                outcome.evidence["run_again_because"] = str(error)
            return outcomes

    async def _attempt(self, *, last: bool) -> list[Outcome]:
        machine, evidence = self.whole.machine, dict[str, Any](ran_alone=self.measures_cpu)
        places = machine.places(machine.jobs if self.measures_cpu else 1)
        async with places, machine.phase("measure" if self.measures_cpu else "work"):
            try:
                results = await self._in_workspace(evidence)
            except (PqlabError, OSError) as error:
                if isinstance(error, Disturbed) and not last:
                    raise
                status = _status_of(error)
                return [Outcome(trial, status, str(error), evidence=dict(evidence)) for trial in self.trials]
        return [
            Outcome(
                trial, Status.OK, evidence=evidence | dict(result.evidence), readings=dict(result.readings)
            )
            for trial, result in zip(self.trials, results, strict=True)
        ]

    async def _in_workspace(self, evidence: dict[str, Any]) -> list[Result]:
        folders = [self.whole.trials_folder / str(trial.number) for trial in self.trials]
        for folder in folders:
            shutil.rmtree(folder, ignore_errors=True)
            (folder / "logs").mkdir(parents=True)
        workspace = self.whole.backend.workspace(folders[0], self.limit_us / 1e6)
        job = Job(self.whole, self.trials, workspace, evidence)
        job.report_phase("starting")
        try:
            async with asyncio.timeout(self.limit_us / 1e6):
                results = await self.measure(job)
        except TimeoutError:
            raise PqlabError(f"it was stopped at its timeout of {show_minutes(self.limit_us)}") from None
        finally:
            await despite_cancellation(workspace.close())
            evidence |= workspace.where
            job.write_logs()
        await asyncio.to_thread(self.whole.inputs.check_unchanged)
        return results


def _status_of(error: Exception) -> Status:
    if isinstance(error, Unsupported):
        return Status.UNSUPPORTED
    return Status.INVALID if isinstance(error, Disturbed | Unverified) else Status.FAILED
