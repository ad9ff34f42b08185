"""Users' files, kept once each by content."""

import os
import shutil
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from sqlalchemy import select
from sqlalchemy.exc import IntegrityError
from sqlalchemy.orm import Session

from pqlab.store.plans import storable
from pqlab.store.store import Store
from pqlab.store.tables import RunFileRow, UploadRow
from pqlab.system.private import make_private
from pqlab.zones.cache import ZoneCache
from pqlab.zones.inputs import file_sha256


def adopt(store: Store, draft: Path, name: str, owner: str) -> UploadRow:
    """Moves a file of the store's scratch folder into place. Content that is known keeps its first owner."""
    id_, size = file_sha256(draft), draft.stat().st_size
    make_private(draft)
    with draft.open("rb") as file:
        os.fsync(file.fileno())
    with suppress(IntegrityError), store.writing() as session:
        if session.get(UploadRow, id_, with_for_update=True) is None:
            session.add(UploadRow(id=id_, name=storable(name), bytes=size, owner=owner))
        draft.replace(store.upload_file(id_))
    with store.reading() as session:
        return session.get_one(UploadRow, id_)


def keep_copy(store: Store, path: Path, name: str, owner: str) -> str:
    with store.reading() as session:
        known = session.get(UploadRow, file_sha256(path))
        if known and store.upload_file(known.id).exists():
            return known.id
    with store.scratch() as scratch:
        return adopt(store, shutil.copyfile(path, scratch / "copy"), name, owner).id


def run_using(session: Session, upload_id: str) -> str | None:
    return session.scalar(select(RunFileRow.run_id).filter_by(upload_id=upload_id).limit(1))


def remove(store: Store, session: Session, upload: UploadRow) -> None:
    """With the zones that were signed from it. The caller has locked the row."""
    session.delete(upload)
    session.flush()
    # First, so that a full disk has room for the caches' locks.
    store.upload_file(upload.id).unlink(missing_ok=True)
    for folder in store.zone_caches():
        ZoneCache(folder).drop_made_of(upload.id)


def remove_unused(store: Store, upload_ids: Iterable[str]) -> None:
    for id_ in upload_ids:
        with store.writing() as session:
            if (upload := session.get(UploadRow, id_, with_for_update=True)) and not run_using(session, id_):
                remove(store, session, upload)


def link_or_copy(source: Path, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    try:
        target.hardlink_to(source)
    except FileExistsError:
        raise
    except OSError:
        shutil.copyfile(source, target)
