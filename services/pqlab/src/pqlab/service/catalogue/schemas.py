from typing import Literal

from pydantic import BaseModel, Field

from pqlab.analysis.metrics import Unit
from pqlab.experiment.describe import Setting
from pqlab.pqdns.catalogue import Algorithm, Delivery, Kem, KeyDelivery


class Server(BaseModel):
    id: str
    unavailable: str | None = Field(description="Why this service cannot run it.")


class OwnProgram(BaseModel):
    id: str
    role: Literal["resolver", "server", "delivery"]


class MetricInfo(BaseModel):
    id: str
    label: str
    unit: Unit = Field(description="A `share` is from 0 to 1; `storage` is in bytes.")
    lower_is_better: bool | None


class KindInfo(BaseModel):
    id: str
    label: str
    summary: str
    sampled: bool = Field(description="Whether its trials send queries, and keep a sample of each.")
    has_handout: bool = Field(
        False, description="Whether a run of it can be exported as a PDF or HTML report."
    )
    settings: list[Setting]
    metrics: list[MetricInfo]
    key_metrics: list[str] = Field(description="The few that a short table shows, the main one first.")


class Limits(BaseModel):
    upload_bytes: int
    experiment_bytes: int
    cells: int
    trials: int
    queries_per_trial: int
    queries_per_run: int


class CatalogueView(BaseModel):
    versions: dict[str, str]
    backend: str
    algorithms: list[Algorithm]
    kems: list[Kem]
    deliveries: list[Delivery]
    key_deliveries: list[KeyDelivery]
    servers: list[Server]
    programs: list[OwnProgram] = Field(description="Those that the service's administrator added.")
    kinds: list[KindInfo]
    settings: list[Setting] = Field(description="Those of the kind resolution.")
    metrics: list[MetricInfo] = Field(description="Those of the kind resolution.")
    limits: Limits


class Preset(BaseModel):
    id: str
    name: str
    kind: str
    description: str = Field(description="The question that it answers.")
    yaml: str
    matrix: dict[str, list[str]]
    trials: int
    estimated_seconds: float
    files: dict[str, str] = Field(description="The uploads to launch it with.")
