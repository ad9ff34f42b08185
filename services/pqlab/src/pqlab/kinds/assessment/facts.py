"""What a case's figures rest on. A trial records it as evidence, and the handout explains it."""

from typing import Literal

from pydantic import BaseModel

from pqlab.kinds.assessment.today import Today
from pqlab.pqdns.catalogue import Scheme


class ZoneFacts(BaseModel):
    origin: str
    names: int
    delegations: int
    signed_delegations: int
    # None if its file is not signed.
    today: Today | None


class TrafficFacts(BaseModel):
    source: Literal["capture", "query file", "assumed"]
    # Those that count, and those that do not, by what they are.
    queries: int
    left_out: dict[str, int]
    rate_source: Literal["given", "capture", "assumed"]
    # The share of queries that gets each kind of answer.
    answers: dict[str, float]


class SigningFacts(BaseModel):
    # Of the sample that was timed.
    rrsigs: int


class ServingFacts(BaseModel):
    # None for the whole zone.
    sampled_names: int | None
    queries: int
    queries_per_second: int
    connection_ms: float
    # What else may have decided a figure.
    cautions: list[str]


class Facts(BaseModel):
    """Each trial has all of it, so that any one can speak for the run."""

    date: str
    cpu: str | None
    zone: ZoneFacts
    traffic: TrafficFacts
    validity_days: float
    # Of the zone's signatures, in a day.
    renewed_share: float
    algorithms: list[Scheme]
    is_today: bool
    # None for a stand-in.
    signing: SigningFacts | None = None
    serving: ServingFacts | None = None
    # Why a name server gave no figures.
    not_served: str | None = None
    warnings: list[str] = []
