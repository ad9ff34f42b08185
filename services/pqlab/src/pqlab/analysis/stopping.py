"""When `precision` has repeated a cell enough.

A cell stops at the first look at which its interval is narrow. That favours repetitions that agree by luck, so the
figures must be computed as `sequential`, whose intervals allow for it.
"""

import math

from pqlab.analysis.figures import Figures
from pqlab.analysis.statistics import show_figure
from pqlab.experiment.precision import FIRST_LOOK, Precision
from pqlab.parsing.quantities import show_share

# Each look is one more chance to stop by luck, and each round waits for its slowest trial.
_GROWTH = 1.5


def reach_of(metric_id: str, figures: Figures) -> float | None:
    """The interval's longer side, as a share of the figure. None without an interval, or around zero."""
    found = figures.metrics.get(metric_id)
    if not found or found.value is None or found.low is None or found.high is None:
        return None
    reach = max(found.high - found.value, found.value - found.low)
    if not found.value:
        return None if reach else 0.0
    return reach / found.value


def is_precise(precision: Precision, figures: Figures | None) -> bool:
    if not figures or figures.repetitions < FIRST_LOOK:
        return False
    reach = reach_of(precision.metric, figures)
    return reach is not None and reach <= precision.within


def further_repetitions(precision: Precision, figures: Figures | None, repetitions: int) -> int:
    """For a cell whose `repetitions` have all ended, with figures or without. 0 ends it."""
    if not figures:
        # One disturbed trial should not end it.
        return max(0, FIRST_LOOK - repetitions)
    found = figures.metrics.get(precision.metric)
    # Repeating cannot help a cell that does not measure the metric.
    if not found or (found.value is None and not found.no_value) or is_precise(precision, figures):
        return 0
    wanted = max(FIRST_LOOK, math.ceil(repetitions * _GROWTH))
    return max(0, min(wanted, precision.max_repetitions) - repetitions)


def why_imprecise(precision: Precision, figures: Figures | None) -> str | None:
    """Why a cell has not reached the precision, if it has not."""
    if is_precise(precision, figures):
        return None
    found = figures.metrics.get(precision.metric) if figures else None
    if not figures or not found or found.value is None:
        why = found.no_value if found and found.no_value else "not measured"
    elif figures.repetitions < FIRST_LOOK:
        why = f"fewer than {FIRST_LOOK} repetitions"
    elif (reach := reach_of(precision.metric, figures)) is None:
        why = found.no_interval or "it is zero"
    else:
        why = f"±{show_figure(reach * 100)}% after {figures.repetitions} repetitions"
    return f"{precision.metric} is not within {show_share(precision.within)}: {why}"
