"""`cases`: axes whose values are named sets of settings, for what a cross product of settings cannot say."""

import re
from collections.abc import Callable, Collection
from dataclasses import dataclass

from pqlab.experiment.document import Node
from pqlab.system.errors import InputError

MAX_NAME_CHARACTERS = 100
# An axis is a column of each table of results, beside these.
_COLUMNS = {"trial", "repetition", "repetitions", "cell", "status", "reason", "note", "n"}


@dataclass(frozen=True)
class Choice:
    """One value of an axis, of the matrix or of the cases."""

    label: str
    settings: Node


def case_axes(
    cases: Node, taken: Collection[str], error: Callable[[Node, str, str], InputError]
) -> dict[str, list[Choice]]:
    axes = {}
    for axis, named in cases.value.items() if isinstance(cases.value, dict) else []:
        place = f"cases.{axis[:40]}"
        if not re.fullmatch(r"[a-z][a-z0-9-]{0,39}", axis):
            raise error(named, f"{place}: name an axis with up to 40 small letters, digits and -", place)
        if axis in taken or axis in _COLUMNS:
            raise error(named, f"{place}: a setting or a column of results has that name; use another", place)
        if not (isinstance(named.value, dict) and named.value):
            raise error(named, f"{place} needs named cases, such as small: {{algorithm: falcon-512}}", place)
        for name, node in named.value.items():
            if not (name.isprintable() and 0 < len(name) <= MAX_NAME_CHARACTERS):
                raise error(node, f"{place}: name a case with 1 to {MAX_NAME_CHARACTERS} characters", place)
            if not isinstance(node.value, dict):
                raise error(
                    node, f"{place}.{name} needs settings, such as {{algorithm: falcon-512}}, or {{}}", place
                )
        axes[axis] = [Choice(name, node) for name, node in named.value.items()]
    return axes
