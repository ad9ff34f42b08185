"""An experiment's files as they must be to work in another folder: a store's, a service's, or a bundle's."""

import mmap
import os
import re
import tempfile
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path

from pqlab.experiment.model import Experiment
from pqlab.zones.inputs import Inputs

# At the start of a line, or after a byte-order mark. The dollar comes first, as a search for it is fast.
_INCLUDE = re.compile(rb'\$(?<![^\r\n\xbf]\$)(?i:INCLUDE)[ \t]+("[^"\r\n]+"|[^\s;"]+)')


def named_files(experiment: Experiment, inputs: Inputs) -> dict[str, Path]:
    """The experiment's files, and those that they include, each named from its zone's file."""
    named = dict(experiment.files)
    for name, file in experiment.files.items():
        for path in sorted(inputs.included[file]):
            named.setdefault(os.path.normpath(Path(name).parent / _relative_path(file, path)), path)
    return named


@contextmanager
def portable_files(experiment: Experiment, inputs: Inputs) -> Iterator[dict[str, Path]]:
    """`named_files`, with a corrected copy of each zone whose `$INCLUDE` would lead nowhere in another folder."""
    named = named_files(experiment, inputs)
    read = {path.resolve() for path in inputs.sha256}
    roots = [file.parent for file in experiment.files.values()] + [inputs.include_root]
    with tempfile.TemporaryDirectory(prefix="pqlab-") as scratch:
        for number, (name, file) in enumerate(named.items()):
            copy = Path(scratch, str(number), file.name)
            if len(read) > 1 and _copy_if_needed(file, copy, roots, read):
                named[name] = copy
        yield named


def _relative_path(start: Path, target: Path) -> str:
    return os.path.relpath(target, start.parent.resolve())


def _copy_if_needed(file: Path, copy: Path, roots: list[Path], read: Collection[Path]) -> bool:
    """An absolute path, or one through a symbolic link, becomes the path relative to `file`."""
    if not file.stat().st_size:
        return False
    with file.open("rb") as source, mmap.mmap(source.fileno(), 0, access=mmap.ACCESS_READ) as text:
        changes = []
        for match in _INCLUDE.finditer(text):
            written = os.fsdecode(match[1].strip(b'"')).removeprefix("./").replace("\0", "")
            places = (Path(os.path.realpath(folder / written)) for folder in (file.parent, *roots))
            target = next((place for place in places if place in read), None)
            if target and (relative := _relative_path(file, target)) != written:
                changes.append((*match.span(1), _escaped(relative)))
        if not changes:
            return False
        copy.parent.mkdir()
        with copy.open("wb") as output, memoryview(text) as view:
            done = 0
            for start, end, word in changes:
                output.writelines([view[done:start], word])
                done = end
            output.write(view[done:])
    return True


def _escaped(path: str) -> bytes:
    return re.sub(rb"[^\w./+-]", lambda byte: b"\\%03d" % byte[0][0], os.fsencode(path))
