"""Each claim of the findings, against the kept figures. "Less" means that the intervals do not meet."""

import re

import pytest
from findings.experiments import CONTENDERS, TODAY, UNCHANGED, VARIATIONS
from findings.stored import Figure, figure
from findings.tables import fastest_first, varied

from support.programs import ROOT

MEAN, TAIL, BYTES, FAILED = "latency_mean_ms", "latency_p99_ms", "upstream_bytes", "unanswered_share"
KEPT, BIND, MISSING = "all connections kept", "BIND's timers", "50% missing"
OUTAGES, QUEUE = "5% in outages of 20 ms", "5% loss at 7 Mbit/s with a queue of 4"
ALGORITHMS = ["ecdsa-p256", "falcon-512", "ml-dsa-44"]


def less(one, other):
    return one.high < other.low


def alike(one, other):
    return not less(one, other) and not less(other, one)


def not_less_in(metric, one, other):
    """The columns that have both approaches, and in which the first is not less."""
    pairs = {
        each: (varied(metric, each, one), varied(metric, each, other)) for each in (UNCHANGED, *VARIATIONS)
    }
    tried = {each: pair for each, pair in pairs.items() if all(pair)}
    assert {UNCHANGED, "25 queries a second", MISSING, BIND} <= tried.keys()
    return [each for each, pair in tried.items() if not less(*pair)]


def test_intervals_that_meet_support_no_claim():
    assert less(Figure(1, 0, 2), Figure(4, 3, 5)) and alike(Figure(1, 0, 3), Figure(4, 3, 5))


def test_the_page_fits_in_1500_words_with_its_tables():
    text = re.sub(r"<!--.*?-->", "", (ROOT / "docs/explanation/findings.md").read_text())
    assert sum(bool(re.search(r"\w", word)) for word in text.split()) <= 1500


def test_every_mean_of_the_mix_is_within_5_percent():
    means = [figure("mix", MEAN, each) for each in fastest_first()]
    assert len(means) == 27
    assert all(0.95 * each.value <= each.low and each.high <= 1.05 * each.value for each in means)


def near(one, other):
    """At most a quarter more, from the far end of each interval."""
    return one.high < 1.25 * other.low


@pytest.mark.parametrize("column", [UNCHANGED, "25 queries a second", MISSING, BIND])
def test_parity_keeps_up_with_ecdsa_for_16_times_the_bytes(column):
    assert near(varied(MEAN, column, "parity"), varied(MEAN, column, TODAY))
    assert 15 < varied(BYTES, column, "parity").value / varied(BYTES, column, TODAY).value < 17


def test_the_readme_s_fallback_takes_about_four_times_as_long_as_ecdsa():
    assert 3.5 < figure("mix", MEAN, "tcp-fallback-reuse").value / figure("mix", MEAN, TODAY).value < 4.5


@pytest.mark.parametrize("approach", ["tcp-reuse", "tcp-fast-open", "falcon-512"])
def test_fallback_with_ml_dsa_is_slower_than(approach):
    assert not_less_in(MEAN, approach, "tcp-fallback-reuse") == []


def test_the_failures_of_fallback_almost_vanish_with_binds_timers():
    assert varied(FAILED, UNCHANGED, "tcp-fallback-reuse").low > 0.005
    assert varied(FAILED, BIND, "tcp-fallback-reuse").high < 0.001


def test_falcon_is_slower_than_ecdsa():
    assert not_less_in(MEAN, TODAY, "falcon-512") == []


def test_with_all_connections_kept_tcp_is_near_parity():
    kept, parity = varied(MEAN, KEPT, "tcp-reuse"), varied(MEAN, UNCHANGED, "parity")
    assert alike(kept, parity) and near(kept, parity)


def test_quic_sends_most_unless_all_connections_are_kept():
    others = set(CONTENDERS) - {"quic"}
    assert {column for each in others for column in not_less_in(BYTES, each, "quic")} == {KEPT}


def test_sl_dnssec_sends_least_of_those_with_ml_dsa():
    others = set(CONTENDERS) - {"sl-dnssec", "falcon-512"}
    assert [column for each in others for column in not_less_in(BYTES, "sl-dnssec", each)] == []


def test_parity_has_a_shorter_tail_than_qbf():
    for column in (UNCHANGED, MISSING, BIND):
        assert less(varied(TAIL, column, "parity"), varied(TAIL, column, "qbf-1rtt"))
    assert varied(TAIL, "25 queries a second", "qbf-1rtt").low is None
    assert less(figure("mix", TAIL, "parity"), figure("mix", TAIL, "qbf-1rtt"))


