"""Keys and signed zones, kept between runs and found by content."""

import asyncio
import atexit
import fcntl
import hashlib
import json
import os
import shutil
import tempfile
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, asynccontextmanager, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

from pqlab import pqdns
from pqlab.experiment.key_delivery import signer_options
from pqlab.experiment.keys import Key
from pqlab.experiment.levels import ZonePlan
from pqlab.system.files import try_flock
from pqlab.system.private import make_private, make_private_folders
from pqlab.zones.strip import strip_signatures

# Signatures last 30 days. A zone is signed again while any run that starts now still has time to end.
MIN_VALIDITY_SECONDS = 14 * 86_400
# Longer than a trial may take.
_DERIVED_SECONDS = 8 * 86_400
_ENTRY_LOCK = "entry.lock"
# An entry has one of these before anything else: the text that we made, or the digests of the user's files.
_OWN_TEXT = "unsigned.zone"
_MADE_OF = "made-of"


@dataclass(frozen=True)
class Source:
    """A zone to sign: a user's file, or text that we made."""

    digest: str
    file: Path | None = None
    text: str = ""
    include_options: tuple[str, ...] = ()
    # Raises if the files are no longer those that `digest` was made of.
    check_unchanged: Callable[[], None] | None = None
    # The SHA-256 of `file`, and of each file that it includes.
    file_digests: tuple[str, ...] = ()


@dataclass(frozen=True)
class SignedZone:
    file: Path
    # The records that its parent, or the trust anchor, holds: a line each.
    ds: str
    kem_key: Path | None
    expiration: int
    # The private keys of all signatures but those on keys.
    data_keys: tuple[Path, ...] = ()

    @property
    def web_root(self) -> Path | None:
        """The folder of its key files, if a web server is to hold any."""
        folder = self.file.with_name(f"{self.file.name}.keys")
        return folder if folder.exists() else None


