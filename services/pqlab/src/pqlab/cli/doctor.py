"""`pqlab doctor`."""

import sys

import click

from pqlab.backends.local import preflight
from pqlab.programs.program import PROGRAMS
from pqlab.testbed.checks import Check, program_check, server_check


def _show(heading: str, checks: list[Check]) -> None:
    click.echo(heading)
    for check in checks:
        click.echo(f"  {'NO ' if check.remedy else 'yes'}  {check.subject}: {check.detail}")
        if check.remedy:
            click.echo(f"       to mend it: {check.remedy}")


@click.command()
def doctor() -> None:
    """Say what this machine can run, and how to mend what it cannot."""
    needed = [program_check("pqdns", "run make build"), server_check("coredns"), *preflight.checks()]
    _show("Needed for every experiment:", needed)
    ready = not any(check.remedy for check in needed)
    optional = [server_check(server) for server in sorted(PROGRAMS) if server != "coredns"]
    for name in ("cubic", "bbr") if ready else ():
        refused = preflight.congestion_control_refusal(name)
        detail, remedy = (
            ("not in this kernel", f"sudo modprobe tcp_{name}") if refused else ("available", None)
        )
        optional.append(Check(f"tcp.congestion_control: {name}", detail, remedy))
    _show("Needed only for these settings:", optional)
    click.echo("This machine can run experiments." if ready else "This machine cannot run experiments yet.")
    sys.exit(0 if ready else 1)
