"""The settings, from the descriptions that the loader and the launch form use."""

import re
from collections.abc import Iterator, Mapping

from pqlab.experiment.describe import Setting, describe_settings, describe_stand_in
from pqlab.kinds.registry import KINDS
from pqlab.pqdns.catalogue import load_catalogue

from .markup import code, number, prose, table

_KINDS_OF_VALUE = {
    "boolean": "`true` or `false`",
    "duration": "A [duration](#units)",
    "rate": "A [rate](#units)",
    "share": "A [share](#units)",
    "integer": "A whole number",
    "text": "Text",
}


def _values(setting: Setting) -> str:
    if setting.choices:
        catalogue = load_catalogue()
        if not set(setting.choices) >= {row.id for row in catalogue.algorithms}:
            return ("Any of " if setting.kind == "set" else "") + code(*setting.choices)
        schemes = {row.id for row in (*catalogue.algorithms, *catalogue.kems)}
        others = [each for each in setting.choices if each not in schemes]
        kem = " or KEM" if catalogue.kems[0].id in setting.choices else ""
        return f"An [algorithm](algorithms.md){kem}" + (f", or {code(*others)}" if others else "")
    unit = f" {setting.unit}" if setting.unit and setting.kind in ("integer", "number") else ""
    if setting.minimum and setting.maximum:
        ends = (setting.minimum, setting.maximum)
        return " to ".join(code(end) if end[-1].isalpha() else number(float(end)) for end in ends) + unit
    return _KINDS_OF_VALUE.get(setting.kind, f"A {setting.kind}") + (f", in{unit}" if unit else "")


def _rows(settings: Mapping[str, Setting]) -> Iterator[list[str]]:
    alike: dict[str, list[Setting]] = {}
    for key, setting in settings.items():
        pattern = re.sub(r"^links\.\w+", "links.LINK", re.sub(r"^zones\.\w+", "zones.LEVEL", key))
        alike.setdefault(pattern, []).append(setting)
    for key, group in alike.items():
        defaults = dict.fromkeys(each.default for each in group if each.default)
        last = group[-1]
        yield [code(key), code(*defaults), _values(last), f"**{last.label}.** {prose(last.description)}"]


def _table(settings: Mapping[str, Setting]) -> str:
    return table(["Setting", "Default", "Values", "Meaning"], _rows(settings))


def facts() -> dict[str, object]:
    return {
        "kinds": [(kind, _table(describe_settings(kind))) for kind in KINDS.values()],
        "stand_in": _table(describe_stand_in(KINDS["resolution"])),
    }
