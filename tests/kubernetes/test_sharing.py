"""Runs that share a namespace under a quota, and the doctor's view of a cluster."""

import os
import signal
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest
from installed_platform import Platform, lock_holder, volume
from kubernetes_runs import SHORT, measuring, provenance, rewired_chart, run

from support.lab import Results, pqlab, write_experiment
from support.processes import eventually
from support.programs import PQLAB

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


def test_a_runner_says_that_it_waits_for_the_quota_and_clears_it_when_its_holder_dies(namespace, tmp_path):
    limit_pods(namespace, 5)
    environment = namespace.environment(tmp_path)
    with measuring(tmp_path / "holder", environment) as (holder, *_):
        arguments = [write_experiment(tmp_path, SHORT), f"--out={tmp_path / 'out'}", "--backend=kubernetes"]
        command = [PQLAB, "run", *arguments]
        with subprocess.Popen(command, env=environment, stderr=subprocess.PIPE, text=True) as waiting:
            said = waiting.stderr.readline()
            holder.kill()
            waiting.communicate()
    assert said.startswith("Waiting for other runners' testbeds to leave room: quota refusal")
    assert [trial["status"] for trial in Results(tmp_path / "out", "").trials] == ["ok"]
    assert namespace.leftovers() == []


def test_two_users_runs_share_a_quota_and_lose_nothing_when_the_services_pod_is_killed(namespace, tmp_path):
    # The service and one testbed.
    limit_pods(namespace, 6)
    lines = [pqlab("token", user, "--role=runner").stdout.strip() for user in ("one", "two")]
    namespace.kubectl("create", "secret", "generic", "users", "--from-literal=tokens=" + "\n".join(lines))
    values = {name: {"enabled": False} for name in ("prometheus", "grafana")}
    values |= {"auth": {"usersSecret": "users"}, "shaper": "builtin", "patienceSeconds": 600}
    # Eight seconds of round trips at the least, in which to interrupt a trial.
    slow = SHORT | {"workload": {"queries": 10, "timeout": "60s"}, "link": {"delay": "100ms"}}

    def finished(run):
        return [each for each in platform.get(f"/runs/{run}/trials")["items"] if each["status"] == "ok"]

    def is_measuring(run):
        return any(0 < each["queries_done"] < 8 for each in platform.get(f"/runs/{run}/progress")["active"])

    def samples(run, trial):
        return platform.get(f"/runs/{run}/trials/{trial['number']}/samples")["items"]

    with volume(namespace, tmp_path / "volume"):
        platform = Platform(namespace, tmp_path, values)
        runs = [platform.launch(slow, repetitions=3, token=line.rpartition(":")[2]) for line in lines]
        eventually(lambda: all(map(finished, runs)))
        before = [(run, trial, samples(run, trial)) for run in runs for trial in finished(run)]
        eventually(lambda: any(map(is_measuring, runs)))
        os.kill(lock_holder(tmp_path / "volume/pqlab/scheduler.lock"), signal.SIGKILL)
        namespace.kubectl("delete", "pods", "--selector=app.kubernetes.io/component=service", "--force")

        for id_, user in zip(runs, ("one", "two"), strict=True):
            run, trials = platform.ended(id_)
            assert (run["owner"], run["status"]) == (user, "done"), run["reason"]
            assert [trial["status"] for trial in trials] == ["ok"] * 3
            assert run["cells"][0]["figures"]["secure"] == 30
            described = platform.get(f"/runs/{id_}/provenance")
            assert (described["jobs"], len(described["resumed"])) == (1, 1)
        for run, trial, kept in before:
            assert trial in finished(run)
            assert samples(run, trial) == kept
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

    no_node = namespace.environment(tmp_path, {"nodeSelector": {"no": "such"}})
    assert "there is no room for a testbed" in doctor(no_node, 1)

    old_kernel = rewired_chart(tmp_path, before="tc() { return 1; }")
    assert "modprobe --all sch_ingress" in doctor(namespace.environment(tmp_path, chart=old_kernel), 1)

    unshaped = restricted_namespace.environment(tmp_path, {"podSecurity": "restricted"}, shaper="auto")
    assert "NO   shaper: links can have no delay" in doctor(unshaped, 1)

    rights = [{"apiGroups": [""], "resources": ["pods"], "verbs": ["*"]}]
    said = doctor(namespace.environment(tmp_path) | {"KUBECONFIG": namespace.kubeconfig(tmp_path, rights)}, 1)
    assert "NO   rights: this account may not get configmaps" in said
    assert "get pods," not in said
