"""What became of a trial's or a cell's queries: works, falls back or fails."""

from collections import Counter
from collections.abc import Mapping

from pydantic import BaseModel, Field

from pqlab.measure.survival import Fared

_MAX_REASONS = 3
# By outcome and reason.
Reasons = Counter[tuple[str, str]]


class Reason(BaseModel):
    outcome: Fared
    text: str
    queries: int


class Survival(BaseModel):
    outcome: Fared = Field(description="The worst that any query met.")
    queries: dict[Fared, int]
    timeouts: int = Field(description="Failed queries that got no reply, and so have no time to failure.")
    reasons: list[Reason] = Field(
        description="The worst outcome's first, and then the most common; three at most."
    )

    @property
    def summary(self) -> str:
        """With the count, unless all queries fared alike."""
        count, total = self.queries[self.outcome], sum(self.queries.values())
        return self.outcome if count == total else f"{self.outcome} ({count:,} of {total:,})"

    @property
    def reason(self) -> str | None:
        return next((reason.text for reason in self.reasons if reason.outcome == self.outcome), None)


def survival_of(totals: Mapping[str, float], reasons: Reasons) -> Survival:
    failed, fell_back = int(totals["unanswered"]), int(totals["fell_back"])
    queries = dict(zip(Fared, (int(totals["queries"]) - failed - fell_back, fell_back, failed), strict=True))
    listed = [
        Reason(outcome=Fared(fared), text=text, queries=count) for (fared, text), count in reasons.items()
    ]
    # Of two as common, the longer says more.
    listed.sort(key=lambda reason: (-list(Fared).index(reason.outcome), -reason.queries, -len(reason.text)))
    return Survival(
        outcome=[fared for fared, count in queries.items() if count][-1],
        queries=queries,
        timeouts=int(totals["timeouts"]),
        reasons=listed[:_MAX_REASONS],
    )
