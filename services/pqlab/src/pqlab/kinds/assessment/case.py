"""A row of the report, as one way of signing the zone."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from pydantic import TypeAdapter

from pqlab.analysis.report import ReportedCell
from pqlab.kinds.assessment.facts import Facts
from pqlab.kinds.assessment.verdict import Verdict
from pqlab.kinds.layout import Layout, Row
from pqlab.pqdns.catalogue import Scheme

_FACTS = TypeAdapter(Facts)
DENIAL_NAMES = {"nsec": "NSEC", "nsec3": "NSEC3", "nsec3-opt-out": "NSEC3 with opt-out"}


def layout_of(cells: Sequence[ReportedCell]) -> Layout:
    """The algorithm and the denial always have a column, and an algorithm's rows stand together."""
    layout = Layout.of(cells, zoned=True)
    algorithms = [row.facets["algorithm"] for row in layout.rows]
    rows = sorted(layout.rows, key=lambda row: algorithms.index(row.facets["algorithm"]))
    return Layout(rows, list(dict.fromkeys(["algorithm", "denial", *layout.keys])))


@dataclass(frozen=True)
class Case:
    row: Row

    def value(self, reading: str) -> float | None:
        return self.row.cell.estimate(reading).value

    @cached_property
    def facts(self) -> Facts | None:
        """None unless it was measured."""
        return self.row.cell.evidence_as(_FACTS) if self.row.cell.readings else None

    @cached_property
    def verdict(self) -> Verdict:
        return Verdict(self.row.cell.settings, self.value)

    @property
    def denial(self) -> str:
        id_ = self.row.facets.get("denial", "")
        return DENIAL_NAMES.get(id_, id_)

    @property
    def name(self) -> str:
        """Its algorithms, by their proper names."""
        names = {each.id: each.name for each in self.facts.algorithms} if self.facts else {}
        return " + ".join(
            " / ".join(names.get(id_, id_) for id_ in part.split("/"))
            for part in self.row.facets["algorithm"].split("+")
        )

    @property
    def is_today(self) -> bool:
        return bool(self.facts and self.facts.is_today)

    @property
    def post_quantum(self) -> list[Scheme]:
        """Those of its algorithms that are."""
        return [each for each in self.facts.algorithms if each.standing != "classical"] if self.facts else []

    @property
    def is_post_quantum(self) -> bool:
        """Only if such a key signs the zone's data, and not just its keys."""
        signers = [self.row.cell.settings.get(key) for key in ("algorithm", "hybrid")]
        return any(each.id in signers for each in self.post_quantum)
