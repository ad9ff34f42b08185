"""`pqlab doctor`."""

import asyncio
import sys

import click

from pqlab.backends.kubernetes.doctor import Doctor
from pqlab.backends.kubernetes.options import read_options
from pqlab.backends.local import preflight
from pqlab.cli.programs import PROGRAMS
from pqlab.cli.run import BACKEND
from pqlab.experiment.settings import Settings
from pqlab.programs.registry import programs
from pqlab.testbed.checks import Check, installed_check, program_check
from pqlab.testbed.compile import compile_network

_NEEDED, _OPTIONAL = "Needed for every experiment:", "Needed only for these settings:"


def _show(check: Check) -> bool:
    """Whether all is well."""
    click.echo(f"  {'NO ' if check.remedy else 'yes'}  {check.subject}: {check.detail}")
    if check.remedy:
        click.echo(f"       to mend it: {check.remedy}")
    return not check.remedy


def _examine_machine() -> bool:
    click.echo(_NEEDED)
    own, *others = [*programs().servers.values(), *programs().resolvers.values()]
    needed = [program_check("pqdns", "run make build"), installed_check(own), *preflight.checks()]
    ready = all(list(map(_show, needed)))
    click.echo(_OPTIONAL)
    for program in others:
        _show(installed_check(program))
    for name in ("cubic", "bbr") if ready else ():
        refused = preflight.congestion_control_refusal(name)
        detail, remedy = (
            ("not in this kernel", f"sudo modprobe tcp_{name}") if refused else ("available", None)
        )
        _show(Check(f"tcp.congestion_control: {name}", detail, remedy))
    return ready


async def _examine_cluster() -> bool:
    click.echo(_NEEDED)
    # Zones are signed here.
    if not _show(program_check("pqdns", "run make build")):
        return False
    examining = Doctor(read_options(), compile_network(Settings()))
    if not all([_show(check) async for check in examining.needed()]):
        return False
    click.echo("Needed only for some experiments:")
    async for check in examining.optional():
        _show(check)
    return True


@click.command()
@BACKEND
@PROGRAMS
def doctor(backend_name: str) -> None:
    """Say what this machine or a cluster can run, and how to mend what it cannot."""
    is_local = backend_name == "local"
    ready = _examine_machine() if is_local else asyncio.run(_examine_cluster())
    subject = "This machine" if is_local else "This cluster"
    click.echo(f"{subject} can run experiments." if ready else f"{subject} cannot run experiments yet.")
    sys.exit(0 if ready else 1)
