from fastapi import APIRouter

from pqlab.service.access.roles import Runner
from pqlab.service.context import TheLab
from pqlab.service.experiments import service
from pqlab.service.experiments.schemas import CheckRequest, CheckResult

router = APIRouter(tags=["experiments"])


@router.post("/check")
def check_experiment(lab: TheLab, _: Runner, request: CheckRequest) -> CheckResult:
    """Checks an experiment, given as YAML or as a form's fields, and returns both.
    It gives the mistakes as a result, not a refusal, or else the number of trials and an estimate of the time.
    The estimate leaves out other users' runs, and the signing of a testbed's zones.
    """
    return service.check(lab, request)
