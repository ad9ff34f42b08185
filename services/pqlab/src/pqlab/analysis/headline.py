"""A run's finding, in a sentence. It states figures, and leaves their significance to a comparison."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self

from pqlab.analysis.figures import Figures
from pqlab.analysis.statistics import NoFigure, show_figure


def cell_label(labels: Mapping[str, str], separator: str = " · ") -> str:
    """An algorithm or a delivery speaks for itself; `2%` does not."""
    plain = ("algorithm", "delivery", "server", "kem", "denial", "keys", "cpu_level")
    return separator.join(value if key in plain else f"{key} {value}" for key, value in labels.items())


def own_labels(labels: Mapping[str, str], algorithm: str, delivery: str) -> dict[str, str]:
    """A run without a matrix has one cell, which needs a name too."""
    return dict(labels) or {"algorithm": algorithm, **({"delivery": delivery} if delivery else {})}


@dataclass(frozen=True)
class Finding:
    label: str
    median_ms: float | None
    mostly_failed: bool
    queries: int
    secure: int
    unanswered: int

    @classmethod
    def of(cls, labels: Mapping[str, str], figures: Figures) -> Self:
        median = figures.metrics["latency_p50_ms"]
        mostly_failed = median.no_value is NoFigure.AMONG_FAILURES
        counts = figures.queries, figures.secure, figures.failed + figures.bogus
        return cls(cell_label(labels, ", "), median.value, mostly_failed, *counts)


def headline(findings: Sequence[Finding]) -> str | None:
    if not findings:
        return None
    timed = sorted((each.median_ms, each.label) for each in findings if each.median_ms is not None)
    queries, secure = sum(each.queries for each in findings), sum(each.secure for each in findings)
    parts = []
    if len(timed) == 1:
        parts.append(f"Median latency is {show_figure(timed[0][0])} ms ({timed[0][1]})")
    elif timed:
        fastest, slowest = (f"{show_figure(ms)} ms ({label})" for ms, label in (timed[0], timed[-1]))
        parts.append(f"Median latency runs from {fastest} to {slowest}")
    if unanswered := sum(each.unanswered for each in findings):
        parts.append(f"{unanswered:,} of {queries:,} queries failed or were bogus")
    elif secure == queries > 1:
        parts.append(f"all {queries:,} answers were secure")
    else:
        parts.append(f"{secure:,} of {queries:,} answers were secure")
    if lost := sum(each.mostly_failed for each in findings):
        parts[-1] += f", which leaves {lost} of {len(findings)} cells without a median"
    sentence = "; ".join(parts)
    return f"{sentence[0].upper()}{sentence[1:]}."
