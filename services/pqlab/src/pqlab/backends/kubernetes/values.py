"""A network as the chart's `plan`."""

from typing import Any

from pqlab.backends.kubernetes.wiring import serves_fast_open
from pqlab.testbed.plan import Network


def driven_values(network: Network, shaper: str) -> dict[str, Any]:
    """For a testbed that pqlab drives, before any chaos."""
    return {
        "plan": plan_values(network),
        "labels": network.labels,
        "shaper": shaper,
        "chaos": {"enabled": False},
    }


def plan_values(network: Network) -> dict[str, Any]:
    hosts = [
        {
            "name": host.name,
            "role": host.role,
            "image": host.image,
            "ports": list(host.ports),
            "metricsPorts": dict(host.metrics_ports),
            "near": host.name in network.near_hosts,
            **({"fastOpen": True} if serves_fast_open(host) else {}),
            **({"guestImages": list(host.guest_images)} if host.guest_images else {}),
        }
        for host in network.hosts
    ]
    links = [
        {
            **{key: getattr(link, key) for key in ("name", "label", "asker", "server")},
            "delayUs": link.impairment.delay_us,
            "jitterUs": link.impairment.jitter_us,
            "rateBps": link.impairment.rate_bps,
            "loss": link.impairment.loss,
        }
        for link in network.links
    ]
    return {"hosts": hosts, "links": links}
