"""The order in which waiting runs start: users take turns, however many runs each has queued."""

from collections import Counter
from datetime import UTC, datetime

from sqlalchemy import case, func, select
from sqlalchemy.orm import Session

from pqlab.store.states import Origin, RunStatus
from pqlab.store.tables import RunRow

_NEVER = datetime.min.replace(tzinfo=UTC)


def waiting(session: Session) -> list[tuple[str, str]]:
    """Each queued run and its owner. In each turn, whoever was served longest ago goes first."""
    query = select(RunRow.id, RunRow.owner).filter_by(status=RunStatus.QUEUED)
    queued = [(id_, owner) for id_, owner in session.execute(query.order_by(RunRow.created_at, RunRow.id))]
    if not queued:
        return []
    running = func.sum(case((RunRow.status == RunStatus.RUNNING, 1), else_=0))
    history = select(RunRow.owner, running, func.max(RunRow.started_at)).filter_by(origin=Origin.SERVICE)
    turns, served = Counter[str](), {}
    for owner, count, started_at in session.execute(history.group_by(RunRow.owner)):
        turns[owner], served[owner] = count, started_at or _NEVER
    order = {}
    for id_, owner in queued:
        order[id_] = turns[owner], served.get(owner, _NEVER)
        turns[owner] += 1
    return sorted(queued, key=lambda entry: order[entry[0]])
