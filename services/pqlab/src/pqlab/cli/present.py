"""What `pqlab run` prints and draws once its trials have ended."""

import os
from collections.abc import Sequence
from multiprocessing import get_context
from pathlib import Path

from pqlab.analysis.cells import CellResult
from pqlab.analysis.report import Report
from pqlab.cli.report import print_report, print_summaries, save_report
from pqlab.cli.table import print_missing
from pqlab.experiment.load import Experiment
from pqlab.kinds.registry import kind_of
from pqlab.runner.cells import by_cell
from pqlab.runner.folder import RunFolder


def _report(experiment: Experiment, results: list[CellResult]) -> Report:
    return kind_of(experiment.kind).report([result.reported for result in results])


def present(experiment: Experiment, folder: RunFolder, *, charts: bool) -> None:
    results = by_cell(folder.outcomes)
    report = _report(experiment, results)
    print_summaries(report)
    if any(result.measured for result in results):
        print_report(report)
    print_missing(results)
    _save(folder.path, experiment, results, charts)


def _save(path: Path, experiment: Experiment, results: list[CellResult], charts: bool) -> None:
    """Writes the report's tables, and if asked every chart."""
    if any(result.measured for result in results):
        save_report(path, experiment.name, _report(experiment, results), charts=charts)
    if charts and any(outcome.samples for result in results for outcome in result.measured):
        # Imported late: it takes a second, which bad input should not wait for.
        from pqlab.analysis.charts import write_charts

        write_charts(path, experiment.name, results)


def save_all(runs: Sequence[tuple[Experiment, RunFolder]], *, charts: bool) -> None:
    """On every core, since a page of charts takes seconds."""
    jobs = [(folder.path, experiment, by_cell(folder.outcomes), charts) for experiment, folder in runs]
    if charts and len(jobs) > 1:
        with get_context("spawn").Pool(min(len(jobs), len(os.sched_getaffinity(0)))) as pool:
            pool.starmap(_save, sorted(jobs, key=lambda job: -len(job[2])), chunksize=1)
    else:
        for job in jobs:
            _save(*job)
