"""Plans, from settings. Nothing here needs a network."""

import json
import re
from pathlib import Path

import pytest

from pqlab.experiment.levels import plan_zones
from pqlab.kinds.registry import parse_experiment
from pqlab.pqdns.catalogue import load_catalogue
from pqlab.testbed.blueprint import Blueprint
from pqlab.testbed.compile import compile_plan
from pqlab.zones.cache import SignedZone
from pqlab.zones.hierarchy import ServedZone
from support.programs import ROOT


def compiled(**settings):
    [trial] = parse_experiment(json.dumps({"settings": settings}), Path("e.yaml")).trials()
    signed = SignedZone(Path("/nowhere/signed.zone"), ". IN DS 1 13 2 abcd", None, 0)
    zones = [ServedZone(plan, signed, [plan.address]) for plan in plan_zones(trial.cell.settings)]
    return compile_plan(Blueprint(trial, zones, Path("/nowhere")))


def test_the_same_settings_give_the_same_plan():
    assert compiled(resolver="bind") == compiled(resolver="bind") != compiled(resolver="unbound")


@pytest.mark.parametrize(
    ("settings", "processes"),
    [
        ({}, "resolver-sidecar resolver root-server root-sidecar leaf-server leaf-sidecar"),
        ({"server_sidecar": False}, "resolver-sidecar resolver root-server leaf-server"),
        ({"resolver": "unbound"}, "resolver root-server root-sidecar leaf-server leaf-sidecar"),
    ],
)
def test_a_plan_has_the_processes_that_its_settings_need(settings, processes):
    plan = compiled(zones={"leaf": {"name": "example."}}, **settings)
    assert [process.name for process in plan.processes] == processes.split()
    assert [(link.asker, link.server) for link in plan.network.links] == [
        ("client", "resolver"),
        ("resolver", "root"),
        ("resolver", "leaf"),
    ]


def test_a_stock_resolver_finds_the_servers_at_their_glue_addresses_or_its_sidecar_does():
    glue = ["192.0.2.1", "192.0.2.2", "192.0.2.3"]
    _, resolver, *servers = compiled(resolver="bind").network.hosts
    assert ([server.known_as for server in servers], resolver.aliases, resolver.refuses_strays) == (
        glue,
        [],
        True,
    )
    _, resolver, *servers = compiled(resolver="bind", resolver_sidecar=True).network.hosts
    assert ([server.known_as for server in servers], resolver.aliases) == ([None] * 3, glue)


def test_no_backend_or_template_names_a_delivery_or_an_algorithm():
    catalogue = load_catalogue()
    ids = {row.id for row in (*catalogue.algorithms, *catalogue.kems, *catalogue.deliveries)} - {"udp"}
    names = re.compile(rf"\b({'|'.join(ids)}|algorithm|delivery|denial|kem|origin|maxUdpSize)\b")
    files = [
        *(ROOT / "services/pqlab/src/pqlab/backends").rglob("*.py"),
        *(ROOT / "charts/testbed/templates").rglob("*.*"),
    ]
    assert len(files) > 30
    assert {file.name: found for file in files if (found := names.findall(file.read_text()))} == {}
