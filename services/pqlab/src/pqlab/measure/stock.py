"""Gives a stock resolver's trial the exchange log that pqlab's own resolver and sidecar would write.

A stock resolver does not say which client query an exchange serves, so that is worked out from names and times.
"""

import json
import math
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NoReturn

import dns.name

from pqlab.experiment.levels import leaf_of, plan_leaves
from pqlab.experiment.population import plan_hosts
from pqlab.experiment.settings import Settings
from pqlab.measure.observed import Observer, Server
from pqlab.measure.records import EXCHANGE, PRIMING, Answer, Exchange, Observations, Restart
from pqlab.system.errors import PqlabError


class Causes:
    """One at a time, an exchange serves the query that was sent last. At a rate, it serves the oldest waiting query
    that can need it: one with its very question, or else one for a name below its name, or below the nearest above.

    What a resolver asks as it restarts serves the next query, unless it is being primed.
    """

    def __init__(self, answers: list[Answer], settings: Settings, restarts: Sequence[Restart] = ()) -> None:
        self._restarts = restarts
        self._answers, self._is_open_loop = answers, settings.workload.open_loop
        client = settings.link_to("client")
        self._way_ns = (client.delay_us - client.jitter_us) * 1000
        # By question or name: the queries, each with the latest time at which it or an earlier one was answered.
        self._waiting: defaultdict[object, list[tuple[float, Answer]]] = defaultdict(list)
        for answer in answers if self._is_open_loop else []:
            ended_ns = min(self.answered_ns(answer), answer.sent_ns + settings.workload.timeout_us * 1000)
            for queries in (self._waiting[key] for key in _keys(answer.name, answer.type)):
                queries.append((max(ended_ns, queries[-1][0]) if queries else ended_ns, answer))

    def answered_ns(self, answer: Answer) -> float:
        """By the resolver."""
        return (
            math.inf if answer.latency_ms is None else answer.sent_ns + answer.latency_ms * 1e6 - self._way_ns
        )

    def of(self, name: str, type_: str, time_ns: int) -> str:
        for depth, key in enumerate(_keys(name, type_) if self._is_open_loop and name else ()):
            queries = self._waiting.get(key, [])
            arrived = bisect_right(queries, time_ns - self._way_ns, key=lambda each: each[1].sent_ns)
            oldest = bisect_left(queries, float(time_ns), key=lambda each: each[0])
            # A resolver goes on with a question after its client has given up.
            if oldest < arrived or (arrived and depth == 0):
                return queries[min(oldest, arrived - 1)][1].cause
        sent = bisect_right(self._answers, time_ns, key=lambda answer: answer.sent_ns)
        restarted = bisect_right(self._restarts, time_ns, key=lambda restart: restart.began_ns)
        if restarted and (
            not sent or self._restarts[restarted - 1].began_ns > self._answers[sent - 1].sent_ns
        ):
            is_for_none = self._restarts[restarted - 1].primes or sent == len(self._answers)
            return PRIMING if is_for_none else self._answers[sent].cause
        return self._answers[sent - 1].cause if sent else PRIMING


def _keys(name: str, type_: str) -> Iterator[object]:
    labels = dns.name.from_text(name.lower()).labels
    yield labels, type_
    yield from (labels[depth:] for depth in range(len(labels)))


def write_exchange_log(observations: Observations, settings: Settings) -> None:
    answers, log = observations.answers(), observations.folder / "exchanges.jsonl"
    plans = {host.name: host.zone for host in plan_hosts(settings)}
    causes = Causes(answers, settings, observations.restarts)
    if settings.has_resolver_sidecar:
        exchanges = []
        for record in map(json.loads, log.read_text().splitlines()):
            host = observations.host_of_proxy.get(record["host"], record["host"])
            zone = plans[observations.link_of_host[host]].origin
            cause = causes.of(record["name"], record["type"], record["started_ns"])
            exchanges.append(EXCHANGE.validate_python(record | {"cause": cause, "zone": zone}))
    else:
        servers = {
            link: Server(host, plans[link].origin, plans[link].delivery)
            for host, link in observations.link_of_host.items()
        }
        observer = Observer(settings.resolver, servers, settings.max_udp_size, causes.of)
        exchanges = observer.exchanges(observations.packets())
    answered_ns = {answer.cause: causes.answered_ns(answer) for answer in answers}
    sent_ns = {answer.cause: answer.sent_ns for answer in answers}
    leaves = {leaf.origin for leaf in plan_leaves(settings)}
    for exchange in exchanges:
        if exchange.zone in leaves:
            exchange.zone = leaf_of(exchange.name, "", leaves) or exchange.zone
        is_early = exchange.finished_ns < sent_ns.get(exchange.cause, 0)
        exchange.background = is_early or exchange.finished_ns > answered_ns.get(exchange.cause, math.inf)
    if not settings.workload.open_loop and settings.workload.cache != "natural":
        _check_forgetting(answers, exchanges, settings)
    log.write_bytes(b"".join(EXCHANGE.dump_json(exchange) + b"\n" for exchange in exchanges))


def _check_forgetting(answers: list[Answer], exchanges: list[Exchange], settings: Settings) -> None:
    """Or a cache hit would pass for a look-up, and a warm look-up for a cold one.

    A question that needed a name server once must need one again. So must each of a generated zone's own records.
    """
    workload, needed = settings.workload, set[tuple[str, str]]()
    are_generated = not (workload.may_be_denied or settings.zones.leaf.file)
    looked_up = {each.cause for each in exchanges if not each.background}
    from_the_root = {each.cause for each in exchanges if each.zone == "."}
    for answer in (each for each in answers if each.security in ("secure", "insecure")):
        question = answer.name.lower(), answer.type
        if answer.cause not in looked_up and (question in needed or are_generated):
            _refuse(settings.resolver, answer, "from its cache")
        if answer.cause in looked_up:
            needed.add(question)
            if workload.cache == "cold" and answer.cause not in from_the_root:
                _refuse(settings.resolver, answer, "without asking the root")


def _refuse(resolver: str, answer: Answer, how: str) -> NoReturn:
    raise PqlabError(
        f"{resolver} answered {answer.name} {answer.type} {how}, after it was told to forget; "
        "mend the control in its file, or remove that so that it is restarted"
    )
