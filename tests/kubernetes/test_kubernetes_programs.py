"""Users' programs, and `pqlab up`, on a cluster."""

import pytest
from kubernetes_runs import SHORT, provenance, run

from support.lab import pqlab, write_experiment
from support.own_programs import programs_folder, shipped

pytestmark = pytest.mark.timeout(1800)
IMAGE = "localhost/pqlab-guest:dev"


def test_a_users_image_needs_nothing_of_ours_and_its_digest_is_recorded(namespace, tmp_path):
    server = shipped("coredns", image=IMAGE, command=["/my-server", "-conf", "Corefile"])
    environment = namespace.environment(tmp_path) | {
        "PQLAB_PROGRAMS": str(programs_folder(tmp_path, mine=server))
    }
    settings = {"server": "mine", "resolver": "knot-resolver", "hybrid": "ecdsa-p256"}
    workload = {
        "workload": {"queries": 4, "names": 2, "timeout": "60s"},
        "measurement": {"tolerance": "10s", "cpu": True},
    }
    results = run(tmp_path, environment, settings | workload)
    [trial] = results.trials
    assert trial["secure"] == "4" and float(trial["servers_cpu_ms"]) > 0
    digest = results.evidence(trial)["processes"]["kubernetes"]["pods"]["leaf"]["images"][IMAGE]
    assert "sha256:" in digest and provenance(results)["versions"]["mine"].endswith(f" in {digest}")
    assert namespace.leftovers() == []


@pytest.mark.thorough
def test_up_runs_a_command_on_the_client_and_leaves_nothing(namespace, tmp_path):
    script = "dig test0.example | grep -o 'ra ad'; dig @192.0.2.1 +norecurse . SOA | grep -o 'qr aa'; "
    script += "dig +trace test0.example | grep -c 'from 192.0.2.[13]#'; exit 7"
    command = ["up", write_experiment(tmp_path, SHORT), "--backend=kubernetes", "--", "sh", "-c", script]
    assert pqlab(*command, env=namespace.environment(tmp_path), status=7).stdout == "ra ad\nqr aa\n2\n"
    assert namespace.leftovers() == []
