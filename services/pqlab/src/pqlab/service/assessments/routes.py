from fastapi import APIRouter

from pqlab.service.access.roles import Runner
from pqlab.service.assessments import service
from pqlab.service.assessments.schemas import AssessmentExperiment, AssessmentRequest
from pqlab.service.context import TheLab

router = APIRouter(tags=["experiments"])


@router.post("/assessments")
def write_assessment(lab: TheLab, _: Runner, request: AssessmentRequest) -> AssessmentExperiment:
    """Writes the experiment that `pqlab assess` would run on an uploaded zone. It launches nothing."""
    return service.write(lab, request)
