"""The kubernetes backend keeps the contract of all backends, and counts what the local one counts."""

import pytest
from kubernetes_runs import run

from pqlab.backends.kubernetes.backend import KubernetesBackend
from support import contract

pytestmark = pytest.mark.timeout(1800)
EVERY = contract.CASES | contract.MORE_CASES
GROUPS = [
    ["drafts", "ladders"],
    ["load", "unbound"],
    pytest.param(list(contract.MORE_CASES), marks=pytest.mark.thorough),
]


def on_both(namespace, folder, settings, **head):
    environment = namespace.environment(folder)
    return (
        run(folder / each, environment, settings, backend=each, **head) for each in ("kubernetes", "local")
    )


@pytest.mark.parametrize("names", GROUPS, ids="+".join)
def test_each_kind_of_setting_gives_the_local_backends_counts(namespace, tmp_path, names):
    cases = {name: EVERY[name] for name in names}
    on_cluster, local = on_both(namespace, tmp_path, contract.SETTINGS, cases={"case": cases})
    contract.check_cases(on_cluster, cases)
    for case in cases:
        trial, twin = on_cluster.trial(case=case), local.trial(case=case)
        assert {key: trial[key] for key in contract.COUNTS} == {key: twin[key] for key in contract.COUNTS}, (
            case
        )


@pytest.mark.thorough
def test_keys_out_of_band_take_the_local_backends_exchanges(namespace, tmp_path):
    settings = {
        "algorithm": "uov-ip",
        "zones": {"root": {"key_delivery": "chunked"}, "leaf": {"name": "example.", "key_delivery": "http"}},
        "workload": {"queries": 2, "cache": "cold", "timeout": "60s"},
    }
    [trial], [twin] = (results.trials for results in on_both(namespace, tmp_path, settings))
    assert (trial["secure"], trial["upstream_exchanges"]) == ("2", twin["upstream_exchanges"])


@pytest.mark.thorough
def test_a_plan_of_another_shape_is_measured(namespace, tmp_path, monkeypatch):
    for name, value in namespace.environment(tmp_path).items():
        monkeypatch.setenv(name, value)
    contract.check_two_resolvers(KubernetesBackend(), tmp_path)
    assert namespace.leftovers() == []
