"""A run's folder. Each finished trial is on disk at once, so a killed runner loses none."""

import itertools
import json
import os
from collections.abc import Iterable
from datetime import UTC, datetime
from pathlib import Path
from types import TracebackType
from typing import Any, Self

from pqlab.analysis.bounds import Finding, judge_expectations
from pqlab.analysis.cells import CellResult
from pqlab.analysis.formats import csv_text
from pqlab.analysis.stopping import why_imprecise
from pqlab.experiment.model import Experiment
from pqlab.kinds.registry import kind_of
from pqlab.measure.outcome import Outcome, Status
from pqlab.runner.destination import Destination
from pqlab.runner.numbering import Numbering
from pqlab.runner.own_files import QUERIES, RUN, TRIAL_FOLDERS, TRIALS, files_of_run, names_of_run
from pqlab.runner.rows import QUERY_COLUMNS, query_rows, trial_columns, trial_row
from pqlab.system.files import replace_text


def timestamp() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds").replace("+00:00", "Z")


def run_destination(
    path: Path, experiment: Experiment, inputs: Iterable[Path], *, charts: bool
) -> Destination:
    return Destination(path, names_of_run(experiment, charts=charts), files_of_run, list(inputs))


class RunFolder:
    """For a destination that is claimed, and whose earlier run is set aside."""

    def __init__(self, path: Path, experiment: Experiment, provenance: dict[str, Any]) -> None:
        self.path = path.resolve()
        self.trials = self.path / TRIAL_FOLDERS
        self.outcomes: list[Outcome] = []
        self.experiment = experiment
        self.numbering = Numbering(len(experiment.cells), experiment.repetitions)
        self._provenance = provenance | {"experiment": experiment.text}
        self._in_cell: dict[int, list[Outcome]] = {cell.number: [] for cell in experiment.cells}
        self._results: dict[int, CellResult] = {}

    def __enter__(self) -> Self:
        self._write_tables()
        return self

    def add(self, outcome: Outcome) -> None:
        self.outcomes.append(outcome)
        self._in_cell[outcome.trial.cell.number].append(outcome)
        self._results.pop(outcome.trial.cell.number, None)
        if outcome.status is Status.CANCELLED:
            return
        folder = self.trials / str(outcome.trial.number)
        folder.mkdir(parents=True, exist_ok=True)
        head = {"status": outcome.status, "reason": outcome.reason, "matrix": outcome.trial.cell.labels}
        replace_text(folder / "trial.json", [json.dumps(head | outcome.evidence, indent=2), "\n"])
        # Its queries first: a trial in trials.csv is then always whole.
        if outcome.samples:
            _append(self.path / QUERIES, csv_text(query_rows(outcome.trial.number, outcome.samples)))
        _append(self.path / TRIALS, csv_text([trial_row(outcome)]))

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, trace: TracebackType | None
    ) -> None:
        done = {outcome.trial.number for outcome in self.outcomes}
        reason = str(error) if isinstance(error, Exception) else "the run was stopped"
        for trial in self.numbering.trials(self.experiment):
            if trial.number not in done:
                self.add(Outcome(trial, Status.CANCELLED, reason))
        self.outcomes.sort(key=lambda outcome: outcome.trial.number)
        self._provenance["finished"] = self._provenance.get("finished") or timestamp()
        if self.experiment.precision:
            self._provenance["precision_not_reached"] = [
                {"cell": result.cell.number, "matrix": result.cell.labels, "reason": reason}
                for result, reason in self.imprecise_cells()
            ]
        if self.experiment.expect:
            self._provenance["expectations"] = [each.model_dump() for each in self.findings()]
        self._write_tables()

    def result_of(self, number: int) -> CellResult:
        """Of a cell's trials so far."""
        if number not in self._results:
            kind, cell = kind_of(self.experiment.kind), self.experiment.cells[number - 1]
            repetitions = sorted(self._in_cell[number], key=lambda outcome: outcome.trial.number)
            missing = [outcome for outcome in repetitions if outcome.status is not Status.OK]
            measured = [outcome for outcome in repetitions if outcome.status is Status.OK]
            sequential = self.experiment.precision is not None
            self._results[number] = CellResult(
                cell, kind.subject(cell.settings), kind.readings, missing, measured, sequential
            )
        return self._results[number]

    def by_cell(self) -> list[CellResult]:
        return list(map(self.result_of, self.numbering.cells))

    def imprecise_cells(self) -> list[tuple[CellResult, str]]:
        """Those that have not reached the experiment's precision, and why."""
        if not (precision := self.experiment.precision):
            return []
        return [(each, why) for each in self.by_cell() if (why := why_imprecise(precision, each.figures))]

    def findings(self) -> list[Finding]:
        """What `expect` makes of the trials so far."""
        cells = {result.cell.number: result.judged for result in self.by_cell() if self.experiment.expect}
        return list(judge_expectations(self.experiment.expect, cells))

    def _write_tables(self) -> None:
        if kind_of(self.experiment.kind).sampled:
            queries = (csv_text(query_rows(each.trial.number, each.samples)) for each in self.outcomes)
            replace_text(self.path / QUERIES, itertools.chain([csv_text([QUERY_COLUMNS])], queries))
        heading = csv_text([trial_columns(self.experiment.matrix_keys, self.experiment.kind)])
        replace_text(self.path / TRIALS, [heading, csv_text(map(trial_row, self.outcomes))])
        replace_text(self.path / RUN, [json.dumps(self._provenance, indent=2), "\n"])


def _append(path: Path, text: str) -> None:
    """All of it or none: on a full disk, a figure cut short would be a wrong figure."""
    size = path.stat().st_size
    try:
        with path.open("a", encoding="utf-8") as file:
            file.write(text)
    except OSError:
        os.truncate(path, size)
        raise
