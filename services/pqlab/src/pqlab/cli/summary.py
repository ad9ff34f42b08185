"""What `pqlab check` says of an experiment."""

from collections import defaultdict

from pqlab.experiment.model import Experiment
from pqlab.kinds.registry import kind_of
from pqlab.parsing.quantities import show_share
from pqlab.runner.forecast import Forecast, forecast, repetition_range
from pqlab.zones.inputs import Inputs

# Of an axis's values, of reasons, and of the cells that share a reason.
_LISTED = 12


def _listed(words: list[str], separator: str) -> str:
    more = f" and {len(words) - _LISTED:,} more" if len(words) > _LISTED else ""
    return separator.join(words[:_LISTED]) + more


def _cost(found: Forecast) -> str:
    queries = f"{found.queries:,} queries, " if found.queries else ""
    if found.seconds < 90:
        return f"{queries}about {max(found.seconds, 1):.0f} s"
    if found.seconds < 90 * 60:
        return f"{queries}about {found.seconds / 60:.0f} min"
    return f"{queries}about {found.seconds / 3600:,.1f} h"


def _some(count: int, noun: str) -> str:
    return f"{count} {noun}" if count == 1 else f"{count} {noun}s"


def summary_lines(experiment: Experiment, inputs: Inputs, jobs: int) -> list[str]:
    fewest, most = repetition_range(experiment)
    least = forecast(experiment, inputs, fewest, jobs)
    lines = [f"{experiment.name}: {_some(len(experiment.cells), 'cell')}, {_some(least.trials, 'trial')}"]
    for key in experiment.matrix_keys:
        values = list(dict.fromkeys(cell.labels[key] for cell in experiment.cells))
        lines.append(f"  {key}: {_listed(values, ', ')}")
    by_reason = defaultdict(list)
    for cell, reason in least.unsupported:
        by_reason[reason].append(" ".join(cell.labels.values()) or "the only cell")
    for reason, cells in list(by_reason.items())[:_LISTED]:
        lines.append(f"unsupported: {reason} ({_listed(cells, '; ')})")
    if len(by_reason) > _LISTED:
        lines.append(f"unsupported for {len(by_reason) - _LISTED:,} more reasons; --json gives them all")
    lines.append(f"Estimate, with up to {jobs} trials side by side: {_cost(least)}")
    if precision := experiment.precision:
        target = f"{precision.metric} within {show_share(precision.within)}"
        longest = forecast(experiment, inputs, most, jobs)
        lines.append(f"To get {target}, up to {longest.trials} trials: {_cost(longest)}")
    return [*lines, kind_of(experiment.kind).estimate_note]
