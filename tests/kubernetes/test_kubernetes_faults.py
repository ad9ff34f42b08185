"""Whatever goes wrong on the cluster is named, and leaves nothing behind."""

import signal

import pytest
from kubernetes_runs import measuring, rewired_chart, run

pytestmark = pytest.mark.timeout(1800)
NO_ROOM = {"nodeSelector": {"pool": "none-such"}}


@pytest.mark.thorough
def test_a_cancelled_run_leaves_nothing(namespace, tmp_path):
    with measuring(tmp_path, namespace.environment(tmp_path)) as (process, _, results):
        process.send_signal(signal.SIGINT)
        assert process.wait() == 128 + signal.SIGINT
    assert [trial["status"] for trial in results.trials] == ["cancelled"]
    assert namespace.leftovers() == []


@pytest.mark.thorough
def test_the_next_run_removes_a_killed_runs_release_but_not_a_live_ones(namespace, tmp_path):
    def next_run():
        hopeless = namespace.environment(tmp_path, NO_ROOM, patience=1)
        assert "Pending pod" in run(tmp_path / "next", hopeless, {}, status=1).output

    with measuring(tmp_path, namespace.environment(tmp_path)) as (process, release, _):
        next_run()
        assert process.poll() is None
        process.kill()
        process.wait()
    assert f"pod/{release}-resolver" in namespace.leftovers()
    next_run()
    assert namespace.leftovers() == []


@pytest.mark.parametrize(
    ("values", "words"),
    [
        (NO_ROOM, ["Pending pod: no node takes", "node affinity/selector"]),
        (
            {"images": {"pqdns": "localhost/absent:1", "pullPolicy": "Never"}},
            ["image pull error: localhost/absent:1"],
        ),
        # Nothing listens there. The kubelet tries again, and so it is given the time.
        (
            {"images": {"pqdns": "localhost:1/absent:1"}},
            ["image pull error: localhost:1/", "(tried for 5 s)"],
        ),
        ({"resources": {"servers": {}}}, ["servers", "/resources"]),
    ],
    ids=["pending", "image", "registry", "values"],
)
@pytest.mark.thorough
def test_pods_that_cannot_start_are_named(namespace, tmp_path, values, words):
    environment = namespace.environment(tmp_path, values, patience=5)
    output = run(tmp_path, environment, {}, status=1).output
    assert all(word in output for word in words), output
    assert namespace.leftovers() == []


@pytest.mark.thorough
def test_a_namespace_that_forbids_capabilities_is_named(restricted_namespace, tmp_path):
    output = run(tmp_path, restricted_namespace.environment(tmp_path), {}, status=1).output
    assert "Pod Security refusal" in output
    assert "set podSecurity: restricted" in output
    assert restricted_namespace.leftovers() == []


@pytest.mark.thorough
def test_a_quota_that_takes_half_a_testbed_is_named(namespace, tmp_path):
    namespace.kubectl("create", "quota", "small", "--hard=pods=3")
    namespace.kubectl("wait", "quota/small", "--for=jsonpath={.status.hard.pods}=3", "--timeout=5m")
    [trial] = run(tmp_path, namespace.environment(tmp_path), {}, status=1).trials
    assert trial["status"] == "failed"
    assert trial["reason"].startswith("quota refusal: exceeded quota: small, requested: pods=1")
    assert namespace.leftovers() == []


@pytest.mark.thorough
def test_a_server_that_runs_out_of_memory_is_named(namespace, tmp_path):
    # The leaf's signatures alone are twice this.
    memory = {"memory": "20Mi"}
    environment = namespace.environment(
        tmp_path, {"resources": {"server": {"requests": memory, "limits": memory}}}
    )
    settings = {"workload": {"names": 8000, "queries": 1}}
    [trial] = run(tmp_path, environment, settings, status=1).trials
    assert trial["status"] == "failed"
    assert trial["reason"].startswith("OOM kill: container server of pqlab-trial1-")
    assert namespace.leftovers() == []


@pytest.mark.thorough
def test_a_cpu_limit_that_holds_a_process_up_makes_the_trial_invalid(namespace, tmp_path):
    limited = {"resources": {"server": {"requests": {"cpu": "10m"}, "limits": {"cpu": "100m"}}}}
    settings = {
        "algorithm": "ecdsa-p256",
        "zones": {"leaf": {"name": "example.", "algorithm": "sphincs-sha2-128s", "signing": "online"}},
        "workload": {"queries": 3, "timeout": "60s"},
        "measurement": {"tolerance": "1s"},
    }
    [trial] = run(tmp_path, namespace.environment(tmp_path, limited), settings, status=1).trials
    assert trial["status"] == "invalid"
    assert "a CPU limit held container server of" in trial["reason"]


def test_calibration_fails_a_trial_whose_packets_bypass_the_shaper(namespace, tmp_path):
    chart = rewired_chart(tmp_path, after="tc qdisc del dev eth0 clsact")
    results = run(
        tmp_path, namespace.environment(tmp_path, chart=chart), {"link": {"delay": "50ms"}}, status=1
    )

    [trial] = results.trials
    assert (trial["status"], trial["secure"], trial["latency_mean_ms"]) == ("failed", "", "")
    assert "asked for a delay of 50ms, measured" in trial["reason"]
    assert "GOMAXPROCS" in results.file(trial, "logs/leaf-server.log").read_text()
    assert "-leaf:" in results.file(trial, "logs/pods.log").read_text()
    assert namespace.leftovers() == []
