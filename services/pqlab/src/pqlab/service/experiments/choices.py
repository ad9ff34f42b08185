"""Which choices a form should disable, found by trying each against the experiment's own rules."""

from typing import TypeVar

from pydantic import BaseModel

from pqlab.experiment.describe import describe_settings
from pqlab.experiment.model import Experiment
from pqlab.kinds.registry import kind_of
from pqlab.parsing.sections import Section
from pqlab.testbed.backend import Backend

_Model = TypeVar("_Model", bound=BaseModel)
# Proving a choice impossible tries every cell, and a form asks at each edit.
_MAX_CELLS = 200


def _with(model: _Model, path: list[str], value: object) -> _Model:
    name = next(name for name, field in type(model).model_fields.items() if (field.alias or name) == path[0])
    return model.model_copy(
        update={name: _with(getattr(model, name), path[1:], value) if path[1:] else value}
    )


def impossible_choices(experiment: Experiment, backend: Backend) -> dict[str, dict[str, str]]:
    kind = kind_of(experiment.kind)

    def obstacle(settings: Section) -> str | None:
        mistake = next(kind.mistakes(settings), None)
        return mistake.cause if mistake else kind.unsupported(settings, backend)

    if len(experiment.cells) > _MAX_CELLS:
        return {}
    # A cell that is unsupported already would blame every choice.
    cells = [cell.settings for cell in experiment.cells if not obstacle(cell.settings)]
    found: dict[str, dict[str, str]] = {}
    for key, setting in describe_settings(kind).items():
        values: dict[str, object] = {choice: choice for choice in setting.choices or []}
        values |= {"true": True, "false": False} if setting.kind == "boolean" else {}
        for text, value in values.items():
            reasons = (obstacle(_with(cell, key.split("."), value)) for cell in cells)
            if (first := next(reasons, None)) and all(reasons):
                found.setdefault(key, {})[text] = first
    return found
