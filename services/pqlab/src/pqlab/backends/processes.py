"""The options and configuration of a testbed's `pqdns` processes, wherever they run."""

from collections.abc import Mapping
from pathlib import Path

from pqlab.backends.contract import Blueprint
from pqlab.experiment.levels import MAX_UDP_PAYLOAD
from pqlab.experiment.queries import Query
from pqlab.experiment.settings import Level, Link, Settings
from pqlab.measure.waits import TAIL_FACTOR
from pqlab.pqdns.catalogue import load_catalogue
from pqlab.servers import ServerSpec
from pqlab.zones.hierarchy import ServedZone

PRIMING_TIMEOUT_S = 60
# As long as the client waits for quiet links, after each query that it asks one at a time.
SETTLE_LIMIT_S = 600
# Where a name server listens when its sidecar has port 53.
BEHIND_SIDECAR = ("127.0.0.1", 5353)
_TIMER_SLACK_S = 0.05
# How long a server is given to begin its reply: the longest delay of a link, within these bounds.
_REPLY_US = (200, 5000)
_FLUSH = {"warm": "answers", "cold": "all"}


def priming_options(control: str, settling: list[str]) -> list[str]:
    """`settling` are the options by which the client waits for quiet links between queries."""
    flushing = [f"--control={control}", "--before-each=answers"]
    return [f"--timeout-ms={PRIMING_TIMEOUT_S * 1000}", *flushing, *settling]


def waits_options(settings: Settings) -> list[str]:
    return [f"--stall-us={settings.measurement.tolerance_us * TAIL_FACTOR}"]


def web_host(dns_host: str) -> str:
    """The web server beside a name server. Both are ADDRESS:PORT."""
    return f"{dns_host.rpartition(':')[0]}:80"


def server_spec(settings: Settings, zone: ServedZone, address: str, port: int, work_dir: Path) -> ServerSpec:
    return ServerSpec(
        origin=zone.plan.origin,
        zone_file=zone.signed.file,
        address=address,
        port=port,
        work_dir=work_dir,
        minimal=settings.answers.minimal,
        compression=settings.answers.compression,
        max_udp_size=zone.plan.max_udp_size,
        siblings={each.plan.origin: each.signed.file for each in zone.siblings},
    )


def resolver_sidecar_config(blueprint: Blueprint, hosts: Mapping[Level, str]) -> dict[str, object]:
    """Without its file names. `hosts` gives each level's ADDRESS:PORT."""
    transport = blueprint.settings.transport
    book = [
        {"address": address, "host": hosts[zone.plan.level], "delivery": zone.plan.delivery}
        | ({"web": web_host(hosts[zone.plan.level])} if zone.web_roots else {})
        for zone in blueprint.zones
        for address in zone.addresses
    ]
    return {
        "address_book": book,
        "max_udp_size": min(blueprint.settings.max_udp_size, MAX_UDP_PAYLOAD),
        "second_delivery": transport.second_delivery,
        "cookies": transport.cookies,
        "tcp_fallback": transport.tcp_fallback,
        "window": transport.window,
        "retries": transport.retries,
        "retransmit_timer_us": transport.retransmit_timer_us,
    }


def server_sidecar_options(settings: Settings, zone: ServedZone) -> list[str]:
    options = [
        f"--delivery={zone.plan.delivery}",
        f"--max-udp-size={zone.plan.max_udp_size}",
        f"--second-delivery={settings.transport.second_delivery}",
    ]
    options += ["--cookies"] * settings.transport.cookies
    if _sends_extra_responses(settings, zone):
        options.append(f"--atr-delay-us={settings.transport.atr_delay_us}")
    if zone.plan.signs_online:
        options += [f"--sign-with={key}" for each in (zone, *zone.siblings) for key in each.signed.data_keys]
    options += ["--ladders"] * any(each.plan.signing.has_ladders for each in (zone, *zone.siblings))
    return options + ([f"--kem-key={zone.signed.kem_key}"] if zone.signed.kem_key else [])


def _sends_extra_responses(settings: Settings, zone: ServedZone) -> bool:
    carrier = settings.transport.second_delivery if zone.plan.kem else zone.plan.delivery
    return load_catalogue().delivery(carrier).sends_extra_responses


def trailing_s(blueprint: Blueprint) -> float:
    """How long after the last answer a server may still hold a response back, while its link is quiet."""
    settings = blueprint.settings
    held = any(_sends_extra_responses(settings, zone) for zone in blueprint.zones)
    return settings.transport.atr_delay_us / 1e6 + _TIMER_SLACK_S if held else 0


def quiet_us(blueprint: Blueprint, *, sees_in_flight: bool = True) -> int:
    """How long after a request reached a server its replies may still begin.

    Who cannot see the packets in flight must also wait for one of them to cross and be answered.
    """
    settings, links = blueprint.settings, blueprint.links.values()
    reply_us = min(max(_REPLY_US[0], *(link.delay_us for link in links)), _REPLY_US[1])
    if any(_sends_extra_responses(settings, zone) for zone in blueprint.zones):
        reply_us += settings.transport.atr_delay_us + _REPLY_US[1]
    crossing_us = max(
        link.delay_us + link.jitter_us + (link.mtu * 8_000_000 // link.rate_bps if link.rate_bps else 0)
        for link in links
    )
    return reply_us if sees_in_flight else reply_us + 2 * crossing_us


def workload_limit_s(settings: Settings, queries: list[Query]) -> float:
    workload = settings.workload
    each_s = workload.timeout_us / 1e6 + (1 if workload.open_loop else SETTLE_LIMIT_S)
    return len(queries) * each_s + (queries[-1].at_us or 0) / 1e6


def client_options(settings: Settings, control: str, settling: list[str], clients: int = 1) -> list[str]:
    workload = settings.workload
    options = [f"--timeout-ms={-(-workload.timeout_us // 1000)}"]
    if workload.queries_per_second:
        return [*options, f"--rate={workload.queries_per_second / clients}"]
    if workload.replay_speed:
        return [*options, "--timed"]
    if workload.cache in _FLUSH:
        options += [f"--control={control}", f"--before-each={_FLUSH[workload.cache]}"]
    return [*options, *settling]


def shaper_extras(link: Link) -> dict[str, object]:
    """What only the built-in shaper does, in the keys of its configuration."""
    keys = ("loss_burst", "reorder", "reorder_delay_us", "duplicate")
    return {key: getattr(link, key) for key in keys} | {"block": link.blocks}


def probe_options(link: Link) -> list[str]:
    options = [
        f"--mtu={link.mtu}",
        f"--delay-us={link.delay_us}",
        f"--jitter-us={link.jitter_us}",
        f"--loss={link.loss}",
    ]
    if link.beyond_plain_loss:
        options += [f"--loss-burst={link.loss_burst}", f"--duplicate={link.duplicate}"]
        options += [f"--reorder={link.reorder}", f"--reorder-delay-us={link.reorder_delay_us}"]
        options += ["--middlebox"] * bool(link.blocks)
    return options + ([f"--rate-bps={link.rate_bps}"] if link.rate_bps else [])


def query_lines(queries: list[Query]) -> str:
    return "".join(f"{query.as_text()} {'' if query.at_us is None else query.at_us}\n" for query in queries)


def write_queries(path: Path, queries: list[Query]) -> None:
    path.write_text(query_lines(queries))
