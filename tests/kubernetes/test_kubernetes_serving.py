"""A name server alone sends the same in a pod as it does here."""

import pytest
from kubernetes_runs import rewired_chart

from support.kinds import ANY_INTERFERENCE, OWN_ZONE, write
from support.lab import run_file

pytestmark = [pytest.mark.timeout(1800), pytest.mark.thorough]
PACE = {"queries_per_second": 400, "duration": "500ms"}
SETTINGS = OWN_ZONE | ANY_INTERFERENCE | PACE | {"queries.file": "q.txt", "server": "bind"}


def served(folder, environment, backend):
    results = run_file(write(folder, "serving", SETTINGS), f"--backend={backend}", env=environment)
    [trial] = results.trials
    return trial, results.evidence(trial)


def compare(namespace, folder, environment):
    there, evidence = served(folder / "there", environment, "kubernetes")
    here, _ = served(folder / "here", environment, "local")
    for reading in ("answered_share", "tcp_share", "sent_dns_bytes"):
        assert there[reading] == here[reading]
    assert float(there["sent_ip_bytes"]) == pytest.approx(float(here["sent_ip_bytes"]), rel=0.01)
    assert float(there["memory_bytes"]) > 1e6 and float(there["highest_rate_at_least"]) > 0
    assert set(evidence["kubernetes"]["pods"]) == {"client", "server"}
    assert namespace.leftovers() == []
    return evidence


def test_a_sealed_pod_serves_as_this_machine_does(namespace, tmp_path):
    # A pod that lacks the filter for packets to other hosts does not start.
    chart = rewired_chart(
        tmp_path, before="trap '[[ $(tc filter show dev eth0 egress) = *sink* ]] || exit 1' EXIT"
    )
    assert compare(namespace, tmp_path, namespace.environment(tmp_path, chart=chart))["kernel"]["merged"] == 0


def test_a_restricted_pod_serves_the_same_bytes_with_offload_on(restricted_namespace, tmp_path):
    environment = restricted_namespace.environment(tmp_path, {"podSecurity": "restricted"}, shaper="none")
    assert compare(restricted_namespace, tmp_path, environment)["kernel"]["merged"] > 0


def test_an_assessment_has_the_same_figures_on_the_cluster(namespace, tmp_path):
    def assessed(backend):
        experiment = write(tmp_path / backend, "assessment", OWN_ZONE | {"queries.file": "q.txt"})
        return run_file(experiment, f"--backend={backend}", env=namespace.environment(tmp_path))

    there, here = assessed("kubernetes"), assessed("local")
    for reading in ("tcp_share", "bandwidth_mbit_s", "axfr_bytes", "ixfr_bytes"):
        assert there.trial()[reading] == here.trial()[reading] != ""
    assert there.evidence(there.trial())["not_served"] is None
    assert float(there.trial()["sign_s"]) > 0 and float(there.trial()["memory_bytes"]) > 1e6
    assert (there.folder / "report.pdf").exists() and namespace.leftovers() == []
