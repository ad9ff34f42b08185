"""The options that several commands take."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import click

_Command = TypeVar("_Command", bound=Callable[..., Any])


def option(name: str, help_: str, **more: Any) -> Callable[[_Command], _Command]:
    """An option that a PQLAB_ variable of the same name can give too."""
    variable = "PQLAB_" + name.removeprefix("--").upper().replace("-", "_")
    return click.option(name, help=help_, envvar=variable, show_envvar=True, show_default=True, **more)


PRESETS = option(
    "--presets",
    "A folder of ready experiments to offer in place of pqlab's. The papers' are in its papers/.",
    type=click.Path(path_type=Path, exists=True, file_okay=False),
)
SERVER = option("--server", "A pqlab service's URL. Its token comes from PQLAB_TOKEN.")
OUT_FILE = click.Path(path_type=Path, dir_okay=False)
JUNIT = click.option("--junit", type=OUT_FILE, help="Write a JUnit XML file that says which bounds were met.")


def store_options(command: _Command) -> _Command:
    folder = click.Path(path_type=Path, file_okay=False)
    command = option("--database-url", "PostgreSQL's URL. Without it, SQLite in the data folder.")(command)
    return option("--data", "The folder of runs. Without it, ~/.local/share/pqlab.", type=folder)(command)
