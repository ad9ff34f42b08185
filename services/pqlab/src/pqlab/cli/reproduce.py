"""`pqlab reproduce`."""

import asyncio
import sys
from contextlib import ExitStack
from pathlib import Path

import click

from pqlab.backends.registry import BACKENDS
from pqlab.cli.here import command_line
from pqlab.cli.options import PRESETS, store_options
from pqlab.cli.present import save_all
from pqlab.cli.progress import reporting
from pqlab.cli.run import BACKEND, CHARTS, JOBS, default_out
from pqlab.cli.table import print_table
from pqlab.experiment.presets import papers_folder
from pqlab.kinds.registry import parse_experiment
from pqlab.papers.batches import machine_for, run_all
from pqlab.papers.measured import MeasuredRun
from pqlab.papers.papers import TAG, choose, find_papers
from pqlab.papers.published import read_published
from pqlab.papers.report import PaperReport, Score, compare
from pqlab.papers.rules import Agreement
from pqlab.papers.tables import (
    COMPARISON_FILES,
    export,
    files_of_comparison,
    for_people,
    remarks,
    score_text,
)
from pqlab.runner.destination import Destination
from pqlab.runner.folder import run_destination
from pqlab.runner.rows import trial_columns, trial_row
from pqlab.runner.run import check_inputs, check_machine
from pqlab.system.errors import InputError
from pqlab.system.files import replace_text


@click.command()
@click.argument("wanted", metavar="[PAPER[/TABLE]]...", nargs=-1)
@click.option("--full", is_flag=True, help="Use the papers' own numbers of queries and sizes of zones.")
@click.option("--list", "only_list", is_flag=True, help="List the papers and their tables, and run nothing.")
@click.option(
    "--out", type=click.Path(path_type=Path), help="Folder for the results.  [default: results/papers-TIME]"
)
@BACKEND
@JOBS
@CHARTS
@store_options
@PRESETS
def reproduce(
    wanted: tuple[str, ...],
    full: bool,
    only_list: bool,
    out: Path | None,
    backend_name: str,
    jobs: int | None,
    charts: bool,
    data: Path | None,
    database_url: str | None,
    presets: Path | None,
) -> None:
    """Run published papers' experiments, and compare each printed figure with the measured one."""
    if not (papers := find_papers(papers_folder(presets))):
        raise InputError("there are no papers among the ready experiments; name their folder with --presets")
    chosen = choose(papers, wanted)
    if only_list:
        for id_, tables in chosen.items():
            index = papers[id_].index
            click.echo(f"{id_}: {index.title}, by {', '.join(index.authors)}")
            click.echo("".join(f"  {id_}/{table}: {index.tables[table].title}\n" for table in tables))
        return
    experiments = {
        (id_, name): parse_experiment(papers[id_].text(name, full=full), papers[id_].file(name))
        for id_, tables in chosen.items()
        for name in papers[id_].experiments(tables)
    }
    # A mistake in the figures should not wait for the end of the runs.
    for id_, tables in chosen.items():
        compare(papers[id_], tables, {})
        for table in tables:
            read_published(papers[id_], table, experiments[id_, papers[id_].experiment_of(table)])
    inputs = {key: asyncio.run(check_inputs(experiment)) for key, experiment in experiments.items()}
    backend = BACKENDS[backend_name]()
    backends = {key: check_machine(experiment, backend) for key, experiment in experiments.items()}
    for id_ in chosen:
        click.echo(f"{id_}: {papers[id_].index.full if full else papers[id_].index.quick}", err=True)
    out = out or default_out("papers")

    # Imported late: the database takes a second, which bad input should not wait for.
    from pqlab.cli.recorded import CommandContext, archive_earlier_run, recorded, run_until_stopped

    top = Destination(out, list(COMPARISON_FILES.values()), files_of_comparison)
    folders = {
        key: run_destination(out.joinpath(*key), each, [], charts=charts) for key, each in experiments.items()
    }
    # All of them before anything moves, and until the command ends.
    for destination in (top, *folders.values()):
        click.get_current_context().with_resource(destination.claimed())
    archive_earlier_run(top)

    with ExitStack() as stack:
        reporter = stack.enter_context(reporting(sum(len(each.trials()) for each in experiments.values())))
        machine = machine_for(backend, jobs)
        context = CommandContext(machine, reporter, data, database_url)
        recorded_runs = {
            key: stack.enter_context(recorded(context, backends[key], each, inputs[key], folders[key], [TAG]))
            for key, each in experiments.items()
        }
        work = run_all(machine, [(experiments[key], each.work) for key, each in recorded_runs.items()])
        stopped_by = asyncio.run(run_until_stopped(work, list(recorded_runs.values())))

    runs: dict[str, dict[str, MeasuredRun]] = {id_: {} for id_ in chosen}
    for (id_, name), recorded_run in recorded_runs.items():
        experiment = experiments[id_, name]
        columns = trial_columns(experiment.matrix_keys, experiment.kind)
        rows = map(trial_row, recorded_run.folder.outcomes)
        runs[id_][name] = MeasuredRun.of(recorded_run.mirror.run_id, columns, rows, full=full)
    reports = [compare(papers[id_], tables, runs[id_]) for id_, tables in chosen.items()]
    for form, name in COMPARISON_FILES.items():
        replace_text(out / name, [export(reports, form)])
    _print(reports, full=full)
    save_all([each.folder for each in recorded_runs.values()], charts=charts)
    click.echo(f"\nResults are in {out}")
    if any(recorded_run.mirror.run_id for recorded_run in recorded_runs.values()):
        click.echo(f"To see them in the dashboard, under Papers: {command_line(['serve'], data)}")
    if stopped_by:
        sys.exit(128 + stopped_by)
    sys.exit(int(any(Agreement.NOT_MEASURED in report.score.verdicts for report in reports)))


def _print(reports: list[PaperReport], *, full: bool) -> None:
    for report in reports:
        click.echo(f"\n{report.title}, by {', '.join(report.authors)}")
        for table in report.tables:
            shown = for_people(report, table)
            click.echo(f"\n{table.label}: {table.title}\n")
            print_table(shown.columns, shown.rows, shown.text_columns)
            for number, text in enumerate(remarks(table), 1):
                click.echo(f"[{number}] {text}")
    click.echo("\nfloor: the least time that delay, rate, round trips and bytes allow; the rest is software.")
    click.echo("ratio: to ECDSA P-256, for figures that depend on the machine. They get no verdict.\n")
    for report in reports:
        click.echo(f"{report.id}: {score_text(report.score)}\n  {report.full if full else report.quick}")
    if len(reports) > 1:
        click.echo(f"In all: {score_text(Score.of([cell for report in reports for cell in report.cells]))}")
