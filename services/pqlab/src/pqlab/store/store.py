"""One data folder and its database. Any number of threads and processes may use them at once."""

import fcntl
import shutil
import sqlite3
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from alembic import command
from alembic.config import Config
from alembic.util import CommandError
from sqlalchemy import URL, Connection, Engine, create_engine, event, make_url
from sqlalchemy.exc import ArgumentError, DBAPIError
from sqlalchemy.orm import Session

from pqlab.errors import InputError, PqlabError

_BUSY_TIMEOUT_S = 60


class Store:
    def __init__(self, folder: Path, database_url: str | None = None) -> None:
        self.folder = folder.resolve()
        self._engine = _engine(self.folder, database_url)
        try:
            for name in ("runs", "uploads", "scratch"):
                (self.folder / name).mkdir(parents=True, exist_ok=True)
            with (self.folder / "migration.lock").open("w") as lock:
                fcntl.flock(lock, fcntl.LOCK_EX)
                self._migrate()
        except OSError as error:
            raise PqlabError(f"{folder}: cannot keep runs here: {error.strerror}; see --data") from error
        except DBAPIError as error:
            raise PqlabError(f"cannot open the database {self._engine.url}: {error.orig}") from error
        except CommandError as error:
            raise PqlabError(f"the database {self._engine.url} is from a newer pqlab: {error}") from error

    def _migrate(self) -> None:
        config = Config()
        config.set_main_option("script_location", "pqlab.store:migrations")
        with self.writing() as session:
            config.attributes["connection"] = session.connection()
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
        lock = try_lock(folder / "in-use.lock")
        try:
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


def try_lock(path: Path) -> IO[str] | None:
    """Held until it is closed or the process ends, however it ends. None if another holds it."""
    file = path.open("a")
    try:
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        file.close()
        return None
    return file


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
