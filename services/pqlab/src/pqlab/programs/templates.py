"""The texts of a program's file are Jinja templates."""

from collections.abc import Mapping
from functools import cache

from jinja2 import StrictUndefined, Template, meta
from jinja2.sandbox import SandboxedEnvironment

_JINJA = SandboxedEnvironment(
    undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True, keep_trailing_newline=True
)


@cache
def _template(text: str) -> Template:
    return _JINJA.from_string(text)


def fill(text: str, values: Mapping[str, object]) -> str:
    return _template(text).render(values)


@cache
def variables_in(text: str) -> frozenset[str]:
    return frozenset(meta.find_undeclared_variables(_JINJA.parse(text)))
