"""Gives a stock resolver's trial the exchange log that pqlab's own resolver and sidecar would write.

A stock resolver does not say which client query an exchange serves. Queries are asked one at a time, so it is the
one that was sent last.
"""

import json
import math
from bisect import bisect_right

from pqlab.experiment.levels import plan_zones
from pqlab.experiment.settings import Settings
from pqlab.measure.observed import Observer, Server
from pqlab.measure.records import EXCHANGE, Observations


def write_exchange_log(observations: Observations, settings: Settings) -> None:
    answers, log = observations.answers(), observations.folder / "exchanges.jsonl"
    plans = {str(plan.level): plan for plan in plan_zones(settings)}

    def cause_at(time_ns: int) -> str:
        index = bisect_right(answers, time_ns, key=lambda answer: answer.sent_ns)
        return answers[index - 1].cause if index else "priming"

    if settings.has_resolver_sidecar:
        exchanges = []
        for record in map(json.loads, log.read_text().splitlines()):
            zone = plans[observations.link_of_host[record["host"]]].origin
            exchanges.append(
                EXCHANGE.validate_python(record | {"cause": cause_at(record["started_ns"]), "zone": zone})
            )
    else:
        servers = {
            link: Server(host, plans[link].origin, plans[link].delivery)
            for host, link in observations.link_of_host.items()
        }
        observer = Observer(settings.resolver, servers, settings.max_udp_size, cause_at)
        exchanges = observer.exchanges(observations.packets())
    client = settings.link_to("client")
    way_back_ns = (client.delay_us - client.jitter_us) * 1000
    answered_ns = {
        answer.cause: answer.sent_ns + answer.latency_ms * 1e6 - way_back_ns
        for answer in answers
        if answer.latency_ms is not None
    }
    for exchange in exchanges:
        exchange.background = exchange.finished_ns > answered_ns.get(exchange.cause, math.inf)
    log.write_bytes(b"".join(EXCHANGE.dump_json(exchange) + b"\n" for exchange in exchanges))
