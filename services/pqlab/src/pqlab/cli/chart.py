"""`pqlab compile-chart`, which the signer pod of charts/testbed runs."""

import asyncio
import json
import socket
import tempfile
import time
from pathlib import Path

import click

from pqlab.backends.kubernetes.bundle import write_bundle
from pqlab.backends.kubernetes.wiring import Wiring
from pqlab.runner.chart_values import plan_of, trial_of
from pqlab.system.errors import PqlabError
from pqlab.testbed.blueprint import Blueprint
from pqlab.testbed.limits import START_LIMIT_S
from pqlab.zones.cache import ZoneCache
from pqlab.zones.hierarchy import build_hierarchy
from pqlab.zones.inputs import Inputs


def _address_of(name: str) -> str:
    """Cluster DNS knows a pod only once it has been given an address."""
    deadline = time.monotonic() + START_LIMIT_S
    while True:
        try:
            return socket.gethostbyname(name)
        except socket.gaierror as error:
            if time.monotonic() > deadline:
                raise PqlabError(f"gave up waiting for the address of {name}: {error}") from error
            time.sleep(0.5)


@click.command(name="compile-chart", hidden=True)
@click.argument("values_file", type=click.Path(path_type=Path))
@click.argument("service")
@click.argument("archive", type=click.Path(path_type=Path))
def compile_chart(values_file: Path, service: str, archive: Path) -> None:
    """Sign the zones of a chart's values, and write what each pod of the SERVICE is to run."""
    values = json.loads(values_file.read_text())
    trial = trial_of(values)
    with tempfile.TemporaryDirectory() as folder:
        zones = asyncio.run(build_hierarchy(trial.cell.settings, Inputs(), ZoneCache(Path(folder))))
        plan = plan_of(values, Blueprint(trial, zones, Path(folder)))
        addresses = {host.name: _address_of(f"{host.name}.{service}") for host in plan.network.hosts}
        wiring = Wiring(
            plan.network, values["shaper"], values["podSecurity"] == "restricted", is_driven=False
        )
        queries = "".join(
            f"{label}.{values['zones']['leaf']['origin']} A\n" for label in ("test0", "missing")
        )
        asyncio.run(write_bundle(archive, plan, wiring, addresses, queries))
