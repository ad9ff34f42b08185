"""Health, readiness, Prometheus metrics, and a log line per request."""

import logging
import time
from collections.abc import Callable, Iterator
from datetime import timedelta

from fastapi import APIRouter, Request, Response
from prometheus_client import (
    CONTENT_TYPE_LATEST,
    CollectorRegistry,
    Histogram,
    ProcessCollector,
    generate_latest,
)
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector
from sqlalchemy import func, select
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from pqlab.measure.outcome import Status
from pqlab.service.access.roles import Anyone, require
from pqlab.service.context import Lab, TheLab
from pqlab.service.policy import Role
from pqlab.service.refusals import Refused
from pqlab.service.scheduler.disk import Disk
from pqlab.store.states import RunStatus
from pqlab.store.tables import RunRow, TrialRow, now

_log = logging.getLogger("pqlab.requests")
_QUIET = ("get_health", "get_readiness", "get_metrics")
# Long enough for Prometheus to learn how a run's last trials ended.
_AFTER_RUN = timedelta(minutes=5)
router = APIRouter(tags=["monitoring"])


class _StoreCollector(Collector):
    """Only runs under way, or just ended, get labels of their own, which bounds the number of series."""

    def __init__(self, lab: Lab) -> None:
        self._lab = lab

    def collect(self) -> Iterator[GaugeMetricFamily]:
        with self._lab.store.reading() as session:
            grouped = session.execute(select(RunRow.status, func.count()).group_by(RunRow.status))
            by_status = dict(grouped.all())
            columns = select(RunRow.id, RunRow.trials, RunRow.counts, RunRow.activity)
            running = session.execute(columns.filter_by(status=RunStatus.RUNNING)).all()
            oldest = session.scalar(select(func.min(RunRow.created_at)).filter_by(status=RunStatus.QUEUED))
            recent = select(RunRow.id).where(
                (RunRow.status == RunStatus.RUNNING) | (RunRow.finished_at > now() - _AFTER_RUN)
            )
            faulty = session.execute(
                select(TrialRow.run_id, TrialRow.number).where(
                    TrialRow.run_id.in_(recent), TrialRow.status.in_([Status.INVALID, Status.FAILED])
                )
            ).all()
        runs = GaugeMetricFamily("pqlab_runs", "Stored runs.", labels=["status"])
        for status in RunStatus:
            runs.add_metric([status], by_status.get(status, 0))
        trials = GaugeMetricFamily(
            "pqlab_run_trials", "Trials of each running run.", labels=["run", "status"]
        )
        for run in running:
            trials.add_metric([run.id, "pending"], run.trials - sum(run.counts.values()))
            for ending in Status:
                trials.add_metric([run.id, ending], run.counts.get(ending, 0))
        rejected = GaugeMetricFamily(
            "pqlab_trial_rejected",
            "1 for an invalid or failed trial of a run that is under way or has just ended.",
            labels=["run", "trial"],
        )
        for run_id, number in faulty:
            rejected.add_metric([run_id, str(number)], 1)
        yield from (runs, trials, rejected)
        waited_s = (now() - oldest).total_seconds() if oldest else 0
        for name, meaning, value in (
            ("pqlab_trials_active", "Trials under way.", sum(len(run.activity) for run in running)),
            ("pqlab_trials_limit", "Trials side by side, at most.", self._lab.machine.jobs),
            ("pqlab_queue_oldest_seconds", "How long the oldest queued run has waited.", waited_s),
            ("pqlab_data_free_bytes", "Room for the data folder.", Disk(self._lab.store.folder).free_bytes()),
        ):
            yield GaugeMetricFamily(name, meaning, value)


class Monitor:
    def __init__(self, lab: Lab, scheduler_alive: Callable[[], bool]) -> None:
        self.scheduler_alive = scheduler_alive
        self.registry = CollectorRegistry()
        self.registry.register(_StoreCollector(lab))
        ProcessCollector(registry=self.registry)
        self.requests = Histogram(
            "pqlab_http_request_seconds",
            "Time to answer a request.",
            ["operation", "code"],
            registry=self.registry,
        )


class RequestLog:
    def __init__(self, app: ASGIApp, monitor: Monitor) -> None:
        self._app = app
        self._monitor = monitor

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        started, status = time.monotonic(), 500

        async def noting(message: Message) -> None:
            nonlocal status
            status = message.get("status", status)
            await send(message)

        try:
            await self._app(scope, receive, noting)
        finally:
            if scope["type"] == "http":
                self._note(scope, status, time.monotonic() - started)

    def _note(self, scope: Scope, status: int, seconds: float) -> None:
        operation = getattr(scope.get("route"), "name", "other")
        self._monitor.requests.labels(operation, status).observe(seconds)
        if operation not in _QUIET or status != 200:
            fields = {"method": scope["method"], "path": scope["path"], "status": status}
            fields |= {"user": scope.get("state", {}).get("user"), "duration_ms": round(seconds * 1000, 1)}
            _log.info("request", extra={"fields": fields})


@router.get("/healthz")
async def get_health(request: Request) -> dict[str, str]:
    """The process answers and its scheduler lives. Needs no credentials."""
    if not request.app.state.monitor.scheduler_alive():
        raise Refused(503, "the scheduler has stopped")
    return {"status": "ok"}


@router.get("/readyz")
def get_readiness(lab: TheLab) -> dict[str, str]:
    """The database answers. Needs no credentials."""
    with lab.store.reading() as session:
        session.execute(select(RunRow.id).limit(1))
    return {"status": "ready"}


@router.get("/metrics", response_class=Response, responses={200: {"content": {"text/plain": {}}}})
def get_metrics(lab: TheLab, user: Anyone, request: Request) -> Response:
    """In Prometheus's text format."""
    if not lab.options.public_metrics:
        require(user, Role.VIEWER)
    return Response(generate_latest(request.app.state.monitor.registry), media_type=CONTENT_TYPE_LATEST)
