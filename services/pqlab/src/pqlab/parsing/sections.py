"""The parts of a file as models, and values that are one of several."""

import difflib
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass

from pydantic import AfterValidator, BaseModel, ConfigDict, ValidationInfo


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, validate_default=True)


def choices(given: str, allowed: Iterable[str]) -> str:
    names = list(allowed)
    close = difflib.get_close_matches(given.lower()[:100], names, n=1)
    return (f"did you mean {close[0]}? " if close else "") + f"use one of: {', '.join(names)}"


@dataclass(frozen=True)
class OneOf(AfterValidator):
    """A check that can tell a form its choices."""

    allowed: Callable[[], Iterable[str]]
    aliases: tuple[str, ...]
    or_key_of: str


def one_of(
    allowed: Callable[[], Iterable[str]],
    aliases: Mapping[str, str] | None = None,
    *,
    or_key_of: str = "",
    hint: str = "",
) -> AfterValidator:
    """`or_key_of` is a section of the validation's context, whose keys are allowed too."""

    def check(text: str, info: ValidationInfo) -> str:
        defined = (info.context or {}).get(or_key_of)
        names = [*allowed(), *(defined if isinstance(defined, dict) else ())]
        if (choice := (aliases or {}).get(text.lower(), text.lower())) not in names:
            raise ValueError(choices(text, names) + hint)
        return choice

    return OneOf(check, allowed, tuple(aliases or ()), or_key_of)
