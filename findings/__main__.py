"""Runs the experiments that are named and keeps their figures. Then writes every table and chart from those kept."""

import argparse
import re
import sys

from findings import chart, stored
from findings.experiments import EXPERIMENTS, ROOT
from findings.tables import TABLES

PAGES = ("docs/explanation/findings.md", "README.md")
_PLACE = re.compile(r"(<!-- findings: (\w+) -->\n).*?(<!-- end -->)", re.DOTALL)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m findings", description=__doc__)
    parser.add_argument("--run", nargs="*", choices=["all", *EXPERIMENTS], default=[])
    parser.add_argument("--check", action="store_true", help="only fail if a table is stale")
    given = parser.parse_args()
    for name in EXPERIMENTS if "all" in given.run else given.run:
        stored.measure(name)
        stored.keep(name)
    for page in PAGES:
        found = (ROOT / page).read_text()
        wanted = _PLACE.sub(lambda place: f"{place[1]}\n{TABLES[place[2]]()}\n\n{place[3]}", found)
        if not given.check:
            (ROOT / page).write_text(wanted)
        elif found != wanted:
            sys.exit(f"{page} is stale; run make findings")
    if not given.check:
        (ROOT / "docs" / chart.IMAGE).write_bytes(chart.png())


main()
