"""Every kind of figure has an interval that holds the true value 95% of the time, or has none and says why."""

from collections import Counter, defaultdict
from dataclasses import dataclass

import numpy as np
import pytest

from pqlab.analysis.changes import changes
from pqlab.analysis.intervals import trial_figures
from pqlab.analysis.metrics import METRICS
from pqlab.analysis.statistics import tally_columns
from pqlab.kinds.resolution.readings import READINGS

CELLS = 100
# A right interval misses more often than this in one of 700 such tests.
MOST_MISSES = 12
MEASURES = {id_: READINGS[id_] for id_ in ("total_cpu_ms", "tcp_share")}


@dataclass(frozen=True)
class Path:
    """A query takes one exchange, whose timer doubles with each loss; the fourth loss fails it."""

    loss: float
    timer_ms: float = 270
    # The deviation of one testbed's latency from another's.
    drift_ms: float = 0.1
    # Above 1, queries come so fast that a run of losses takes one packet from each of so many.
    burst: int = 1

    def losses(self, random, queries):
        if self.burst == 1:
            return np.minimum(random.geometric((1 - self.loss) ** 2, queries) - 1, 4)
        # A chain that has run for a while, in each direction.
        lengths = random.geometric(
            [self.loss / (1 - self.loss) / self.burst, 1 / self.burst], (2, queries // 20 + 50, 2)
        )
        return sum(
            np.repeat(np.arange(each.size) % 2, each.ravel())[-queries - 1000 : -1000] for each in lengths
        )

    def repetition(self, random, queries):
        lost = self.losses(random, queries)
        failed, fell_back = lost == 4, lost > 1
        extra_ms = np.abs(random.normal(5 * self.drift_ms, self.drift_ms, 1 if queries < 10_000 else queries))
        columns = defaultdict(lambda: np.zeros(queries))
        columns |= {
            "security": np.where(failed, "failed", "secure"),
            "latency_ms": 40 + extra_ms + random.exponential(0.3, queries) + self.timer_ms * (2.0**lost - 1),
            "outcome": np.full(queries, ""),
            "outcome_reason": np.full(queries, ""),
            "upstream_round_trips": 1.0 + fell_back,
            "upstream_exchanges": np.ones(queries),
            "upstream_answers": ~failed,
            "delivery_used": ~fell_back,
            "fallbacks": fell_back,
            "retransmissions": lost,
            "lost_packets": lost,
            "upstream_tx_packets": 1 + lost,
            "upstream_rx_packets": ~failed,
            "upstream_tx_bytes": 900 * (1 + lost),
            "upstream_rx_bytes": 1100 * ~failed,
            "unproved_tx_bytes": 900 * (1 + lost),
            "unproved_rx_bytes": 1100 * ~failed,
        }
        readings = {"total_cpu_ms": random.normal(2, 0.1) + 0.2 * lost.mean(), "tcp_share": fell_back.mean()}
        return readings, tally_columns(columns.__getitem__)

    def figures(self, random, repetitions, queries):
        readings, tallies = zip(*(self.repetition(random, queries) for _ in range(repetitions)), strict=True)
        settings = {"link.delay": "10ms", "link.loss": f"{self.loss:%}", "workload.cache": "warm"}
        return trial_figures(MEASURES, readings, tallies, settings | {"link.loss_burst": str(self.burst)})

    def truth(self):
        found = self.figures(np.random.default_rng(0), 1, 400_000).metrics
        return {id_: each.value for id_, each in found.items()} | {
            "total_cpu_ms": 2 + 0.2 * found["lost_packets_per_query"].value
        }


def coverage(path, repetitions, queries, cells=CELLS):
    """By figure, and for its change from another such cell: how many had an interval, and how many of those miss."""
    random, truth, given, missed = np.random.default_rng(1), path.truth(), Counter(), Counter()
    before = path.figures(random, repetitions, queries)
    for _ in range(cells):
        figures = path.figures(random, repetitions, queries)
        for id_, estimate in figures.metrics.items():
            assert (estimate.low is None) == bool(estimate.no_interval or estimate.value is None)
            if estimate.low is not None and truth[id_] is not None:
                given[id_] += 1
                missed[id_] += not estimate.low - 1e-9 <= truth[id_] <= estimate.high + 1e-9
                assert estimate.low >= 40 or not id_.startswith("latency")
        for id_, change in changes(figures, before).items():
            if change.low is not None:
                given[f"change of {id_}"] += 1
                missed[f"change of {id_}"] += not change.low <= 0 <= change.high
            if change.relative_low is not None:
                missed[f"ratio of {id_}"] += not change.relative_low <= 0 <= change.relative_high
        before = figures
    return given, missed


MEANS = {"latency_mean_ms", "upstream_bytes", "amplification", "fallbacks_per_query", "total_cpu_ms"}
ALWAYS = {"latency_p50_ms", "retransmitted_share", "unanswered_share"}


@pytest.mark.parametrize(
    ("path", "repetitions", "queries", "with_intervals"),
    [
        (Path(0, drift_ms=1), 3, 20, ALWAYS | MEANS),
        (Path(0.01), 3, 20, ALWAYS),
        (Path(0.01, timer_ms=1000), 2, 250, ALWAYS | MEANS | {"latency_p95_ms", "latency_p99_ms"}),
        (Path(0.05, timer_ms=1000), 10, 10, ALWAYS | MEANS | {"latency_p95_ms"}),
        (Path(0.01, burst=20), 3, 200, set()),
        (Path(0.05, burst=10), 3, 400, ALWAYS | {"latency_mean_ms"}),
        (Path(0.3), 3, 40, ALWAYS | MEANS | {"tcp_share"}),
    ],
)
def test_intervals_cover_the_true_figures_and_changes(path, repetitions, queries, with_intervals):
    given, missed = coverage(path, repetitions, queries)
    assert {id_: count for id_, count in missed.items() if count > MOST_MISSES} == {}
    assert {id_ for id_ in with_intervals if given[id_] < 0.9 * CELLS} == set()


def test_sixty_queries_that_lost_nothing_at_one_percent_do_not_pass_for_certain():
    lucky = [Path(0).repetition(np.random.default_rng(seed), 20) for seed in range(3)]
    settings = {"link.loss": "1%", "workload.cache": "warm"}
    metrics = trial_figures(MEASURES, *zip(*lucky, strict=True), settings).metrics
    means = [id_ for id_, each in METRICS.items() if each.unit != "share" and isinstance(each.formula, tuple)]
    reasons = {metrics[id_].no_interval for id_ in [*means, *MEASURES] if metrics[id_].value is not None}
    assert reasons == {"too few queries for so rare an event"}
    share = metrics["retransmitted_share"]
    assert (share.value, share.low, share.high) == (0, 0, pytest.approx(1 - 0.025 ** (1 / 60)))


def test_a_real_change_is_still_found():
    random = np.random.default_rng(2)
    base, lossy = (Path(loss).figures(random, 3, 100) for loss in (0, 0.1))
    found = changes(lossy, base)
    assert {found[id_].verdict for id_ in ("latency_mean_ms", "retransmitted_share")} == {"higher"}
    mean = found["latency_mean_ms"]
    assert 0 < mean.relative_low < mean.relative < mean.relative_high
