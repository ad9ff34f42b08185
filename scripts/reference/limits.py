"""The limits that limits.yaml names, with their figures from the code."""

import re
from functools import cache
from pathlib import Path

import yaml
from pydantic import BaseModel

from .markup import code, number, table
from .source import ROOT, figures

_UNITS = {"KiB": 2**10, "MiB": 2**20, "GiB": 2**30, "hours": 3600, "%": 0.01}


class Limit(BaseModel, extra="forbid"):
    what: str
    limit: str
    beyond: str
    file: str = ""
    places: list[str] = []
    tests: list[str] = []

    def shown(self) -> str:
        found = [figure for place in self.places for figure in figures(ROOT / self.file, place)]
        units = re.findall(r"\{\} ?(\w+|%|)", self.limit)
        if len(found) != len(units):
            raise LookupError(f"{self.what}: the code has {found} for `{self.limit}`")
        pairs = zip(found, units, strict=True)
        return self.limit.format(
            *(number(each / _UNITS[unit] if unit in _UNITS else each) for each, unit in pairs)
        )


class Range(BaseModel, extra="forbid"):
    option: str
    file: str
    place: str

    def ends(self) -> list[float]:
        return sorted(figures(ROOT / self.file, self.place))


class Limits(BaseModel, extra="forbid"):
    sections: dict[str, list[Limit]]
    options: list[Range]


@cache
def listed() -> Limits:
    return Limits.model_validate(yaml.safe_load(Path(__file__).with_suffix(".yaml").read_text()))


def facts() -> dict[str, object]:
    def row(each: Range) -> list[str]:
        *low, high = map(number, each.ends())
        return [code(each.option), f"{low[0]} to {high}" if low else f"Up to {high}"]

    return {
        "sections": {
            title: table(
                ["What", "Limit", "Beyond it"], ([each.what, each.shown(), each.beyond] for each in limits)
            )
            for title, limits in listed().sections.items()
        },
        "options": table(["Option", "Range"], map(row, listed().options)),
    }
