"""docs/settings.md, from the descriptions that the loader and the launch form use."""

import re
from collections.abc import Iterator

from pqlab.experiment.describe import Setting, describe_settings
from pqlab.kinds.registry import KINDS, kind_of

HEAD = """# Settings

Every setting of every kind of [experiment](experiments.md), which also explains the [units](experiments.md#units).
LEVEL is `root`, `tld` or `leaf`, named by default `.`, `test.` and `example.test.`; LINK is one of those, or `client`.
"""
_MANY_CHOICES = 15


def _values(setting: Setting) -> str:
    if setting.choices and len(setting.choices) > _MANY_CHOICES:
        return "An [algorithm](algorithms.md)" + ", or `none`" * ("none" in setting.choices)
    if setting.choices:
        return "Any of " * (setting.kind == "set") + ", ".join(f"`{each}`" for each in setting.choices)
    if setting.minimum:
        unit = f" {setting.unit}" if setting.unit and setting.kind in ("integer", "number") else ""
        return f"{setting.minimum} to {setting.maximum}{unit}"
    return "`true`, `false`" if setting.kind == "boolean" else setting.kind.capitalize()


def _rows(kind_id: str) -> Iterator[str]:
    alike: dict[str, list[Setting]] = {}
    for key, setting in describe_settings(kind_of(kind_id)).items():
        pattern = re.sub(r"^links\.\w+", "links.LINK", re.sub(r"^zones\.\w+", "zones.LEVEL", key))
        alike.setdefault(pattern, []).append(setting)
    for key, settings in alike.items():
        defaults = ", ".join(dict.fromkeys(f"`{each.default}`" for each in settings if each.default))
        last = settings[-1]
        yield f"| `{key}` | {defaults} | {_values(last)} | {last.description} |\n"


def page() -> str:
    table = "| Setting | Default | Values | Meaning |\n|---|---|---|---|\n"
    return HEAD + "".join(
        f"\n## {kind_id}\n\n{kind_of(kind_id).summary}\n\n{table}{''.join(_rows(kind_id))}"
        for kind_id in KINDS
    )
