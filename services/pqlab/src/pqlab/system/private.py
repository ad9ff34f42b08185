"""Keeps other accounts out of what pqlab stores. Users' zones may be confidential."""

import logging
import os
import stat
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

_GROUP_AND_OTHERS = stat.S_IRWXG | stat.S_IRWXO
_log = logging.getLogger("pqlab.private")


def make_private(path: Path) -> None:
    """Some volumes fix the owner or the modes of all that they hold, and pqlab must still start on those."""
    try:
        mode = stat.S_IMODE(path.stat().st_mode)
    except FileNotFoundError:
        return
    if mode & _GROUP_AND_OTHERS:
        try:
            path.chmod(mode & ~_GROUP_AND_OTHERS)
        except FileNotFoundError:
            return
        except OSError as error:
            _log.warning("%s: cannot close it to other accounts: %s", path, error.strerror)


def make_private_folders(top: Path, folders: Collection[str], others: Collection[str] = ()) -> None:
    """Makes `folders` in `top`, or closes those that exist. `others` names what else pqlab keeps there.

    `top` is closed too, unless it is more than ours: /tmp, a home, or a volume that another user owns.
    """
    top.mkdir(mode=stat.S_IRWXU, parents=True, exist_ok=True)
    for name in folders:
        (top / name).mkdir(mode=stat.S_IRWXU, exist_ok=True)
        make_private(top / name)
    about = top.stat()
    is_ours = about.st_uid == os.geteuid() and not about.st_mode & stat.S_ISVTX
    if is_ours and all(path.name in folders or path.name in others for path in top.iterdir()):
        make_private(top)


def make_private_file(path: Path) -> None:
    """Makes it empty if it is missing. One that exists is not opened: closing it would drop our POSIX locks."""
    with suppress(FileExistsError):
        path.touch(mode=stat.S_IRUSR | stat.S_IWUSR, exist_ok=False)
    make_private(path)
