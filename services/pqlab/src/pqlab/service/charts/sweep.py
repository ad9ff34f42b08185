"""Which setting a sweep is against, and which rows share a line."""

from collections.abc import Sequence
from typing import Any

from pqlab.analysis.charts.rows import Row
from pqlab.analysis.charts.sweep import Step, Swept
from pqlab.analysis.factors import differing, only, telling
from pqlab.experiment.describe import setting_number, setting_of
from pqlab.kinds.base import Kind
from pqlab.service.compare.factors import run_names
from pqlab.service.compare.subjects import Subject
from pqlab.service.refusals import Refused


def numbers_of(subjects: Sequence[Subject], key: str, kind: Kind[Any]) -> list[float] | None:
    """None unless every row has one."""
    found = [setting_number(key, each.settings.get(key, ""), kind) for each in subjects]
    numbers = [number for number in found if number is not None]
    return numbers if len(numbers) == len(found) else None


def swept_key(subjects: Sequence[Subject], asked: str | None, kind: Kind[Any]) -> str:
    keys = differing([each.cell.settings for each in subjects])
    key = asked or next((key for key in keys if numbers_of(subjects, key, kind)), next(iter(keys), None))
    if key is None or key not in keys:
        cause = f"a sweep needs a setting that differs: {', '.join(keys) or 'none does'}"
        raise Refused(422, cause, field="against")
    return key


def setting_heading(key: str, kind: Kind[Any]) -> str:
    setting = setting_of(key, kind)
    # The label of one link's or zone's setting does not say which.
    name = setting.label if setting and key.count(".") < 2 else key
    return name + (f" ({setting.unit})" if setting and setting.unit else "")


def lines_of(
    subjects: Sequence[Subject], rows: Sequence[Row], key: str, numbers: Sequence[float]
) -> list[Swept]:
    """Runs share a line only if they differ in nothing but the swept setting, so that each adds points of its own."""
    names = run_names(subjects)
    settings = [
        {name: text for name, text in each.cell.settings.items() if name != key} | each.environment
        for each in subjects
    ]
    # Each of these is added only if two rows would otherwise share a point.
    further = [
        [{"run": names[each.run.id]} for each in subjects],
        [{"repetition": str(each.repetition or "all")} for each in subjects],
        [dict(row.factors) for row in rows],
    ]
    identities = settings
    for more in further:
        places = {(frozenset(each.items()), number) for each, number in zip(identities, numbers, strict=True)}
        if len(places) < len(subjects):
            identities = [own | added for own, added in zip(identities, more, strict=True)]

    lines: dict[frozenset[tuple[str, str]], list[int]] = {}
    for place, identity in enumerate(identities):
        lines.setdefault(frozenset(identity.items()), []).append(place)
    # The user's own words name a line where they hold for all of it, and settings say the rest.
    whole = [
        name
        for name in differing([row.factors for row in rows])
        if name not in (key, "trial")
        and all(len({rows[place].factors.get(name) for place in places}) == 1 for places in lines.values())
    ]
    described = [
        (own := only(rows[first].factors, whole)) | identities[first] | own for first, *_ in lines.values()
    ]
    keys = telling(described)
    return [
        Swept(
            only(factors, keys),
            sorted(
                (Step(numbers[place], subjects[place].settings[key], rows[place]) for place in places),
                key=lambda step: step.number,
            ),
        )
        for factors, places in zip(described, lines.values(), strict=True)
    ]
