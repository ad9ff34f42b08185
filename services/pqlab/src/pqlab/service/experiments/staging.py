"""Lays a submitted experiment and its uploads out in a folder, which is all of the disk that it can name."""

import errno
import json
import posixpath
import re
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any

from pqlab.experiment.describe import flat_settings
from pqlab.experiment.model import Experiment
from pqlab.kinds.registry import load_experiment
from pqlab.parsing.mistakes import DocumentError
from pqlab.service.experiments.schemas import PlacedProblem
from pqlab.service.refusals import Problem, Refused
from pqlab.store.store import Store
from pqlab.store.uploads import link_or_copy
from pqlab.system.errors import InputError
from pqlab.zones.inputs import Inputs

_MAX_CLIMB = 16
_BAD_NAME = (errno.EEXIST, errno.ENOTDIR, errno.EISDIR, errno.ENAMETOOLONG)


def places_below(names: Collection[str]) -> dict[str, str]:
    """A path inside one folder for each name, wherever it leads."""
    # Deep enough that `../zone` and `zone` stay two places. Any further climb stops at the top.
    climb = max((posixpath.normpath(name).split("/").count("..") for name in names), default=0)
    base = "/" + "up/" * min(climb, _MAX_CLIMB)
    return {name: posixpath.normpath(posixpath.join(base, name)).lstrip("/") for name in names}


class Stage:
    def __init__(self, store: Store, folder: Path, yaml: str, files: Mapping[str, str]) -> None:
        self.include_root = folder / "files"
        self.include_root.mkdir(parents=True)
        self._source = folder / "experiment.yaml"
        self._source.write_text(yaml, encoding="utf-8", errors="replace", newline="")
        self._places = {name: self.include_root / place for name, place in places_below(files).items()}
        placed: dict[Path, str] = {}
        for name, place in self._places.items():
            if placed.get(place) != files[name]:
                self._place(store.upload_file(files[name]), place, name)
                placed[place] = files[name]

    @staticmethod
    def _place(upload: Path, place: Path, name: str) -> None:
        if not upload.exists():
            raise Refused(422, f"the service no longer has {name}, or never had it; upload it", field="files")
        try:
            link_or_copy(upload, place)
        except OSError as error:
            if error.errno not in _BAD_NAME:
                raise
            raise Refused(
                422, f"the file name {name} is too long, or clashes with another", field="files"
            ) from error

    def load(self) -> Experiment:
        return load_experiment(self._source, self._places)

    def used(self, experiment: Experiment, inputs: Inputs) -> list[str]:
        """The names that the experiment writes, and those that its zones include."""
        read = {path.resolve() for path in inputs.sha256}
        return [
            name
            for name, place in self._places.items()
            if name in experiment.files or place.resolve() in read
        ]

    def in_users_words(self, value: Any) -> Any:
        """Text, or JSON, with the names that the user gave in place of the paths on this machine."""
        names = {str(place): name for name, place in self._places.items()}
        names |= {
            str(self._source): self._source.name,
            f"{self.include_root}/": "",
            str(self.include_root): "the uploads",
        }
        escaped = {json.dumps(path)[1:-1]: json.dumps(name)[1:-1] for path, name in names.items()}
        paths = "|".join(map(re.escape, sorted(escaped, key=len, reverse=True)))
        return json.loads(re.sub(paths, lambda match: escaped[match[0]], json.dumps(value)))

    def problems(self, error: InputError, experiment: Experiment | None) -> list[Problem]:
        if isinstance(error, DocumentError):
            return [
                PlacedProblem(
                    message=self.in_users_words(mistake.cause),
                    field=mistake.setting,
                    line=mistake.place.line,
                    file=None,
                    place=mistake.place,
                )
                for mistake in error.mistakes
            ]
        message: str = self.in_users_words(str(error))
        for name in (self._source.name, *self._places):
            if place := re.match(rf"{re.escape(name)}(?::(\d+))?: ", message):
                line = int(place[1]) if place[1] else None
                if name not in self._places:
                    return [Problem(message=message[place.end() :], field=None, line=line, file=None)]
                field = _setting_of(self._places[name], experiment)
                return [Problem(message=message[place.end() :], field=field, line=line, file=name)]
        setting = re.match(r"[a-z_]+(\.[a-z_]+)+(?=: )", message)
        return [Problem(message=message, field=setting and setting[0], line=None, file=None)]


def _setting_of(path: Path, experiment: Experiment | None) -> str | None:
    for cell in experiment.cells if experiment else []:
        for setting, text in flat_settings(cell.settings).items():
            if text == str(path):
                return setting
    return None
