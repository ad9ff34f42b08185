"""A shaper that does not take effect yields no result. Chaos Mesh's place is taken by a double that only claims to."""

import json
import shutil
import threading
from contextlib import contextmanager

import pytest
from kubernetes_runs import run

from support.cluster import TESTBED_CHART, tool

pytestmark = pytest.mark.timeout(1800)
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


def test_a_failed_injection_leads_to_the_built_in_shaper_and_the_run_says_so(chaos_type, namespace, tmp_path):
    with controller(namespace, FAILED):
        # Too large for the pods, so that no trial needs to run.
        results = run(tmp_path, namespace.environment(tmp_path), {"link": {"mtu": 9000}})
    described = json.loads((results.folder / "run.json").read_text())
    assert described["shaper"] == "builtin"
    assert described["cluster"]["not_chaos_mesh_because"].endswith("no sch_netem")
    assert "pod network has an MTU of 1500" in results.trials[0]["reason"]
    assert namespace.leftovers() + namespace.leftovers(CHAOS) == []


def test_calibration_fails_a_trial_whose_packets_bypass_the_shaper(namespace, tmp_path):
    chart = tmp_path / "chart"
    shutil.copytree(TESTBED_CHART, chart)
    with (chart / "files/wire.sh").open("a") as script:
        script.write("tc qdisc del dev eth0 clsact\n")
    results = run(
        tmp_path, namespace.environment(tmp_path, chart=chart), {"link": {"delay": "50ms"}}, status=1
    )

    [trial] = results.trials
    assert (trial["status"], trial["secure"], trial["latency_mean_ms"]) == ("failed", "", "")
    assert "asked for a delay of 50ms, measured" in trial["reason"]
    assert namespace.leftovers() == []