def digest_of(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()


def configured_folder() -> Path:
    if chosen := os.getenv("PQLAB_ZONE_CACHE"):
        return Path(chosen).absolute()
    return Path(os.getenv("XDG_CACHE_HOME") or Path.home() / ".cache", "pqlab/zones").absolute()


def default_folder() -> Path:
    folder = configured_folder()
    if os.getenv("PQLAB_ZONE_CACHE"):
        return folder
    with suppress(OSError):
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    if not os.access(folder, os.W_OK):
        # A user without a home, such as a container's, signs afresh in each run.
        folder = Path(tempfile.mkdtemp(prefix="pqlab-zones-"))
        atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return folder


class ZoneCache:
    """Safe for several processes at once. Deleting the folder between runs loses nothing but time."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._known_keys: dict[str, Any] = {}

    def make_private(self) -> None:
        make_private_folders(self._folder, ("keys", "signed", "in-use"))

    def _use_lock(self, file_digest: str) -> IO[str]:
        self.make_private()
        return (self._folder / "in-use" / digest_of(file_digest)[:32]).open("a+")

    @contextmanager
    def using(self, file_digests: Iterable[str]) -> Iterator[None]:
        """Meanwhile no process drops a zone made of these files. Several data folders may share a cache."""
        with ExitStack() as locks:
            for digest in set(file_digests):
                fcntl.flock(locks.enter_context(self._use_lock(digest)), fcntl.LOCK_SH)
            yield

    def drop_made_of(self, file_digest: str) -> None:
        """Drops the zones that hold any of a user's file, and users' zones that do not say what they hold."""
        if not (self._folder / "signed").is_dir():
            return
        with self._use_lock(file_digest) as lock:
            if not try_flock(lock):
                return
            for entry in [path.parent for path in self._folder.glob(f"signed/*/{_ENTRY_LOCK}")]:
                # Another process may be dropping it too.
                with suppress(FileNotFoundError):
                    if _may_hold(entry, file_digest):
                        shutil.rmtree(entry)

    async def _keys(self, folder: Path, options: list[str]) -> Any:
        """Asked once while the folder holds the same files: `pqdns` tries each key, and SPHINCS+ takes seconds."""

        def identity() -> str:
            return digest_of(options, sorted(file.name for file in folder.glob("K*")))

        async with _locked(folder):
            if (made := self._known_keys.get(identity())) is None:
                made = await pqdns.call("keygen", *options)
                self._known_keys[identity()] = made
        return made

    async def signed(
        self,
        zone: ZonePlan,
        source: Source,
        graft: str,
        denial: str,
        previous: SignedZone | None = None,
    ) -> SignedZone:
        """`previous` is the version whose Merkle Tree Ladders this one continues."""
        self.make_private()
        algorithms = zone.catalogue.options(timed=False)
        keys = self._folder / "keys" / digest_of(zone.origin, zone.algorithm, algorithms)[:32]
        options = [*algorithms, f"--origin={zone.origin}", f"--keys={keys}"]
        options += [f"--kem={zone.kem}"] if zone.kem else []
        made = await self._keys(keys, options + _key_options(zone.signing.own_keys()))
        served, strip = (
            [key for key in zone.signing.served_keys() if key.state != "absent"],
            zone.signing.strip,
        )
        publishing = _key_options(served) + signer_options(zone)
        options += publishing
        kem_key = next((Path(key["private_file"]) for key in made["keys"] if key["role"] == "kem"), None)

        identity = digest_of(source.digest, graft, denial, made, publishing, strip, zone.catalogue.versions)
        if previous and zone.signing.has_ladders:
            # Each signing of it starts another series, and has another expiration.
            identity = digest_of(identity, str(previous.file), previous.expiration)
            # Several cells change the same version, and no resolver meets two of them.
            options += [f"--previous={previous.file}", "--allow-fork"]
        folder = self._folder / "signed" / identity[:32]
        output, stamp = folder / "signed.zone", folder / "expiration"
        async with _locked(folder):
            if source.file and _made_of(folder) != list(source.file_digests):
                (folder / _MADE_OF).write_text("\n".join(source.file_digests))
            if not output.exists() or _expiration(stamp) < time.time() + MIN_VALIDITY_SECONDS:
                file = source.file or folder / _OWN_TEXT
                if not source.file:
                    file.write_text(source.text)
                if graft:
                    (folder / "graft.zone").write_text(graft)
                    options.append(f"--graft={folder / 'graft.zone'}")
                options += source.include_options
                options += [f"--denial={denial}", f"--output={output}", "--json"]
                # Without its stamp an entry is signed again, so no other content passes for this digest's.
                stamp.unlink(missing_ok=True)
                report = await pqdns.call("sign", file, *options)
                if source.check_unchanged:
                    await asyncio.to_thread(source.check_unchanged)
                if strip.endswith("signatures"):
                    gone = [
                        zone.catalogue.algorithm(key.algorithm).number for key in served if key.post_quantum
                    ]
                    await asyncio.to_thread(
                        strip_signatures, output, gone, keep_on_keys=strip != "signatures"
                    )
                make_private(output)
                stamp.write_text(str(report["expiration"]))
            return SignedZone(
                output,
                _ds_lines(zone.signing.own_keys(), made),
                kem_key,
                _expiration(stamp),
                _data_keys(served, made),
            )

    async def derived(
        self, identity: str, file_digests: Sequence[str], make: Callable[[Path], Awaitable[object]]
    ) -> Path:
        """A folder that `make` fills once, from users' files with these digests. It stays for a while after each use."""
        self.make_private()
        folder = self._folder / "signed" / identity[:32]
        async with _locked(folder):
            (folder / _MADE_OF).write_text("\n".join(file_digests))
            if not _expiration(stamp := folder / "expiration"):
                await make(folder)
            stamp.write_text(str(int(time.time()) + _DERIVED_SECONDS))
        return folder

    def drop_expired(self) -> None:
        for stamp in self._folder.glob("signed/*/expiration"):
            if 0 < _expiration(stamp) < time.time():
                shutil.rmtree(stamp.parent, ignore_errors=True)


def _made_of(entry: Path) -> list[str]:
    try:
        return (entry / _MADE_OF).read_text().split()
    except FileNotFoundError:
        return []


def _may_hold(entry: Path, file_digest: str) -> bool:
    names = {path.name for path in entry.iterdir()} - {_ENTRY_LOCK}
    if _MADE_OF in names:
        return file_digest in _made_of(entry)
    return bool(names) and _OWN_TEXT not in names


def _key_options(keys: list[Key]) -> list[str]:
    """An absent key is made as any other, for its DS."""
    names = (f"{key.name}=" if key.name else "" for key in keys)
    return [
        f"--key={name}{key.role}:{key.algorithm}:{key.state.replace('absent', 'published')}"
        for name, key in zip(names, keys, strict=True)
    ]


def _ds_lines(keys: list[Key], made: Any) -> str:
    return "\n".join(row["ds"] for row in _rows_of([key for key in keys if key.has_ds], made))


def _data_keys(keys: list[Key], made: Any) -> tuple[Path, ...]:
    return tuple(Path(row["private_file"]) for row in _rows_of([key for key in keys if key.signs_data], made))


def _rows_of(keys: list[Key], made: Any) -> list[Any]:
    wanted = {(key.name, key.role, key.algorithm) for key in keys}
    return [row for row in made["keys"] if (row["name"], row["role"], row["algorithm"]) in wanted]


def _expiration(stamp: Path) -> int:
    try:
        return int(stamp.read_text())
    except (FileNotFoundError, ValueError):
        return 0


@asynccontextmanager
async def _locked(folder: Path) -> AsyncIterator[None]:
    folder.mkdir(mode=0o700, exist_ok=True)
    with (folder / _ENTRY_LOCK).open("w") as lock:
        # Polled, because a blocking wait could not be cancelled.
        while not try_flock(lock):
            await asyncio.sleep(0.02)
        yield
