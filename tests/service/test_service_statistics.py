from collections import defaultdict
from dataclasses import replace
from ipaddress import ip_network

import numpy as np
import pytest
from scipy import stats

from pqlab.analysis.changes import changes
from pqlab.analysis.intervals import figures_of
from pqlab.analysis.statistics import tally_columns
from pqlab.service.policy import Policy


def _trial(latencies, failed=0):
    columns = defaultdict(lambda: np.ones(len(latencies) + failed))
    columns["latency_ms"] = np.append(latencies, [np.nan] * failed)
    columns["security"] = np.array(["secure"] * len(latencies) + ["failed"] * failed)
    columns["outcome"] = columns["outcome_reason"] = np.full(len(latencies) + failed, "")
    return tally_columns(columns.__getitem__)


def test_quantiles_are_nearest_ranks_with_failures_last():
    figures = figures_of([_trial(np.arange(1.0, 91), failed=10)])
    assert figures.latency_quantiles_ms == [*range(1, 91), *[None] * 9]
    assert figures.metrics["latency_p95_ms"].no_value == "among failures"
    assert figures.metrics["latency_p50_ms"].no_interval == "one repetition"


def test_change_of_a_mean_agrees_with_welchs_test():
    means = [40.0, 41, 43, 39], [50.0, 55, 47, 52, 58]
    base, other = (figures_of([_trial([mean] * 4) for mean in each]) for each in means)
    change = changes(other, base)["latency_mean_ms"]
    expected = stats.ttest_ind(means[1], means[0], equal_var=False).confidence_interval()
    assert (change.low, change.high) == pytest.approx(tuple(expected), abs=0.4)
    assert (change.verdict, changes(base, base)["latency_mean_ms"].verdict) == ("higher", "within noise")


def test_interval_of_three_repetitions_covers_the_true_median():
    random, covered = np.random.default_rng(1), 0
    for _ in range(100):
        median = figures_of([_trial(random.normal(random.normal(50, 2), 3, 20)) for _ in range(3)]).metrics[
            "latency_p50_ms"
        ]
        covered += median.low <= 50 <= median.high
    assert covered >= 88


def test_proxy_header_counts_only_from_the_proxy():
    policy = Policy(proxy_header="x-user", trusted_proxies=(ip_network("127.0.0.9/32"),))
    assert policy.identify(None, {"x-user": "ada"}, "127.0.0.9").name == "ada"
    assert policy.identify(None, {"x-user": "ada"}, "127.0.0.1") is None


def test_one_failure_in_each_repetition_is_not_a_certain_share():
    def share(failed):
        trial = _trial([40.0] * (20 - failed), failed)
        return figures_of([replace(trial, totals={**trial.totals, "unanswered": failed})] * 2)

    assert share(1).metrics["unanswered_share"].standard_error == pytest.approx((0.05 * 0.95 / 40) ** 0.5)
    assert changes(share(1), share(0))["unanswered_share"].verdict == "within noise"
