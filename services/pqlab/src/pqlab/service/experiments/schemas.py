from typing import Annotated, Self

from pydantic import BaseModel, Field, JsonValue, model_validator

from pqlab.experiment.algorithms import MAX_STAND_INS
from pqlab.experiment.expect import MAX_EXPECTATIONS
from pqlab.experiment.load import MAX_FILE_BYTES
from pqlab.parsing.mistakes import Place
from pqlab.service.fields import Body, Files
from pqlab.service.refusals import Problem

_Text = Annotated[str, Field(max_length=4000)]
_Key = Annotated[str, Field(max_length=200)]
_Settings = Annotated[dict[_Key, _Text], Field(max_length=200)]
_Axis = Annotated[list[_Text | _Settings], Field(max_length=2000)]


class ExperimentDocument(Body):
    """An experiment as a form holds it: keys are dotted, and values are text, as the YAML writes them."""

    version: _Text | None = None
    name: _Text | None = None
    description: _Text | None = None
    kind: _Text | None = None
    seed: _Text | None = None
    repetitions: _Text | None = None
    precision: _Settings | None = None
    algorithms: Annotated[dict[_Key, _Settings], Field(max_length=MAX_STAND_INS)] | None = None
    expect: Annotated[list[dict[_Key, JsonValue]], Field(max_length=MAX_EXPECTATIONS)] | None = None
    settings: _Settings = Field(default_factory=dict)
    matrix: dict[_Key, _Axis] = Field(default_factory=dict, max_length=50)
    cases: dict[_Key, Annotated[dict[_Key, _Settings], Field(max_length=2000)]] = Field(
        default_factory=dict, max_length=50
    )


class CheckRequest(Body):
    """Either `yaml` or `document`."""

    yaml: str | None = None
    document: ExperimentDocument | None = None
    comments_from: str = Field(
        "", max_length=MAX_FILE_BYTES, description="With `document`: YAML whose comments the new text keeps."
    )
    files: Files = Field(default_factory=dict)

    @model_validator(mode="after")
    def _one_form(self) -> Self:
        if (self.yaml is None) == (self.document is None):
            raise ValueError("give either yaml or document")
        return self


class UnsupportedCell(BaseModel):
    labels: dict[str, str]
    reason: str


class Plan(BaseModel):
    name: str
    cells: int
    trials: int
    queries: int
    estimated_seconds: float = Field(description="An estimate from the settings, never a measurement.")
    estimate_note: str
    unsupported: list[UnsupportedCell]
    warnings: list[str]
    files: list[str] = Field(
        default_factory=list, description="The names among `files` that it uses. A run keeps no others."
    )


class PlacedProblem(Problem):
    place: Place | None = Field(
        description="Where to mark it in the YAML: for a problem in an upload, at the file's name. "
        "Lines and columns count from 1, and `end_column` is just past the last character."
    )


class CheckResult(BaseModel):
    problems: list[PlacedProblem]
    plan: Plan | None = Field(description="Null if there are problems.")
    yaml: str
    document: ExperimentDocument | None = Field(description="Null if a form cannot hold the text.")
    impossible: dict[str, dict[str, str]] = Field(
        description="By setting and value, why that choice would leave no cell to measure."
    )
