"""Reads the kernel's accounts of a testbed's processes, before and after the measured phase."""

import os
import time
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pqlab.measure.usage import Operations, ProcessUsage, Usage
from pqlab.measure.waits import Waits

_CACHE_SIZES = ("cache_entries", "cache_bytes")


@dataclass(frozen=True)
class Reading:
    processes: dict[str, ProcessUsage]
    stolen_s: float
    resolver: Mapping[str, Any] | None
    operations: Operations

    @classmethod
    def take(
        cls, pids: Mapping[str, int], resolver: Mapping[str, Any] | None, operations: Operations
    ) -> "Reading":
        stolen_ticks = Path("/proc/stat").read_text().split(maxsplit=9)[8]
        processes = {name: _account(pid) for name, pid in pids.items()}
        return cls(processes, int(stolen_ticks) / os.sysconf("SC_CLK_TCK"), resolver, operations)

    def since(self, earlier: "Reading", client: Mapping[str, Any], waits: Mapping[str, Waits]) -> Usage:
        """`client` is its closing statistics: it has ended, and so it keeps its own account."""
        processes = {
            name: _less(now, earlier.processes[name], waits.get(name)) for name, now in self.processes.items()
        }
        waited_s = None if client["waited_ns"] is None else client["waited_ns"] / 1e9
        processes["client"] = ProcessUsage(client["cpu_ns"] / 1e9, waited_s, client["memory_bytes"])
        counters = None
        if self.resolver and earlier.resolver:
            counters = {
                key: value if key in _CACHE_SIZES else value - earlier.resolver[key]
                for key, value in self.resolver.items()
                if key != "event"
            }
        operations = {
            name: {
                operation: count - earlier.operations[name][operation] for operation, count in counts.items()
            }
            for name, counts in self.operations.items()
        }
        return Usage(
            client["elapsed_us"] / 1e6, processes, self.stolen_s - earlier.stolen_s, counters, operations
        )


def _less(now: ProcessUsage, then: ProcessUsage, waits: Waits | None) -> ProcessUsage:
    waited_s = waits.waited_ns / 1e9 if waits else None
    return ProcessUsage(now.cpu_s - then.cpu_s, waited_s, now.memory_bytes)


def family(pid: int) -> Iterator[int]:
    yield pid
    for child in _of_threads(pid, "children"):
        for each in child.split():
            yield from family(int(each))


def _of_threads(pid: int, file: str) -> Iterator[str]:
    # The process, or one thread, may end meanwhile.
    with suppress(FileNotFoundError, ProcessLookupError):
        for thread in Path(f"/proc/{pid}/task").iterdir():
            with suppress(FileNotFoundError, ProcessLookupError):
                yield (thread / file).read_text()


def _account(pid: int) -> ProcessUsage:
    members = list(family(pid))
    # The identifier that clock_getcpuclockid(3) gives. /proc's own figure counts in ticks of 10 ms.
    cpu_s = sum(time.clock_gettime((~each << 3) | 2) for each in members)
    pages = sum(int(Path(f"/proc/{each}/statm").read_text().split()[1]) for each in members)
    return ProcessUsage(cpu_s, None, pages * os.sysconf("SC_PAGE_SIZE"))
