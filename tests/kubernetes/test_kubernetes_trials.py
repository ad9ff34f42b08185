"""Trials on a real cluster give what the local backend gives."""

from concurrent.futures import ThreadPoolExecutor, wait

import pytest
from kubernetes_runs import COUNTS, SHORT, UNIMPAIRED, provenance, run

pytestmark = [pytest.mark.timeout(1800), pytest.mark.thorough]
# The Role in docs/getting-started/shared-cluster.md.
RULES = [
    {
        "apiGroups": ["", "networking.k8s.io"],
        "resources": ["pods", "configmaps", "secrets", "networkpolicies"],
        "verbs": ["get", "list", "watch", "create", "update", "patch", "delete"],
    },
    {"apiGroups": [""], "resources": ["pods/exec"], "verbs": ["get", "create"]},
    {"apiGroups": [""], "resources": ["events", "resourcequotas"], "verbs": ["list"]},
]


def test_ten_trials_at_once_count_what_the_local_backend_counts(namespace, tmp_path):
    # Room for all ten on two cores, beside the other tests' pods.
    small = {
        name: {"requests": {"cpu": "5m"}}
        for name in ("prepare", "server", "sidecar", "resolver", "link", "client")
    }
    environment = namespace.environment(tmp_path, {"resources": small}, shaper="auto") | {
        "KUBECONFIG": namespace.kubeconfig(tmp_path, RULES)
    }
    # A timer that never fires, so that a busy machine adds no packet.
    settings = {"transport": {"retransmit_timer": "10s"}, "workload": {"queries": 4, "timeout": "60s"}}
    matrix = {
        "server": ["coredns", "bind"],
        "delivery": ["tcp-fallback", "udp", "arrf-parallel", "qbf-2rtt", "sl-dnssec"],
    }
    most_at_once = 0
    with ThreadPoolExecutor() as pool:
        running = pool.submit(run, tmp_path / "cluster", environment, settings, matrix)
        while most_at_once < 10 and not running.done():
            resolvers = namespace.items("pods", "--selector=pqlab/trial,app.kubernetes.io/component=resolver")
            most_at_once = max(most_at_once, sum(pod["status"]["phase"] == "Running" for pod in resolvers))
            wait([running], timeout=1)
    on_cluster, local = (
        running.result(),
        run(tmp_path / "local", environment, settings, matrix, backend="local"),
    )

    assert most_at_once == 10
    assert namespace.leftovers() == []
    for trial in on_cluster.trials:
        twin = local.trial(trial=trial["trial"])
        assert (trial["status"], trial["secure"]) == ("ok", "4")
        # A busy machine changes how TCP acknowledges.
        same = [
            "upstream_round_trips",
            "delivery_used_share",
            *COUNTS * (trial["delivery"] != "tcp-fallback"),
        ]
        assert {key: trial[key] for key in same} == {key: twin[key] for key in same}, trial
        assert on_cluster.evidence(trial)["links"]["leaf"]["path"]["rtt_min_us"] >= 20_000
    described = provenance(on_cluster)
    assert (described["backend"], described["shaper"]) == ("kubernetes", "builtin")
    assert {"bind", "coredns", "kubernetes", "liboqs"} <= described["versions"].keys()


def test_each_transport_takes_its_round_trips(namespace, tmp_path):
    settings = {"transport": {"retransmit_timer": "10s"}, "workload": {"queries": 4, "timeout": "60s"}}
    round_trips = {"tcp-fast-open": "1", "tls": "1", "quic": "1", "parity": "1", "tcp-by-ds": "2"}
    matrix = {"delivery": list(round_trips)}
    results = run(tmp_path, namespace.environment(tmp_path), SHORT | settings | {"denial": "compact"}, matrix)
    keys = ("status", "secure", "fallbacks", "upstream_round_trips")
    found = {trial["delivery"]: [trial[key] for key in keys] for trial in results.trials}
    assert found == {delivery: ["ok", "4", "0", count] for delivery, count in round_trips.items()}


def test_many_clients_share_a_workload_over_lossy_links(namespace, tmp_path):
    settings = {
        "server": "nsd",
        "delivery": "arrf-parallel",
        "link": {"loss": "10%", "mtu": 1400, "reorder": "10%", "duplicate": "10%", "block": ["ip-fragments"]},
        "workload": {"queries": 50, "queries_per_second": 25, "clients": 4, "timeout": "60s"},
    }
    results = run(tmp_path, namespace.environment(tmp_path), settings)

    [trial] = results.trials
    assert [row["name"] for row in results.queries(trial)] == [f"test{index}.example." for index in range(50)]
    assert trial["secure"] == "50"
    assert int(trial["lost_packets"]) > 0
    evidence = results.evidence(trial)
    assert evidence["links"]["leaf"]["path"]["mtu"] == 1400
    assert all(trace["packets"][0]["from"] == "client" for trace in results.traces(trial))


def test_observers_count_what_the_built_in_shaper_counts(namespace, tmp_path):
    """They are what counts under Chaos Mesh."""
    environment = namespace.environment(tmp_path, shaper="none")
    settings = UNIMPAIRED | {
        "server": "knot",
        "delivery": "arrf-sequential",
        "transport": {"retransmit_timer": "10s"},
        "workload": {"queries": 4, "cache": "cold", "timeout": "60s"},
    }
    [observed] = run(tmp_path / "cluster", environment, settings).trials
    [relayed] = run(tmp_path / "local", environment, settings, backend="local").trials

    same = ["secure", "upstream_round_trips", "lost_packets", *COUNTS]
    assert {key: observed[key] for key in same} == {key: relayed[key] for key in same}
    assert float(observed["upstream_round_trips"]) > 4
