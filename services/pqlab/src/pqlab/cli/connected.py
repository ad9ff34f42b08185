"""What the commands on stored runs share: a client of a data folder or, with --server, of a service."""

import functools
import re
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from pqlab.cli.options import SERVER, store_options
from pqlab.system.errors import InputError

if TYPE_CHECKING:
    from pqlab.client import Client
    from pqlab.service.runs.schemas import RunDetail

RUN = click.argument("run")


def run_identifier(text: str) -> str:
    if not re.fullmatch(r"[0-9a-f]{12}", text):
        raise InputError(f"{text} is no run's identifier; `pqlab list` shows them")
    return text


def connected_command(name: str) -> Callable[[Callable[..., None]], click.Command]:
    """Makes a command of a function whose first argument is a client of the store that the options name."""

    def command(work: Callable[..., None]) -> click.Command:
        @functools.wraps(work)
        def connected(server: str | None, data: Path | None, database_url: str | None, **given: Any) -> None:
            if "run" in given:
                run_identifier(given["run"])
            from pqlab.client import connect, open_data

            with connect(server) if server else open_data(data, database_url) as client:
                work(client, **given)

        return click.command(name)(SERVER(store_options(connected)))

    return command


def check_ended(client: "Client", run_id: str) -> "RunDetail":
    """Refuses a run that is under way, and says so if one was cut short."""
    run = client.run(run_id)
    if not run.status.ended:
        raise InputError(f"the run {run_id} has not ended; wait for it, or cancel it")
    if run.trials.cancelled:
        ran = f"{run.trials.total - run.trials.cancelled} of the {run.trials.total} trials"
        click.echo(f"Only {ran} of {run_id} ran: {run.reason}", err=True)
    return run
