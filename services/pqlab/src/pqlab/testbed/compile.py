"""The only code that turns settings into a testbed. It starts nothing, and writes nothing."""

from collections.abc import Sequence
from dataclasses import replace

from pqlab.experiment.levels import ZonePlan, carrier_of, plan_leaf
from pqlab.experiment.population import plan_hosts
from pqlab.experiment.settings import Settings
from pqlab.programs.program import AnyProgram
from pqlab.programs.registry import programs
from pqlab.testbed.blueprint import Blueprint
from pqlab.testbed.outside import CLIENT, LOOPBACK, METRICS_PORT, RESOLVER
from pqlab.testbed.plan import Host, Link, Network, Plan, Relay
from pqlab.testbed.processes import (
    CONTROL,
    SIDECAR_METRICS_PORT,
    Processes,
    held_back_us,
)

# It has the programs that pqlab ships, and dig.
SERVERS_IMAGE = "servers"
_TIMER_SLACK_S = 0.05
# How long a server is given to begin its reply: the longest delay of a link, within these bounds.
_LEAST_REPLY_US, _MOST_REPLY_US = 200, 5000


def compile_network(settings: Settings) -> Network:
    """It needs no signed zone, so a backend can say beforehand whether it can build it."""
    servers, offered = plan_hosts(settings), programs()
    proxied = {each.name: offered.deliveries.get(each.zone.delivery) for each in servers}
    asking: list[AnyProgram | None] = [*proxied.values()] if settings.has_resolver_sidecar else []
    fast_open = {each.name: carrier_of(settings, each.zone).needs_fast_open for each in servers}
    resolver = Host(RESOLVER, "resolver", uses_fast_open=any(fast_open.values()))
    if settings.is_stock:
        # It will try the real servers that a user's zone names. Its sidecar stands in for the testbed's.
        intercepted = [each.server.address for each in servers] if settings.has_resolver_sidecar else []
        resolver = replace(resolver, aliases=intercepted, refuses_strays=True)
        asking.append(offered.resolvers[settings.resolver])
    hosts = [Host(CLIENT, "client"), running(resolver, asking)]
    links = [Link(CLIENT, CLIENT, RESOLVER, far=CLIENT, label=CLIENT, impairment=settings.link_to("client"))]
    for each in servers:
        # With no sidecar, nothing maps addresses, so a name server has the one that its zone's parent gives.
        known_as = None if settings.has_resolver_sidecar else each.server.address
        serving = [offered.servers[settings.server], proxied[each.name] if settings.server_sidecar else None]
        host = Host(each.name, "server", known_as=known_as, uses_fast_open=fast_open[each.name])
        hosts.append(running(host, serving))
        links.append(
            Link(
                each.name,
                RESOLVER,
                each.name,
                far=each.name,
                label=each.name,
                impairment=each.link,
                mss=settings.tcp.mss,
                carries_tcp=_uses_tcp(settings, each.zone),
            )
        )
    reply_us = min(max(_LEAST_REPLY_US, *(link.impairment.delay_us for link in links)), _MOST_REPLY_US)
    if (held_us := held_back_us(settings)) is not None:
        reply_us += held_us + _MOST_REPLY_US
    return Network(
        hosts,
        links,
        settings.tcp,
        ipv6=settings.ip_version == "6",
        pcap=settings.measurement.pcap,
        logs_payloads=not settings.has_resolver_sidecar or any(proxied.values()),
        reply_us=reply_us,
    )


def running(host: Host, outside: Sequence[AnyProgram | None]) -> Host:
    """With the images for other people's programs."""
    if not (found := list(filter(None, outside))):
        return host
    guests = dict.fromkeys(each.image for each in found if each.image)
    return replace(host, image=SERVERS_IMAGE, guest_images=list(guests))


def _uses_tcp(settings: Settings, zone: ZonePlan) -> bool:
    catalogue = zone.catalogue
    by_http = catalogue.key_delivery(zone.signing.key_delivery).needs_web_server
    return catalogue.delivery(zone.delivery).over_tcp or (by_http and settings.workload.cache != "warm")


def compile_plan(blueprint: Blueprint, *, metrics: bool = False) -> Plan:
    """With `metrics`, the processes offer them to Prometheus."""
    settings, processes = blueprint.settings, Processes(blueprint.settings, blueprint.zones, metrics)
    network, held_us = compile_network(settings), held_back_us(settings)
    held, outside = processes.zones_by_host, processes.outside
    # Behind a middlebox, getting no answer is a result.
    is_open = not any(link.impairment.blocks for link in network.links)
    return Plan(
        replace(
            network,
            hosts=[with_metrics(host, settings) if metrics else host for host in network.hosts],
            links=[replace(link, seed=blueprint.link_seed(link.name)) for link in network.links],
            labels=_labels(blueprint),
        ),
        processes=[
            *processes.of_resolver(),
            *(each for host, zones in held.items() for each in processes.of_server(host, zones)),
        ],
        clients=[processes.client()],
        relays=[Relay(CONTROL, RESOLVER, CLIENT)],
        timeout_us=settings.workload.timeout_us,
        tolerance_us=settings.measurement.tolerance_us,
        successors=[
            outside.name_server(host, [zone.after_change() for zone in zones], "changed", metrics=metrics)
            for host, zones in held.items()
            if zones[0].changed
        ],
        trailing_s=0 if held_us is None else held_us / 1e6 + _TIMER_SLACK_S,
        steering=processes.steering(),
        first_queries=list(outside.first_queries()) if is_open else [],
        proxies={f"{LOOPBACK}:{port}": host for host, port in outside.proxy_ports.items()},
    )


def for_visitors(network: Network) -> Network:
    """With dig on every host, and what a pod needs to know its peers by other addresses."""
    return replace(network, hosts=[replace(host, image=SERVERS_IMAGE) for host in network.hosts])


def with_direct_links(network: Network, blueprint: Blueprint) -> Network | None:
    """The client gets a link like the resolver's to each name server, at the address that the zones give.

    None if the resolver's own host has those addresses.
    """
    if any(host.aliases for host in network.hosts):
        return None
    addresses = {
        server.host: address
        for level in blueprint.zones
        for zone in (level, *level.siblings)
        for server, address in zip(zone.plan.servers, zone.addresses, strict=True)
    }
    direct = [
        replace(link, name=f"direct-{link.name}", asker=CLIENT, seed=link.seed + 1)
        for link in network.links
        if link.asker == RESOLVER
    ]
    hosts = [replace(host, known_as=addresses.get(host.name)) for host in network.hosts]
    return replace(network, hosts=hosts, links=[*network.links, *direct])


def with_metrics(host: Host, settings: Settings) -> Host:
    has_own, has_sidecar = {
        "client": (True, False),
        "resolver": (not settings.is_stock, settings.has_resolver_sidecar),
        "server": (programs().servers[settings.server].has_metrics, settings.server_sidecar),
    }[host.role]
    ports = {"metrics": METRICS_PORT} if has_own else {}
    return replace(
        host, metrics_ports=ports | ({"metrics-sidecar": SIDECAR_METRICS_PORT} if has_sidecar else {})
    )


def _labels(blueprint: Blueprint) -> dict[str, str]:
    """charts/pqlab has Prometheus put them on the pods' series."""
    trial, leaf = blueprint.trial, plan_leaf(blueprint.settings)
    labels = {
        "run": blueprint.run_id,
        "trial": trial.number,
        "cell": trial.cell.number,
        "algorithm": leaf.algorithm,
        "delivery": leaf.delivery,
    }
    return {f"pqlab/{name}": str(value) for name, value in labels.items() if value is not None}
