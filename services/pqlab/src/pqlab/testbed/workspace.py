"""Where `pqdns` commands that need no testbed run: a folder on this machine, or a Job's pod."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Protocol


class Workspace(Protocol):
    # For the evidence: the Job and its node, where there are such.
    where: dict[str, str]

    async def start(self, files: Sequence[Path], texts: Mapping[str, str]) -> None:
        """Makes the user's `files` readable, and writes each of `texts` into the working folder."""

    def place(self, path: Path) -> str:
        """What a command calls one of the user's files, or a folder of them."""

    async def call(self, *args: str) -> Any:
        """What `pqdns` prints, as JSON. It runs in the working folder."""

    async def read(self, path: str) -> str:
        """A small file of the machine, such as /proc/stat."""

    async def close(self) -> None:
        """Leaves nothing running and none of its files, whatever came before."""
