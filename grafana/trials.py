"""Selects the series of the chosen run and trials."""

from grafana_foundation_sdk.builders.dashboard import QueryVariable
from grafana_foundation_sdk.models.dashboard import VariableOption

from grafana.panels import choice


def variables() -> list[QueryVariable]:
    trial = choice("trial", 'up{job="pqlab-testbed", run="$run"}').multi(True).include_all(True)
    # The service's link sets var-run. Its own series name a run from the start, before any pod does.
    return [
        choice("run", '{__name__=~"pqlab_run_trials|pqdns_resolver_queries_total"}'),
        trial.all_value(".*").current(VariableOption(True, "All", "$__all")),
    ]


def series(name: str, *matchers: str) -> str:
    return name + "{" + ", ".join(['run="$run"', 'trial=~"$trial"', *matchers]) + "}"


def _believed(expression: str) -> str:
    """Without the trials that the service rejected by the end of the time range, from their start on."""
    rejected = 'last_over_time(pqlab_trial_rejected{run="$run"}[$__range] @ end())'
    return f"({expression} unless on (run, trial) {rejected})"


def final(name: str, *matchers: str) -> str:
    """A trial's processes count from zero, so the last value is the total. `increase` would estimate it."""
    return _believed(f"last_over_time({series(name, *matchers)}[$__range])")


def latest(name: str, *matchers: str) -> str:
    """For a line that must end at the final value, which a pod may show for less than one step."""
    return _believed(f"last_over_time({series(name, *matchers)}[$__rate_interval])")


def rate(name: str, *matchers: str) -> str:
    return _believed(f"rate({series(name, *matchers)}[$__rate_interval])")
