from pydantic import BaseModel, Field

from pqlab.catalogue import Algorithm, Delivery, Kem
from pqlab.experiment.describe import Setting
from pqlab.results.metrics import Unit


class Server(BaseModel):
    id: str
    unavailable: str | None = Field(description="Why this service cannot run it.")


class MetricInfo(BaseModel):
    id: str
    label: str
    unit: Unit = Field(description="A `share` is from 0 to 1.")
    lower_is_better: bool | None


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
    servers: list[Server]
    settings: list[Setting]
    metrics: list[MetricInfo]
    limits: Limits


class Preset(BaseModel):
    id: str
    name: str
    description: str = Field(description="The question that it answers.")
    yaml: str
    matrix: dict[str, list[str]]
    trials: int
    estimated_seconds: float
    files: dict[str, str] = Field(description="The uploads to launch it with.")
