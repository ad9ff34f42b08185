"""Writes the dashboards into the chart. With --check, fails if those there are stale."""

import argparse
import json
import sys
from pathlib import Path

from grafana_foundation_sdk.cog.encoder import JSONEncoder

from grafana import deliveries, health, live_run


def generate() -> dict[str, str]:
    boards = (module.dashboard().build() for module in (live_run, deliveries, health))
    return {
        f"{board.uid}.json": json.dumps(board, cls=JSONEncoder, indent=1, sort_keys=True) + "\n"
        for board in boards
    }


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m grafana", description=__doc__)
    parser.add_argument("--check", action="store_true")
    parser.add_argument("--folder", type=Path, default=Path(__file__).parents[1] / "charts/pqlab/dashboards")
    given = parser.parse_args()
    wanted = generate()
    found = {path.name: path.read_text() for path in given.folder.glob("pqlab-*.json")}
    stale = sorted(name for name in wanted | found if wanted.get(name) != found.get(name))
    if given.check and stale:
        sys.exit(f"{given.folder}: stale: {', '.join(stale)}; run make format")
    for name in stale:
        if name in wanted:
            (given.folder / name).write_text(wanted[name])
        else:
            (given.folder / name).unlink()


main()
