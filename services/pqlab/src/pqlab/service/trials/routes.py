from typing import Annotated

from fastapi import APIRouter, Path, Query
from fastapi.responses import FileResponse, PlainTextResponse

from pqlab.service.context import TheLab
from pqlab.service.fields import RunId
from pqlab.service.trials import service
from pqlab.service.trials.schemas import (
    RankedQueries,
    SampleFilter,
    SamplePage,
    Trace,
    TrialDetail,
    TrialPage,
)
from pqlab.service.uploads.schemas import BINARY

router = APIRouter(prefix="/runs/{run_id}", tags=["trials"])
_Number = Annotated[int, Path(ge=0, le=10**9)]
_PCAP = "application/vnd.tcpdump.pcap"


@router.get("/trials")
def list_trials(
    lab: TheLab,
    run_id: RunId,
    cell: Annotated[int | None, Query(ge=1, le=10**9)] = None,
    offset: Annotated[int, Query(ge=0, le=10**9)] = 0,
    limit: Annotated[int, Query(ge=1, le=1000)] = 100,
) -> TrialPage:
    """Lists the run's trials by number, including those that have not ended."""
    return service.page(lab, run_id, cell, offset, limit)


@router.get("/trials/{number}")
def get_trial(lab: TheLab, run_id: RunId, number: _Number) -> TrialDetail:
    """One trial, with its evidence."""
    return service.detail(lab, run_id, number)


@router.get("/trials/{number}/samples")
def list_samples(
    lab: TheLab, run_id: RunId, number: _Number, wanted: Annotated[SampleFilter, Query()]
) -> SamplePage:
    """The trial's samples, one for each query. Only an `ok` trial has any."""
    return service.samples(lab, run_id, number, wanted)


@router.get("/trials/{number}/traces/{index}")
def get_trace(lab: TheLab, run_id: RunId, number: _Number, index: _Number) -> Trace:
    """Who sent what when, for one query."""
    return service.trace(lab, run_id, number, index)


@router.get("/trials/{number}/logs/{name}", response_class=PlainTextResponse)
def get_log(lab: TheLab, run_id: RunId, number: _Number, name: str) -> str:
    """The last MiB of one process's messages."""
    return service.log(lab, run_id, number, name)


@router.get(
    "/trials/{number}/pcap", response_class=FileResponse, responses={200: {"content": {_PCAP: BINARY}}}
)
def get_pcap(lab: TheLab, run_id: RunId, number: _Number) -> FileResponse:
    """The trial's packet capture, if the experiment sets `measurement.pcap`."""
    path = service.pcap(lab, run_id, number)
    return FileResponse(path, media_type=_PCAP, filename=f"{run_id}-trial-{number}.pcap")


@router.get("/cells/{cell}/queries")
def get_ranked_queries(lab: TheLab, run_id: RunId, cell: _Number) -> RankedQueries:
    """Where a cell's median and slowest queries are, over all its repetitions."""
    return service.ranked_queries(lab, run_id, cell)
