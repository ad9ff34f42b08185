"""Notices a full disk, and keeps room on it for saying so."""

import errno
import os
import shutil
from contextlib import suppress
from pathlib import Path

from pqlab.service.options import MIB

FULL = "the disk is full; delete runs or uploads, then run it again"
_LEAST_FREE_BYTES = MIB
_RESERVE_BYTES = 4 * MIB
_SIGNS = (os.strerror(errno.ENOSPC), os.strerror(errno.EDQUOT), "database or disk is full")


class Disk:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._reserve = folder / "reserve"

    def free_bytes(self) -> int:
        return shutil.disk_usage(self._folder).free

    def is_full(self, complaint: str = "") -> bool:
        """`complaint` is an error's text: a process that failed may have removed what filled the disk."""
        return self.free_bytes() < _LEAST_FREE_BYTES or any(sign in complaint for sign in _SIGNS)

    def reserve(self) -> None:
        if not self._reserve.exists() and self.free_bytes() > 2 * _RESERVE_BYTES:
            with suppress(OSError), self._reserve.open("wb") as file:
                os.posix_fallocate(file.fileno(), 0, _RESERVE_BYTES)

    def release(self) -> None:
        self._reserve.unlink(missing_ok=True)
