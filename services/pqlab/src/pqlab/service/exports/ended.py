"""A file that cannot show which trials are still to come is made only of runs that have ended."""

from sqlalchemy.orm import Session

from pqlab.service.refusals import Refused
from pqlab.service.runs.views import find_run
from pqlab.store.states import RunStatus
from pqlab.store.tables import RunRow


def require_ended(run: RunRow) -> None:
    if not RunStatus(run.status).ended:
        raise Refused(409, f"the run {run.id} has not ended; wait for it, or cancel it")


def ended_run(session: Session, run_id: str) -> RunRow:
    require_ended(run := find_run(session, run_id))
    return run
