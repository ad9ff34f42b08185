"""The platform as a shared cluster would have it: PostgreSQL, a quota, and a level that hides the packets."""

import csv
import io
import re

import psycopg
import pytest
from installed_platform import CHART, RELEASE, Platform, outside_postgresql
from kubernetes_runs import COUNTS, SHORT, UNIMPAIRED

from support.cluster import new_namespace
from support.processes import eventually

pytestmark = [pytest.mark.timeout(1800), pytest.mark.xdist_group("shared-platform"), pytest.mark.thorough]
UNSEEN = ["upstream_round_trips", "amplification", *COUNTS]
VALUES = {
    "testbed": {"podSecurity": "restricted"},
    "shaper": "none",
    "postgresql": {"urlSecret": "database"},
    "persistence": {"enabled": False},
    # This cluster has two cores, and no Prometheus Operator.
    "service": {"jobs": 1, "resources": {"requests": {"cpu": "100m"}}},
    "monitors": {"enabled": False},
}


@pytest.fixture(scope="module")
def database(cluster):
    with outside_postgresql() as url:
        yield url


@pytest.fixture(scope="module")
def platform(database, tmp_path_factory):
    with new_namespace(**{"pod-security.kubernetes.io/enforce": "restricted"}) as namespace:
        # With it, the API server refuses any container that lacks one of these.
        limits = "requests.cpu=4,requests.memory=8Gi,limits.memory=32Gi"
        namespace.kubectl("create", "quota", "all", f"--hard={limits}")
        namespace.kubectl("create", "secret", "generic", "database", f"--from-literal=url={database}")
        eventually(lambda: namespace.items("quota")[0].get("status"))
        yield Platform(namespace, tmp_path_factory.mktemp("shared"), VALUES, CHART / "values-shared.yaml")
        namespace.helm("uninstall", RELEASE)


@pytest.fixture(scope="module")
def run(platform):
    """Two repetitions, so that there are intervals."""
    ended, trials = platform.ended(platform.launch(SHORT | UNIMPAIRED, repetitions=2))
    assert ended["status"] == "done", (ended["reason"], [trial["reason"] for trial in trials])
    return ended


def fetch(platform, path, **params):
    return platform.api.get(path, params=params).raise_for_status()


def rows(response):
    return list(csv.DictReader(io.StringIO(response.text)))


def test_the_run_is_secure_and_kept_in_postgresql(run, database):
    assert run["cells"][0]["figures"]["secure"] == 8
    with psycopg.connect(database) as connection:
        assert (run["id"],) in connection.execute("select id from runs").fetchall()


def test_what_needs_packets_is_null_throughout_the_api(platform, run):
    path = f"/runs/{run['id']}"
    metrics = run["cells"][0]["figures"]["metrics"]
    assert metrics["latency_mean_ms"]["low"] is not None
    trial = platform.get(f"{path}/trials")["items"][0]["metrics"]
    sample = platform.get(f"{path}/trials/1/samples")["items"][0]["sample"]
    compared = fetch(platform, "/compare", select=[f"{run['id']}.t1", f"{run['id']}.t2"]).json()
    changes = compared["rows"][1]["changes"]
    assert changes["latency_mean_ms"]
    for name in UNSEEN:
        assert [metrics[name][part] for part in ("value", "low", "high")] == [None] * 3, name
        assert (trial[name], sample[name], changes.get(name)) == (None, None, None), name
    assert platform.get(f"{path}/trials/1/traces/0")["packets"] == []


def test_exports_leave_it_empty_and_a_bundle_keeps_it_so(platform, run):
    bundle = fetch(platform, f"/runs/{run['id']}/export/bundle").content
    copy = platform.api.post("/imports", content=bundle).raise_for_status().json()
    for path in (f"/runs/{run['id']}/export", f"/runs/{copy['id']}/export"):
        exported = rows(fetch(platform, f"{path}/samples"))
        exported += rows(fetch(platform, f"{path}/table", table="trials"))
        assert len(exported) == 8 + 2
        assert {row[name] for row in exported for name in [*UNSEEN, "lost_packets"]} == {""}
        for form in ("csv", "json", "md", "tex"):
            assert not re.search(r"(?i)\bnan\b", fetch(platform, f"{path}/table", format=form).text)
    for plot, says_so in (("latency", False), ("bytes", True)):
        drawn = fetch(platform, "/export/plot", select=run["id"], plot=plot, format="svg").text
        assert ("not measured" in drawn) == says_so
