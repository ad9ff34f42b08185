"""What `pqlab run` prints and draws once its trials have ended."""

import os
from collections.abc import Iterable
from multiprocessing import get_context
from pathlib import Path

import click

from pqlab.analysis.cells import CellResult
from pqlab.analysis.handout.content import HandoutFormat
from pqlab.analysis.report import Report
from pqlab.analysis.report_files import write_tables
from pqlab.cli.table import print_missing, print_report, print_summaries
from pqlab.experiment.model import Experiment
from pqlab.kinds.registry import kind_of
from pqlab.parsing.quantities import show_share
from pqlab.runner.folder import RunFolder
from pqlab.system.files import replacing


def _report(experiment: Experiment, results: list[CellResult]) -> Report:
    return kind_of(experiment.kind).marked_report([result.reported for result in results])


def present(folder: RunFolder, *, charts: bool) -> None:
    results = folder.by_cell()
    report = _report(folder.experiment, results)
    print_summaries(report)
    if any(result.measured for result in results):
        print_report(report)
    print_missing(results)
    if precision := folder.experiment.precision:
        short = folder.imprecise_cells()
        target = f"{precision.metric} is within {show_share(precision.within)}"
        click.echo(f"\n{target} in {len(results) - len(short)} of {len(results)} cells.")
        for result, why in short:
            click.echo(f"{', '.join(result.labels.values())}: {why}")
    _save(folder.path, folder.experiment, results, charts)


def _save(path: Path, experiment: Experiment, results: list[CellResult], charts: bool) -> None:
    """Writes the report's tables, any handout, and if asked every chart."""
    if not any(result.measured for result in results):
        return
    write_tables(path, report := _report(experiment, results))
    if handout := kind_of(experiment.kind).handout([result.reported for result in results]):
        # Imported late, as below: bad input should not wait for Altair.
        from pqlab.analysis.handout.render import render

        for form in HandoutFormat:
            with replacing(path / form.file_name) as file:
                file.write(render(handout, form))
    if charts:
        from pqlab.analysis.charts.folder import write_charts

        write_charts(path, experiment.name, report, results)


def save_all(folders: Iterable[RunFolder], *, charts: bool) -> None:
    """On every core, since a page of charts takes seconds."""
    jobs = [(folder.path, folder.experiment, folder.by_cell(), charts) for folder in folders]
    if charts and len(jobs) > 1:
        with get_context("spawn").Pool(min(len(jobs), len(os.sched_getaffinity(0)))) as pool:
            pool.starmap(_save, sorted(jobs, key=lambda job: -len(job[2])), chunksize=1)
    else:
        for job in jobs:
            _save(*job)
