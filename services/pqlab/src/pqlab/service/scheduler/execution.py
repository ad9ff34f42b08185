"""One run, from its row in the store to its end. Starting it and carrying it on are the same thing."""

import asyncio
import logging
import os
import shutil
from collections.abc import Container, Sequence
from pathlib import Path
from typing import Protocol

from sqlalchemy.exc import OperationalError

from pqlab.analysis.figures import Figures
from pqlab.experiment.model import Trial
from pqlab.kinds.context import Listener, Run
from pqlab.kinds.machine import default_jobs
from pqlab.measure.outcome import Outcome
from pqlab.runner.numbering import Numbering
from pqlab.runner.provenance import describe_run
from pqlab.runner.run import check_inputs, check_machine, run_to_end
from pqlab.service.context import Lab
from pqlab.service.experiments.staging import Stage
from pqlab.service.scheduler.disk import FULL, Disk
from pqlab.store.abandoned import remove_unfinished_trials
from pqlab.store.recorder import Recorder, end_run
from pqlab.store.reopening import obstacle
from pqlab.store.states import RunStatus
from pqlab.store.tables import RunRow
from pqlab.system.errors import PqlabError
from pqlab.zones.cache import ZoneCache

MAX_FRUITLESS_STARTS = 5
_log = logging.getLogger("pqlab.scheduler")


class Watcher(Listener, Protocol):
    """A command that carries a run on, and shows its progress."""

    def expect(self, trials: int) -> None: ...

    def warn(self, warning: str) -> None: ...


