"""Receives files without holding them in memory."""

from collections.abc import AsyncIterator
from pathlib import Path

from sqlalchemy import select
from starlette.concurrency import run_in_threadpool

from pqlab.service.context import Lab
from pqlab.service.policy import Role, User
from pqlab.service.refusals import Refused
from pqlab.service.uploads.schemas import Upload
from pqlab.store.tables import RunFileRow, UploadRow
from pqlab.store.uploads import adopt, remove, run_using

_LISTED = 1000


async def receive(body: AsyncIterator[bytes], path: Path) -> Path:
    with path.open("wb") as file:
        async for chunk in body:
            await run_in_threadpool(file.write, chunk)
    return path


async def upload(lab: Lab, user: User, name: str, body: AsyncIterator[bytes]) -> Upload:
    with lab.store.scratch() as scratch:
        draft = await receive(body, scratch / "upload")
        row = await run_in_threadpool(adopt, lab.store, draft, name, user.name)
    return Upload.model_validate(row).model_copy(update={"name": name})


def uploads(lab: Lab, user: User) -> list[Upload]:
    """Whoever knows an upload's identifier can launch a run with it, and read it in the bundle."""
    query = select(UploadRow).order_by(UploadRow.created_at.desc()).limit(_LISTED)
    if not user.has(Role.ADMIN):
        query = query.where((UploadRow.owner == user.name) | UploadRow.id.in_(select(RunFileRow.upload_id)))
    with lab.store.reading() as session:
        return [Upload.model_validate(row) for row in session.scalars(query)]


def delete(lab: Lab, user: User, upload_id: str) -> None:
    with lab.store.writing() as session:
        if (row := session.get(UploadRow, upload_id, with_for_update=True)) is None:
            raise Refused(404, f"there is no upload {upload_id}")
        if not user.controls(row.owner):
            raise Refused(403, f"only {row.owner} or an administrator may delete this upload")
        if run_id := run_using(session, upload_id):
            raise Refused(409, f"the run {run_id} uses this upload; delete the run first")
        remove(lab.store, session, row)
