"""The settings as a flat list, for forms, and the values of one cell as text and as numbers."""

from collections.abc import Callable, Iterator, Mapping
from functools import cache
from pathlib import Path
from typing import Any, Literal, get_args, get_origin

from pydantic import BaseModel, BeforeValidator, Field

from pqlab.experiment.algorithms import SECTION, StandIn
from pqlab.experiment.blocks import BLOCKS, NOTHING, normalise_blocks
from pqlab.experiment.settings import NetworkPath
from pqlab.experiment.vocabulary import Vocabulary
from pqlab.parsing.quantities import (
    Bounded,
    parse_duration_us,
    parse_rate_bps,
    parse_share,
)
from pqlab.parsing.sections import OneOf, Section
from pqlab.programs.registry import Programs, programs

ValueType = Literal[
    "choice", "boolean", "integer", "number", "duration", "rate", "share", "text", "file", "mapping", "set"
]
_QUANTITIES: dict[Callable[..., Any], ValueType] = {
    parse_duration_us: "duration",
    parse_rate_bps: "rate",
    parse_share: "share",
    normalise_blocks: "set",
}
_UNITS: dict[ValueType, str] = {"duration": "ms", "rate": "Mbit", "share": "%"}
_TYPES: dict[Any, ValueType] = {bool: "boolean", int: "integer", float: "number", Path: "file"}
_DRAWN = ["workload.names", "workload.zipf", "workload.types", "workload.missing"]
# By file setting: those that describe what is generated without it. The kinds' rules refuse them beside it.
_REPLACES = {
    "zone.file": ["zone.shape", "zone.scale"],
    "zones.leaf.file": ["leaves.count", "ttl.hosts", "ttl.missing", "ttl.keys", "ttl.leaf_keys"],
    "leaves.paths_file": ["leaves.paths"],
    "workload.file": [*_DRAWN, "workload.replay", "workload.replay_speed"],
    "workload.replay": [*_DRAWN, "workload.file"],
}


class Setting(BaseModel):
    key: str = Field(description="Dotted, as in `settings` and `matrix`.")
    group: str = Field(description="The key without its last part; empty at the top.")
    label: str
    description: str
    kind: ValueType
    default: str | None
    unit: str | None = Field(description="A duration, rate or share must be written with a unit.")
    choices: list[str] | None
    aliases: list[str] = Field(description="Other names of choices.")
    takes_stand_ins: bool = Field(description="Whether one of the experiment's `algorithms` is a choice too.")
    minimum: str | None
    maximum: str | None
    replaces: list[str] = Field(description="The settings that this file takes the place of.")


def flatten(tree: Mapping[str, Any], prefix: str = "") -> dict[str, str]:
    flat: dict[str, str] = {}
    for key, value in tree.items():
        if isinstance(value, Mapping):
            flat |= flatten(value, f"{prefix}{key}.")
        elif value is not None:
            flat[prefix + key] = str(value).lower() if isinstance(value, bool) else str(value)
    return flat


def flat_settings(settings: Section) -> dict[str, str]:
    return flatten(settings.model_dump(mode="json", by_alias=True))


def describe_settings(kind: Vocabulary[Any]) -> dict[str, Setting]:
    return _described(kind, programs())


@cache
def _described(kind: Vocabulary[Any], _offered: Programs) -> dict[str, Setting]:
    defaults = flat_settings(kind.settings())
    return {
        key: _describe(key, parts, defaults.get(key), kind.words) for key, parts in _leaves(kind.settings, "")
    }


def describe_path(kind: Vocabulary[Any]) -> dict[str, Setting]:
    """The keys of one item of a list of paths."""
    return {
        key.rpartition(".")[2]: _describe(key, parts, None, kind.words)
        for key, parts in _leaves(NetworkPath, "links.path.")
    }


def describe_stand_in(kind: Vocabulary[Any]) -> dict[str, Setting]:
    """The keys of one of `algorithms`."""
    return {
        key.rpartition(".")[2]: _describe(key, parts, None, kind.words)
        for key, parts in _leaves(StandIn, f"{SECTION}.id.")
    }


def setting_of(key: str, kind: Vocabulary[Any]) -> Setting | None:
    if key.startswith(f"{SECTION}."):
        return describe_stand_in(kind).get(key.rpartition(".")[2])
    return describe_settings(kind).get(key)


def setting_number(key: str, text: str, kind: Vocabulary[Any]) -> float | None:
    """In the setting's `unit`. None for a value that has no place on an axis."""
    setting = setting_of(key, kind)
    try:
        match setting and setting.kind:
            case "integer":
                return float(int(text))
            case "number":
                return float(text)
            case "duration":
                return parse_duration_us(text) / parse_duration_us(f"1{setting and setting.unit}")
            case "rate":
                return parse_rate_bps(text) / 1e6 or None
            case "share":
                return round(parse_share(text) * 100, 12)
    except (ValueError, OverflowError):
        # An imported run may come from a version that writes other values.
        return None
    return None


def _leaves(model: type[BaseModel], prefix: str) -> Iterator[tuple[str, list[Any]]]:
    for name, field in model.model_fields.items():
        key = prefix + (field.alias or name)
        if isinstance(field.annotation, type) and issubclass(field.annotation, BaseModel):
            yield from _leaves(field.annotation, f"{key}.")
        else:
            yield key, [*_parts(field.annotation), *field.metadata]


def _parts(annotation: Any) -> list[Any]:
    if getattr(annotation, "__origin__", None) is dict:
        return [dict]
    if get_origin(annotation) is tuple:
        return [tuple]
    return [part for argument in get_args(annotation) for part in _parts(argument)] or [annotation]


def _kind(parts: list[Any]) -> ValueType:
    for part in parts:
        if isinstance(part, OneOf):
            return "choice"
        if isinstance(part, BeforeValidator) and part.func in _QUANTITIES:
            return _QUANTITIES[part.func]
    return "mapping" if parts[0] is dict else _TYPES.get(parts[0], "text")


def _describe(
    key: str, parts: list[Any], default: str | None, words: Mapping[str, tuple[str, ...]]
) -> Setting:
    path, kind = key.split("."), _kind(parts)
    pattern = f"{path[0]}.*.{path[2]}" if len(path) == 3 else key
    label, description, *unit = words.get(key) or words.get(pattern, (key, ""))
    bounds = next((part for part in parts if isinstance(part, Bounded)), None)
    allowed = (list(part.allowed()) for part in parts if isinstance(part, OneOf))
    return Setting(
        key=key,
        group=".".join(path[:-1]),
        label=label,
        description=description,
        kind=kind,
        default=default,
        unit=unit[0] if unit else _UNITS.get(kind),
        choices=[NOTHING, *BLOCKS] if kind == "set" else next(allowed, None),
        aliases=[name for part in parts if isinstance(part, OneOf) for name in part.aliases],
        takes_stand_ins=any(isinstance(part, OneOf) and part.or_key_of == SECTION for part in parts),
        minimum=bounds.low if bounds else None,
        maximum=bounds.high if bounds else None,
        replaces=_REPLACES.get(key, []),
    )
