"""How long a testbed takes to set up and tear down on the test cluster, alone and ten at once.

scripts/kubernetes/with-cluster.sh --prebuilt build/venv/bin/python bench/kubernetes_testbeds.py
"""

import asyncio
import os
import statistics
import sys
import tempfile
import time
from pathlib import Path

from pqlab.backends.kubernetes.backend import KubernetesBackend
from pqlab.kinds.registry import load_experiment
from pqlab.runner.run import check_inputs
from pqlab.system.tasks import together
from pqlab.testbed.blueprint import Blueprint
from pqlab.testbed.compile import compile_plan
from pqlab.testbed.driver import Driver
from pqlab.zones.cache import ZoneCache
from pqlab.zones.hierarchy import build_hierarchy

ALLOWED_S = 20
ROUNDS = 3
AT_ONCE = 10


async def cycle(backend: KubernetesBackend, blueprints: list[Blueprint]) -> tuple[float, float]:
    """Seconds until all are ready, and then until all are gone."""
    began = time.monotonic()
    testbeds = [
        Driver(compile_plan(blueprint), backend, Path(tempfile.mkdtemp(dir=blueprint.folder)))
        for blueprint in blueprints
    ]
    try:
        await together(*(testbed.start() for testbed in testbeds))
    finally:
        ready = time.monotonic()
        await together(*(testbed.close() for testbed in testbeds))
    return ready - began, time.monotonic() - ready


async def measure(backend: KubernetesBackend, folder: Path) -> float:
    (folder / "bench.yaml").write_text(f"name: testbeds\nrepetitions: {AT_ONCE}\n")
    experiment = load_experiment(folder / "bench.yaml")
    inputs = await check_inputs(experiment)
    zones = await build_hierarchy(experiment.cells[0].settings, inputs, ZoneCache(folder / "zones"))
    blueprints = [Blueprint(trial, zones, folder) for trial in experiment.trials()]

    print(f"{'testbeds':>8}{'set-up s':>10}{'teardown s':>12}{'load':>7}")
    totals_s = []
    for count in [1] * ROUNDS + [AT_ONCE]:
        load = os.getloadavg()[0]
        up_s, down_s = await cycle(backend, blueprints[:count])
        print(f"{count:8}{up_s:10.1f}{down_s:12.1f}{load:7.1f}", flush=True)
        totals_s.append(up_s + down_s)
    return statistics.median(totals_s[:ROUNDS])


def main() -> int:
    if not os.getenv("PQLAB_TEST_CLUSTER"):
        print("SKIPPED: this needs the test cluster; scripts/kubernetes/cluster.sh says how to use it.")
        return 0
    backend = KubernetesBackend()
    backend.check()
    with tempfile.TemporaryDirectory() as folder:
        median_s = asyncio.run(measure(backend, Path(folder)))
    print(f"One testbed comes and goes in {median_s:.1f} s at the median; the target is {ALLOWED_S} s.")
    return int(median_s > ALLOWED_S)


if __name__ == "__main__":
    sys.exit(main())