class Execution:
    def __init__(
        self, lab: Lab, run_id: str, watcher: Watcher | None = None, zone_cache: Path | None = None
    ) -> None:
        self._watcher = watcher
        self._zone_cache = zone_cache or Path(os.getenv("PQLAB_ZONE_CACHE") or lab.store.folder / "zones")
        self._lab, self._store = lab, lab.store
        self._machine = lab.machine
        self._id = run_id
        self._disk = Disk(lab.store.folder)
        self._stage: Stage | None = None
        self._stage_folder = lab.store.run_folder(run_id) / "inputs"
        self._work: asyncio.Task[None] | None = None
        self._stopping = self._is_complete = False

    def stop(self) -> None:
        """The run ends if a user cancelled it. Otherwise it stays `running`, for the next service."""
        if not self._stopping and self._work:
            self._work.cancel()
        self._stopping = True

    async def run(self) -> None:
        if self._stopping:
            return
        _log.info("run started", extra={"fields": {"run": self._id}})
        work = self._work = asyncio.create_task(self._trials())
        await asyncio.wait([work])
        error = None if work.cancelled() else work.exception()
        reason = self._explain(error) if error else None
        if reason == FULL:
            self._disk.release()
        if reason or work.cancelled():
            await self._clean_up()
        shutil.rmtree(self._stage_folder, ignore_errors=True)
        with self._store.writing() as session:
            run = session.get_one(RunRow, self._id, with_for_update=True)
            status = RunStatus.FAILED if reason else None
            # Between two rounds of `precision`, no trial is waiting and yet the run is not done.
            cut_short = not self._is_complete
            if run.cancelled_by and (sum(run.counts.values()) < run.trials or (run.precision and cut_short)):
                status, reason = RunStatus.CANCELLED, f"cancelled by {run.cancelled_by}"
            elif work.cancelled() and not run.cancelled_by:
                run.activity, run.fruitless_starts = [], 0
                return
            elif isinstance(error, OperationalError) and reason != FULL:
                # The database was out of reach and is back, so the run can carry on.
                return
            status = end_run(self._store, session, self._id, status, reason)
        _log.info("run ended", extra={"fields": {"run": self._id, "status": status, "reason": run.reason}})

    def _explain(self, error: BaseException) -> str:
        if self._disk.is_full(str(error)):
            return FULL
        if isinstance(error, PqlabError | OSError):
            return str(self._stage.in_users_words(str(error)) if self._stage else error)
        _log.error("a run broke", exc_info=error, extra={"fields": {"run": self._id}})
        return f"an internal error ({type(error).__name__}); the service's log has the details"

    async def _clean_up(self) -> None:
        """Removes the testbeds and the folders of trials that did not end."""
        folder = self._store.trials_folder(self._id)
        try:
            await self._lab.backend.remove_orphans(folder)
        except PqlabError as error:
            _log.warning("testbeds may be left", extra={"fields": {"run": self._id, "cause": str(error)}})
        with self._store.reading() as session:
            remove_unfinished_trials(self._store, session, self._id)

    async def _trials(self) -> None:
        store, backend = self._store, self._lab.backend
        with store.reading() as session:
            run = session.get_one(RunRow, self._id)
            yaml, files = run.yaml, run.uploads
            self._recorder = Recorder(store, self._id, session)
            shaper = run.environment.get("shaper") if self._recorder.ended else None
        if store.trials_folder(self._id).exists():
            await self._clean_up()
        if run.cancelled_by:
            return
        if run.fruitless_starts > MAX_FRUITLESS_STARTS:
            raise PqlabError(
                f"the service stopped {MAX_FRUITLESS_STARTS} times in a row without ending a trial"
            )
        if self._disk.is_full():
            raise PqlabError(FULL)
        self._disk.reserve()
        shutil.rmtree(self._stage_folder, ignore_errors=True)
        stage = self._stage = Stage(store, self._stage_folder, yaml, files)
        async with self._machine.phase("work"):
            experiment = await asyncio.to_thread(stage.load)
            with store.reading() as session:
                cause = self.ended and obstacle(
                    session, session.get_one(RunRow, self._id), experiment, backend.name
                )
            if cause:
                raise PqlabError(str(cause))
            inputs = await check_inputs(experiment, stage.include_root)
            backend = await asyncio.to_thread(check_machine, experiment, backend, shaper)
            # Another run's testbeds would be counted as room that is taken.
            if not self._lab.options.jobs and self._machine.is_idle:
                self._machine.resize_if_idle(await asyncio.to_thread(default_jobs, backend))
            described = await asyncio.to_thread(describe_run, experiment, inputs, backend, self._machine.jobs)
        changes = self._recorder.start(stage.in_users_words(described) | {"name": run.name})
        if self._watcher:
            self._watcher.expect(self.numbering.total - len(self._recorder.ended))
            for warning in changes:
                self._watcher.warn(warning)
        cache, folder = ZoneCache(self._zone_cache.absolute()), store.trials_folder(self._id)
        await run_to_end(Run(inputs, backend, self._machine, cache, folder, self, self._id), experiment, self)
        self._is_complete = True

    @property
    def numbering(self) -> Numbering:
        return self._recorder.numbering

    @property
    def ended(self) -> Container[int]:
        return self._recorder.ended

    def figures(self, cell: int) -> Figures | None:
        return self._recorder.figures(cell)

    def add_trials(self, cells: Sequence[int]) -> None:
        self._recorder.add_trials(cells)
        if self._watcher:
            self._watcher.expect(len(cells))

    def progress(self, trial: Trial, phase: str, done: int, total: int) -> None:
        self._recorder.progress(trial, phase, done, total)
        if self._watcher:
            self._watcher.progress(trial, phase, done, total)

    def finished(self, outcome: Outcome) -> None:
        # Even if it looks whole: a process may have lost the end of its log.
        if self._disk.is_full(outcome.reason or ""):
            raise PqlabError(FULL)
        self._recorder.finished(outcome)
        if self._watcher:
            self._watcher.finished(outcome)
        fields = {
            "run": self._id,
            "trial": outcome.trial.number,
            "status": outcome.status,
            "reason": outcome.reason,
        }
        _log.info("trial ended", extra={"fields": fields})
