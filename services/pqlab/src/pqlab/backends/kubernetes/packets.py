"""One packet log from those of the pods, once they show that the pod network added nothing to the links."""

import csv
import shutil
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from pqlab.backends.kubernetes import sightings, transit
from pqlab.backends.kubernetes.sightings import Row
from pqlab.measure.columns import Columns
from pqlab.testbed.plan import Link


@dataclass(frozen=True)
class Views:
    links: Sequence[Link]
    # These three by host.
    shaped: Mapping[str, Path]
    observed: Mapping[str, Path]
    nodes: Mapping[str, str]
    # When the last query had ended.
    ended_ns: int
    tolerance_us: int
    queries: int

    def write(self, target: Path) -> dict[str, Any]:
        """Gives each link's lateness. A shaper's log has each of its packets once, and an observer's one end's view."""
        with next(iter(self.observed.values())).open() as lines:
            columns = next(csv.reader(lines))
        with target.open("w", newline="") as file:
            writer = csv.DictWriter(file, columns, lineterminator="\n")
            writer.writeheader()
            writer.writerows([] if self.shaped else self._joined())
            for log in self.shaped.values():
                with log.open() as lines:
                    lines.readline()
                    shutil.copyfileobj(lines, file)
        whole = _read(target)
        figures = {
            link.name: transit.judge(link.name, self._lateness(link, whole), self.tolerance_us, self.queries)
            for link in self.links
        }
        for log in (*self.shaped.values(), *self.observed.values()):
            log.unlink()
        return figures

    def _has_one_clock(self, link: Link) -> bool:
        return self.nodes[link.near] == self.nodes[link.far]

    def _lateness(self, link: Link, whole: pa.Table) -> transit.Lateness:
        ours = _packets_of(link, whole)
        if not self.shaped:
            return transit.beyond_netem(link.impairment, ours)
        far = _packets_of(link, _read(self.observed[link.far]))
        return transit.beyond_shaper(
            link, ours, far, one_clock=self._has_one_clock(link), ended_ns=self.ended_ns
        )

    def _joined(self) -> Iterator[Row]:
        seen: defaultdict[tuple[str, str], list[Row]] = defaultdict(list)
        for host, log in self.observed.items():
            with log.open(newline="") as file:
                for row in csv.DictReader(file):
                    seen[row["link"], host].append(row)
        for link in self.links:
            one_clock = self._has_one_clock(link)
            ends = seen.pop((link.name, link.near), []), seen.pop((link.name, link.far), [])
            rows = sightings.join(link, *ends, one_clock=one_clock, ended_ns=self.ended_ns)
            sightings.check(link.name, rows, link.impairment, slack_us=0 if one_clock else self.tolerance_us)
            yield from rows


def _read(log: Path) -> pa.Table:
    converting = pyarrow.csv.ConvertOptions(
        column_types=transit.COLUMNS, include_columns=list(transit.COLUMNS)
    )
    return pyarrow.csv.read_csv(log, convert_options=converting)


def _packets_of(link: Link, log: pa.Table) -> Columns:
    return Columns(log.filter(pc.field("link") == link.name))
