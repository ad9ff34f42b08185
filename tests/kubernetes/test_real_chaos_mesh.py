"""Real Chaos Mesh counts what the built-in shaper counts. Its node is emulated, so no time is compared."""

import os

import pytest
from kubernetes_runs import COUNTS, provenance, run
from scipy.stats import binomtest

from support.cluster import new_namespace
from support.lab import read_csv

pytestmark = [
    pytest.mark.timeout(3600),
    pytest.mark.skipif(not os.getenv("PQLAB_TEST_CHAOS_MESH"), reason="run scripts/test-chaos-mesh.sh"),
]
GUEST = {
    "nodeSelector": {"kubernetes.io/hostname": "guest"},
    "tolerations": [{"key": "pqlab/guest", "operator": "Exists"}],
}
SETTINGS = {
    "algorithm": "ml-dsa-44",
    "zones": {"leaf": {"name": "example.test."}},
    "server": "nsd",
    # Slow beside an emulated machine, which would otherwise drop probes and change the order of packets.
    "link": {"delay": "100ms", "rate": "256kbit"},
    "transport": {"retransmit_timer": "2s"},
    "workload": {"queries": 6, "timeout": "60s"},
}
SAME = ["upstream_round_trips", *COUNTS]
LOSS = 0.1
DELIVERIES = ["tcp-fallback", "arrf-parallel", "qbf-1rtt", "sl-dnssec"]


@pytest.fixture(scope="module")
def both(tmp_path_factory):
    """One run on each backend, since every preflight takes the guest a minute."""
    folder = tmp_path_factory.mktemp("both")
    lossy = {"link": {"loss": f"{LOSS:.0%}"}, "workload": {"queries": 30}}
    cases = {"case": {"lossless": {}, "lossy": lossy}}
    with new_namespace() as namespace:
        environment = namespace.environment(folder, GUEST, shaper="auto", patience=600)
        chaos, builtin = (
            run(
                folder / each,
                environment,
                SETTINGS,
                {"delivery": DELIVERIES},
                backend=each,
                jobs=jobs,
                cases=cases,
            )
            for each, jobs in (("kubernetes", 1), ("local", 8))
        )
        assert namespace.leftovers() + namespace.leftovers("networkchaos") == []
    assert provenance(chaos)["shaper"] == "chaos-mesh"
    assert chaos.evidence(chaos.trials[0])["links"].keys() == {"client", "root", "tld", "leaf"}
    return chaos, builtin


def counts(results, trial):
    """Of each query that lost no packet."""
    assert trial["secure"] == trial["queries"]
    return [tuple(row[key] for key in SAME) for row in results.queries(trial) if row["lost_packets"] == "0"]


@pytest.mark.parametrize("delivery", DELIVERIES)
def test_without_loss_every_query_has_the_same_counts(both, delivery):
    chaos, builtin = (counts(each, each.trial(delivery=delivery, case="lossless")) for each in both)
    print(*chaos[0])
    assert len(chaos) == SETTINGS["workload"]["queries"]
    assert chaos == builtin


@pytest.mark.parametrize("delivery", DELIVERIES)
def test_with_loss_its_share_and_the_queries_that_it_spared_agree(both, delivery):
    spared = []
    for results in both:
        trial = results.trial(delivery=delivery, case="lossy")
        fates = [row["fate"] for row in read_csv(results.file(trial, "packets.csv")) if row["link"] == "leaf"]
        print(f"lost {fates.count('lost')} of {len(fates)}")
        interval = binomtest(fates.count("lost"), len(fates)).proportion_ci(0.999)
        assert interval.low <= LOSS <= interval.high
        spared.append(counts(results, trial))
    chaos, builtin = spared
    assert {row[0] for row in chaos} == {row[0] for row in builtin}
    # Names differ in length, and so do their bytes.
    assert set(chaos) & set(builtin)
