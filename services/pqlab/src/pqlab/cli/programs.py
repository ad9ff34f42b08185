"""`--programs`: the only way for a user's program to get in."""

from pathlib import Path

import click

from pqlab.pqdns.catalogue import load_catalogue
from pqlab.programs.registry import offer, read_folder


def _offer(_context: click.Context, _option: click.Parameter, folder: Path | None) -> None:
    if folder:
        offer(read_folder(folder, [row.id for row in load_catalogue().deliveries]))


PROGRAMS = click.option(
    "--programs",
    type=click.Path(path_type=Path, exists=True, file_okay=False),
    help="A folder of program files: your own resolvers, name servers and deliveries. They run commands.",
    envvar="PQLAB_PROGRAMS",
    show_envvar=True,
    callback=_offer,
    expose_value=False,
)
