"""Keeps a run of `pqlab run` in the store too, so that `pqlab serve` shows it, live and afterwards."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from sqlalchemy import select
from sqlalchemy.exc import SQLAlchemyError

from pqlab.experiment.model import Experiment, Trial
from pqlab.measure.outcome import Outcome
from pqlab.store.abandoned import end_abandoned_runs, mark_running
from pqlab.store.plans import RunPlan, add_run, new_run_id
from pqlab.store.recorder import Recorder, end_run
from pqlab.store.states import LOCAL_OWNER, Origin, RunStatus
from pqlab.store.store import Store
from pqlab.store.tables import RunRow, now
from pqlab.store.trial_files import kept_files
from pqlab.store.uploads import keep_copy, link_or_copy
from pqlab.system.errors import PqlabError
from pqlab.zones.inputs import Inputs
from pqlab.zones.portable import portable_files


class Mirror:
    """The folder of --out comes first: if the store fails, this warns once and does no more."""

    def __init__(self, trials_folder: Path, warn: Callable[[str], None]) -> None:
        self._trials_folder = trials_folder
        self._warn = warn
        self._recorder: Recorder | None = None
        self._fault: str | None = None
        self.run_id: str | None = None

    @contextmanager
    def _forgiving(self) -> Iterator[None]:
        try:
            yield
        except (PqlabError, OSError, SQLAlchemyError) as error:
            if not self._fault:
                self._fault = str(getattr(error, "orig", error))
                self._warn(f"This run is not kept for `pqlab serve`: {self._fault}")
            self._recorder = None

    def open(
        self,
        data: Path | None,
        database_url: str | None,
        experiment: Experiment,
        inputs: Inputs,
        described: dict[str, Any],
        tags: list[str],
    ) -> None:
        with self._forgiving():
            store = self._store = Store(data, database_url)
            end_abandoned_runs(store)
            store.drop_abandoned_scratch()
            owner, id_ = LOCAL_OWNER, new_run_id()
            with portable_files(experiment, inputs) as files:
                uploads = {name: keep_copy(store, path, name, owner) for name, path in files.items()}
            plan = RunPlan.of(experiment, uploads)
            self._lock = mark_running(store, id_, self._trials_folder.parent)
            with store.writing() as session:
                fields = {"origin": Origin.COMMAND_LINE, "status": RunStatus.RUNNING, "started_at": now()}
                add_run(session, plan, tags, id=id_, owner=owner, backend=described["backend"], **fields)
                self._recorder = Recorder(store, id_, session)
            self.run_id = id_
            self._recorder.start(described)

    def progress(self, trial: Trial, phase: str, done: int, total: int) -> None:
        if self._recorder:
            with self._forgiving():
                self._recorder.progress(trial, phase, done, total)

    def finished(self, outcome: Outcome) -> None:
        if self._recorder and self.run_id:
            with self._forgiving():
                number = outcome.trial.number
                for name, path in kept_files(self._trials_folder / str(number)).items():
                    link_or_copy(path, self._store.trial_folder(self.run_id, number) / name)
                self._recorder.finished(outcome)

    def add_trials(self, cells: Sequence[int]) -> None:
        if self._recorder:
            with self._forgiving():
                self._recorder.add_trials(cells)

    def cancelled_by(self) -> str | None:
        """Who asked the service to cancel the run."""
        if self._recorder:
            with self._forgiving(), self._store.reading() as session:
                return session.scalar(select(RunRow.cancelled_by).filter_by(id=self.run_id))
        return None

    def close(self, status: RunStatus | None, reason: str | None) -> None:
        if not self.run_id:
            return
        if self._fault:
            status, reason = RunStatus.FAILED, f"the store could not keep it: {self._fault}"
        with self._forgiving(), self._store.writing() as session:
            end_run(self._store, session, self.run_id, status, reason)
        self._store.close()
        if self._fault:
            self.run_id = None
