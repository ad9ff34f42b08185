"""Users' zone and query files: each read, checked and hashed once per run."""

import hashlib
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pqlab import pqdns
from pqlab.experiment.levels import ZonePlan
from pqlab.experiment.queries import Query, Recording, counts_refused, left_out_warning, read_query_file
from pqlab.system.errors import InputError
from pqlab.zones.cache import Source, digest_of
from pqlab.zones.replay import Mapped, is_capture, map_names, read_recording


@dataclass(frozen=True)
class UserZone:
    source: Source
    hosts: list[str]
    # The glue addresses of its own delegation to the next level.
    child_addresses: list[str]


class Inputs:
    def __init__(self, include_root: Path = Path(), *, confined: bool = True) -> None:
        """`$INCLUDE` looks in `include_root` last. If `confined`, as uploads are, it reads nothing outside."""
        self.include_root, self._confined = include_root, confined
        # By zone file.
        self.included: defaultdict[Path, set[Path]] = defaultdict(set)
        self.sha256: dict[Path, str] = {}
        self.warnings: list[str] = []
        self._zones: dict[tuple[Path, str, str | None], UserZone] = {}
        self._inspected: dict[tuple[Path, str], Any] = {}
        # Of zone files that were signed before.
        self._denials: dict[Path, str] = {}
        self._queries: dict[Path, list[Query]] = {}
        self._recordings: dict[tuple[Path, str | None], Recording] = {}
        self._mapped: tuple[tuple[Path, tuple[str, ...]], Mapped] | None = None

    def include_options(self, place: Callable[[Path], str] = str) -> tuple[str, ...]:
        root = f"--include-root={place(self.include_root)}"
        return (root,) if self._confined else (root, "--include-anywhere")

    def _hash(self, path: Path) -> str:
        if path not in self.sha256:
            self.sha256[path] = file_sha256(path)
        return self.sha256[path]

    def note_read(self, path: Path) -> None:
        """A file that the loader has read."""
        self._hash(path)

    def warn(self, text: str) -> None:
        if text not in self.warnings:
            self.warnings.append(text)

    def warn_of_other_denials(self, used: Iterable[tuple[Path | None, str]]) -> None:
        """`used` gives each zone file with each denial that it is signed with here."""
        pairs = set(used)
        for file, denial in self._denials.items():
            if (file, denial) not in pairs:
                self.warn(f"{file}: it was signed with {denial}, and no cell is; set denial to {denial}")

    @property
    def zone_digests(self) -> set[str]:
        """Of the files that cached zones may be made of."""
        return set(self.sha256.values())

    def check_unchanged(self) -> None:
        """A file that changed after it was hashed would put the wrong zone in the cache."""
        for path, digest in self.sha256.items():
            if file_sha256(path) != digest:
                raise InputError(f"{path}: the file changed after the run had read it; run it again")

    def queries(self, path: Path) -> list[Query]:
        if path not in self._queries:
            if is_capture(path):
                raise InputError(f"{path}: this is a packet capture; name it in workload.replay")
            if (file := read_query_file(path)).counts:
                raise counts_refused(path, file.first_query_line)
            self._queries[path] = file.queries
            self.warnings += left_out_warning(path, len(file.queries), file.left_out)
            self._hash(path)
        return self._queries[path]

    async def recording(self, path: Path, zone: str | None = None) -> Recording:
        if (path, zone) not in self._recordings:
            found = self._recordings[path, zone] = await read_recording(path, zone)
            used = sum(found.counts) if found.counts else len(found.queries)
            self.warnings += found.warnings + left_out_warning(path, used, found.left_out)
            self._hash(path)
        return self._recordings[path, zone]

    async def replayed(self, path: Path, leaves: tuple[str, ...]) -> Mapped:
        """Mapping takes seconds, and most runs need only one, so the last is kept."""
        if not self._mapped or self._mapped[0] != (path, leaves):
            if (recording := await self.recording(path)).counts:
                raise counts_refused(path, recording.first_query_line)
            self._mapped = (path, leaves), map_names(recording, leaves)
        return self._mapped[1]

    def recorded_count(self, path: Path) -> int:
        """0 until the recording has been read."""
        return len(self._recordings[path, None].queries) if (path, None) in self._recordings else 0

    async def zone(self, zone: ZonePlan, child: ZonePlan | None) -> UserZone | None:
        if zone.file is None:
            return None
        key = (zone.file, zone.origin, child.origin if child else None)
        if key not in self._zones:
            self._zones[key] = await self._inspect(*key, f"zones.{zone.level}.name")
        return self._zones[key]

    async def inspected(self, file: Path, origin: str) -> Any:
        """What `pqdns inspect` says of the zone."""
        if (file, origin) not in self._inspected:
            self._inspected[file, origin] = await self._read_zone(file, origin, None, "zone.name")
        return self._inspected[file, origin]

    async def zone_files(self, file: Path, origin: str) -> list[Path]:
        """The zone's file, and those that it includes."""
        files = [Path(path).absolute() for path in (await self.inspected(file, origin))["files"]]
        for path in files:
            self._hash(path)
        return files

    async def _read_zone(self, file: Path, origin: str, child: str | None, setting: str) -> Any:
        options = [f"--child={child}"] if child else []
        options += self.include_options()
        try:
            report = await pqdns.call("inspect", file, f"--origin={origin}", *options)
        except InputError as error:
            cause = str(error).replace("correct the origin", f"set {setting}")
            raise InputError(cause.replace(", or set --include-root", "")) from error
        self.included[file] |= {Path(path).resolve() for path in report["files"]} - {file.resolve()}
        for warning in report["warnings"]:
            self.warn(warning)
        if report["denial"]:
            self._denials[file] = report["denial"]
        return report

    async def _inspect(self, file: Path, origin: str, child: str | None, setting: str) -> UserZone:
        report = await self._read_zone(file, origin, child, setting)
        cut = report["cut"]
        if cut and (cut["type"] != "NS" or cut["name"].lower() != child):
            cause = f"its {cut['type']} record at {cut['name']} leaves no place to delegate {child}"
            raise InputError(f"{file}: {cause}; give the next level another name")
        digests = tuple(self._hash(Path(path).absolute()) for path in report["files"])
        source = Source(
            digest_of(*digests),
            file,
            include_options=self.include_options(),
            check_unchanged=self.check_unchanged,
            file_digests=digests,
        )
        return UserZone(source, report["hosts"], cut["addresses"] if cut else [])


def file_sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
