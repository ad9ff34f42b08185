"""What charts/pqlab renders, and its generated dashboards."""

import shutil
import subprocess
import sys

import pytest
import yaml
from installed_platform import CHART

from pqlab.testbed.outside import METRICS_PORT
from pqlab.testbed.processes import SIDECAR_METRICS_PORT
from support.cluster import TESTBED_CHART
from support.processes import tool
from support.programs import ROOT

needs_helm = pytest.mark.skipif(not shutil.which("helm"), reason="needs helm")
SHARED = f"--values={CHART / 'values-shared.yaml'}"
INGRESS = "--set=ingress.enabled=true,ingress.host=lab.example,ingress.grafanaHost=grafana.example"


def render(*options):
    objects = filter(None, yaml.safe_load_all(tool("helm", "template", "lab", CHART, "-n", "ours", *options)))
    return {(found["kind"], found["metadata"]["name"]): found for found in objects}


def variables(objects):
    [container] = objects["Deployment", "lab"]["spec"]["template"]["spec"]["containers"]
    return {row["name"]: row.get("value") for row in container["env"]}


@needs_helm
@pytest.mark.parametrize("options", [[INGRESS], [SHARED]])
def test_everything_stays_in_one_namespace_and_every_pod_has_requests(options):
    objects = render(*options)
    assert {found["metadata"]["namespace"] for found in objects.values()} == {"ours"}
    assert not [kind for kind, _ in objects if kind.startswith("Cluster")]
    for (kind, _), found in objects.items():
        if kind == "Deployment":
            [container] = found["spec"]["template"]["spec"]["containers"]
            assert container["resources"]["requests"].keys() == {"cpu", "memory"}


@needs_helm
def test_the_shared_profile_fences_testbeds_in_and_uses_the_clusters_monitoring():
    objects = render(SHARED)
    assert [name for kind, name in objects if kind == "Deployment"] == ["lab"]
    assert objects["ConfigMap", "lab-dashboards"]["metadata"]["labels"]["grafana_dashboard"] == "1"
    assert objects["PodMonitor", "lab-testbeds"]["metadata"]["labels"]["release"] == "kube-prometheus-stack"
    assert yaml.safe_load(objects["ConfigMap", "lab"]["data"]["testbed.yaml"])["metrics"]["enabled"]
    fence = objects["NetworkPolicy", "lab-testbeds"]["spec"]
    assert "Egress" in fence["policyTypes"]
    assert "egress" not in fence
    assert [rule["ports"] for rule in fence["ingress"]] == [
        [{"port": METRICS_PORT}, {"port": SIDECAR_METRICS_PORT}]
    ]


@needs_helm
@pytest.mark.parametrize(
    ("options", "link"),
    [
        ([], "http://localhost:3000/d/pqlab-run"),
        ([INGRESS, "--set=ingress.tlsSecret=tls"], "https://grafana.example/d/pqlab-run"),
        ([SHARED, "--set=grafana.url=https://ops.example/g/"], "https://ops.example/g/d/pqlab-run"),
        ([SHARED], None),
        (["--set=ingress.enabled=true,ingress.host=lab.example"], None),
    ],
)
def test_runs_link_to_wherever_grafana_is(options, link):
    assert variables(render(*options)).get("PQLAB_GRAFANA_URL") == link


@needs_helm
@pytest.mark.parametrize(
    ("values", "complaint"),
    [
        ("auth.enabled=false", "enabled"),
        ("service.jobs=0", "/service/jobs"),
        ("ingress.enabled=true", "ingress.host: give"),
        ("ingress.enabled=true,ingress.host=a,ingress.grafanaHost=a", "a name of its own"),
        ("auth.proxy.header=X-User", "go together"),
        ("auth.proxy.header=X-User,auth.proxy.trusted={10.244.0.0/16}", "networkPolicy.users"),
        ("prometheus.enabled=false", "grafana.prometheusUrl"),
        ("testbed.podSecurity=restricted,shaper=builtin", "NET_ADMIN"),
        ("testbed.networkPolicy.enabled=false", "could not reach each other"),
    ],
)
def test_bad_values_are_refused(values, complaint):
    assert complaint in tool("helm", "template", "lab", CHART, f"--set={values}", status=1)


@needs_helm
@pytest.mark.parametrize(("level", "is_fenced"), [("privileged", False), ("restricted", True)])
def test_only_testbeds_that_fence_themselves_in_can_be_left_out_of_the_policies(level, is_fenced):
    objects = render(f"--set=networkPolicy.testbeds=false,testbed.podSecurity={level}")
    own = yaml.safe_load(objects["ConfigMap", "lab"]["data"]["testbed.yaml"])["networkPolicy"]
    selected = objects["NetworkPolicy", "lab-testbeds"]["spec"]["podSelector"]["matchLabels"]
    assert own["enabled"] is is_fenced
    assert selected.get("app.kubernetes.io/component") == (None if is_fenced else "job")


@needs_helm
def test_on_openshift_pods_leave_their_user_to_the_cluster():
    restricted = ["--set=podSecurity=restricted,shaper=none", TESTBED_CHART]
    for chart in ([CHART], restricted):
        assert "runAsUser" in tool("helm", "template", *chart)
        assert "runAsUser" not in tool("helm", "template", "--api-versions=security.openshift.io/v1", *chart)


def test_the_api_server_accepts_every_bundled_part_under_the_restricted_level(restricted_namespace):
    manifests = restricted_namespace.helm("template", "lab", CHART, INGRESS, "--set=auth.usersSecret=users")
    objects = list(filter(None, yaml.safe_load_all(manifests)))
    # The level is enforced on pods, and not on Deployments. A dry run makes no account for them to use.
    for found in [found for found in objects if found["kind"] == "Deployment"]:
        spec = found["spec"]["template"]["spec"] | {"serviceAccountName": "default"}
        objects.append({"apiVersion": "v1", "kind": "Pod", "metadata": found["metadata"], "spec": spec})
    made = restricted_namespace.kubectl(
        "create", "--dry-run=server", "--filename=-", stdin=yaml.safe_dump_all(objects)
    )
    assert "pod/lab-grafana created" in made


def test_stale_dashboards_fail_the_check(tmp_path):
    def check():
        command = [sys.executable, "-m", "grafana", "--check", f"--folder={tmp_path}"]
        return subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=False)

    shutil.copytree(CHART / "dashboards", tmp_path, dirs_exist_ok=True)
    assert check().returncode == 0
    edited = tmp_path / "pqlab-run.json"
    edited.write_text(edited.read_text().replace("Queries", "Questions"))
    done = check()
    assert done.returncode == 1
    assert "stale: pqlab-run.json;" in done.stderr
