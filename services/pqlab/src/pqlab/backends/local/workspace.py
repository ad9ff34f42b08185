"""Where trials keep their working files.

A workspace is in the trial's folder, and so on the disk that the user chose for results. A testbed's is temporary.
"""

import asyncio
import hashlib
import shutil
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from pqlab import pqdns

_WORK = "work"


def scratch_prefix(trials_folder: Path) -> str:
    """Of the temporary folders of one run's testbeds."""
    return f"pqlab-{hashlib.sha256(bytes(trials_folder)).hexdigest()[:10]}-"


def remove_scratch(trials_folder: Path, temporary: Path) -> None:
    for folder in temporary.glob(f"{scratch_prefix(trials_folder)}*"):
        shutil.rmtree(folder, ignore_errors=True)


def remove_workspaces(trials_folder: Path) -> None:
    for folder in trials_folder.glob(f"*/{_WORK}"):
        if folder.parent.name.isdecimal():
            shutil.rmtree(folder, ignore_errors=True)


class LocalWorkspace:
    def __init__(self, folder: Path) -> None:
        self._folder = folder / _WORK
        self.where: dict[str, str] = {}

    async def start(self, files: Sequence[Path], texts: Mapping[str, str]) -> None:
        # It holds signed copies of the user's zone.
        self._folder.mkdir(mode=0o700)
        for name, text in texts.items():
            (self._folder / name).write_text(text)

    def place(self, path: Path) -> str:
        return str(path.absolute())

    async def call(self, *args: str) -> Any:
        return await pqdns.call(*args, cwd=self._folder)

    async def read(self, path: str) -> str:
        return Path(path).read_text()

    async def close(self) -> None:
        await asyncio.to_thread(shutil.rmtree, self._folder, ignore_errors=True)
