"""A run's headline, from what is stored of its cells."""

from collections.abc import Mapping

from pqlab.analysis.stand_ins import StandIns
from pqlab.analysis.standings import MeasuredCell
from pqlab.kinds.registry import kind_of


def headline_of(kind_id: str, measured: Mapping[int, MeasuredCell], cells: int) -> str | None:
    """`measured` are by number. The best of some cells need not be the best of all, so it says how many lack."""
    if not measured or not (text := kind_of(kind_id).headline([measured[each] for each in sorted(measured)])):
        return None
    text = StandIns.of(cell.settings for cell in measured.values()).marked(text)
    if missing := cells - len(measured):
        return f"{text} {missing:,} of {cells:,} cells {'has' if missing == 1 else 'have'} no figures."
    return text
