"""Markdown that reads the same on a code host and in MkDocs."""

import re
from collections.abc import Iterable, Sequence


def code(*names: object) -> str:
    return ", ".join(f"`{name}`" for name in names)


def number(value: float) -> str:
    return f"{int(value):,}" if value == int(value) else f"{value:,g}"


def prose(text: str) -> str:
    """Text that was written for a terminal or a form, on one line, with nothing taken for markup."""
    parts = re.split(r"(`[^`]*`)", " ".join(text.split()))
    for place in range(0, len(parts), 2):
        parts[place] = re.sub(r"\*|\](?=[\[(])", r"\\\g<0>", parts[place]).replace("<", "&lt;")
    return "".join(parts)


def _cell(text: str) -> str:
    """In backticks, only a code host takes an escaped bar for a bar."""

    def with_bars(span: re.Match[str]) -> str:
        plain = re.sub(r"[|<*_\[\\]", lambda found: f"&#{ord(found[0])};", span[1])
        return f"<code>{plain}</code>" if "|" in span[1] else span[0]

    return re.sub(r"`([^`]*)`", with_bars, text).replace("|", "&#124;")


def table(heads: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    """A column that is empty in every row is left out."""
    found = list(rows)
    kept = [place for place in range(len(heads)) if any(row[place] for row in found)]
    lines = (" | ".join(_cell(row[place]) for place in kept) for row in [heads, ["---"] * len(heads), *found])
    return "\n".join(f"| {line} |" for line in lines) if found else ""
