"""Real Chaos Mesh counts what the built-in shaper counts. Its node is emulated, so no time is compared."""

import os

import pytest
from kubernetes_runs import COUNTS, provenance, run
from scipy.stats import binomtest

from support.lab import read_csv

pytestmark = [
    pytest.mark.timeout(3600),
    pytest.mark.skipif(not os.getenv("PQLAB_TEST_CHAOS_MESH"), reason="run scripts/test-chaos-mesh.sh"),
]
VM = {
    "nodeSelector": {"kubernetes.io/hostname": "vm"},
    "tolerations": [{"key": "pqlab/vm", "operator": "Exists"}],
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


def on_both(namespace, folder, settings):
    """Each backend's results, with their one trial."""
    environment = namespace.environment(folder, VM, shaper="auto", patience=600)
    chaos, builtin = (
        run(folder / each, environment, settings, backend=each) for each in ("kubernetes", "local")
    )
    assert namespace.leftovers() + namespace.leftovers("networkchaos") == []
    assert provenance(chaos)["shaper"] == "chaos-mesh"
    assert chaos.evidence(chaos.trial())["links"].keys() == {"client", "root", "tld", "leaf"}
    return [(each, each.trial()) for each in (chaos, builtin)]


def counts(results, trial):
    """Of each query that lost no packet."""
    assert trial["secure"] == trial["queries"]
    return [tuple(row[key] for key in SAME) for row in results.queries(trial) if row["lost_packets"] == "0"]


@pytest.mark.parametrize("delivery", DELIVERIES)
def test_without_loss_every_query_has_the_same_counts(namespace, tmp_path, delivery):
    chaos, builtin = (
        counts(*each) for each in on_both(namespace, tmp_path, SETTINGS | {"delivery": delivery})
    )
    print(*chaos[0])
    assert len(chaos) == SETTINGS["workload"]["queries"]
    assert chaos == builtin


@pytest.mark.parametrize("delivery", DELIVERIES)
def test_with_loss_its_share_and_the_queries_that_it_spared_agree(namespace, tmp_path, delivery):
    lossy = {
        "link": SETTINGS["link"] | {"loss": f"{LOSS:.0%}"},
        "workload": SETTINGS["workload"] | {"queries": 30},
    }
    spared = []
    for results, trial in on_both(namespace, tmp_path, SETTINGS | lossy | {"delivery": delivery}):
        fates = [row["fate"] for row in read_csv(results.file(trial, "packets.csv")) if row["link"] == "leaf"]
        print(f"lost {fates.count('lost')} of {len(fates)}")
        interval = binomtest(fates.count("lost"), len(fates)).proportion_ci(0.999)
        assert interval.low <= LOSS <= interval.high
        spared.append(counts(results, trial))
    chaos, builtin = spared
    assert {row[0] for row in chaos} == {row[0] for row in builtin}
    # Names differ in length, and so do their bytes.
    assert set(chaos) & set(builtin)
