"""Finds the programs that pqlab runs."""

import os
import shutil
import sys
import sysconfig
from pathlib import Path

from pqlab.system.errors import PqlabError


def find(name: str) -> Path | None:
    """Looks in PQLAB_BIN, where pip or make put pqlab, then on the path and in the sbin folders."""
    folders = [
        os.getenv("PQLAB_BIN", ""),
        Path(sys.prefix, "bin"),
        Path(sys.prefix).parent / "bin",
        sysconfig.get_path("scripts", "posix_user"),
        os.getenv("PATH", ""),
        "/usr/local/sbin:/usr/sbin:/sbin",
    ]
    found = shutil.which(name, path=os.pathsep.join(str(folder) for folder in folders if folder))
    return Path(found).absolute() if found else None


def require(name: str) -> Path:
    if path := find(name):
        return path
    raise PqlabError(f"cannot find the program {name}; `pqlab doctor` says how to get it")
