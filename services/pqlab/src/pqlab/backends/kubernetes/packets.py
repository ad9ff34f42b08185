"""One packet log from those of the pods."""

import csv
import shutil
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from pqlab.backends.kubernetes import sightings
from pqlab.backends.kubernetes.sightings import Row
from pqlab.testbed.plan import Link


@dataclass(frozen=True)
class Views:
    links: Sequence[Link]
    # Both by host.
    logs: Mapping[str, Path]
    nodes: Mapping[str, str]
    # When the last query had ended.
    ended_ns: int
    tolerance_us: int

    def write(self, target: Path, *, observed: bool) -> None:
        """A shaper's log has each of its packets once. An observer's has only one end's view of them."""
        with next(iter(self.logs.values())).open() as lines:
            columns = [column for column in next(csv.reader(lines)) if column != "digest"]
        with target.open("w", newline="") as file:
            writer = csv.DictWriter(file, columns, extrasaction="ignore", lineterminator="\n")
            writer.writeheader()
            writer.writerows(self._joined() if observed else [])
            for log in self.logs.values():
                if not observed:
                    with log.open() as lines:
                        lines.readline()
                        shutil.copyfileobj(lines, file)
                log.unlink()

    def _joined(self) -> Iterator[Row]:
        seen: defaultdict[tuple[str, str], list[Row]] = defaultdict(list)
        for host, log in self.logs.items():
            with log.open(newline="") as file:
                for row in csv.DictReader(file):
                    seen[row["link"], host].append(row)
        for link in self.links:
            one_clock = self.nodes[link.near] == self.nodes[link.far]
            ends = seen.pop((link.name, link.near), []), seen.pop((link.name, link.far), [])
            rows = sightings.join(link, *ends, one_clock=one_clock, ended_ns=self.ended_ns)
            sightings.check(link.name, rows, link.impairment, slack_us=0 if one_clock else self.tolerance_us)
            yield from rows
