"""`pqlab conformance`."""

import tempfile
from importlib.resources import files
from pathlib import Path
from typing import Any

import click

from pqlab.cli.options import JUNIT, store_options
from pqlab.cli.programs import PROGRAMS
from pqlab.cli.run import BACKEND, JOBS, OUT, run
from pqlab.experiment.algorithms import catalogue_of
from pqlab.parsing.sections import choices
from pqlab.system.errors import InputError


@click.command()
@click.argument("delivery")
@PROGRAMS
@OUT
@JUNIT
@BACKEND
@JOBS
@store_options
@click.pass_context
def conformance(context: click.Context, /, delivery: str, **given: Any) -> None:
    """Check that a delivery, yours or pqlab's, brings every answer whole in each of a set of hard cases."""
    if delivery not in (known := [row.id for row in catalogue_of().deliveries]):
        raise InputError(f"there is no delivery {delivery}; {choices(delivery, known)}")
    cases = files("pqlab.kinds.resolution").joinpath("conformance.yaml").read_text()
    with tempfile.TemporaryDirectory() as folder:
        (file := Path(folder, f"conformance-{delivery}.yaml")).write_text(f"{cases}  delivery: {delivery}\n")
        context.invoke(run, file=file, charts=False, **given)
