"""The installed platform, used through its API. The tests share one install, and one experiment."""

import json
import os
import re
import signal
from urllib.parse import urlsplit

import httpx
import pytest
from grafana_queries import Visit
from installed_platform import RELEASE, Platform, lock_holder, volume
from kubernetes_runs import COUNTS, SHORT

from support import lab
from support.cluster import new_namespace

pytestmark = [pytest.mark.timeout(1800), pytest.mark.xdist_group("platform")]
# A timer that never fires, so that a busy machine adds no packet. A 95th percentile needs 20 queries.
SETTINGS = {"transport": {"retransmit_timer": "10s"}, "workload": {"queries": 20, "timeout": "60s"}}
MATRIX = {"delivery": ["tcp-fallback", "arrf-parallel"]}
ENDLESS = SHORT | {"workload": {"queries": 50_000, "names": 3, "cache": "natural"}}
VALUES = {
    "prometheus": {"persistence": {"enabled": False}},
    # There is no image of Grafana to test with, so the dashboards go to a cluster's own.
    "grafana": {"enabled": False, "url": "https://grafana.example"},
    "dashboards": {"labels": {"grafana_dashboard": "1"}},
    "patienceSeconds": 600,
    "shaper": "builtin",
}


@pytest.fixture(scope="module")
def platform(cluster, tmp_path_factory):
    folder = tmp_path_factory.mktemp("platform")
    with new_namespace() as namespace, volume(namespace, folder / "volume"):
        yield Platform(namespace, folder, VALUES)


@pytest.fixture(scope="module")
def experiment(platform):
    run, trials = platform.ended(platform.launch(SETTINGS, MATRIX))
    assert run["status"] == "done", (run["reason"], [trial["reason"] for trial in trials])
    return run, trials


@pytest.fixture(scope="module")
def visits(platform, experiment):
    """Each installed dashboard by its uid, opened as the run's link opens it."""
    [found] = platform.namespace.items("configmaps", "--selector=grafana_dashboard=1")
    prometheus, link = platform.url(f"{RELEASE}-prometheus"), experiment[0]["grafana_url"]
    return {board["uid"]: Visit(prometheus, board, link) for board in map(json.loads, found["data"].values())}


def test_helm_test_passes_and_an_upgrade_keeps_the_tokens(platform):
    assert platform.namespace.helm("test", RELEASE, "--logs", "--timeout=10m").count("ok: ") == 4
    before = platform.secrets()
    platform.apply()
    assert platform.secrets() == before


def test_strangers_are_refused_and_prometheus_may_only_look(platform):
    def status(method, path, **headers):
        url = platform.url(RELEASE) + path
        return httpx.request(method, url, headers=headers, timeout=60, trust_env=False).status_code

    scraper = f"Bearer {platform.secrets()['metrics-token']}"
    assert status("GET", "/metrics") == status("GET", "/api/v1/runs") == 401
    assert status("GET", "/metrics", authorization=scraper) == 200
    assert status("POST", "/api/v1/runs/000000000000/cancel", authorization=scraper) == 403


def test_a_scraped_experiment_counts_what_the_local_backend_counts(platform, experiment, tmp_path):
    run, trials = experiment
    assert run["backend"] == "kubernetes"
    assert platform.namespace.leftovers() == []
    for cell in run["cells"]:
        assert cell["figures"]["secure"] == cell["figures"]["queries"] == 20
    local = lab.run(tmp_path, SETTINGS, MATRIX, env=os.environ | {"PQLAB_DATA": str(tmp_path / "data")})
    assert len(trials) == len(local.trials) == 2
    for trial in trials:
        twin = local.trial(**trial["labels"])
        # How TCP acknowledges depends on timing.
        counts = [] if twin["delivery"] == "tcp-fallback" else COUNTS
        for metric in ["upstream_round_trips", *counts]:
            assert trial["metrics"][metric] == pytest.approx(float(twin[metric])), (trial["labels"], metric)


