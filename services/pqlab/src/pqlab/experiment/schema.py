"""A JSON Schema of experiment files, so that an editor can complete keys and underline mistakes.

It knows keys, choices and the ranges of numbers. Units and the rules between settings are the loader's to check.
"""

from collections.abc import Callable, Mapping
from typing import Any

from pqlab.experiment.algorithms import SECTION
from pqlab.experiment.describe import Setting, describe_path, describe_settings, describe_stand_in
from pqlab.experiment.vocabulary import DEFAULT_KIND, Vocabulary

Schema = dict[str, Any]
_WITH_STAND_INS = "-with-stand-ins"
_SCALARS = ["string", "number", "boolean", "null"]


def _one(setting: Setting) -> Schema:
    schema: Schema = {"title": setting.label, "description": setting.description}
    if setting.default is not None:
        schema["description"] += f" Default: {setting.default}."
    choices: list[object] = [int(each) if each.isdecimal() else each for each in setting.choices or []]
    match setting.kind:
        case "text" if setting.key.endswith(".paths"):
            return schema | {"type": ["array", "string", "null"], "items": {"$ref": "#/definitions/path"}}
        case "choice":
            return schema | {
                "enum": [*dict.fromkeys([*choices, *(setting.choices or [])]), *setting.aliases, None]
            }
        case "set":
            return schema | {"type": ["array", "string", "null"], "items": {"enum": choices}}
        case "mapping":
            return schema | {"type": ["object", "null"]}
        case "boolean":
            return schema | {"type": ["boolean", "null"]}
        case "integer" | "number" if setting.minimum and setting.maximum:
            # As a string, a number may have separators or a per cent sign.
            bounds = {"minimum": float(setting.minimum), "maximum": float(setting.maximum)}
            return schema | bounds | {"type": [setting.kind, "string", "null"]}
    return schema | {"type": _SCALARS}


def _or_stand_in(setting: Setting) -> Schema:
    """Only the loader can tell whether a name is among the experiment's `algorithms`."""
    schema = _one(setting)
    if setting.takes_stand_ins:
        schema["anyOf"] = [{"enum": schema.pop("enum")}, {"type": "string"}]
    return schema


def _several(one: Schema) -> Schema:
    return {"description": one["description"], "anyOf": [{"type": "array", "items": one, "minItems": 1}, one]}


def _section(settings: Mapping[str, Setting], value: Callable[[Setting], Schema]) -> Schema:
    """A key may be dotted, nested, or some of each."""
    groups: dict[str, dict[str, Setting]] = {}
    for key, setting in settings.items():
        parts = key.split(".")
        for at in range(1, len(parts)):
            groups.setdefault(".".join(parts[:at]), {})[".".join(parts[at:])] = setting
    mappings = [key.replace(".", r"\.") for key, setting in settings.items() if setting.kind == "mapping"]
    return {
        "type": ["object", "null"],
        "properties": {key: value(setting) for key, setting in settings.items()}
        | {key: _section(inner, value) for key, inner in groups.items()},
        "patternProperties": {rf"^{key}\.": {} for key in mappings},
        "additionalProperties": False,
    }


def _of_kind(kind: Vocabulary[Any], *, has_stand_ins: bool) -> Schema:
    settings = {"$ref": f"#/definitions/{kind.id}{_WITH_STAND_INS if has_stand_ins else ''}"}
    cases = {"type": "object", "additionalProperties": settings}
    one, defines = _or_stand_in if has_stand_ins else _one, {"required": [SECTION]}
    return {
        "if": {
            "properties": {"kind": {"const": kind.id}},
            "required": [] if kind.id == DEFAULT_KIND else ["kind"],
            "allOf": [defines if has_stand_ins else {"not": defines}],
        },
        "then": {
            "properties": {
                "settings": settings,
                "matrix": _section(describe_settings(kind), lambda setting: _several(one(setting))),
                "cases": {"type": ["object", "null"], "additionalProperties": cases},
            }
        },
    }


def experiment_schema(kinds: Mapping[str, Vocabulary[Any]]) -> Schema:
    return {
        "$schema": "http://json-schema.org/draft-07/schema#",
        "title": "A pqlab experiment",
        "type": "object",
        "properties": {
            "version": {"enum": [1, "1"]},
            "name": {"type": _SCALARS},
            "description": {"type": _SCALARS},
            "kind": {"enum": list(kinds), "default": DEFAULT_KIND},
            "seed": {"type": ["integer", "string"], "description": "Settles the order of trials, and loss."},
            "repetitions": {"type": ["integer", "string"], "description": "Trials of each cell."},
            "precision": {
                "type": ["object", "null"],
                "description": "Repeats each cell until its interval is this narrow.",
                "properties": {
                    "metric": {"type": "string", "description": "Such as latency_mean_ms."},
                    "within": {"type": ["string", "number"], "description": "Either side of it, such as 5%."},
                    "max_repetitions": {"type": ["integer", "string"], "description": "Of each cell."},
                },
                "required": ["metric", "within", "max_repetitions"],
                "additionalProperties": False,
            },
            "algorithms": {
                "type": ["object", "null"],
                "description": "Stand-ins: algorithms that are known by their sizes.",
                "additionalProperties": _section(describe_stand_in(kinds[DEFAULT_KIND]), _one),
            },
            "expect": {
                "type": ["array", "null"],
                "description": "Bounds on the cells' figures. The exit status is 1 if one is missed.",
                "items": {
                    "type": "object",
                    "properties": {
                        "metric": {"type": "string", "description": "Such as latency_p95_ms or bogus."},
                        **{key: {"type": ["string", "number"]} for key in ("at_most", "at_least")},
                        "where": {"type": "object", "description": "Axes or settings that choose the cells."},
                    },
                    "required": ["metric"],
                    "additionalProperties": False,
                },
            },
            "settings": {"description": "What every cell shares."},
            "matrix": {"description": "Settings to vary, each with a list of values."},
            "cases": {"description": "Axes whose values are named sets of settings."},
        },
        "additionalProperties": False,
        "allOf": [_of_kind(kind, has_stand_ins=has) for kind in kinds.values() for has in (False, True)],
        "definitions": {id_: _section(describe_settings(kind), _one) for id_, kind in kinds.items()}
        | {
            id_ + _WITH_STAND_INS: _section(describe_settings(kind), _or_stand_in)
            for id_, kind in kinds.items()
        }
        | {"path": _section(describe_path(kinds[DEFAULT_KIND]), _one)},
    }
