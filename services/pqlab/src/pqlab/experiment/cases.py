"""`cases`: axes whose values are named sets of settings, for what a cross product of settings cannot say."""

import re
from collections.abc import Collection
from dataclasses import dataclass

from pqlab.parsing.document import Node
from pqlab.parsing.mistakes import Mistakes

MAX_NAME_CHARACTERS = 100
# An axis is a column of each table of results, beside these.
_COLUMNS = {"trial", "repetition", "repetitions", "cell", "status", "reason", "note", "n"}
_EXAMPLE = "{algorithm: falcon-512}"


@dataclass(frozen=True)
class Choice:
    """One value of an axis, of the matrix or of the cases."""

    label: str
    settings: Node


def case_axes(cases: Node, taken: Collection[str], mistakes: Mistakes) -> dict[str, list[Choice]]:
    """Leaves out what is too broken for its settings to be checked."""
    axes = {}
    for axis, named in cases.value.items() if isinstance(cases.value, dict) else []:
        key, at_name = f"cases.{axis[:40]}", named.key_place or named.place
        if not re.fullmatch(r"[a-z][a-z0-9-]{0,39}", axis):
            mistakes.add(at_name, f"{key}: name an axis with up to 40 small letters, digits and -", key)
        elif axis in taken or axis in _COLUMNS:
            mistakes.add(at_name, f"{key}: a setting or a column of results has that name; use another", key)
        if not (isinstance(named.value, dict) and named.value):
            mistakes.add(named.place, f"{key} needs named cases, such as small: {_EXAMPLE}", key)
            continue
        choices = []
        for name, node in named.value.items():
            if not (name.isprintable() and 0 < len(name) <= MAX_NAME_CHARACTERS):
                cause = f"{key}: name a case with 1 to {MAX_NAME_CHARACTERS} characters"
                mistakes.add(node.key_place or node.place, cause, key)
            elif not isinstance(node.value, dict):
                mistakes.add(node.place, f"{key}.{name} needs settings, such as {_EXAMPLE}, or {{}}", key)
            else:
                choices.append(Choice(name, node))
        if choices:
            axes[axis] = choices
    return axes
