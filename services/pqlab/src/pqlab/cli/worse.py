"""`pqlab compare --fail-if-worse`."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import click

from pqlab.analysis.metrics import percent_of, percentile_metric
from pqlab.cli.findings import report_findings, write_junit
from pqlab.client import Client
from pqlab.kinds.registry import kind_of
from pqlab.measure.outcome import Status
from pqlab.parsing.quantities import parse_share
from pqlab.service.compare.regressions import dropped_cells, regressions
from pqlab.service.compare.schemas import Comparison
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
    if not any("." in ref for ref in given["select"]):
        findings += dropped_cells(comparison)
    missed, errors = report_findings(findings, "bounds"), list(_lost_trials(client, comparison))
    for line in errors:
        click.echo(line, err=True)
    if junit:
        write_junit(junit, "pqlab compare", findings, errors)
    return int(missed or bool(errors))


def _lost_trials(client: Client, comparison: Comparison) -> Iterator[str]:
    """The repetitions that survived say nothing of those that crashed."""
    rows = {row.ref: row for row in comparison.rows if not row.is_baseline}
    for run in dict.fromkeys(row.run_id for row in rows.values()):
        for cell in (each for each in client.run(run).cells if each.ref in rows):
            for lost in (each for each in cell.missing if each.status is not Status.UNSUPPORTED):
                trials = ", ".join(map(str, lost.trials))
                yield f"{rows[cell.ref].label}: trial {trials}: {lost.status}: {lost.reason}"
