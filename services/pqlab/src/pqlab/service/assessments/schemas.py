from typing import Annotated

from pydantic import BaseModel, Field

from pqlab.service.fields import Body, Files, Printable

_Text = Annotated[str, Field(max_length=500), Printable]


class AssessmentRequest(Body):
    settings: dict[_Text, _Text] = Field(
        max_length=50, description="Those of `kind: assessment`, with dotted keys. The zone's are needed."
    )
    algorithms: list[_Text] = Field(
        default_factory=list, max_length=50, description="To set beside today's. If empty, a shortlist."
    )
    denials: list[_Text] = Field(default_factory=list, max_length=10, description="If empty, all.")
    files: Files = Field(default_factory=dict)


class AssessmentExperiment(BaseModel):
    yaml: str = Field(description="To launch with the same `files`.")
