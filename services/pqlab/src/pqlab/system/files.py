"""Writes the files that users keep: whole or not at all, and no more readable than what they were made from."""

import errno
import fcntl
import os
import secrets
import stat
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any, BinaryIO

from pqlab.system.errors import PqlabError

# The files that `replacing` was writing when its process was killed.
DRAFTS = ".pqlab-*.draft"
_STREAMS = ("/dev/stdout", "/dev/stderr", "/dev/fd", "/proc")


@contextmanager
def replacing(path: Path, *, private: bool = False) -> Iterator[BinaryIO]:
    """What is written takes the file's place, with its owner and mode, only if the block ends without an error."""
    try:
        if any(map(path.absolute().is_relative_to, _STREAMS)) or (path.exists() and not path.is_file()):
            with path.open("ab") as stream:
                yield stream
        else:
            with _draft_of(Path(os.path.realpath(path)), 0o600 if private else 0o666) as draft:
                yield draft
    except OSError as error:
        raise PqlabError(f"{path}: cannot write it: {error.strerror}") from error


@contextmanager
def _draft_of(target: Path, widest_mode: int) -> Iterator[BinaryIO]:
    old = target.stat() if target.exists() else None
    if old and not os.access(target, os.W_OK):
        raise PermissionError(errno.EACCES, os.strerror(errno.EACCES))
    draft = target.with_name(DRAFTS.replace("*", secrets.token_hex(8)))
    descriptor = os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600 if old else widest_mode)
    try:
        with os.fdopen(descriptor, "wb") as file:
            # Where the owner cannot be kept, the old mode would let other people in.
            with suppress(OSError):
                if old:
                    os.fchown(descriptor, old.st_uid, old.st_gid)
                    os.fchmod(descriptor, old.st_mode & widest_mode)
            yield file
            file.flush()
            os.fsync(descriptor)
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


def replace_text(path: Path, parts: Iterable[str]) -> None:
    with replacing(path) as file:
        file.writelines(part.encode() for part in parts)


def try_flock(file: IO[Any], operation: int = fcntl.LOCK_EX) -> bool:
    """False if another holds the lock."""
    try:
        fcntl.flock(file, operation | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


def inherit_privacy(sources: Iterable[Path]) -> None:
    """Unless everyone can read all of these, only their owner can read what this process makes from now on."""
    for source in map(Path.resolve, sources):
        reachable = all(folder.stat().st_mode & stat.S_IXOTH for folder in source.parents)
        if not (reachable and source.stat().st_mode & stat.S_IROTH):
            os.umask(0o077)
