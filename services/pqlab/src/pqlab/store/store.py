"""One data folder and its database. Any number of threads and processes may use them at once."""

import fcntl
import os
import shutil
import sqlite3
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

from alembic import command
from alembic.config import Config
from alembic.util import CommandError
from sqlalchemy import URL, Connection, Engine, create_engine, event, make_url
from sqlalchemy.exc import ArgumentError, DBAPIError
from sqlalchemy.orm import Session

from pqlab.system.errors import InputError, PqlabError
from pqlab.system.files import try_flock
from pqlab.system.private import make_private, make_private_file, make_private_folders
from pqlab.zones.cache import ZoneCache, configured_folder, digest_of

_BUSY_TIMEOUT_S = 60
_SQLITE_SIDE_FILES = ("-wal", "-shm", "-journal")
_FOLDERS = ("runs", "uploads", "scratch", "zone-caches")
# The service's zone cache. With `--data .`, the user's own zones may be in it too.
_ZONES = "zones"
_OTHER_NAMES = (
    _ZONES,
    "migration.lock",
    "scheduler.lock",
    "reserve",
    "pqlab.db",
    *(f"pqlab.db{suffix}" for suffix in _SQLITE_SIDE_FILES),
)


class Store:
    def __init__(self, folder: Path | None, database_url: str | None = None) -> None:
        folder = folder or _default_folder()
        self.folder = folder.resolve()
        self._engine = _engine(self.folder, database_url)
        try:
            make_private_folders(self.folder, _FOLDERS, _OTHER_NAMES)
            ZoneCache(self.folder / _ZONES).make_private()
            with (self.folder / "migration.lock").open("w") as lock:
                fcntl.flock(lock, fcntl.LOCK_EX)
                self._make_database_private()
                self._migrate()
                self._note_zone_cache()
        except OSError as error:
            raise PqlabError(f"{folder}: cannot keep runs here: {error.strerror}; see --data") from error
        except DBAPIError as error:
            raise PqlabError(f"cannot open the database {self._engine.url}: {error.orig}") from error
        except CommandError as error:
            raise PqlabError(f"the database {self._engine.url} is from a newer pqlab: {error}") from error

    def _make_database_private(self) -> None:
        """SQLite gives the side files that it makes the mode of the database."""
        if self._engine.name == "sqlite" and (file := self._engine.url.database):
            make_private_file(Path(file))
            for suffix in _SQLITE_SIDE_FILES:
                make_private(Path(file + suffix))

    def _note_zone_cache(self) -> None:
        """Whoever deletes a run may have another cache than whoever ran it."""
        # Neither a full disk nor the lack of a home keeps users from their runs.
        with suppress(OSError, RuntimeError):
            cache = configured_folder()
            note = self.folder / "zone-caches" / digest_of(str(cache))[:32]
            if not (note.exists() and note.stat().st_size):
                note.write_bytes(bytes(cache))
            if (cache / "signed").is_dir():
                ZoneCache(cache).make_private()

    def zone_caches(self) -> set[Path]:
        """Every cache in which a run of this store may have had its zones signed, and which is ours to change."""
        noted = (note.read_bytes() for note in (self.folder / "zone-caches").iterdir())
        folders = {self.folder / _ZONES, *(Path(os.fsdecode(name)) for name in noted if name)}
        return {folder for folder in folders if os.access(folder, os.W_OK)}

    def _migrate(self) -> None:
        config = Config()
        config.set_main_option("script_location", "pqlab.store:migrations")
        with self.writing() as session:
            config.attributes["connection"] = session.connection()
            config.attributes["uploads"] = self.folder / "uploads"
            config.attributes["runs"] = self.folder / "runs"
            command.upgrade(config, "head")

    def close(self) -> None:
        self._engine.dispose()

    def reading(self) -> Session:
        """Sees one moment of the database throughout."""
        options = {"isolation_level": "REPEATABLE READ"} if self._engine.name == "postgresql" else {}
        return Session(self._engine.execution_options(**options))

    @contextmanager
    def writing(self) -> Iterator[Session]:
        """One transaction."""
        engine = self._engine.execution_options(writes=True)
        with Session(engine, expire_on_commit=False) as session, session.begin():
            yield session

    def run_folder(self, run_id: str) -> Path:
        return self.folder / "runs" / run_id

    def trials_folder(self, run_id: str) -> Path:
        return self.run_folder(run_id) / "trials"

    def trial_folder(self, run_id: str, number: int) -> Path:
        return self.trials_folder(run_id) / str(number)

    def upload_file(self, upload_id: str) -> Path:
        return self.folder / "uploads" / upload_id

    @contextmanager
    def scratch(self) -> Iterator[Path]:
        """On the store's file system, so that what is made in it can be renamed into place."""
        folder = Path(tempfile.mkdtemp(dir=self.folder / "scratch"))
        lock = try_lock(folder / "new.lock")
        try:
            # Only once it is held, so that no other process takes the folder for an abandoned one.
            (folder / "new.lock").rename(folder / "in-use.lock")
            yield folder
        finally:
            shutil.rmtree(folder, ignore_errors=True)
            if lock:
                lock.close()

    def drop_abandoned_scratch(self) -> None:
        for marker in self.folder.glob("scratch/*/in-use.lock"):
            if lock := try_lock(marker):
                with lock:
                    shutil.rmtree(marker.parent, ignore_errors=True)


def _default_folder() -> Path:
    base = Path(os.getenv("XDG_DATA_HOME") or Path.home() / ".local/share")
    return Path(os.getenv("PQLAB_DATA") or base / "pqlab").absolute()


def try_lock(path: Path) -> IO[str] | None:
    """Held until it is closed or the process ends, however it ends. None if another holds it."""
    if try_flock(file := path.open("a")):
        return file
    file.close()
    return None


def _engine(folder: Path, database_url: str | None) -> Engine:
    usage = "--database-url: write postgresql://USER:PASSWORD@HOST/NAME, or leave it out for SQLite"
    try:
        url = make_url(database_url or URL.create("sqlite", database=str(folder / "pqlab.db")))
    except (ArgumentError, ValueError):
        raise InputError(usage) from None
    if url.get_backend_name() in ("postgresql", "postgres"):
        return create_engine(url.set(drivername="postgresql+psycopg"), pool_pre_ping=True, max_overflow=45)
    if url.drivername != "sqlite" or url.database in (None, "", ":memory:"):
        raise InputError(usage)
    engine = create_engine(url, connect_args={"timeout": _BUSY_TIMEOUT_S}, max_overflow=45)

    @event.listens_for(engine, "connect")
    def configure(connection: sqlite3.Connection, _: object) -> None:
        connection.isolation_level = None
        for pragma in ("journal_mode=WAL", "synchronous=NORMAL", "foreign_keys=ON"):
            connection.execute(f"PRAGMA {pragma}")

    @event.listens_for(engine, "begin")
    def begin(connection: Connection) -> None:
        # A writer that began as a reader would fail, not wait, if another wrote in between.
        connection.exec_driver_sql(
            "BEGIN IMMEDIATE" if connection.get_execution_options().get("writes") else "BEGIN"
        )

    return engine
