"""What a run records of a program: the version of one that pqlab ships, and the hash of a user's."""

import hashlib
import re
import subprocess
from functools import lru_cache
from pathlib import Path

from pqlab.programs.program import AnyProgram, Program, files_of
from pqlab.system import executables
from pqlab.system.errors import PqlabError


def version_command(program: Program) -> list[str]:
    assert program.version_option
    return [program.executable, program.version_option]


def version_in(program: Program, output: str) -> str:
    if not (number := re.search(r"\d+\.\d+\.\d+", output)):
        raise PqlabError(f"`{' '.join(version_command(program))}` gave no version: {output.strip()}")
    return number.group()


def installed_version(program: Program) -> str:
    name, option = version_command(program)
    command = [str(executables.require(name)), option]
    done = subprocess.run(command, capture_output=True, text=True, timeout=60, check=False)
    return version_in(program, done.stdout + done.stderr)


def program_hash(program: AnyProgram, *, with_executables: bool) -> str:
    """Of its file, the files that it brings, and if asked the executables that this machine has for it."""
    files = dict(files_of(program))
    for name in (daemon.executable for daemon in program.daemons if with_executables):
        if not name.startswith("./") and (path := executables.find(name)):
            files[name] = path
    digest = hashlib.sha256(program.origin.text.encode())
    for name, path in sorted(files.items()):
        status = path.stat()
        digest.update(f"\0{name}\0".encode(errors="replace"))
        digest.update(_file_hash(path, status.st_mtime_ns, status.st_size))
    return f"sha256:{digest.hexdigest()}"


@lru_cache(maxsize=4096)
def _file_hash(path: Path, _changed_ns: int, _size: int) -> bytes:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").digest()
