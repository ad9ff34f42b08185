"""A run's answer, in words. Each change and verdict in it is the one that a comparison of the two cells gives."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from pqlab.analysis.changes import NEGLIGIBLE
from pqlab.analysis.factors import cell_label, only
from pqlab.analysis.figures import Change, Verdict
from pqlab.analysis.metrics import Measure
from pqlab.analysis.standings import MeasuredCell, best_first, grouped, split_axes
from pqlab.analysis.statistics import NoFigure, show_figure

_SUFFIXES = {"ms": " ms", "s": " s", "share": "%", "bytes": " bytes", "us": " µs", "mbit_s": " Mbit/s"}
_SHOWN = (Verdict.LOWER, Verdict.HIGHER)
_GAPS = {
    Verdict.LOWER: "beyond the noise",
    Verdict.HIGHER: "beyond the noise",
    Verdict.WITHIN_NOISE: "within the noise",
    Verdict.UNKNOWN: "of unknown noise",
}


@dataclass(frozen=True)
class Criterion:
    measure: Measure
    # What the best is called: `quickest`.
    best: str
    # The figure, around its value: `a median latency of {}`.
    phrase: str
    # The figure as a sentence's subject: `median latency`.
    subject: str


def first_measured(cells: Sequence[MeasuredCell], *criteria: Criterion) -> list[Criterion]:
    """The first that some cell has, if any does."""
    return [each for each in criteria if best_first(cells, each.measure)][:1]


def answer(
    cells: Sequence[MeasuredCell], choices: re.Pattern[str], criteria: Sequence[Criterion]
) -> list[str]:
    """Clauses. Approaches are set against each other only under one condition: the first that has rivals."""
    approaches, conditions = split_axes(cells, choices)
    groups = grouped(cells, conditions)
    for group in groups:
        if contested := [each for each in criteria if len(_rivals(group, each)) > 1]:
            return _Contest(group, groups, approaches, conditions).clauses(contested)
    return [clause for each in criteria if (clause := span(cells, each.measure, each.subject))]


def span(cells: Sequence[MeasuredCell], measure: Measure, subject: str) -> str | None:
    """The lowest and the highest of a figure, with no winner."""

    def end(cell: MeasuredCell) -> str:
        name = "; ".join(filter(None, (cell_label(cell.labels, ", "), cell.shortfall)))
        return f"{_quantity(cell, measure)} ({name})"

    if not (known := best_first(cells, measure)):
        return None
    low, high = (known[0], known[-1]) if measure.lower_is_better else (known[-1], known[0])
    if low is high:
        return f"{subject} is {end(low)}"
    if not (change := high.against(low, measure.id)).difference:
        where = "every cell" if len(known) == len(cells) else f"{len(known):,} of {len(cells):,} cells"
        return f"{subject} is {_quantity(low, measure)} in {where}"
    ends = f"{subject} runs from {end(low)} to {end(high)}"
    return ends if change.is_exact else f"{ends}, and the gap is {_GAPS[change.verdict]}"


def security(cells: Sequence[MeasuredCell]) -> str:
    every = [cell.figures for cell in cells]
    queries, secure = sum(each.queries for each in every), sum(each.secure for each in every)
    if unanswered := sum(each.failed + each.bogus for each in every):
        clause = f"{unanswered:,} of {queries:,} queries failed or were bogus"
    elif secure == queries > 1:
        clause = f"all {queries:,} answers were secure"
    else:
        clause = f"{secure:,} of {queries:,} answers were secure"
    if lost := sum(each.metrics["latency_p50_ms"].no_value is NoFigure.AMONG_FAILURES for each in every):
        clause += f", which leaves {lost} of {len(cells)} cells without a median"
    return clause


def sentences(clauses: Sequence[str], ending: str | None = None) -> str | None:
    """No clause may begin with a user's name, whose case must stay. The `ending` joins the last."""
    parts = [*clauses[:-1], "; ".join(filter(None, [*clauses[-1:], ending]))]
    return " ".join(f"{part[0].upper()}{part[1:]}." for part in parts if part) or None


def _rivals(group: Sequence[MeasuredCell], criterion: Criterion) -> list[MeasuredCell]:
    return best_first((cell for cell in group if not cell.shortfall), criterion.measure)


