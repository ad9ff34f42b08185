"""The intervals of far percentiles, and of cells that are repeated until their interval is narrow."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np
import pytest
from test_coverage import Path

from pqlab.analysis.intervals import trial_figures
from pqlab.analysis.metrics import METRICS, Measure, percent_of, percentile_metric
from pqlab.analysis.statistics import NoFigure, percentile, tally_columns
from pqlab.analysis.stopping import further_repetitions, why_imprecise
from pqlab.experiment.precision import Precision

TIME = {"time_s": Measure("time_s", "Time", "s")}


def test_a_percentile_is_the_nearest_rank_and_needs_a_query_beyond_it():
    assert [percentile(np.arange(1.0, n + 1), n, 99.9) for n in (999, 1000, 2000, 2001)] == [
        NoFigure.TOO_FEW,
        999,
        1998,
        1999,
    ]
    assert percentile(np.arange(1.0, 999), 1000, 99.9) is NoFigure.AMONG_FAILURES


def test_no_two_percentiles_share_an_identifier():
    ids = [percentile_metric(percent).id for percent in (5, 10, 99.9, 99.99, 10.5)]
    assert list(map(percent_of, ids)) == [5, 10, 99.9, 99.99, 10.5] and ids[2] == "latency_p999_ms"
    assert percent_of("latency_p100_ms") is None
    for percent in (0, 9.5, 100, 99.9999, -5, float("nan")):
        with pytest.raises(ValueError, match="use 1 to"):
            percentile_metric(percent)


@dataclass(frozen=True)
class Stalls(Path):
    """200 queries a second on one connection. Now and then a loss stalls it, and all that are sent meanwhile wait."""

    doubling: float = 0.2

    def repetition(self, random, queries):
        latencies_ms = 40 + random.normal(0.5, 0.1) + random.exponential(0.3, queries)
        for start in np.flatnonzero(random.random(queries) < 0.0005):
            waits_ms = np.arange(
                random.uniform(200, 300) * 2.0 ** min(random.geometric(1 - self.doubling) - 1, 4), 0, -5
            )
            waiting = latencies_ms[start : start + len(waits_ms)]
            waiting += waits_ms[: len(waiting)]
        columns = defaultdict(lambda: np.zeros(queries), latency_ms=latencies_ms)
        columns |= {"security": np.full(queries, "secure"), "upstream_exchanges": np.ones(queries)}
        return {}, tally_columns(columns.__getitem__)


def settings_of(path):
    return {"link.loss": f"{path.loss:%}", "link.loss_burst": str(path.burst), "workload.cache": "warm"}


def tail_coverage(path, queries, percents, cells, truth_queries=400_000):
    """By percentile: how many cells of three repetitions have an interval, and how many of those miss."""
    random, metrics = np.random.default_rng(3), {each.id: each for each in map(percentile_metric, percents)}
    everything = [path.repetition(random, truth_queries)[1]]
    truth = trial_figures({}, [{}], everything, {}, metrics=metrics).metrics
    given, missed = dict.fromkeys(percents, 0), dict.fromkeys(percents, 0)
    for _ in range(cells):
        tallies = [path.repetition(random, queries)[1] for _ in range(3)]
        figures = trial_figures({}, [{}] * 3, tallies, settings_of(path), metrics=metrics)
        for id_, found in figures.metrics.items():
            if found.low is not None:
                given[percent_of(id_)] += 1
                missed[percent_of(id_)] += not found.low <= truth[id_].value <= found.high
    return given, missed


def test_intervals_of_tails_cover_under_loss():
    given, missed = tail_coverage(Path(0.02), 2000, [99, 99.9], cells=60)
    assert min(given.values()) == 60 and max(missed.values()) <= 6


def test_the_queries_of_one_stall_are_not_taken_for_many_draws():
    given, missed = tail_coverage(Stalls(0.02, burst=2), 4000, [95, 99.9], cells=50)
    assert given[95] >= 30 and max(missed.values()) <= 5


def mean_latency(tallies, path):
    metrics = {"latency_mean_ms": METRICS["latency_mean_ms"]}
    settings = settings_of(path) | {"workload.queries_per_second": "200"}
    return trial_figures({}, [{}] * len(tallies), tallies, settings, metrics=metrics).metrics[
        "latency_mean_ms"
    ]


@pytest.mark.parametrize("path", [Stalls(0.02, burst=2), Stalls(0.05, doubling=0.0975)])
def test_a_means_interval_covers_where_most_of_it_lies_in_stalls_too_rare_to_be_seen(path):
    random = np.random.default_rng(1)
    truth = path.repetition(random, 1_000_000)[1].latencies_ms.mean()
    means = [mean_latency([path.repetition(random, 4000)[1] for _ in range(3)], path) for _ in range(60)]
    assert sum(mean.low <= truth <= mean.high for mean in means) >= 56


def test_a_stall_at_the_same_time_in_every_repetition_is_no_noise():
    def reach(starts):
        tallies = [Path(0).repetition(np.random.default_rng(seed), 6000)[1] for seed in range(3)]
        for each, start in zip(tallies, starts, strict=True):
            each.latencies_ms[start : start + 50] += 300
        mean = mean_latency(tallies, Path(0.02))
        return mean.high - mean.value

    assert reach([700, 2500, 4900]) > 5 * reach([700, 700, 700])


def stopped(precision, figures_of):
    """The figures at which the rule stops. `figures_of` gives those of the first so many repetitions."""
    count = 1
    while more := further_repetitions(precision, figures := figures_of(count), count):
        count += more
    return figures


def reading_coverage(within, cells, *, sequential):
    random, covered = np.random.default_rng(4), 0
    precision = Precision(metric="time_s", within=within, max_repetitions=30)
    for _ in range(cells):
        readings = [{"time_s": value} for value in random.normal(100, 10, 30)]
        figures = stopped(
            precision, lambda n, all_=readings: trial_figures(TIME, all_[:n], [], {}, sequential=sequential)
        )
        covered += figures.metrics["time_s"].low <= 100 <= figures.metrics["time_s"].high
    return covered / cells


def test_stopping_keeps_the_coverage_that_plain_intervals_would_lose():
    assert reading_coverage("8%", 2000, sequential=False) < 0.935
    assert reading_coverage("8%", 2000, sequential=True) >= 0.95


def loss_coverage(path, queries, metric, within, cells, *, sequential=True):
    """Of the cells that end with an interval: how many they are, and how many miss."""
    random, metrics, given, missed = np.random.default_rng(5), {metric: METRICS[metric]}, 0, 0
    truth = trial_figures({}, [{}], [path.repetition(random, 400_000)[1]], {}, metrics=metrics).metrics[
        metric
    ]
    precision = Precision(metric=metric, within=within, max_repetitions=30)
    for _ in range(cells):
        tallies = []

        def figures_of(count, tallies=tallies):
            tallies += [path.repetition(random, queries)[1] for _ in range(count - len(tallies))]
            return trial_figures(
                {}, [{}] * count, tallies, settings_of(path), sequential=sequential, metrics=metrics
            )

        found = stopped(precision, figures_of).metrics[metric]
        if found.low is not None:
            given, missed = given + 1, missed + (not found.low <= truth.value <= found.high)
    return given, missed


def test_stopping_keeps_the_coverage_of_a_mean_under_loss():
    given, missed = loss_coverage(Path(0.05), 100, "latency_mean_ms", "20%", cells=50)
    assert given == 50 and missed <= 5


def test_a_cell_stops_at_its_limit_or_where_repeating_cannot_help():
    precision = Precision(metric="time_s", within="1%", max_repetitions=7)

    def ended(values):
        figures = stopped(
            precision, lambda n: trial_figures(TIME, [{"time_s": v} for v in values[:n]], [], {})
        )
        return figures.repetitions, why_imprecise(precision, figures)

    assert ended([5] * 9) == (3, None)
    assert ended([None] * 9) == (1, "time_s is not within 1%: not measured")
    assert ended([9, 11, 9, 11, 9, 11, 10]) == (7, "time_s is not within 1%: ±9.25% after 7 repetitions")
    assert [further_repetitions(precision, None, failed) for failed in (1, 3)] == [2, 0]