def test_a_runs_link_opens_its_dashboard_with_the_run_selected(experiment, visits):
    run, _ = experiment
    link = urlsplit(run["grafana_url"])
    assert link.netloc == "grafana.example"
    visit = visits[link.path.removeprefix("/d/")]
    assert visit.variables["run"] == run["id"]
    assert run["id"] in visit.options["run"]
    assert visit.options["trial"] == ["1", "2"]


def test_every_panel_has_data_with_the_labels_of_its_legend(visits):
    assert sorted(visits) == ["pqlab-deliveries", "pqlab-platform", "pqlab-run"]
    for uid, visit in visits.items():
        for title, target in visit.targets():
            found = visit.series(target)
            assert found, f"{uid}: {title}: no data from {target['expr']}"
            named = set(re.findall(r"{{(\w+)}}", target["legendFormat"]))
            assert all(named <= labels.keys() for labels, _ in found), (uid, title, found)


def test_another_runs_panels_have_no_data(platform, experiment, visits):
    link = experiment[0]["grafana_url"].replace(experiment[0]["id"], "another")
    for uid in ("pqlab-run", "pqlab-deliveries"):
        visit = Visit(platform.url(f"{RELEASE}-prometheus"), visits[uid].dashboard, link)
        assert [title for title, target in visit.targets() if visit.series(target)] == []


def test_the_panels_agree_with_the_stored_results(experiment, visits):
    run, trials = experiment
    live, compared = visits["pqlab-run"], visits["pqlab-deliveries"]
    assert live.last("Queries") == {None: 40}
    assert live.last("Secure") == {None: 1}
    means = {
        cell["delivery"]: cell["figures"]["metrics"]["latency_mean_ms"]["value"] for cell in run["cells"]
    }
    shown = {
        delivery: 1000 * seconds for delivery, seconds in compared.last("Mean latency", "delivery").items()
    }
    assert shown == pytest.approx(means, rel=1e-4)
    medians = {str(trial["number"]): trial["metrics"]["latency_p50_ms"] / 1000 for trial in trials}
    assert live.last("Median latency, estimated", "trial") == pytest.approx(medians, rel=0.28)


def test_a_cancelled_run_leaves_nothing(platform):
    id_ = platform.launch(ENDLESS)
    platform.measuring(id_)
    platform.api.post(f"/runs/{id_}/cancel").raise_for_status()
    run, [trial] = platform.ended(id_)
    assert (run["status"], run["reason"], trial["status"]) == ("cancelled", "cancelled by admin", "cancelled")
    assert platform.namespace.leftovers() == []


def test_a_deleted_pod_fails_its_trial_and_gives_no_figures(platform):
    id_ = platform.launch(ENDLESS)
    pod = f"{platform.measuring(id_)}-leaf"
    platform.namespace.kubectl("delete", "pod", pod, "--wait=false")
    run, [trial] = platform.ended(id_)
    assert run["status"] == trial["status"] == "failed"
    assert trial["reason"].startswith(f"deleted pod: {pod}")
    assert run["cells"][0]["figures"] is None
    assert platform.namespace.leftovers() == []


def test_a_run_outlives_a_restart_and_a_crash_of_the_service(platform, experiment):
    # Twenty seconds of round trips at the least, in which to interrupt it.
    id_ = platform.launch(SHORT | {"workload": {"queries": 50, "timeout": "60s"}, "link": {"delay": "100ms"}})
    first = platform.measuring(id_)
    platform.namespace.kubectl("delete", "pods", "--selector=app.kubernetes.io/component=service")
    assert first not in platform.releases(id_)

    second = platform.measuring(id_, after=first)
    os.kill(lock_holder(platform.folder / "volume/pqlab/scheduler.lock"), signal.SIGKILL)
    run, [trial] = platform.ended(id_)
    assert run["status"] == "done", (run["reason"], trial["reason"])
    assert run["cells"][0]["figures"]["secure"] == 50
    evidence = platform.get(f"/runs/{id_}/trials/1")["evidence"]
    assert evidence["processes"]["kubernetes"]["release"] not in (first, second)
    assert len(platform.get(f"/runs/{id_}/provenance")["resumed"]) == 2
    assert platform.namespace.leftovers() == []
    assert platform.get(f"/runs/{experiment[0]['id']}")["cells"] == experiment[0]["cells"]
