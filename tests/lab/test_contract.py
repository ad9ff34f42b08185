"""The local backend keeps the contract of all backends."""

from pqlab.backends.local.backend import LocalBackend
from support import contract
from support.lab import run


def test_each_kind_of_setting_gives_its_figures(tmp_path):
    cases = contract.CASES | contract.MORE_CASES
    contract.check_cases(run(tmp_path, contract.SETTINGS, cases={"case": cases}), cases)


def test_a_plan_of_another_shape_is_measured(tmp_path):
    contract.check_two_resolvers(LocalBackend(), tmp_path)
