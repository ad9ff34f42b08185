"""Carries a stored run on, here or on a service. The store has the run, and the folder is written from it."""

import asyncio
import os
from contextlib import ExitStack, closing
from dataclasses import replace
from pathlib import Path

import click
from sqlalchemy import select

from pqlab.backends.registry import BACKENDS
from pqlab.cli.here import command_line
from pqlab.cli.present import present, save_all
from pqlab.cli.progress import reporting
from pqlab.cli.remote import fetch_folder, offer_programs_of
from pqlab.cli.run import default_out
from pqlab.cli.show import exit_status, show
from pqlab.cli.signals import until_signal
from pqlab.client import connect, open_data
from pqlab.experiment.load import Loader
from pqlab.experiment.model import Experiment
from pqlab.kinds.registry import KINDS
from pqlab.runner.destination import Destination
from pqlab.runner.folder import run_destination
from pqlab.service.context import Lab
from pqlab.service.options import Options
from pqlab.service.policy import LOCAL_USER
from pqlab.service.refusals import Refused
from pqlab.service.runs.resuming import carry_on
from pqlab.service.runs.schemas import RunDetail
from pqlab.service.scheduler.execution import Execution
from pqlab.store.abandoned import end_if_unserved, mark_running
from pqlab.store.recorder import end_run
from pqlab.store.states import Origin, RunStatus
from pqlab.store.store import Store
from pqlab.store.tables import RunRow
from pqlab.system.errors import InputError
from pqlab.zones.cache import default_folder


def _experiment_of(run: RunDetail) -> Experiment:
    """For its cells and trials. No file of it is read."""
    files = {name: Path(name) for name in run.files}
    return replace(Loader(KINDS, Path("experiment.yaml"), files).load(run.yaml), name=run.name)


def _destination(run: RunDetail, experiment: Experiment, out: Path, *, charts: bool) -> Destination:
    if run.files:
        # The results may hold names from the user's files, and how private those were is no longer known.
        os.umask(0o077)
    return run_destination(out, experiment, [], charts=charts)


def carry_on_remotely(
    server: str, run_id: str, repetitions: int, out: Path | None, *, detach: bool, charts: bool
) -> int:
    """The exit status. Ctrl-C stops the watching, not the run."""
    with ExitStack() as stack:
        client, destination = stack.enter_context(connect(server)), None
        if out:
            offer_programs_of(server)
            experiment = _experiment_of(run := client.run(run_id))
            destination = _destination(run, experiment, out, charts=charts)
            stack.enter_context(destination.claimed())
        if repetitions:
            client.extend(run_id, repetitions)
        else:
            client.resume(run_id)
        if detach:
            return 0
        client.wait(run_id, lambda line: click.echo(line, err=True))
        run = client.despite_restart(lambda: show(client, run_id))
        if destination:
            save_all([fetch_folder(client, run_id, experiment, destination)], charts=charts)
            click.echo(f"Results are in {out}")
        return exit_status(run)


def carry_on_here(
    data: Path | None,
    database_url: str | None,
    run_id: str,
    repetitions: int,
    out: Path | None,
    jobs: int | None,
    *,
    charts: bool,
) -> int:
    """The exit status."""
    with open_data(data, database_url) as client, closing(Store(data, database_url)) as store:
        experiment = _experiment_of(run := client.run(run_id))
        if run.backend not in BACKENDS:
            raise InputError(f"the run {run_id} began on a backend that this pqlab lacks")
        destination = _destination(run, experiment, out or default_out(run.name), charts=charts)
        with destination.claimed():
            lab = Lab(Options(jobs=jobs), store, BACKENDS[run.backend]())
            stopped_by = _run(lab, run_id, repetitions)
            present(fetch_folder(client, run_id, experiment, destination), charts=charts)
        run = client.run(run_id)
    click.echo(f"\nResults are in {destination.path}")
    if run.reason:
        click.echo(f"{run.status}: {run.reason}", err=True)
    if stopped_by:
        click.echo(f"To run the rest: {command_line(['resume', run_id], data)}")
        return 128 + stopped_by
    return exit_status(run)


def _run(lab: Lab, run_id: str, repetitions: int) -> int | None:
    """The signal that stopped it, if one did."""
    store = lab.store
    end_if_unserved(store, run_id)
    with mark_running(store, run_id, store.run_folder(run_id)):
        try:
            run = carry_on(lab, LOCAL_USER, run_id, repetitions, Origin.COMMAND_LINE)
        except Refused as refused:
            raise InputError(str(refused)) from refused
        if run.status.ended:
            click.echo(f"Every trial of {run_id} has ended; `pqlab extend` adds more.", err=True)
            return None
        with reporting(0) as reporter:
            execution = Execution(lab, run_id, reporter, default_folder())
            stopped_by = asyncio.run(_execute(store, run_id, execution))
        with store.writing() as session:
            # An execution leaves a run that was stopped for the next service, which does not take a command's.
            if session.get_one(RunRow, run_id, with_for_update=True).status == RunStatus.RUNNING:
                end_run(store, session, run_id, RunStatus.CANCELLED, "the run was stopped")
        return stopped_by


async def _execute(store: Store, run_id: str, execution: Execution) -> int | None:
    def is_cancelled() -> bool:
        with store.reading() as session:
            return bool(session.scalar(select(RunRow.cancelled_by).filter_by(id=run_id)))

    return await until_signal(asyncio.create_task(execution.run()), execution.stop, is_cancelled)
