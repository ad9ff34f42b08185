"""Runs the experiments that are named, keeps their figures, and writes the findings' tables and chart from all that are kept."""

import argparse

from findings import stored
from findings.experiments import EXPERIMENTS


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m findings", description=__doc__)
    parser.add_argument("--run", nargs="*", choices=["all", *EXPERIMENTS], default=[])
    given = parser.parse_args()
    for name in EXPERIMENTS if "all" in given.run else given.run:
        stored.measure(name)
        stored.keep(name)


main()
