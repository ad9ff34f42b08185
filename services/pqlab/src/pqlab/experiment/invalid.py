"""Words what Pydantic found wrong in an experiment file, with advice on where a key or a list belongs."""

from collections.abc import Mapping
from typing import Any, get_args

from pydantic import BaseModel
from pydantic_core import ErrorDetails

from pqlab.experiment.vocabulary import Vocabulary
from pqlab.parsing.sections import choices
from pqlab.system.validation import explain


def shortened(value: object) -> str:
    if isinstance(value, list | dict):
        return "a list" if isinstance(value, list) else "a mapping"
    text = str(value) or "empty"
    return text if len(text) <= 80 else f"{text[:77]}..."


def _section_in(annotation: Any) -> Any:
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        return annotation
    return next(filter(None, map(_section_in, get_args(annotation))), None)


def keys_of(model: Any, path: tuple[str | int, ...] = ()) -> list[str]:
    for part in path:
        # A list's index and a mapping's key lead no further: the section is that of its items.
        if field := model.model_fields.get(part):
            model = _section_in(field.annotation) or model
    return [info.alias or name for name, info in model.model_fields.items()]


def explain_invalid(
    model: type[BaseModel], detail: ErrorDetails, known_kinds: Mapping[str, Vocabulary[Any]], *, is_head: bool
) -> str:
    """`model` is a kind's settings or, if `is_head`, the file's top level."""
    path, kind = detail["loc"], detail["type"]
    # People count a list's items from 1.
    setting = shortened(
        ".".join(str(part + 1 if isinstance(part, int) else part) for part in path if part != "[key]")
    )
    if kind == "extra_forbidden":
        kinds = [id_ for id_, each in known_kinds.items() if path[0] in keys_of(each.settings)]
        if is_head and kinds:
            return f"{setting} belongs under settings or matrix"
        known = keys_of(model, path[:-1])
        elsewhere = f" (it is a setting of kind: {' and '.join(kinds)})" if kinds and len(path) == 1 else ""
        return f"{setting} is not known; {choices(str(path[-1]), known)}{elsewhere}"
    if kind == "value_error" and isinstance(detail["input"], dict):
        return f"{setting}: {detail['ctx']['error']}"
    if kind == "model_type":
        advice = f"give it keys, from: {', '.join(keys_of(model, path))}"
    elif isinstance(detail["input"], list) and not is_head and path[-1] not in ("block", "paths"):
        advice = "give one value here, or move the list to the matrix"
    elif kind == "value_error":
        advice = str(detail["ctx"]["error"])
    else:
        plain = {"int": "use a whole number", "bool": "use true or false", "dict": "write key: value lines"}
        if not (advice := plain.get(kind.split("_")[0], "")):
            return explain(setting, detail)
    return f"{setting} is {shortened(detail['input'])}; {advice}"
