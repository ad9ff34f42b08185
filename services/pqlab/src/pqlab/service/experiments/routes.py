from fastapi import APIRouter

from pqlab.service.access.roles import Runner
from pqlab.service.context import TheLab
from pqlab.service.experiments import service
from pqlab.service.experiments.schemas import CheckRequest, CheckResult

router = APIRouter(tags=["experiments"])


@router.post("/check")
def check_experiment(lab: TheLab, _: Runner, request: CheckRequest) -> CheckResult:
    """What launching would do. A mistake in the experiment is a result here, not a refusal."""
    return service.check(lab, request)
