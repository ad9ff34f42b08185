"""The four requirements of Müller et al., "Retrofitting Post-Quantum Cryptography in Internet Protocols", Table 2."""

from dataclasses import dataclass
from typing import Literal

from pqlab.analysis.report import ReportedCell, ReportEntry, ReportTable, Tone
from pqlab.analysis.statistics import show_figure
from pqlab.kinds.layout import Layout, figure, headings, words

Grade = Literal["met", "partly", "not met"]
# From best to worst.
_TONES: dict[Grade, Tone] = {"met": "good", "partly": "caution", "not met": "bad"}


@dataclass(frozen=True)
class Requirement:
    id: str
    head: str
    metric: str
    limit: int
    # The paper accepts a larger key on conditions, and no other shortfall.
    otherwise: Grade = "not met"

    @property
    def is_rate(self) -> bool:
        return self.metric.endswith("_per_s")

    def grade(self, value: float) -> Grade:
        return "met" if (value >= self.limit if self.is_rate else value <= self.limit) else self.otherwise


# In the paper's order of priority.
REQUIREMENTS = (
    Requirement("signature_size", "1. Signature ≤ 1,232 B", "signature_bytes", 1232),
    Requirement("validation_speed", "2. Verifying ≥ 1,000/s", "verify_per_s", 1000),
    Requirement("key_size", "3. Public key ≤ 64 KiB", "public_key_bytes", 64 * 1024, "partly"),
    Requirement("signing_speed", "4. Signing ≥ 100/s", "sign_per_s", 100),
)


def worst(values: list[float | None]) -> Grade | None:
    """Of a value per requirement. None for what is no signature algorithm."""
    grades = [
        each.grade(value) for each, value in zip(REQUIREMENTS, values, strict=True) if value is not None
    ]
    return max(grades, key=list(_TONES).index) if len(grades) == len(REQUIREMENTS) else None


def _entry(requirement: Requirement, cell: ReportedCell) -> ReportEntry:
    estimate = cell.estimate(requirement.metric)
    if estimate.value is None:
        return figure(None)
    grade = requirement.grade(estimate.value)
    text = f"{grade}: {show_figure(estimate.value)}{'/s' if requirement.is_rate else ' B'}"
    if any(end is not None and requirement.grade(end) != grade for end in (estimate.low, estimate.high)):
        text += " (uncertain)"
    return ReportEntry(text=text, value=grade, tone=_TONES[grade])


def scorecard(layout: Layout) -> ReportTable:
    note = (
        f"{layout.shared}After Müller et al. (2020), in their order of priority. Partly: a larger key is acceptable only "
        "with changes to the protocol. Uncertain: the rate's 95% interval holds the limit. Rates are those of the machine that ran this."
    )
    columns = headings({each.id: each.head for each in REQUIREMENTS} | {"overall": "All four"})
    lines = (
        (row, [*(_entry(each, row.cell) for each in REQUIREMENTS), words(grade, _TONES[grade])])
        for row in layout.rows
        if (grade := worst([row.cell.estimate(each.metric).value for each in REQUIREMENTS]))
    )
    return layout.listing("scorecard", "overview", "DNSSEC's four requirements", note, columns, lines)
