"""The kinds that need no testbed run as Jobs, and give what they give here."""

import time
from concurrent.futures import ThreadPoolExecutor

import pytest
import yaml

from support.kinds import ANY_INTERFERENCE, OWN_ZONE, write
from support.lab import run_file
from support.processes import eventually, tool
from support.programs import ROOT

pytestmark = pytest.mark.timeout(1800)


def run(folder, environment, *experiment, backend="kubernetes", status=0, **head):
    return run_file(
        write(folder, *experiment, **head), f"--backend={backend}", status=status, env=environment
    )


def leftovers(namespace):
    return [
        name
        for name in namespace.kubectl("get", "jobs,pods,configmaps,secrets", "-o=name").split()
        if "pqlab" in name
    ]


def with_the_platforms_role(namespace, folder):
    """Variables that leave the runner only the rights that the platform's service has."""
    rendered = yaml.safe_load_all(
        tool("helm", "template", ROOT / "charts/pqlab", "--show-only=templates/role.yaml")
    )
    namespace.create(
        {
            "apiVersion": "rbac.authorization.k8s.io/v1",
            "kind": "Role",
            "metadata": {"name": "runner"},
            "rules": next(rendered)["rules"],
        }
    )
    namespace.kubectl("create", "rolebinding", "runner", "--role=runner", "--user=runner")
    config = yaml.safe_load(tool("kubectl", "config", "view", "--raw", "--minify", "--flatten"))
    config["users"][0]["user"]["as"] = "runner"
    (folder / "kubeconfig").write_text(yaml.safe_dump(config))
    return {"KUBECONFIG": str(folder / "kubeconfig")}


def test_a_users_zone_has_the_same_sizes_in_a_job(restricted_namespace, tmp_path):
    environment = restricted_namespace.environment(tmp_path, {"podSecurity": "restricted"}, shaper="none")
    environment |= with_the_platforms_role(restricted_namespace, tmp_path)
    experiment = "sizes", OWN_ZONE | {"queries.file": "q.txt"}, {"algorithm": ["ecdsa-p256", "falcon-512"]}
    there = run(tmp_path / "there", environment, *experiment)
    assert there.trials == run(tmp_path / "here", environment, *experiment, backend="local").trials
    assert there.evidence(there.trials[0])["job"].startswith("pqlab-job-")
    assert leftovers(restricted_namespace) == []


@pytest.mark.thorough
def test_a_job_signs_what_fits_its_memory_limit_and_refuses_the_rest(namespace, tmp_path):
    environment = namespace.environment(tmp_path, {"resources": {"job": {"limits": {"memory": "200Mi"}}}})
    settings = {"algorithm": "falcon-512", "cpu_level": "portable"} | ANY_INTERFERENCE
    matrix = {"zone": [{"scale": 0.0001}, {"shape": "se"}]}
    small, large = run(tmp_path, environment, "signing", settings, matrix, status=1).trials
    assert (small["status"], small["avx2_ran"]) == ("ok", "0"), small["reason"]
    assert int(small["signed_bytes"]) > 666 * int(small["rrsigs"])
    assert large["reason"].startswith("refused before signing") and "memory" in large["reason"]
    assert leftovers(namespace) == []


@pytest.mark.thorough
def test_a_quota_that_refuses_the_jobs_pod_is_named(namespace, tmp_path):
    quota = {"hard": {"requests.memory": "2Gi"}}
    namespace.create(
        {"apiVersion": "v1", "kind": "ResourceQuota", "metadata": {"name": "small"}, "spec": quota}
    )
    environment = namespace.environment(tmp_path, {"resources": {"job": {"requests": {"memory": "3Gi"}}}})
    [trial] = run(tmp_path, environment, "primitives", {}, status=1).trials
    assert trial["reason"].startswith("quota refusal")
    assert leftovers(namespace) == []


@pytest.mark.thorough
def test_a_job_waits_while_another_runners_pod_fills_the_quota(namespace, tmp_path):
    namespace.kubectl("create", "quota", "small", "--hard=requests.memory=3Gi")
    eventually(lambda: namespace.items("quota")[0].get("status"))
    large = {"requests": {"memory": "2Gi"}}
    labels = {"app.kubernetes.io/name": "pqlab-testbed", "app.kubernetes.io/instance": "pqlab-job-0000abcd"}
    spec = {"schedulerName": "none", "containers": [{"name": "job", "image": "none", "resources": large}]}
    namespace.create(
        {"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "other", "labels": labels}, "spec": spec}
    )
    environment = namespace.environment(tmp_path, {"resources": {"job": large}}, patience=600)
    with ThreadPoolExecutor() as pool:
        waiting = pool.submit(run, tmp_path, environment, "sizes", OWN_ZONE, {"algorithm": ["ecdsa-p256"]})
        eventually(lambda: namespace.items("events", "--field-selector=reason=FailedCreate"))
        # The runner looks for a refusal every three seconds.
        time.sleep(10)
        namespace.kubectl("delete", "pod", "other")
    assert [trial["status"] for trial in waiting.result().trials] == ["ok"]
