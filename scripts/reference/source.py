"""Reads figures from the Rust, Go and Python sources, which need not be compiled for it."""

import re
from functools import cache
from importlib import import_module
from pathlib import Path

ROOT = Path(__file__).parents[2]
_PACKAGE = ROOT / "services/pqlab/src"
SOURCES = sorted(
    [
        *ROOT.glob("services/pqdns/*/src/**/*.rs"),
        *_PACKAGE.rglob("*.py"),
        *ROOT.glob("services/coredns/*/*.go"),
    ]
)
# What figures are written with, and the same in Python. Times come out in seconds.
_SPELLINGS = {
    r"Duration::from_secs": "",
    r"\.saturating_add": "+",
    r"\.saturating_sub": "-",
    r" as \w+": "",
    r"u16(::MAX)?": "65535",
    r"i32::MAX": "2147483647",
    r"\bSECOND\b": "1",
}
_TERM = r"(?:\d[\d_]*(?:\.\d+)?(?:e\d+)?|[A-Z][A-Z_]+|u16)"
_WILDCARDS = {"#": rf"({_TERM}(?: ?(?:\*\*|<<|-|\*) ?{_TERM})*)", "~": ".*", "…": r"[\s\S]*?", " ": r"\s+"}


@cache
def constants(path: Path) -> dict[str, str]:
    """Their names and, except in Python, what each is set to."""
    if path.suffix == ".py":
        heads = re.findall(r"^((?:[A-Z_, ]+ = )+)", path.read_text(), re.MULTILINE)
        return dict.fromkeys(re.findall(r"\w+", " ".join(heads)), "")
    pattern = r"const (\w+): [\w:]+ = (.*?);" if path.suffix == ".rs" else r"(?m)^(?:const |\t)(\w+) += (\d+)"
    return dict(re.findall(pattern, path.read_text()))


def _constant(name: str, path: Path) -> float:
    if path.suffix == ".py":
        module = import_module(".".join(path.relative_to(_PACKAGE).with_suffix("").parts))
        value: float = getattr(module, name)
        return value
    if name not in constants(path):
        homes = [each for each in SOURCES if each.suffix == path.suffix and name in constants(each)]
        if len(homes) != 1:
            raise LookupError(f"{path} has no constant {name}")
        [path] = homes
    return _evaluate(constants(path)[name], path)


def _evaluate(expression: str, path: Path) -> float:
    for pattern, python in _SPELLINGS.items():
        expression = re.sub(pattern, python, expression)
    value: float = eval(re.sub(r"\b[A-Z]\w+", lambda name: f"({_constant(name[0], path)})", expression))
    return value


def figures(path: Path, place: str) -> list[float]:
    """`place` is a constant, or a piece of the source in which `#` is a figure.

    There, `~` is the rest of a line and `…` any text. A constant of time is given in seconds.
    """
    if place.isidentifier():
        value = _constant(place, path)
        per_second = {"_US": 10**6, "_MS": 10**3}.get(place[-3:])
        return [value / per_second if per_second else value]
    pattern = "".join(_WILDCARDS.get(character, re.escape(character)) for character in place)
    found = list(re.finditer(pattern, path.read_text()))
    if len(found) != 1:
        raise LookupError(f"{path} must have `{place}` once, and has it {len(found)} times")
    return [_evaluate(each, path) for each in found[0].groups()]
