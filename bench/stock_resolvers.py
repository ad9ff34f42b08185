"""Whether pqlab's resolver, with a stock resolver's timers, is as quick as that resolver: mean latency, side by side."""

import argparse
import itertools
import sys
import tempfile
from pathlib import Path
from string import Template

from processes import run_pqlab

from pqlab.analysis.figures import Figures
from pqlab.analysis.stopping import reach_of
from pqlab.client import open_data

ALLOWED, WIDEST_INTERVAL = 0.15, 0.10
# By load: loss, queries, their rate, and `--jobs`. Slow ones that only wait do so together.
LOADS = {
    "0%, one at a time": ("0%", 50, "null", 12),
    "0%, 200 a second": ("0%", 1000, "200", 8),
    "5%, one at a time": ("5%", 700, "null", 40),
    "5%, 200 a second": ("5%", 3000, "200", 8),
}
EXPERIMENT = Template("""
name: stock-resolvers
repetitions: 5
precision: {metric: latency_mean_ms, within: 10%, max_repetitions: 60}
settings:
  algorithm: ecdsa-p256
  link: {loss: $loss}
  # The means are of timers, so a few milliseconds do not disturb them.
  measurement: {tolerance: 20ms}
  # Each name is asked for once.
  workload: {cache: $cache, queries: $queries, names: $queries, queries_per_second: $rate}
cases:
  signed-with:
    ECDSA: {}
    hybrid: {zones.leaf.hybrid: ml-dsa-44}
  program:
    # Unbound sends no reply that took it over 1,900 ms (`discard-timeout`), and BIND none after 10 s.
    unbound: {resolver: unbound, workload.timeout: 1920ms}
    like unbound: {delivery: tcp-fallback-reuse, transport.timers: unbound, workload.timeout: 1920ms}
    bind: {resolver: bind, workload.timeout: 10s}
    like bind: {delivery: tcp-fallback, transport.timers: bind, workload.timeout: 10s}
""")


def reach(figures: Figures | None) -> float:
    found = reach_of("latency_mean_ms", figures) if figures else None
    return float("inf") if found is None else found


def measure(load: str) -> dict[tuple[str, ...], Figures | None]:
    loss, queries, rate, jobs = LOADS[load]
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        # At a rate, a packet lost while the keys are fetched holds up hundreds of queries.
        cache = "natural" if rate == "null" else "warm"
        text = EXPERIMENT.substitute(loss=loss, queries=queries, rate=rate, cache=cache)
        (folder / "e.yaml").write_text(text)
        run_pqlab(folder, "run", "e.yaml", "--out=out", "--no-charts", f"--jobs={jobs}", cells_may_fail=True)
        with open_data(folder / "data") as lab:
            return {tuple(cell.labels.values()): cell.figures for cell in lab.run(lab.runs()[0].id).cells}


def shown(figures: Figures | None) -> str:
    if not figures:
        return f"{'no figure':>31}"
    mean, failed = figures.metrics["latency_mean_ms"], figures.metrics["unanswered_share"]
    return f"{mean.value or 0:12.1f} ±{reach(figures):5.1%}{failed.value or 0:8.2%}{figures.repetitions:4}"


def compare(load: str) -> int:
    """Prints its rows, and counts those that miss."""
    cells, missed = measure(load), 0
    for answers, program in itertools.product(("ECDSA", "hybrid"), ("unbound", "bind")):
        pair = cells[answers, program], cells[answers, f"like {program}"]
        stock, ours = (each.metrics["latency_mean_ms"] if each else None for each in pair)
        ratio = ours.value / stock.value if ours and ours.value and stock and stock.value else float("nan")
        holds = abs(ratio - 1) <= ALLOWED and max(map(reach, pair)) <= WIDEST_INTERVAL
        missed += not holds
        figures = "".join(map(shown, pair))
        print(
            f"{load:19}{answers:9}{program:9}{figures}{ratio:7.2f}{'' if holds else '  missed'}", flush=True
        )
    return missed


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--load", action="append", choices=LOADS, help="by default, all")
    loads = parser.parse_args().load or LOADS
    columns = "".join(f"{side + ', ms':>19}{'failed':>8}{'n':>4}" for side in ("stock", "ours"))
    print(f"{'load':19}{'answers':9}{'resolver':9}{columns}{'ratio':>7}")
    missed = sum(map(compare, loads))
    print(f"The target is within {ALLOWED:.0%}, with intervals of at most ±{WIDEST_INTERVAL:.0%}.")
    return int(missed > 0)


if __name__ == "__main__":
    sys.exit(main())
