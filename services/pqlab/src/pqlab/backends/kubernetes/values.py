"""A blueprint as the chart's values, and the files that its pods are sent."""

import tempfile
from dataclasses import replace
from pathlib import Path
from typing import Any

from pqlab.backends import processes
from pqlab.backends.contract import Blueprint
from pqlab.backends.kubernetes.release import RESOLVER, Files
from pqlab.backends.processes import BEHIND_SIDECAR
from pqlab.experiment.settings import Link, Settings
from pqlab.servers import SERVERS
from pqlab.servers.base import ZONE_FILE
from pqlab.zones.hierarchy import ServedZone

# The names and addresses that the chart's templates use.
CONTROL, LINK = "control.sock", "link.sock"
_METRICS_PORT = 9153
# Prometheus takes up to 10 s to find a new pod, and then scrapes it twice.
CLIENT_METRICS = [f"--metrics=0.0.0.0:{_METRICS_PORT}", "--linger-ms=15000"]
_WEB_ROOT = "web"
_KEM_KEY = Path("kem.private")
_ALONE = ("0.0.0.0", 53)


def client_roles(settings: Settings) -> list[str]:
    return ["client", *(f"client-{index}" for index in range(1, settings.workload.clients))]


def server_port(settings: Settings) -> int:
    return (BEHIND_SIDECAR if settings.server_sidecar else _ALONE)[1]


def link_values(link: Link, seed: int) -> dict[str, object]:
    builtin = {"builtin": processes.shaper_extras(link)} if link.beyond_plain_loss else {}
    return {
        **builtin,
        "delayUs": link.delay_us,
        "jitterUs": link.jitter_us,
        "rateBps": link.rate_bps,
        "loss": link.loss,
        "mtu": link.mtu,
        "seed": seed,
    }


def _labels(blueprint: Blueprint) -> dict[str, str]:
    """charts/pqlab has Prometheus put them on the pods' series."""
    trial, leaf = blueprint.trial, blueprint.zones[-1].plan
    labels = {
        "run": blueprint.run_id,
        "trial": trial.number,
        "cell": trial.cell.number,
        "algorithm": leaf.algorithm,
        "delivery": leaf.delivery,
    }
    return {f"pqlab/{name}": str(value) for name, value in labels.items() if value is not None}


def plan_release(
    blueprint: Blueprint, shaper: str, *, metrics: bool
) -> tuple[dict[str, Any], dict[str, Files]]:
    settings, root = blueprint.settings, blueprint.zones[0]
    files: dict[str, Files] = {role: {} for role in client_roles(settings)}
    files[RESOLVER] = {"anchor": root.signed.ds + "\n"}
    zones: dict[str, object] = {"tld": None}
    for zone in blueprint.zones:
        zones[zone.plan.level], files[zone.plan.level] = _server(settings, zone, metrics)
    hosts = {zone.plan.level: f"@{zone.plan.level}@:53" for zone in blueprint.zones}
    sidecar = processes.resolver_sidecar_config(blueprint, hosts) | {"exchange_log": "exchanges.jsonl"}
    values = {
        "runner": {
            "enabled": True,
            "preflight": False,
            "rootAddress": root.addresses[0],
            "quietUs": processes.quiet_us(blueprint, sees_in_flight=shaper == "builtin"),
        },
        "labels": _labels(blueprint),
        "algorithmNumbers": settings.algorithm_numbers,
        "serverSidecar": settings.server_sidecar,
        "sigTag": settings.sig_tag,
        "zones": zones,
        "resolverSidecar": {key: value for key, value in sidecar.items() if value is not None},
        "clients": settings.workload.clients,
        "shaper": shaper,
        "chaos": {"enabled": False},
        "links": {
            name: link_values(link, blueprint.link_seed(name)) for name, link in blueprint.links.items()
        },
        "tcp": {
            "congestionControl": settings.tcp.congestion_control,
            "initialWindow": settings.tcp.initial_window,
            "mss": settings.tcp.mss or 0,
        },
        "pcap": settings.measurement.pcap,
    }
    return values, files


def _key_files(name: Path, private: Path) -> dict[str, Path]:
    return {str(name): private, str(name.with_suffix(".key")): private.with_suffix(".key")}


def _server(settings: Settings, zone: ServedZone, metrics: bool) -> tuple[dict[str, object], Files]:
    files: dict[str, Path | str] = {ZONE_FILE: zone.signed.file}
    address, port = BEHIND_SIDECAR if settings.server_sidecar else _ALONE
    with tempfile.TemporaryDirectory(prefix="pqlab-") as folder:
        spec = processes.server_spec(settings, zone, address, port, Path(folder))
        spec = replace(spec, metrics_port=_METRICS_PORT if metrics else None)
        command = SERVERS[settings.server].configure_for_image(spec)
        files |= {path.name: path.read_text() for path in spec.work_dir.iterdir()}
    if key := zone.signed.kem_key:
        files |= _key_files(_KEM_KEY, key)
        zone = replace(zone, signed=replace(zone.signed, kem_key=_KEM_KEY))
    files |= {f"{_WEB_ROOT}/{file.name}": file for root in zone.web_roots for file in root.iterdir()}
    if zone.plan.signs_online:
        in_pod = {Path(f"online-{index}.private"): key for index, key in enumerate(zone.signed.data_keys)}
        for name, key in in_pod.items():
            files |= _key_files(name, key)
        zone = replace(zone, signed=replace(zone.signed, data_keys=tuple(in_pod)))
    values: dict[str, object] = {
        "origin": zone.plan.origin,
        "algorithm": zone.plan.algorithm,
        "delivery": zone.plan.delivery,
        "keyServer": bool(zone.web_roots),
        "serverCommand": command,
        "sidecarArgs": processes.server_sidecar_options(settings, zone),
    }
    return values, files
