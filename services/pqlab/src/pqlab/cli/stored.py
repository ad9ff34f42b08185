"""The small commands on stored runs, each of which is little more than a call of the API."""

import json
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from pqlab.cli.connected import RUN, connected_command
from pqlab.cli.options import JUNIT, OUT_FILE
from pqlab.cli.programs import PROGRAMS
from pqlab.cli.show import exit_status, show
from pqlab.system.files import replacing

if TYPE_CHECKING:
    from pqlab.client import Client

_JSON = click.option("--json", "as_json", is_flag=True, help="Print JSON, as the API gives it.")


@connected_command("list")
@click.option(
    "--search", help="Only runs with these words in their name, description, tags, owner or matrix."
)
@click.option(
    "--status", multiple=True, help="Only runs with this status, such as done or failed. Repeatable."
)
@click.option("--tag", multiple=True, help="Only runs with this tag. Repeatable.")
@click.option("--owner", help="Only this user's runs.")
@_JSON
def list_runs(client: "Client", as_json: bool, **filters: Any) -> None:
    """List runs, newest first."""
    runs = client.runs(**{key: value for key, value in filters.items() if value})
    if as_json:
        click.echo(json.dumps([run.model_dump(mode="json") for run in runs], indent=2))
        return
    for run in runs:
        trials = f"{run.trials.total - run.trials.pending}/{run.trials.total}"
        tags = f"  [{', '.join(run.tags)}]" if run.tags else ""
        click.echo(
            f"{run.id}  {run.created_at:%Y-%m-%d %H:%M}  {run.status:9} {trials:>9}  {run.owner}  {run.name}{tags}"
            + (f"  (expectations missed: {run.missed})" if run.missed else "")
        )


@connected_command("show")
@RUN
@_JSON
def show_run(client: "Client", run: str, as_json: bool) -> None:
    """Show a run's state and figures."""
    if as_json:
        click.echo(json.dumps(client.run(run).model_dump(mode="json"), indent=2))
        return
    from pqlab.cli.findings import report_findings

    report_findings(show(client, run).expectations)


@connected_command("wait")
@RUN
@JUNIT
@click.option(
    "--timeout", type=click.IntRange(1), metavar="SECONDS", help="Give up after this long, with status 1."
)
def wait(client: "Client", run: str, junit: Path | None, timeout: int | None) -> None:
    """Wait until a run has ended. The status is 1 if it failed, was cancelled or missed an expectation."""
    from pqlab.cli.findings import write_junit

    if junit:
        write_junit(junit, run, [], ["the wait ended before the run did"])
    client.wait(run, lambda line: click.echo(line, err=True), timeout)
    ended = client.despite_restart(lambda: client.run(run))
    click.echo(f"{ended.status}: {ended.reason}" if ended.reason else ended.status)
    sys.exit(exit_status(ended, junit))


@connected_command("tag")
@RUN
@click.argument("tags", nargs=-1)
def tag(client: "Client", run: str, tags: tuple[str, ...]) -> None:
    """Replace a run's tags."""
    client.request("PUT", f"/runs/{run}/tags", json={"tags": tags})


@connected_command("cancel")
@RUN
def cancel(client: "Client", run: str) -> None:
    """Cancel a run, keeping its finished trials."""
    client.request("POST", f"/runs/{run}/cancel")


@connected_command("again")
@RUN
@PROGRAMS
def again(client: "Client", run: str) -> None:
    """Queue a run's experiment again, with the same seed, for `pqlab serve` to run."""
    click.echo(client.request("POST", f"/runs/{run}/again").json()["id"])
    click.echo("It is queued, and runs once `pqlab serve` has this store open.", err=True)


@connected_command("delete")
@RUN
def delete(client: "Client", run: str) -> None:
    """Delete a run and its samples."""
    client.request("DELETE", f"/runs/{run}")


@connected_command("logs")
@RUN
@click.argument("trial", type=click.IntRange(1))
@click.option("--pcap", type=OUT_FILE, help="Also save the trial's packet capture to this file.")
def logs(client: "Client", run: str, trial: int, pcap: Path | None) -> None:
    """Print the logs of a trial's processes."""
    path = f"/runs/{run}/trials/{trial}"
    for log in client.request("GET", path).json()["logs"]:
        click.echo(f"== {log['name']}\n" + client.request("GET", f"{path}/logs/{log['name']}").text)
    if pcap:
        with replacing(pcap, private=bool(client.run(run).files)) as file:
            client.copy(f"{path}/pcap", file)
