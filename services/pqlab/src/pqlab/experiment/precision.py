"""`precision`: how narrow a cell's interval must be before it is repeated no more."""

from typing import Annotated

from pqlab.parsing.quantities import Count, Share, between
from pqlab.parsing.sections import Section, choices

# Of a run, with those that it adds.
MAX_TRIALS = 10_000
MAX_REPETITIONS = 1000
# Two repetitions agree by luck too often for their interval to end a cell.
FIRST_LOOK = 3


class Precision(Section):
    metric: str
    within: Share
    max_repetitions: Annotated[Count, between(FIRST_LOOK, MAX_REPETITIONS)]


def precision_mistakes(
    precision: Precision, columns: set[str], repetitions: int, cells: int
) -> list[tuple[str, str]]:
    """Each as its key under `precision`, and its cause. `columns` are the figures of the experiment's kind."""
    mistakes, most = [], precision.max_repetitions
    if precision.metric not in columns:
        advice = choices(precision.metric, sorted(columns))
        mistakes.append(("metric", f"precision.metric is {precision.metric[:80]}; {advice}"))
    if not precision.within:
        mistakes.append(("within", "precision.within is 0%; use more than that, such as 5%"))
    if most < repetitions:
        cause = f"precision.max_repetitions is {most}; use at least repetitions, which is {repetitions}"
        mistakes.append(("max_repetitions", cause))
    if cells * most > MAX_TRIALS:
        cause = f"{cells:,} cells could make {cells * most:,} trials; the limit is {MAX_TRIALS:,}"
        mistakes.append(("max_repetitions", f"precision.max_repetitions is {most}, so {cause}"))
    return mistakes
