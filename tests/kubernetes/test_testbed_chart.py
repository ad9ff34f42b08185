"""charts/testbed by itself."""

import asyncio
import json

import pytest
import yaml

from pqlab.backends.kubernetes.values import plan_values
from pqlab.experiment.settings import Settings
from pqlab.runner.chart_values import plan_of, trial_of
from pqlab.system.errors import InputError
from pqlab.testbed.blueprint import Blueprint
from pqlab.testbed.compile import compile_network
from pqlab.zones.cache import ZoneCache
from pqlab.zones.hierarchy import build_hierarchy
from pqlab.zones.inputs import Inputs
from support.cluster import TESTBED_CHART, packaged
from support.processes import tool

pytestmark = pytest.mark.usefixtures("cluster")
PLAN = plan_values(compile_network(Settings()))


def render(values, status=0):
    return tool("helm", "template", "one", TESTBED_CHART, f"--set={values}", status=status)


def objects_of(values):
    text = tool("helm", "template", "one", TESTBED_CHART, "--values=-", stdin=yaml.safe_dump(values))
    return [each for each in yaml.safe_load_all(text) if each]


def signers_values(**values):
    [data] = (each["data"] for each in objects_of(values) if each["kind"] == "ConfigMap")
    return json.loads(data["values.json"])


def test_the_signer_compiles_the_values(tmp_path):
    leaf = {"builtin": {"reorder": 0.1, "block": ["tcp"]}, "seed": 7}
    values = signers_values(
        zones={"tld": None},
        clients=2,
        link={"loss": 0.015},
        links={"leaf": leaf},
        resolverSidecar={"window": 3},
    )
    trial = trial_of(values)
    zones = asyncio.run(build_hierarchy(trial.cell.settings, Inputs(), ZoneCache(tmp_path)))
    plan = plan_of(values, Blueprint(trial, zones, tmp_path))
    assert [zone.plan.origin for zone in zones] == [".", "example.test."]
    assert [host.name for host in plan.network.hosts] == ["client", "client-1", "resolver", "root", "leaf"]
    links = [
        (link.far, link.impairment.loss, link.impairment.reorder, link.seed) for link in plan.network.links
    ]
    assert links == [
        ("client", 0, 0, 1),
        ("client-1", 0, 0, 1),
        ("root", 0.015, 0, 1),
        ("leaf", 0.015, 0.1, 7),
    ]
    assert plan.network.links[-1].impairment.blocks == ["tcp"]
    assert trial_of(signers_values(link={"rateBps": 9600})).cell.settings.link_to("tld").rate_bps == 9600
    assert json.loads(plan.processes[0].files["sidecar.json"])["window"] == 3
    with pytest.raises(InputError, match="sl-dnssec"):
        trial_of(signers_values(signing="online", delivery="sl-dnssec"))


def test_a_hosts_container_gets_its_sidecars_resources_too():
    pods = objects_of({"resources": {"server": {"limits": {"memory": "1Gi"}}}})
    [leaf] = (pod["spec"]["containers"][0] for pod in pods if pod["metadata"]["name"] == "one-leaf")
    assert leaf["resources"] == {
        "requests": {"cpu": "30m", "memory": str(64 << 20)},
        "limits": {"memory": str(1040 << 20)},
    }


def test_an_install_gives_a_hierarchy_that_validates_across_shaped_links(namespace, tmp_path):
    values = "delivery=sl-dnssec,denial=nsec3,zones.tld.delivery=arrf-parallel,links.client.delayUs=150000"
    values += ",zones.root.delivery=atr,zones.tld.signing=online"
    namespace.helm(
        "install", "one", packaged(TESTBED_CHART, tmp_path), f"--set={values}", "--wait", "--timeout=8m"
    )
    assert "Succeeded" in namespace.helm("test", "one")

    in_client = ["exec", "one-client", "--container=client", "--"]
    dig = 'dig @$(sed -n "s/^resolver //p" addresses) +timeout=60 +yaml test7.example.test.'
    [reply] = yaml.safe_load(namespace.kubectl(*in_client, "sh", "-c", dig))
    message = reply["message"]
    assert "ad" in message["response_message_data"]["flags"].split()
    assert message["response_message_data"]["ANSWER_SECTION"][0].endswith("203.0.113.1")
    assert (message["response_time"] - message["query_time"]).total_seconds() >= 0.29

    assert "GOMAXPROCS" in namespace.kubectl("logs", "one-leaf", "--container=server")
    refusal = namespace.kubectl(
        *in_client, "sh", "-c", "echo other.test A >q; /testbed/validate.sh q", status=1
    )
    assert "no secure NOERROR" in refusal

    in_resolver = ["exec", "one-resolver", "--container=resolver", "--", "bash", "-c"]
    # The keys came over TCP, and the kernel must remember nothing that would change the next connection.
    remembered = namespace.kubectl(*in_resolver, "ip tcp_metrics show")
    addresses = dict(map(str.split, namespace.kubectl(*in_resolver, "cat addresses").splitlines()))
    # A name server may have no entry at all. The signer, whose route is not pinned, shows what one would be.
    [signer] = [line.split()[0] for line in remembered.splitlines() if " rtt " in line]
    assert signer not in addresses.values()
    # It is no end of a link, so a query for it must be stopped and counted.
    namespace.kubectl(*in_resolver, f"echo >/dev/udp/{signer}/53")
    assert " 1 pkt" in namespace.kubectl(*in_resolver, "tc -s filter show dev eth0 egress prio 3")


