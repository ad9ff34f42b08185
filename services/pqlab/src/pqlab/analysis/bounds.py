"""Whether figures keep their bounds: those of `expect`, and those that a baseline sets."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from pydantic import BaseModel, Field

from pqlab.analysis.figures import Change, Figures, Verdict
from pqlab.analysis.metrics import Measure
from pqlab.analysis.statistics import SECURITIES
from pqlab.experiment.expect import Expectation
from pqlab.measure.survival import UNEXPLAINED
from pqlab.parsing.quantities import show_share

# Of a cell's queries, over all its repetitions.
COUNTS = ("queries", *SECURITIES)


class Finding(BaseModel):
    cell: str = Field(description="Its label.")
    metric: str
    bound: str = Field(description="In words, such as `at most 90`.")
    value: float | None
    missed: bool
    is_noise: bool = Field(
        False, description="It is past the bound by no more than its noise, and so passes."
    )
    text: str = Field(description="All of these, as a sentence.")


@dataclass(frozen=True)
class Judged:
    label: str
    figures: Figures | None
    # Why it has no figures.
    status: str = ""

    def _is_hidden(self, metric: str) -> bool:
        """A resolver may have rejected every answer, and called none bogus."""
        reasons = self.figures.survival.reasons if self.figures and self.figures.survival else []
        return metric == "bogus" and any(reason.text.endswith(UNEXPLAINED) for reason in reasons)

    def value(self, metric: str) -> float | None:
        if self._is_hidden(metric):
            return None
        if self.figures and metric in COUNTS:
            return float(getattr(self.figures, metric))
        estimate = self.figures.metrics.get(metric) if self.figures else None
        return estimate.value if estimate else None

    def finding(self, metric: str, bound: str, *, missed: bool, remark: str = "") -> Finding:
        value = self.value(metric)
        estimate = self.figures.metrics.get(metric) if self.figures else None
        why = (estimate and estimate.no_value) or (not self.figures and self.status) or "not measured"
        if self._is_hidden(metric):
            why = f"the resolver answered {UNEXPLAINED}, which may mean bogus"
        said = f"is missing ({why})" if value is None else f"is {_number(value)}"
        text = f"{self.label}: {metric} {said}{remark}; expected {bound}"
        return Finding(cell=self.label, metric=metric, bound=bound, value=value, missed=missed, text=text)


def _number(value: float) -> str:
    """With enough digits that a near miss does not read as its bound."""
    return f"{value:.6g}" if abs(value) < 1e5 else f"{value:.0f}"


def judge_expectations(expect: Sequence[Expectation], cells: Mapping[int, Judged]) -> Iterator[Finding]:
    """`cells` are by number. A missing figure misses its bound."""
    for each in expect:
        limits = {"at least": each.at_least, "at most": each.at_most}
        bound = " and ".join(f"{words} {_number(at)}" for words, at in limits.items() if at is not None)
        for cell in (cells[number] for number in each.cells if number in cells):
            value = cell.value(each.metric)
            is_low = value is not None and each.at_least is not None and value < each.at_least
            is_high = value is not None and each.at_most is not None and value > each.at_most
            yield cell.finding(each.metric, bound, missed=value is None or is_low or is_high)


def judge_change(
    cell: Judged, baseline: Judged, measure: Measure, change: Change | None, tolerance: float
) -> Finding:
    """It is worse if it passes the baseline by more than the tolerance, unless its noise explains that."""
    value, before = cell.value(measure.id), baseline.value(measure.id)
    if before is None:
        return cell.finding(measure.id, f"a figure of {baseline.label} to compare it with", missed=True)
    words, sign = ("at most", 1) if measure.lower_is_better else ("at least", -1)
    limit = before * (1 + sign * tolerance)
    bound = (
        f"{words} {_number(limit)}, which is {show_share(tolerance)} from the baseline's {_number(before)}"
    )
    if value is None:
        return cell.finding(measure.id, bound, missed=True)
    is_past = sign * (value - limit) > 0
    is_noise = is_past and change is not None and change.verdict is Verdict.WITHIN_NOISE
    remark = f" ({value / before - 1:+.0%})" if before else ""
    finding = cell.finding(measure.id, bound, missed=is_past and not is_noise, remark=remark)
    return finding.model_copy(update={"is_noise": is_noise})


def judge_validation(cell: Judged, baseline: Judged, tolerance: float) -> Iterator[Finding]:
    """A resolver that stops validating is quicker, and must not pass for better."""
    if not (cell.figures and baseline.figures and baseline.figures.secure):
        return
    share = baseline.figures.secure / (baseline.figures.secure + baseline.figures.insecure)
    least = (cell.figures.secure + cell.figures.insecure) * share * (1 - tolerance)
    bound = (
        f"at least {_number(least)}, which is {show_share(tolerance)} from the baseline's share of answers"
    )
    yield cell.finding("secure", bound, missed=cell.figures.secure < least)
