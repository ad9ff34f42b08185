"""The folder of --out. One command at a time writes there, and it moves or replaces nothing of the user's."""

import fcntl
import itertools
import os
import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from pqlab.backends.local.workspace import remove_scratch, remove_workspaces
from pqlab.runner.own_files import TRIAL_FOLDERS, recorded_run
from pqlab.system.errors import InputError
from pqlab.system.files import DRAFTS


@dataclass(frozen=True)
class Destination:
    path: Path
    # What the command may write there.
    names: Sequence[str]
    # Finds what an earlier command wrote there.
    find_own: Callable[[Path], list[Path]]
    # The files that the command reads.
    inputs: Iterable[Path] = ()

    @contextmanager
    def claimed(self) -> Iterator[None]:
        """Raises `InputError` if the command could not write here without harm."""
        with ExitStack() as stack:
            with self._writable():
                self.path.mkdir(parents=True, exist_ok=True)
                stack.enter_context(_locked(self.path))
                tempfile.TemporaryFile(dir=self.path).close()
                self._earlier_files()
            yield

    def archive_earlier_run(self) -> Path | None:
        """Where an earlier command's files went, if there were any."""
        with self._writable():
            if not (found := self._earlier_files()):
                return None
            _remove_working_files(self.path.resolve(), Path(tempfile.gettempdir()))
            names = (self.path / f"earlier-{number}" for number in itertools.count(1))
            earlier = next(name for name in names if not os.path.lexists(name))
            for path in found:
                target = earlier / path.relative_to(self.path)
                target.parent.mkdir(parents=True, exist_ok=True)
                path.rename(target)
        return earlier

    def _earlier_files(self) -> list[Path]:
        found = self.find_own(self.path)
        moved = {path.resolve() for path in found}
        for path in self.inputs:
            if moved & {path.resolve(), *path.resolve().parents}:
                cause = "the experiment reads it, and it would move aside with the earlier run"
                raise InputError(f"{path}: {cause}; choose another --out")
        # A folder of the earlier run's stays in place if the user has put other things in it.
        own = {*found, *(path.parent for path in found)}
        for path in (self.path / name for name in self.names):
            if path not in own and os.path.lexists(path):
                cause = "pqlab did not write this, and its results need the name"
                raise InputError(f"{path}: {cause}; move it, or choose another --out")
        return found

    @contextmanager
    def _writable(self) -> Iterator[None]:
        try:
            yield
        except BlockingIOError:
            raise InputError(f"{self.path}: another run is writing here; choose another --out") from None
        except OSError as error:
            raise InputError(f"{self.path}: cannot write here: {error.strerror}") from error


@contextmanager
def _locked(folder: Path) -> Iterator[None]:
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        yield
    finally:
        os.close(descriptor)


def _remove_working_files(folder: Path, temporary: Path) -> None:
    remove_scratch(folder / TRIAL_FOLDERS, temporary)
    if recorded_run(folder):
        remove_workspaces(folder / TRIAL_FOLDERS)
        for draft in folder.glob(DRAFTS):
            draft.unlink(missing_ok=True)


def tidy_after_kill(folder: Path, temporary: Path) -> None:
    """Removes a killed run's working files, unless a later run has the folder, and so has removed them."""
    with suppress(OSError):
        if not folder.exists():
            remove_scratch(folder / TRIAL_FOLDERS, temporary)
            return
        with _locked(folder):
            _remove_working_files(folder, temporary)
