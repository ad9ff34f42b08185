"""Runs the `pqdns` commands that need no testbed."""

import asyncio
import json
import signal
from pathlib import Path
from typing import Any

from pqlab.system import executables
from pqlab.system.errors import InputError, PqlabError


def command(*args: str | Path | float) -> list[str]:
    return [str(executables.require("pqdns")), *map(str, args)]


async def call(*args: str | Path | float, cwd: Path | None = None) -> Any:
    """What the command prints, as JSON. The process ends with ours, however ours ends."""
    process = await asyncio.create_subprocess_exec(
        executables.require("setpriv"),
        "--pdeathsig=KILL",
        *command(*args),
        stdin=asyncio.subprocess.DEVNULL,
        stdout=asyncio.subprocess.PIPE,
        stderr=asyncio.subprocess.PIPE,
        start_new_session=True,
        cwd=cwd,
    )
    try:
        output, messages = await process.communicate()
    finally:
        if process.returncode is None:
            process.kill()
            await process.wait()
    if process.returncode == 0:
        return json.loads(output)
    lines = messages.decode(errors="replace").strip().split("\n")
    cause = "\n".join(line for line in lines if not line.startswith("pqdns: warning: ")).removeprefix(
        "pqdns: "
    )
    if process.returncode == 2:
        raise InputError(cause)
    if process.returncode == -signal.SIGKILL:
        raise PqlabError(f"pqdns {args[0]} was killed, most likely because the machine ran out of memory")
    raise PqlabError(f"pqdns {args[0]} ended with status {process.returncode}: {cause}")
