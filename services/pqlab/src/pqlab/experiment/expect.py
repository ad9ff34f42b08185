"""`expect`: bounds that the figures of an experiment's cells must keep."""

from collections.abc import Mapping
from typing import Annotated, Self

from pydantic import BaseModel, BeforeValidator, Field, model_validator

from pqlab.parsing.quantities import parse_bound
from pqlab.parsing.sections import Section

MAX_EXPECTATIONS = 100
_Bound = Annotated[float, BeforeValidator(parse_bound)]


class WrittenExpectation(Section):
    metric: str
    at_most: _Bound | None = None
    at_least: _Bound | None = None
    # Axes and settings, with the values of the cells that it is for.
    where: Mapping[str, object] = Field(default_factory=dict)

    @model_validator(mode="after")
    def _has_a_bound(self) -> Self:
        if self.at_most is None and self.at_least is None:
            raise ValueError("give at_most, at_least or both")
        if self.at_most is not None and self.at_least is not None and self.at_least > self.at_most:
            raise ValueError("at_least is above at_most, so no figure could meet both")
        return self


class Expectation(BaseModel, frozen=True, allow_inf_nan=False):
    """With its `where` worked out."""

    metric: Annotated[str, Field(pattern=r"^\w{1,80}$")]
    at_most: float | None
    at_least: float | None
    cells: Annotated[list[int], Field(max_length=10_000)]
