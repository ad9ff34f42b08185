from typing import Annotated

from fastapi import APIRouter, Query

from pqlab.service.compare import service
from pqlab.service.compare.schemas import Comparison, Selection
from pqlab.service.context import TheLab

router = APIRouter(tags=["compare"])


@router.get("/compare")
def compare(lab: TheLab, selection: Annotated[Selection, Query()]) -> Comparison:
    """What differs, and each metric's change against the baseline, with its interval."""
    return service.compare(lab.store, selection)
