"""The values of charts/testbed, installed by itself, as settings and as a plan."""

import json
from dataclasses import replace
from pathlib import Path
from typing import Any

from pqlab.backends.kubernetes.values import plan_values
from pqlab.experiment import rules
from pqlab.experiment.blocks import NOTHING, normalise_blocks
from pqlab.experiment.model import Trial
from pqlab.experiment.settings import LEVELS, LinkOverride, Links, Settings, Tcp, Zone
from pqlab.kinds.registry import parse_experiment
from pqlab.system.errors import InputError
from pqlab.testbed.blueprint import Blueprint
from pqlab.testbed.compile import compile_network, compile_plan, with_metrics
from pqlab.testbed.outside import CLIENT
from pqlab.testbed.plan import Plan, Process
from pqlab.testbed.processes import SIDECAR_CONFIG

# Each setting, by its value's name. Zones have the first four too.
_ZONE_KEYS = {
    "algorithm": "algorithm",
    "delivery": "delivery",
    "keyDelivery": "key_delivery",
    "signing": "signing",
}
_KEYS = _ZONE_KEYS | {
    "keyChunkSize": "key_chunk_size",
    "kem": "kem",
    "algorithmNumbers": "algorithm_numbers",
    "denial": "denial",
    "maxUdpSize": "max_udp_size",
    "serverSidecar": "server_sidecar",
    "sigTag": "sig_tag",
    "names": "workload.names",
    "pcap": "measurement.pcap",
}
_LINK_KEYS = {
    "delayUs": "delay_us",
    "jitterUs": "jitter_us",
    "rateBps": "rate_bps",
    "loss": "loss",
    "mtu": "mtu",
}
# A person wants dig.
_CLIENT_IMAGE = "servers"


def default_plan() -> dict[str, Any]:
    """The pods of every such install. The chart's `testbed.plan` reads it."""
    network = compile_network(Settings())
    plan = plan_values(replace(network, hosts=[with_metrics(host, Settings()) for host in network.hosts]))
    plan["links"] = [
        {key: link[key] for key in ("name", "label", "asker", "server")} for link in plan["links"]
    ]
    for kind, own in (("hosts", {"image": _CLIENT_IMAGE, "metricsPorts": {}}), ("links", {"loss": 0})):
        for part in plan[kind]:
            part |= {CLIENT: own | {"copies": "clients"}, "tld": {"needs": ["zones", "tld"]}}.get(
                part["name"], {}
            )
    return plan


def trial_of(values: dict[str, Any]) -> Trial[Settings]:
    """`values["plan"]` has the links with their figures."""
    written = {setting: values[key] for key, setting in _KEYS.items()}
    written |= {"workload.queries": values["names"], "transport.atr_delay": f"{values['atrDelayUs']}us"}
    for level in LEVELS:
        if zone := values["zones"].get(level):
            own = {setting: zone[key] for key, setting in _ZONE_KEYS.items() if key in zone}
            written[f"zones.{level}"] = own | {"name": zone["origin"]}
    trial: Trial[Settings]
    [trial] = parse_experiment(json.dumps({"settings": written}), Path("values")).trials()
    # The chart's schema has checked the rest, and allows more than an experiment may say.
    zones, tcp = trial.cell.settings.zones, values["tcp"]
    if not values["zones"].get("tld"):
        # A leaf that is its own TLD hangs from the root, whatever its name.
        zones = zones.model_copy(update={"tld": Zone(name=zones.leaf.name)})
    unchecked = {
        "zones": zones,
        "tcp": Tcp(
            congestion_control=tcp["congestionControl"],
            initial_window=tcp["initialWindow"],
            mss=tcp["mss"] or None,
        ),
        "links": Links().model_copy(update={link["label"]: _link(link) for link in values["plan"]["links"]}),
    }
    settings = trial.cell.settings.model_copy(update=unchecked)
    if reason := rules.unsupported(settings):
        raise InputError(f"values: {reason}")
    return replace(trial, cell=replace(trial.cell, settings=settings))


def _link(values: dict[str, Any]) -> LinkOverride:
    own = {setting: values[key] for key, setting in _LINK_KEYS.items()} | values.get("builtin", {})
    return LinkOverride().model_copy(update=own | {"block": normalise_blocks(own.get("block") or NOTHING)})


def plan_of(values: dict[str, Any], blueprint: Blueprint) -> Plan:
    """With every client, and with the seeds and the sidecar's configuration that the values give."""
    plan = compile_plan(blueprint, metrics=values["metrics"]["enabled"])
    links = {link.name: link for link in plan.network.links}
    hosts = {host.name: host for host in plan.network.hosts}

    def configured(process: Process) -> Process:
        if SIDECAR_CONFIG not in process.files:
            return process
        # Nobody collects a log of exchanges, which would grow without end.
        config = (
            json.loads(str(process.files[SIDECAR_CONFIG]))
            | {"exchange_log": None}
            | values["resolverSidecar"]
        )
        return replace(process, files={SIDECAR_CONFIG: json.dumps(config)})

    network = replace(
        plan.network,
        hosts=[
            hosts.get(host["name"]) or replace(hosts[CLIENT], name=host["name"])
            for host in values["plan"]["hosts"]
        ],
        links=[
            replace(
                links[link["label"]],
                name=link["name"],
                asker=link["asker"],
                far=link["name"],
                seed=link["seed"],
            )
            for link in values["plan"]["links"]
        ],
    )
    return replace(plan, network=network, processes=list(map(configured, plan.processes)))
