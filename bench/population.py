"""How long a local testbed of 200 name servers takes to set up, and what a query then costs in it."""

import argparse
import asyncio
import json
import os
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

from local_testbeds import Stopwatch
from processes import family

from pqlab.backends.local.backend import LocalBackend
from pqlab.kinds.context import Run
from pqlab.kinds.machine import Machine
from pqlab.kinds.registry import parse_experiment
from pqlab.measure.outcome import Outcome
from pqlab.runner.run import check_inputs, run_trials
from pqlab.zones.cache import ZoneCache

ALLOWED_S = 15
SETUP = ["starting", "calibrating"]


def family_cpu_s(pid: int) -> float:
    """With its descendants, running or waited for."""
    ticks = 0
    for each in family(pid):
        with suppress(OSError):
            ticks += sum(map(int, Path(f"/proc/{each}/stat").read_text().rpartition(")")[2].split()[11:15]))
    return ticks / os.sysconf("SC_CLK_TCK")


class Meter(Stopwatch):
    def __init__(self) -> None:
        super().__init__()
        self.cpu_s: dict[str, float] = {}
        self._cpu_s = family_cpu_s(os.getpid())

    def _begin(self, phase: str) -> None:
        if phase == self._phase:
            return
        now = family_cpu_s(os.getpid())
        self.cpu_s[self._phase] = self.cpu_s.get(self._phase, 0) + now - self._cpu_s
        self._cpu_s = now
        super()._begin(phase)

    def finished(self, outcome: Outcome) -> None:
        super().finished(outcome)
        self.outcome = outcome


async def measure(folder: Path, servers: int, paths: int, tolerance: str) -> Meter:
    settings = {
        "delivery": "qbf-1rtt",
        "leaves": {
            "count": servers,
            "servers": servers,
            "paths": [{"delay": f"{5000 + 40_000 * path // paths}us"} for path in range(paths)],
        },
        "workload": {"cache": "natural", "queries_per_second": 100, "queries": 5 * servers},
        "measurement": {"tolerance": tolerance, "cpu": True},
    }
    experiment = parse_experiment(json.dumps({"settings": settings}), folder / "bench.yaml")
    inputs, meter = await check_inputs(experiment), Meter()
    run = Run(inputs, LocalBackend(), Machine(1), ZoneCache(folder / "zones"), folder / "trials", meter)
    await run_trials(run, experiment.trials())
    return meter


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--servers", type=int, default=200)
    parser.add_argument("--paths", type=int, default=8, help="each is calibrated")
    parser.add_argument("--tolerance", default="1s", help="a trial that is run again counts twice")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        meter = asyncio.run(measure(Path(folder), args.servers, args.paths, args.tolerance))
    print(f"{'phase':12}{'seconds':>9}{'CPU s':>9}")
    for phase, seconds in meter.seconds.items():
        # Nobody waits for the processes that end with their namespace, so their account is lost.
        print(f"{phase:12}{seconds:9.2f}" + ("" if phase == "ending" else f"{meter.cpu_s[phase]:9.2f}"))
    readings, shaper = meter.outcome.readings, meter.outcome.evidence["processes"]["shaper"]
    print(
        f"The shaper ran {shaper['lateness_p50_us']} us late at p50, and {shaper['lateness_p99_us']} us at p99."
    )
    print(f"An answer took {readings['total_cpu_ms']:.2f} ms of CPU.")
    setup_s = sum(meter.seconds[phase] for phase in SETUP)
    print(f"Starting and calibrating took {setup_s:.1f} s; the target is {ALLOWED_S} s.")
    return int(setup_s >= ALLOWED_S)


if __name__ == "__main__":
    sys.exit(main())
