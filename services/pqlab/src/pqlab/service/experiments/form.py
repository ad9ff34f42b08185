"""An experiment's text as a form's fields, and back."""

from typing import Any, ClassVar

import yaml
from pydantic import ValidationError

from pqlab.experiment.blocks import NOTHING
from pqlab.experiment.load import MAX_FILE_BYTES, RUN_TOGETHER
from pqlab.parsing.document import parse_document
from pqlab.parsing.text import plain_spaces
from pqlab.service.experiments.schemas import ExperimentDocument
from pqlab.system.errors import InputError

_STILL_SPECIAL = ("tag:yaml.org,2002:null", "tag:yaml.org,2002:merge")


class _Dumper(yaml.SafeDumper):
    """The loader reads every scalar as text, so `20` and `true` need no quotes."""

    yaml_implicit_resolvers: ClassVar[dict[Any, Any]] = {  # type: ignore[misc]
        first: [(tag, pattern) for tag, pattern in resolvers if tag in _STILL_SPECIAL]
        for first, resolvers in yaml.SafeDumper.yaml_implicit_resolvers.items()
    }


_Dumper.add_representer(
    list,
    lambda dumper, items: dumper.represent_sequence(
        "tag:yaml.org,2002:seq",
        items,
        flow_style=not any(isinstance(each, dict) and "metric" in each for each in items),
    ),
)


def text_of(document: ExperimentDocument) -> str:
    tree = document.model_dump()
    tree["settings"] = {key: value for key, value in document.settings.items() if value}
    tree = {"version": "1"} | {key: value for key, value in tree.items() if value}
    return yaml.dump(tree, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=110)


def document_of(text: str) -> ExperimentDocument | None:
    if len(text) > MAX_FILE_BYTES:
        return None
    try:
        tree = parse_document(plain_spaces(text), "").plain() or {}
        if not isinstance(tree, dict) or not all(
            isinstance(tree.get(key, {}), dict) for key in ("settings", "matrix", "cases")
        ):
            return None
        matrix = {
            key: [_dotted(value) if isinstance(value, dict) else _one_word(key, value) for value in values]
            if isinstance(values, list)
            else [values]
            for key, values in _dotted(tree.get("matrix", {}), in_settings=False).items()
        }
        # A form would take it for one value, and with a second beside it so would the loader.
        if any(len(values) == 1 and RUN_TOGETHER.match(str(values[0])) for values in matrix.values()):
            return None
        cases = {
            axis: {name: _dotted(case) if isinstance(case, dict) else case for name, case in named.items()}
            if isinstance(named, dict)
            else named
            for axis, named in tree.get("cases", {}).items()
        }
        return ExperimentDocument.model_validate(
            tree | {"settings": _dotted(tree.get("settings", {})), "matrix": matrix, "cases": cases}
        )
    except (InputError, ValidationError):
        return None


def _one_word(key: str, value: Any) -> Any:
    """A middlebox's list, as a field holds it."""
    is_set = key.endswith(".block") and isinstance(value, list)
    return "+".join(map(str, value)) or NOTHING if is_set else value


def _dotted(tree: dict[str, Any], prefix: str = "", *, in_settings: bool = True) -> dict[str, Any]:
    flat: dict[str, Any] = {}
    for key, value in tree.items():
        found = (
            _dotted(value, f"{prefix}{key}.", in_settings=in_settings)
            if isinstance(value, dict)
            else {prefix + key: _one_word(prefix + key, value) if in_settings else value}
        )
        if flat.keys() & found.keys():
            raise InputError("a form would lose one of two values for a setting")
        flat |= found
    return flat
