"""A shaper that does not take effect yields no result. Chaos Mesh's place is taken by a double that only claims to."""

import json
import threading
from contextlib import contextmanager

import pytest
from kubernetes_runs import COUNTS, provenance, run

from support.processes import tool

# In turn, as some of them add a type to the whole cluster and others need it absent.
pytestmark = [pytest.mark.timeout(1800), pytest.mark.xdist_group("chaos-type")]
CHAOS = "networkchaos.chaos-mesh.org"
INJECTED = {"conditions": [{"type": kind, "status": "True"} for kind in ("Selected", "AllInjected")]}
FAILED = {
    "experiment": {"containerRecords": [{"events": [{"type": "Failed", "message": "no sch_netem"}] * 9}]}
}


@pytest.fixture
def chaos_type(cluster):
    anything = {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}}
    spec = {
        "group": "chaos-mesh.org",
        "scope": "Namespaced",
        "names": {"plural": "networkchaos", "kind": "NetworkChaos"},
        "versions": [{"name": "v1alpha1", "served": True, "storage": True, "schema": anything}],
    }
    definition = {
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": CHAOS},
        "spec": spec,
    }
    tool("kubectl", "create", "--filename=-", stdin=json.dumps(definition))
    tool("kubectl", "wait", f"crd/{CHAOS}", "--for=condition=Established", "--timeout=5m")
    yield
    tool("kubectl", "delete", f"crd/{CHAOS}", "--timeout=5m")


@contextmanager
def controller(namespace, status, finalizers=()):
    """Gives each NetworkChaos that status, and finalizers that it never lifts."""
    done, seen = threading.Event(), set()
    patch = json.dumps({"metadata": {"finalizers": list(finalizers)}, "status": status})

    def work():
        while not done.wait(0.5):
            if new := set(namespace.kubectl("get", CHAOS, "--output=name").split()) - seen:
                seen.update(new)
                namespace.kubectl("patch", *new, "--type=merge", f"--patch={patch}")

    thread = threading.Thread(target=work)
    thread.start()
    try:
        yield
    finally:
        done.set()
        thread.join()


def test_chaos_mesh_is_refused_where_it_is_not_installed(namespace, tmp_path):
    results = run(tmp_path, namespace.environment(tmp_path, shaper="chaos-mesh"), {}, status=1)
    assert "chaos-mesh was asked for, but Chaos Mesh is not installed" in results.output
    assert not results.folder.exists()


def test_a_claimed_injection_is_refused_and_its_finalizers_are_lifted(chaos_type, namespace, tmp_path):
    with controller(namespace, INJECTED, ["chaos-mesh/records"]):
        results = run(tmp_path, namespace.environment(tmp_path, shaper="chaos-mesh"), {}, status=1)
    assert "reported a delay of 100ms as injected, but probes measured" in results.output
    assert not results.folder.exists()
    assert namespace.leftovers() + namespace.leftovers(CHAOS) == []


@pytest.mark.thorough
def test_a_failed_injection_leads_to_the_built_in_shaper_and_the_run_says_so(chaos_type, namespace, tmp_path):
    with controller(namespace, FAILED):
        # Too large for the pods, so that no trial needs to run.
        results = run(tmp_path, namespace.environment(tmp_path, shaper="auto"), {"link": {"mtu": 9000}})
    described = provenance(results)
    assert described["shaper"] == "builtin"
    assert described["cluster"]["not_chaos_mesh_because"].endswith("no sch_netem")
    assert "pod network has an MTU of 1500" in results.trials[0]["reason"]
    assert namespace.leftovers() + namespace.leftovers(CHAOS) == []


@pytest.mark.thorough
def test_the_restricted_level_says_what_it_cannot_measure(restricted_namespace, tmp_path):
    environment = restricted_namespace.environment(tmp_path, {"podSecurity": "restricted"}, shaper="auto")
    matrix = {"link.delay": ["0ms", "5ms"], "link.mtu": [1500, 1400], "tcp.initial_window": [10, 20]}
    results = run(tmp_path, environment, {"link": {"rate": "unlimited"}, "server_sidecar": False}, matrix)

    [measured] = [trial for trial in results.trials if trial["status"] == "ok"]
    assert (measured["secure"], measured["delivery_used_share"]) == ("4", "1")
    assert float(measured["latency_mean_ms"]) > 0
    assert {measured[key] for key in ("upstream_round_trips", "lost_packets", "amplification", *COUNTS)} == {
        ""
    }
    reasons = " ".join(trial["reason"] for trial in results.trials if trial["status"] == "unsupported")
    for cause in (
        "there is no shaper",
        "an MTU of 1500, which cannot be changed",
        "tcp settings cannot be applied",
    ):
        assert cause in reasons
    assert provenance(results)["shaper"] == "none"
