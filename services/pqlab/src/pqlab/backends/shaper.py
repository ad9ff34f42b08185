"""`pqdns link`, which impairs and records the links that it is given."""

import json
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from pqlab.system.tasks import together
from pqlab.testbed.agent import Agent
from pqlab.testbed.plan import Impairment, Link, Network, Process

SHAPER, PACKETS, PCAP, SOCKET = "shaper", "packets.csv", "packets.pcap", "link.sock"


def interfaces(network: Network, link: Link) -> tuple[str, str]:
    """Where the shaper reads what the asker sends, and what the server sends."""
    number = network.links.index(link)
    return f"link{number}-a", f"link{number}-s"


def impairment_config(link: Impairment) -> dict[str, object]:
    return dict(link) | {"rate_bps": link.rate_bps or None, "block": link.blocks}


def shaper(
    network: Network, links: Iterable[Link], host: str, more: Mapping[str, object] | None = None
) -> Process:
    """`more` are further keys of its configuration. With `observe`, it impairs nothing."""

    def entry(link: Link) -> dict[str, object]:
        asker, server = interfaces(network, link)
        observes = more and more.get("observe")
        return {
            "name": link.name,
            "asker": {"interface": asker, "address": f"@{link.asker}@"},
            "server": {"interface": server, "address": f"@{link.server}@"},
            "seed": link.seed,
            **(
                {"delay_us": 0, "mtu": link.impairment.mtu}
                if observes
                else impairment_config(link.impairment)
            ),
        }

    config = {
        "packet_log": PACKETS,
        "pcap": PCAP if network.pcap else None,
        "links": list(map(entry, links)),
        "payload_heads": network.logs_payloads,
        "settle": {"socket": SOCKET, "quiet_us": network.reply_us},
        **(more or {}),
    }
    return Process(
        SHAPER, host, ["pqdns", "link", "--config=link.json"], files={"link.json": json.dumps(config)}
    )


async def tell(shapers: Sequence[Agent], until: str, **command: object) -> None:
    await together(
        *(agent.call("tell", name=SHAPER, line=json.dumps(command), until=until) for agent in shapers)
    )


async def stop(shapers: Sequence[Agent]) -> list[Any]:
    """Their closing statistics."""
    return await together(*(agent.call("stop", name=SHAPER) for agent in shapers))
