"""`pqlab compare --fail-if-worse`."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pqlab.analysis.metrics import percent_of, percentile_metric
from pqlab.cli.findings import report_findings, write_junit
from pqlab.client import Client
from pqlab.kinds.registry import kind_of
from pqlab.parsing.quantities import parse_share
from pqlab.service.compare.regressions import regressions
from pqlab.service.exports.tables import measures_of
from pqlab.system.errors import InputError


def judge(client: Client, given: Mapping[str, Any], tolerance: str, junit: Path | None) -> int:
    """The exit status. `given` are the command's options."""
    try:
        share = parse_share(tolerance)
    except ValueError as error:
        raise InputError(f"--tolerance is {tolerance}; {error}") from error
    chosen = [*given["metric"], *(percentile_metric(percent).id for percent in given["percentile"])]
    percents = list(filter(None, map(percent_of, chosen)))
    comparison = client.compare(*given["select"], baseline=given["baseline"], percentiles=percents)
    kind = kind_of(comparison.kind)
    # Losing the slow queries must not look like a win.
    always = ["unanswered_share"] if kind.sampled else []
    measures = measures_of(kind.id, list(dict.fromkeys([*(chosen or kind.key_metrics), *always])))
    if neutral := next((each.id for each in measures if each.lower_is_better is None), None):
        raise InputError(f"--metric: {neutral} has no better or worse; bound it with expect")
    if not (findings := list(regressions(comparison, measures, share, are_chosen=bool(chosen)))):
        raise InputError(
            "--fail-if-worse has nothing to judge; select a baseline and at least one more run or cell"
        )
    missed = report_findings(findings, "bounds")
    if junit:
        write_junit(junit, "pqlab compare", findings)
    return int(missed)
