"""Puts what each pod recorded together, into the files and statistics that a local testbed leaves."""

import csv
import json
import shutil
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pqlab.backends.kubernetes import sightings
from pqlab.backends.kubernetes.release import RESOLVER
from pqlab.backends.kubernetes.sightings import Row
from pqlab.experiment.settings import Link
from pqlab.measure.records import Observations
from pqlab.system.errors import PqlabError

_LATENESS = ("lateness_p50_us", "lateness_p99_us", "lateness_max_us")


@dataclass(frozen=True)
class Gathered:
    """A trial's folder, with each pod's files under pods/ROLE."""

    folder: Path
    links: Mapping[str, Link]
    # Those that had queries to ask.
    clients: list[str]
    nodes: Mapping[str, str]
    taps: list[str]
    # When the last query had ended, by the resolver's clock.
    ended_ns: int
    tolerance_us: int

    def arrange(self) -> None:
        pods = self.folder / "pods"
        (self.folder / "logs").mkdir()
        for log in pods.glob("*/*.log"):
            role, daemon = log.parent.name, log.stem
            log.rename(self.folder / "logs" / (log.name if role == daemon else f"{role}-{log.name}"))
        for name in (f"{RESOLVER}/exchanges.jsonl", f"{RESOLVER}/packets.pcap", "client/priming.jsonl"):
            if (file := pods / name).exists():
                file.rename(self.folder / file.name)
        self._merge_answers()
        if self.taps:
            self._merge_packets()
        shutil.rmtree(pods)

    def _merge_answers(self) -> None:
        with (self.folder / "answers.jsonl").open("w") as merged:
            for turn, role in enumerate(self.clients):
                with (self.folder / "pods" / role / "answers.jsonl").open() as lines:
                    for answer in map(json.loads, lines):
                        answer["index"] = answer["index"] * len(self.clients) + turn
                        merged.write(json.dumps(answer, separators=(",", ":")) + "\n")

    def _rows(self, role: str) -> Iterator[Row]:
        with (self.folder / "pods" / role / "packets.csv").open(newline="") as file:
            yield from csv.DictReader(file)

    def _joined(self) -> Iterator[Row]:
        at_resolver: dict[str, list[Row]] = {name: [] for name in self.links}
        for row in self._rows(RESOLVER):
            at_resolver[row["link"]].append(row)
        for name, link in self.links.items():
            one_clock = self.nodes[name] == self.nodes[RESOLVER]
            ends = at_resolver.pop(name), list(self._rows(name))
            rows = sightings.join(name, *ends, link, one_clock=one_clock, ended_ns=self.ended_ns)
            sightings.check(name, rows, link, slack_us=0 if one_clock else self.tolerance_us)
            yield from rows

    def _merge_packets(self) -> None:
        with (self.folder / "pods" / RESOLVER / "packets.csv").open(newline="") as file:
            columns = [column for column in next(csv.reader(file)) if column != "digest"]
        with (self.folder / "packets.csv").open("w", newline="") as file:
            writer = csv.DictWriter(file, columns, extrasaction="ignore", lineterminator="\n")
            writer.writeheader()
            for row in self._rows(RESOLVER) if self.taps == [RESOLVER] else self._joined():
                # Every client's link counts as `client`.
                writer.writerow(row | {"link": row["link"].partition("-")[0]})


def shaper_stats(taps: list[Any], shaper: str) -> dict[str, Any]:
    """An observer sends nothing, so it is never late. With no tap at all, nothing is known."""
    if shaper == "builtin":
        return dict(taps[0])
    totals = {key: sum(tap[key] for tap in taps) if taps else None for key in ("kernel_drops", "strays")}
    return dict.fromkeys(_LATENESS) | totals


def client_stats(clients: list[Any]) -> dict[str, Any]:
    """Those of the worst."""
    worst = {
        key: max((client[key] for client in clients if client[key] is not None), default=None)
        for key in (*_LATENESS, "slipped_us")
    }
    return worst | {"kernel_drops": sum(client["kernel_drops"] for client in clients)}


def refuse_lossy_tcp(observations: Observations, links: Mapping[str, Link]) -> None:
    """With segmentation offload on, netem loses many segments as one. A fallback only shows afterwards."""
    for exchange in observations.exchanges():
        name = observations.link_of(exchange.host)
        measured = exchange.started_ns >= observations.started_ns
        if name and measured and links[name].loss and any(flow.protocol == "tcp" for flow in exchange.flows):
            raise PqlabError(
                f"TCP crossed the lossy {name} link, which podSecurity: restricted cannot measure"
            )
