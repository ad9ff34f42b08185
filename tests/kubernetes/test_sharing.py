"""Runs that share a namespace under a quota, and the doctor's view of a cluster."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from kubernetes_runs import SHORT, provenance, run

from support.lab import Results, pqlab, write_experiment

pytestmark = [pytest.mark.timeout(1800), pytest.mark.thorough]


def limit_pods(namespace, count):
    namespace.kubectl("create", "quota", "small", f"--hard=pods={count}")
    namespace.kubectl("wait", "quota/small", f"--for=jsonpath={{.status.hard.pods}}={count}", "--timeout=5m")


def test_jobs_follow_the_quota(namespace, tmp_path):
    # Two testbeds of five pods.
    limit_pods(namespace, 14)
    experiment = write_experiment(tmp_path, SHORT, repetitions=3)
    out = tmp_path / "out"
    pqlab("run", experiment, f"--out={out}", "--backend=kubernetes", env=namespace.environment(tmp_path))
    results = Results(out, "")
    assert provenance(results)["jobs"] == 2
    assert [trial["status"] for trial in results.trials] == ["ok"] * 3


def test_two_runners_take_turns_where_the_quota_holds_one_testbed(namespace, tmp_path):
    limit_pods(namespace, 5)

    def runner(name):
        (tmp_path / name).mkdir()
        return run(tmp_path / name, namespace.environment(tmp_path / name), {}, repetitions=2)

    with ThreadPoolExecutor() as pool:
        trials = [trial for results in pool.map(runner, ["one", "two"]) for trial in results.trials]
    assert [(trial["status"], trial["secure"]) for trial in trials] == [("ok", "4")] * 4
    assert namespace.leftovers() == []


def doctor(environment, status):
    return pqlab("doctor", "--backend=kubernetes", env=environment, status=status).stdout


def test_the_doctor_passes_a_cluster_that_works(namespace, tmp_path):
    limit_pods(namespace, 5)
    said = doctor(namespace.environment(tmp_path), 0)
    for words in (
        "yes  rights",
        "yes  shaper: builtin",
        "carries 1,500",
        "yes  room: 1 ",
        "yes  stock resolvers",
    ):
        assert words in said
    assert namespace.leftovers() == []


def test_the_doctor_names_each_fault_with_its_cure(namespace, restricted_namespace, tmp_path):
    said = doctor(restricted_namespace.environment(tmp_path), 1)
    assert "NO   Pod Security and quota: Pod Security refusal" in said
    assert "to mend it: set podSecurity: restricted" in said

    absent = {"images": {"pqdns": "localhost/absent:1", "pullPolicy": "Never"}}
    said = doctor(namespace.environment(tmp_path, absent), 1)
    assert "NO   images: image pull error: localhost/absent:1" in said
    assert "to mend it: push them" in said

    rights = [{"apiGroups": [""], "resources": ["pods"], "verbs": ["*"]}]
    said = doctor(namespace.environment(tmp_path) | {"KUBECONFIG": namespace.kubeconfig(tmp_path, rights)}, 1)
    assert "NO   rights: this account may not get configmaps" in said
    assert "get pods," not in said
