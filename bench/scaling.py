"""CPU time and peak memory of `pqlab run` at ten times the names, the queries and the trials.

Start-up costs the same at any size, and would hide what grows. So each is also run at its smallest, and what the
larger runs add to that is compared.

Last comes what a query costs to turn from records into a sample and a trace, in a trial of a million.
"""

import argparse
import os
import resource
import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import yaml
from processes import LOG, family, start_pqlab
from synthetic_records import write_records

from pqlab.experiment.settings import Settings
from pqlab.measure.analyse import analyse

FACTOR, REPEATS = 10, 5
# How far two runs of one size differ: as a share, and at least.
NOISE, NOISE_CPU_S, NOISE_MB = 0.15, 0.1, 5
# For records to become samples. The sample itself is 250 of the bytes.
QUERY_CPU_MS, QUERY_BYTES = 0.1, 500
SAMPLE_EVERY_S = 0.1
QUICK = {"link": {"delay": "1ms"}, "measurement": {"tolerance": "10s"}}


def with_names(count: int) -> dict[str, Any]:
    return {"settings": QUICK | {"algorithm": "ecdsa-p256", "workload": {"names": count, "queries": 20}}}


def with_queries(count: int) -> dict[str, Any]:
    """Each goes upstream, in fragments."""
    workload = {"names": 2000, "queries": count, "queries_per_second": 1000, "cache": "natural"}
    return {"settings": QUICK | {"delivery": "arrf-parallel", "ttl": {"hosts": "1s"}, "workload": workload}}


def with_cells(count: int) -> dict[str, Any]:
    return {"settings": QUICK, "matrix": {"max_udp_size": list(range(1232, 1232 + count))}}


def with_repetitions(count: int) -> dict[str, Any]:
    return {"settings": QUICK, "repetitions": count}


# The experiment of a given size, and the usual size.
PARTS: dict[str, tuple[Callable[[int], dict[str, Any]], int]] = {
    "names": (with_names, 10_000),
    "queries": (with_queries, 5000),
    "cells": (with_cells, 12),
    "repetitions": (with_repetitions, 12),
}


class Cost(NamedTuple):
    cpu_s: float
    peak_mb: float


def _resident_bytes(pid: int) -> int:
    pages = 0
    for each in family(pid):
        with suppress(FileNotFoundError, ProcessLookupError):
            pages += int(Path(f"/proc/{each}/statm").read_text().split()[1])
    return pages * os.sysconf("SC_PAGE_SIZE")


def cost_of(experiment: dict[str, Any]) -> Cost:
    """Of the command and all that it starts, with no zone cached. One trial runs at a time."""
    with tempfile.TemporaryDirectory() as name:
        Path(name, "bench.yaml").write_text(yaml.safe_dump(experiment))
        process, peak_bytes = start_pqlab(Path(name), "run", "bench.yaml", "--out=out", "--jobs=1"), 0
        while not (ended := os.wait4(process.pid, os.WNOHANG))[0]:
            peak_bytes = max(peak_bytes, _resident_bytes(process.pid))
            time.sleep(SAMPLE_EVERY_S)
        _, process.returncode, usage = ended
        if process.returncode:
            sys.exit(Path(name, LOG).read_text())
    # Samples may miss a short peak, of which the kernel knows at least the largest process.
    return Cost(usage.ru_utime + usage.ru_stime, max(peak_bytes, usage.ru_maxrss << 10) / 1e6)


def median_cost_of(experiment: dict[str, Any]) -> Cost:
    """For the smaller runs, whose noise the bound multiplies by FACTOR."""
    return Cost(*map(statistics.median, zip(*(cost_of(experiment) for _ in range(REPEATS)), strict=True)))


def holds(part: str) -> bool:
    experiment, usual = PARTS[part]
    sizes = (1, usual, usual * FACTOR)
    costs = [*(median_cost_of(experiment(size)) for size in sizes[:2]), cost_of(experiment(sizes[2]))]
    work, held = (sizes[2] - 1) / (sizes[1] - 1), []
    for unit, noise, (least, some, most) in zip(
        ("CPU s", "peak MB"), (NOISE_CPU_S, NOISE_MB), zip(*costs, strict=True), strict=True
    ):
        allowed = min(some * FACTOR, least + work * (max(some - least, 0) * (1 + NOISE) + noise))
        held.append(most <= allowed)
        print(f"{part:12}{usual:7}{unit:>9}{least:9.1f}{some:9.1f}{most:9.1f}{allowed:9.1f}", flush=True)
    return all(held)


def analysis_cost(queries: int) -> Cost:
    settings = Settings.model_validate({"workload": {"cache": "natural"}})
    with tempfile.TemporaryDirectory() as name:
        observations, started_s = write_records(Path(name), queries), time.process_time()
        analyse(observations, settings, {"client": settings.link, "leaf": settings.link}, queries, alone=True)
        peak_bytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss << 10
        return Cost(time.process_time() - started_s, peak_bytes / 1e6)


def samples_hold() -> bool:
    few, many = 100_000, 1_000_000
    # A process each, as a peak is never forgotten.
    with ProcessPoolExecutor(1, max_tasks_per_child=1) as pool:
        some, most = pool.map(analysis_cost, (few, many))
    cpu_ms, size = most.cpu_s * 1000 / many, (most.peak_mb - some.peak_mb) * 1e6 / (many - few)
    print(f"samples: a query takes {cpu_ms:.3f} ms of CPU (allowed {QUERY_CPU_MS})", end=" ")
    print(f"and adds {size:.0f} bytes (allowed {QUERY_BYTES})", end="; ")
    print(f"peak {some.peak_mb:.0f} MB at {few:,} queries, {most.peak_mb:.0f} MB at {many:,}")
    return cpu_ms <= QUERY_CPU_MS and size <= QUERY_BYTES


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--part", choices=[*PARTS, "samples"], action="append")
    parts = parser.parse_args().part or [*PARTS, "samples"]
    print(f"{'':12}{'usual':>7}{'':9}{'at 1':>9}{'usual':>9}{f'{FACTOR}×':>9}{'allowed':>9}")
    missed = [part for part in parts if not (holds(part) if part in PARTS else samples_hold())]
    print(f"Over what is allowed: {', '.join(missed)}." if missed else "Nothing grows faster than the work.")
    return int(bool(missed))


if __name__ == "__main__":
    sys.exit(main())
