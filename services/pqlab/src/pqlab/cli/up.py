"""`pqlab up`."""

import asyncio
import os
import shutil
import signal
import sys
import tempfile
from collections.abc import Coroutine
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import click

from pqlab.backends.registry import BACKENDS
from pqlab.cli.options import PRESETS
from pqlab.cli.programs import PROGRAMS
from pqlab.cli.run import BACKEND, EXPERIMENT, read_experiment
from pqlab.cli.signals import until_signal
from pqlab.experiment.vocabulary import DEFAULT_KIND
from pqlab.kinds.resolution.standing import stand
from pqlab.runner.run import check_machine
from pqlab.system.errors import InputError


@click.command()
@EXPERIMENT
@click.argument("command", metavar="[-- COMMAND...]", nargs=-1)
@BACKEND
@PROGRAMS
@PRESETS
@click.option("--logs", type=click.Path(path_type=Path), help="A new folder for the processes' logs.")
def up(
    file: Path, command: tuple[str, ...], backend_name: str, presets: Path | None, logs: Path | None
) -> None:
    """Keep the first cell's testbed up while COMMAND, or a shell, runs on its client.

    PQLAB_RESOLVER is the resolver's address. PQLAB_ROOT_HINTS and PQLAB_TRUST_ANCHOR are files.

    The client has a link to each name server, impaired like the resolver's, unless another resolver than pqlab's stands
    behind the sidecar or the cluster cannot build such links. In a pod, dig asks 127.0.0.1, which forwards to the
    resolver. The status is that of COMMAND.
    """
    experiment, inputs = read_experiment(file, presets)
    if experiment.kind != DEFAULT_KIND:
        raise InputError(
            f"{file}: kind {experiment.kind} has no resolver to visit; use an experiment of kind {DEFAULT_KIND}"
        )
    if logs and logs.exists():
        raise InputError(f"--logs: {logs} exists; name a new folder")
    experiment = replace(experiment, cells=experiment.cells[:1])
    backend = check_machine(experiment, BACKENDS[backend_name]())
    has_begun = False

    def begin(notice: str) -> None:
        nonlocal has_begun
        has_begun = True
        click.echo(notice, err=True)

    async def run(work: Coroutine[None, None, int]) -> int:
        task = asyncio.create_task(work)
        # A terminal sends Ctrl-C to the command too, which may want to go on.
        stopped_by = await until_signal(
            task,
            task.cancel,
            ignores=lambda number: number == signal.SIGINT and has_begun and _has_terminal(),
        )
        return 128 + (stopped_by or 0) if task.cancelled() else task.result()

    with tempfile.TemporaryDirectory(prefix="pqlab-up-") as folder:
        try:
            status = asyncio.run(
                run(stand(experiment.trials()[0], inputs, backend, Path(folder), command, begin))
            )
        finally:
            if logs and Path(folder, "logs").exists():
                shutil.copytree(Path(folder, "logs"), logs)
    sys.exit(status)


def _has_terminal() -> bool:
    """Whether this process is in its foreground."""
    with suppress(OSError), Path("/dev/tty").open() as terminal:
        return os.tcgetpgrp(terminal.fileno()) == os.getpgrp()
    return False
