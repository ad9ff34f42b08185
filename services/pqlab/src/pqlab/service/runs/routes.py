from typing import Annotated

from fastapi import APIRouter, Header, Query

from pqlab.service.access.roles import Runner, Viewer
from pqlab.service.context import TheLab
from pqlab.service.fields import RunId
from pqlab.service.runs import resuming, service, views
from pqlab.service.runs.schemas import (
    ExtendRequest,
    LaunchRequest,
    Progress,
    Provenance,
    RunDetail,
    RunFilter,
    RunPage,
    RunSummary,
    TagsRequest,
)
from pqlab.store.states import Origin

router = APIRouter(tags=["runs"])
_Key = Annotated[
    str | None,
    Header(
        pattern=r"^[!-~]{1,200}$", description="Repeating a request with the same key gives the same run."
    ),
]


@router.post("/runs", status_code=201)
def launch_run(lab: TheLab, user: Runner, request: LaunchRequest, idempotency_key: _Key = None) -> RunSummary:
    """Checks an experiment and queues it.
    `files` gives an upload for each file that it names. The run keeps those that it uses, and every viewer can read
    them. With an `Idempotency-Key` header, a repeated request gives the same run.
    """
    return service.launch(lab, user, request, idempotency_key)


@router.get("/runs")
def list_runs(lab: TheLab, user: Viewer, wanted: Annotated[RunFilter, Query()]) -> RunPage:
    """Lists runs, newest first."""
    return views.page(lab, user, wanted)


@router.get("/tags")
def list_tags(lab: TheLab) -> list[str]:
    """Every tag in use."""
    return views.tags(lab)


@router.get("/runs/{run_id}")
def get_run(lab: TheLab, user: Viewer, run_id: RunId) -> RunDetail:
    """The run, with the figures of each cell so far."""
    return views.detail(lab, user, run_id)


@router.get("/runs/{run_id}/progress")
def get_progress(lab: TheLab, run_id: RunId) -> Progress:
    """The run's progress, and the phases of the trials under way. It is cheap enough to ask for every second."""
    return views.progress(lab, run_id)


@router.get("/runs/{run_id}/provenance")
def get_provenance(lab: TheLab, run_id: RunId) -> Provenance:
    """Versions, machine and resolved settings. Not found until the run starts."""
    return views.provenance(lab, run_id)


@router.put("/runs/{run_id}/tags")
def set_tags(lab: TheLab, user: Runner, run_id: RunId, request: TagsRequest) -> RunSummary:
    """Replaces the run's tags."""
    return service.set_tags(lab, user, run_id, request.tags)


@router.post("/runs/{run_id}/cancel")
def cancel_run(lab: TheLab, user: Runner, run_id: RunId) -> RunSummary:
    """Cancels the run, and keeps its finished trials. A run that has ended stays as it is."""
    return service.cancel(lab, user, run_id)


@router.post("/runs/{run_id}/resume")
def resume_run(lab: TheLab, user: Runner, run_id: RunId) -> RunSummary:
    """Queues the trials that did not end, if there are any. The answer is 409 unless the run has ended."""
    return resuming.carry_on(lab, user, run_id, 0, Origin.SERVICE)


@router.post("/runs/{run_id}/extend")
def extend_run(lab: TheLab, user: Runner, run_id: RunId, request: ExtendRequest) -> RunSummary:
    """Queues more repetitions of every cell, with fresh seeds, and any trials that did not end.
    The answer is 409 unless the run has ended.
    """
    return resuming.carry_on(lab, user, run_id, request.repetitions, Origin.SERVICE)


@router.post("/runs/{run_id}/again", status_code=201)
def run_again(lab: TheLab, user: Runner, run_id: RunId, idempotency_key: _Key = None) -> RunSummary:
    """Queues the same experiment, with the same files, tags and seed, as a new run of the asker's."""
    return service.again(lab, user, run_id, idempotency_key)


@router.delete("/runs/{run_id}", status_code=204)
def delete_run(lab: TheLab, user: Runner, run_id: RunId) -> None:
    """Deletes a run that is not running, with the uploads that no other run uses and their cached zones."""
    service.delete(lab, user, run_id)