def test_parity_sends_nothing_large_to_an_unproved_address():
    assert figure("loss", "unproved_amplification", "no loss", "parity").high == 0
    assert figure("mix", "unproved_amplification", "parity").high == 0


def test_approaches_that_were_not_varied():
    assert alike(figure("mix", MEAN, "algorithm split"), figure("mix", MEAN, TODAY))
    for each, most in (("arrf-parallel", 13), ("qbf-2rtt", 13), ("qbf-1rtt", 13), ("tcp-fallback", 1)):
        assert figure("mix", "unproved_amplification", each).high < most
    assert figure("mix", BYTES, "algorithm split").high < 1.5 * figure("mix", BYTES, TODAY).low
    for each in ("ml-dsa-44-mtl", "sphincs-sha2-128s-mtl"):
        assert less(figure("mix", BYTES, each), figure("mix", BYTES, "tcp-fallback-reuse"))
        assert figure("mix", "tcp_share", each).value > 0
    for each in ("udp", "atr", "message-fragments"):
        assert figure("mix", "unproved_amplification", each).low > 15
    assert all(figure("mix", FAILED, each).low > 0.03 for each in ("uov-ip chunked", "uov-ip http"))


@pytest.mark.parametrize(("stock", "ours"), [("Unbound", "tcp-fallback-reuse"), ("BIND", "tcp-fallback")])
def test_our_fallback_cannot_be_told_from_a_real_resolvers(stock, ours):
    assert all(alike(varied(each, "hybrid", ours), varied(each, "hybrid", stock)) for each in (MEAN, FAILED))


def loss(metric, path, approach):
    return figure("loss", metric, path, approach)


def test_independent_loss_costs_parity_bytes_and_hardly_any_time():
    assert loss(MEAN, "5% loss", "parity").high < 1.1 * loss(MEAN, "no loss", "parity").low
    assert loss(TAIL, "5% loss", "parity").value < loss("latency_p50_ms", "no loss", "parity").value + 5
    for path, most in (("5% loss", 2), ("no loss", 1.5)):
        assert loss(BYTES, path, "parity").high < most * loss(BYTES, path, "qbf-1rtt").low


@pytest.mark.parametrize("path", [OUTAGES, QUEUE])
def test_parity_gains_nothing_in_outages_or_behind_a_shallow_queue(path):
    assert alike(loss(MEAN, path, "parity"), loss(MEAN, path, "qbf-1rtt"))
    assert less(loss(BYTES, path, "qbf-1rtt"), loss(BYTES, path, "parity"))


def test_only_bbr_carries_the_rate_through_heavy_loss():
    assert all(loss(MEAN, "5% loss", each).low > 500 for each in ("tcp-reuse with CUBIC", "quic"))
    assert loss(MEAN, "5% loss", "tcp-reuse with BBR").high < 100


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_denials(algorithm):
    aggressive = ["aggressive nsec with every span cached", "aggressive nsec with no span cached"]
    sizes = [figure("denials", BYTES, each, algorithm) for each in ("compact", "nsec", "nsec3", *aggressive)]
    compact, nsec, nsec3, cached, uncached = sizes
    assert less(compact, nsec) and less(compact, nsec3)
    assert cached.value == 0 and uncached.value >= nsec.value
    assert all(0.99 * each.value <= each.low and each.high <= 1.01 * each.value for each in sizes)
    assert figure("denials", "tcp_share", "compact", algorithm).value == (algorithm != TODAY)


def validations_per_second(names, rate, ttl_s):
    harmonic = sum(1 / rank for rank in range(1, names + 1))
    return sum(1 / (rank * harmonic / rate + ttl_s) for rank in range(1, names + 1))


@pytest.mark.parametrize("ttl_s", [1, 12])
@pytest.mark.parametrize(
    ("traffic", "names", "rate"),
    [
        ("10 names", 10, 500),
        ("10000 names", 10_000, 500),
        ("10000 names at ten times the rate", 10_000, 5000),
    ],
)
def test_the_formula_for_ttls_fits(traffic, names, rate, ttl_s):
    measured = figure("ttls", "validations_per_second", traffic, f"{ttl_s}s").value
    assert measured == pytest.approx(validations_per_second(names, rate, ttl_s), rel=0.07)


@pytest.mark.parametrize(("rate", "gain"), [(1000, 2.4), (100_000, 10)])
def test_what_the_formula_predicts(rate, gain):
    short, long = (validations_per_second(1_000_000, rate, ttl_s) for ttl_s in (300, 3600))
    assert short / long == pytest.approx(gain, abs=0.05)
