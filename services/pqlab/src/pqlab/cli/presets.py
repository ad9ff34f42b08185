"""`pqlab presets` and `pqlab schema`, which help to write an experiment."""

import asyncio
import json
import os
import shutil
import textwrap
from pathlib import Path

import click

from pqlab.cli.options import PRESETS
from pqlab.cli.programs import PROGRAMS
from pqlab.experiment.presets import preset_files
from pqlab.experiment.schema import experiment_schema
from pqlab.kinds.registry import KINDS, load_experiment
from pqlab.parsing.sections import choices
from pqlab.runner.run import check_inputs
from pqlab.system.errors import InputError
from pqlab.system.files import inherit_privacy, replace_text, replacing
from pqlab.zones.inputs import Inputs
from pqlab.zones.portable import portable_files


@click.command("presets")
@click.argument("name", required=False)
@PRESETS
@PROGRAMS
def list_presets(name: str | None, presets: Path | None) -> None:
    """List the ready experiments, or copy one, with the files that it names, into this folder."""
    files = preset_files(presets)
    if name is None:
        for id_, file in files.items():
            about = textwrap.indent(textwrap.fill(load_experiment(file).description, 100), "    ")
            click.echo(f"{id_}\n{about}")
        return
    if name not in files:
        raise InputError(f"there is no ready experiment {name}; {choices(name, files)}")
    _copy(files[name])


def _copy(preset: Path) -> None:
    # Imported late: the database would add a second to every command.
    from pqlab.service.exports.layout import places_of, runnable_text

    experiment = load_experiment(preset)
    inputs = asyncio.run(check_inputs(experiment)) if experiment.files else Inputs()
    inherit_privacy([*experiment.files.values(), *inputs.sha256])
    with portable_files(experiment, inputs) as files:
        places = places_of(files)
        sources = {place: files[name] for name, place in places.items()}
        if taken := next(filter(os.path.lexists, [preset.name, *sources]), None):
            raise InputError(f"{taken} is here already; move it, or use another folder")
        replace_text(Path(preset.name), [runnable_text(experiment.text, experiment.kind, places)])
        click.echo(preset.name)
        for place, source in sources.items():
            Path(place).parent.mkdir(parents=True, exist_ok=True)
            with source.open("rb") as original, replacing(Path(place)) as copy:
                shutil.copyfileobj(original, copy)
            click.echo(place)


@click.command()
@PROGRAMS
def schema() -> None:
    """Print the JSON Schema of experiment files, for an editor."""
    click.echo(json.dumps(experiment_schema(KINDS), indent=2))
