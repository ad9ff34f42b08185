from typing import Annotated

from fastapi import APIRouter, Query, Request

from pqlab.service.access.roles import Runner, Viewer
from pqlab.service.context import TheLab
from pqlab.service.fields import FileName, UploadId
from pqlab.service.uploads import service
from pqlab.service.uploads.schemas import RAW_BODY, Upload

router = APIRouter(tags=["uploads"])


@router.post("/uploads", status_code=201, openapi_extra=RAW_BODY)
async def upload_file(
    lab: TheLab, user: Runner, name: Annotated[FileName, Query()], request: Request
) -> Upload:
    """Keeps a zone or query file, sent as the body. Its content is checked with the experiment that names it."""
    return await service.upload(lab, user, name, request.stream())


@router.get("/uploads")
def list_uploads(lab: TheLab, user: Viewer) -> list[Upload]:
    """Lists the newest 1,000 uploads. One that no run uses is listed only to its owner and to administrators."""
    return service.uploads(lab, user)


@router.delete("/uploads/{upload_id}", status_code=204)
def delete_upload(lab: TheLab, user: Runner, upload_id: UploadId) -> None:
    """Deletes an upload. That is refused while a run uses it."""
    service.delete(lab, user, upload_id)
