from datetime import datetime
from typing import Annotated

from pydantic import BaseModel, Field, JsonValue

from pqlab.analysis.bounds import Finding
from pqlab.analysis.figures import Figures
from pqlab.experiment.precision import MAX_REPETITIONS
from pqlab.measure.outcome import Status
from pqlab.service.fields import Body, Files, Printable, Tag, Tags
from pqlab.store.states import Origin, RunStatus

_Words = Annotated[str, Field(max_length=200), Printable]


class LaunchRequest(Body):
    yaml: str
    files: Files = Field(default_factory=dict)
    tags: Tags = Field(default_factory=list)


class ExtendRequest(Body):
    repetitions: int = Field(ge=1, le=MAX_REPETITIONS, strict=True, description="To add to each cell.")


class TagsRequest(Body):
    tags: Tags


class RunFilter(BaseModel):
    search: _Words | None = Field(
        None, description="Words, each in the name, description, tags, owner or matrix."
    )
    status: list[RunStatus] = Field(default_factory=list, max_length=10)
    owner: _Words | None = None
    tag: list[Tag] = Field(default_factory=list, max_length=20, description="A run must have them all.")
    offset: int = Field(0, ge=0, le=10**9)
    limit: int = Field(50, ge=1, le=1000)


class TrialCounts(BaseModel):
    total: int
    pending: int = Field(description="Waiting or running.")
    ok: int
    unsupported: int
    invalid: int
    failed: int
    cancelled: int


class RunSummary(BaseModel):
    id: str
    name: str
    description: str
    kind: str
    owner: str
    tags: list[str]
    status: RunStatus
    reason: str | None = Field(description="Why it failed or was cancelled.")
    cancel_requested: bool
    queue_position: int | None = Field(description="1 is next. Null unless it is queued.")
    origin: Origin
    backend: str
    created_at: datetime
    started_at: datetime | None
    finished_at: datetime | None
    trials: TrialCounts
    matrix: dict[str, list[str]]
    headline: str | None = Field(
        description="Its answer in words, with the verdicts that a comparison gives."
    )
    missed: int = Field(description="How many of its expectations it missed, once it has ended.")
    can_change: bool = Field(description="Whether the asker may tag, cancel, resume, extend and delete it.")
    is_cut_short: bool = Field(description="Whether it has ended, and resuming it would have work to do.")


class RunPage(BaseModel):
    total: int
    items: list[RunSummary]


class MissingTrials(BaseModel):
    status: Status
    reason: str | None
    trials: list[int]


class CellView(BaseModel):
    number: int
    ref: str = Field(description="Its name in a comparison.")
    labels: dict[str, str] = Field(description="Its value of each matrix key.")
    algorithm: str = Field(description="The leaf zone's.")
    delivery: str = Field(description="The leaf zone's.")
    round_trip_ms: float | None = Field(description="Null if the client's and the leaf's links differ.")
    stand_ins: list[str] = Field(description="Those of its algorithms that are known only by their sizes.")
    trials: list[int]
    figures: Figures | None = Field(description="Its `ok` repetitions, pooled.")
    missing: list[MissingTrials] = Field(description="The repetitions that ended without figures.")
    precision_not_reached: str | None = Field(description="Why, if the experiment has a `precision`.")


class RunDetail(RunSummary):
    yaml: str
    files: dict[str, str]
    seed: str = Field(description="As text, because it may be too large for JavaScript's numbers.")
    repetitions: int = Field(description="The experiment's own. A cell's `trials` have any added since.")
    again_of: str | None = Field(description="The run that this one repeats.")
    grafana_url: str | None
    warnings: list[str]
    expectations: list[Finding] = Field(
        description="One for each bound of `expect` and each of its cells, once it has ended."
    )
    cells: list[CellView]


class Activity(BaseModel):
    trial: int
    labels: dict[str, str]
    phase: str
    queries_done: int
    queries_total: int


class Progress(BaseModel):
    status: RunStatus
    reason: str | None
    cancel_requested: bool
    queue_position: int | None
    trials: TrialCounts = Field(description="When these or the status change, the run's results have.")
    share_done: float
    active: list[Activity]


class CellProvenance(BaseModel):
    matrix: dict[str, str]
    settings: dict[str, JsonValue]
    algorithms: dict[str, dict[str, JsonValue]]


class Resumption(BaseModel):
    at: str
    trials: list[int] = Field(default_factory=list, description="Those that were then still to run.")
    versions: dict[str, str]
    machine: dict[str, str | int | float | bool | None]


class Provenance(BaseModel, extra="allow"):
    """As run.json has it."""

    started: str
    finished: str | None
    backend: str
    shaper: str
    jobs: int
    versions: dict[str, str]
    machine: dict[str, str | int | float | bool | None]
    sysctls: dict[str, str]
    input_sha256: dict[str, str]
    warnings: list[str]
    resumed: list[Resumption] = Field(
        description="Each time that it was resumed or extended, or a restarted service carried it on."
    )
    cells: list[CellProvenance]