@pytest.mark.parametrize(
    ("values", "complaint"),
    [
        ("link.loss=2", "/link/loss"),
        ("clients=33", "/clients"),
        ("algoritm=ed25519", "algoritm"),
        ("zones.leaf.origin=example", "/zones/leaf/origin"),
        ("podSecurity=restricted", "the built-in shaper needs NET_ADMIN"),
        ("shaper=chaos-mesh,chaos.enabled=true,link.rateBps=1500", "whole kilobits"),
        ("shaper=chaos-mesh,chaos.enabled=true,clients=4", "at most 3 clients"),
    ],
)
def test_bad_values_are_refused(values, complaint):
    assert complaint in render(values, status=1)


def test_only_the_restricted_option_passes_the_restricted_level(restricted_namespace):
    create = ["create", "--dry-run=server", "--filename=-"]
    restricted_namespace.kubectl(*create, stdin=render("podSecurity=restricted,shaper=chaos-mesh"))
    assert "violates PodSecurity" in restricted_namespace.kubectl(
        *create, stdin=render("clients=1"), status=1
    )


def test_a_trials_policy_covers_its_pods_and_names_no_other_peer():
    objects = objects_of({"plan": PLAN})
    [policy] = [each["spec"] for each in objects if each["kind"] == "NetworkPolicy"]
    own = policy["podSelector"]
    assert own["matchLabels"]["app.kubernetes.io/instance"] == "one"
    assert policy["policyTypes"] == ["Ingress", "Egress"]
    assert policy["ingress"] == [{"from": [{"podSelector": own}]}]
    assert policy["egress"] == [{"to": [{"podSelector": own}]}]
    pods = [each for each in objects if each["kind"] == "Pod"]
    assert len(pods) == 5
    assert all(own["matchLabels"].items() <= pod["metadata"]["labels"].items() for pod in pods)


def test_testbeds_spread_over_nodes_and_each_stays_on_one(namespace):
    """The real scheduler, with nodes that have no kubelet."""
    room = {"cpu": "8", "memory": "16Gi", "pods": "100"}
    nodes = [f"{namespace.name}-{index}" for index in range(3)]
    for name in nodes:
        metadata = {"name": name, "labels": {"kubernetes.io/hostname": name, "pool": namespace.name}}
        namespace.create(
            {
                "apiVersion": "v1",
                "kind": "Node",
                "metadata": metadata,
                # Keeps the other tests' pods away.
                "spec": {"taints": [{"key": "pool", "effect": "NoSchedule"}]},
                "status": {"allocatable": room, "capacity": room},
            }
        )
    try:
        values = {
            "plan": PLAN,
            "nodeSelector": {"pool": namespace.name},
            "tolerations": [{"operator": "Exists"}],
        }
        for release in ("one", "two", "three"):
            namespace.helm("install", release, TESTBED_CHART, "--values=-", stdin=yaml.safe_dump(values))
        namespace.kubectl("wait", "pods", "--all", "--for=condition=PodScheduled", "--timeout=5m")
        places = {
            (pod["metadata"]["labels"]["app.kubernetes.io/instance"], pod["spec"]["nodeName"])
            for pod in namespace.items("pods")
        }
        assert sorted(node for _, node in places) == nodes
        assert len({release for release, _ in places}) == 3
    finally:
        namespace.kubectl("delete", "pods", "--all", "--force", "--grace-period=0")
        namespace.kubectl("delete", "nodes", *nodes)