@dataclass(frozen=True)
class _Contest:
    """Among the cells of one condition."""

    group: Sequence[MeasuredCell]
    # Of every condition.
    groups: Sequence[Sequence[MeasuredCell]]
    approaches: Sequence[str]
    conditions: Sequence[str]

    def clauses(self, criteria: Sequence[Criterion]) -> list[str]:
        clauses, upsets = list[str](), set[tuple[MeasuredCell, str]]()
        for criterion in criteria:
            best, *others = _rivals(self.group, criterion)
            clause = self._outcome(best, others, criterion)
            if self.conditions:
                scope = f"with {self._condition(best)} (one of {len(self.groups):,} conditions)"
                clause = f"{'there' if clauses else scope}, {clause}"
            if (upset := self._upset(best, criterion)) and (best, upset) not in upsets:
                upsets.add((best, upset))
                clause += f"; but {upset}"
            clauses.append(clause)
        if left_out := [cell for cell in self.group if cell.shortfall]:
            first = f"{self._name(left_out[0])} ({left_out[0].shortfall})"
            clauses.append(f"that leaves out {_and_others(first, len(left_out) - 1)}")
        return clauses

    def _outcome(self, best: MeasuredCell, others: Sequence[MeasuredCell], criterion: Criterion) -> str:
        id_ = criterion.measure.id
        changes = {cell: best.against(cell, id_) for cell in others}
        level = [cell for cell in others if changes[cell].verdict is Verdict.WITHIN_NOISE]
        unknown = [cell for cell in others if changes[cell].verdict is Verdict.UNKNOWN]
        # Where nothing is known of the noise, a lead this small is no reason to name a winner.
        close = [cell for cell in unknown if _is_negligible(changes[cell])]
        beaten = [cell for cell in others if changes[cell].verdict in _SHOWN]

        def against(*cells: MeasuredCell) -> str:
            gaps = (f"{_gap(changes[cell])} {self._name(cell)}" for cell in dict.fromkeys(cells))
            supports = dict.fromkeys(_support(changes[cell]) for cell in cells)
            return f"{' and '.join(gaps)} ({'; '.join(supports)})"

        parts = []
        if level:
            support = "exactly" if all(changes[cell].is_exact for cell in level) else "within the noise"
            names = f"{len(level):,} others" if len(level) > 1 else self._name(level[0])
            parts.append(f"level with {names} ({support})")
        if close:
            names = f"{len(close):,} others" if len(close) > 1 else self._name(close[0])
            rest = (
                f", and {against(unknown[-1])}" if close != unknown else f" ({_support(changes[close[0]])})"
            )
            parts.append(f"within {NEGLIGIBLE:.0%} of {names}{rest}")
        elif unknown:
            # Without a verdict, the next alone would not show how far apart the cells lie.
            parts.append(against(unknown[0]) if beaten else against(unknown[0], unknown[-1]))
        if beaten:
            parts.append(against(beaten[0]))
        figure = criterion.phrase.format(_quantity(best, criterion.measure))
        if len(level) == len(others):
            return f"none is shown to be the {criterion.best}: {self._name(best)} has {figure}, {parts[0]}"
        claim = (
            f"{'one of ' if level or close else ''}the {criterion.best} {'seems to be' if unknown else 'is'}"
        )
        return f"{claim} {self._name(best)}, with {figure}: {', and '.join(parts)}"

    def _upset(self, best: MeasuredCell, criterion: Criterion) -> str | None:
        """The first other condition under which the best is shown to be beaten, or cannot win."""
        own, id_ = only(best.labels, self.approaches), criterion.measure.id
        for group in (each for each in self.groups if each is not self.group):
            same = next((cell for cell in group if only(cell.labels, self.approaches) == own), None)
            if same and (why := same.shortfall):
                return f"with {self._condition(same)}, {why}"
            if same and same in (rivals := _rivals(group, criterion)):
                for cell in rivals[: rivals.index(same)]:
                    if cell.against(same, id_).verdict in _SHOWN:
                        return f"with {self._condition(same)}, {self._name(cell)} beats it"
        return None

    def _name(self, cell: MeasuredCell) -> str:
        return cell_label(only(cell.labels, self.approaches))

    def _condition(self, cell: MeasuredCell) -> str:
        return cell_label(only(cell.labels, self.conditions))


def _and_others(name: str, others: int) -> str:
    return f"{name} and {others:,} other{'s' if others > 1 else ''}" if others else name


def _is_negligible(change: Change) -> bool:
    return change.relative is not None and abs(change.relative) < NEGLIGIBLE


def _gap(change: Change) -> str:
    if not change.difference:
        return "the same as"
    side = "below" if change.difference < 0 else "above"
    return side if change.relative is None else f"{show_figure(abs(change.relative) * 100)}% {side}"


def _support(change: Change) -> str:
    if change.is_exact:
        return "exact"
    if change.verdict is Verdict.UNKNOWN:
        return f"noise unknown: {change.no_interval}" if change.no_interval else "noise unknown"
    return _GAPS[change.verdict]


def _quantity(cell: MeasuredCell, measure: Measure) -> str:
    value = cell.value(measure.id) or 0
    if measure.unit == "storage":
        return f"{show_figure(value / 1e6)} MB" if value >= 1e6 else f"{show_figure(value / 1e3)} kB"
    return show_figure(value * measure.scale) + _SUFFIXES.get(measure.unit, "")
