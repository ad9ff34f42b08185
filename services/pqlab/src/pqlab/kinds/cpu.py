"""What a trial that measures CPU must prove: which of liboqs's code ran, and that the cores were its own."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Annotated, Any, Self

from pydantic import Field

from pqlab.analysis.metrics import Measure
from pqlab.backends.cpu import describe_cpu
from pqlab.kinds.job import Job, Unsupported, Unverified
from pqlab.measure.verdict import Disturbed
from pqlab.parsing.quantities import Count, Share, between
from pqlab.parsing.sections import Section, one_of
from pqlab.testbed.workspace import Workspace

_PAPERS_NAMES = {"x86-64-v2": "portable", "x86-64-v3": "avx2"}
# /proc/stat counts in hundredths of a second (USER_HZ), so it says little about a shorter time than this.
_TICKS_PER_S, _SHORTEST_S = 100, 0.25

CpuLevel = Annotated[str, one_of(lambda: ["native", "portable", "avx2"], _PAPERS_NAMES)]
Threads = Annotated[Count, between(1, 1024)]
CPU_WORDS = {
    "cpu_level": (
        "CPU level",
        (
            "Chooses liboqs's portable (x86-64-v2) or AVX2 (x86-64-v3) code; native lets it choose. A "
            "level that the CPU or the algorithm lacks is unsupported. Classical algorithms and HMAC use "
            "the whole CPU at every level."
        ),
    ),
    "measurement.tolerance": (
        "Tolerance",
        (
            "The share of a trial's cores that other processes may take. Above it, the trial runs again, "
            "and is invalid if that is no better. Throttling by a CPU quota is not seen."
        ),
    ),
}
CPU_READINGS = (
    Measure(
        "threads_used",
        "Threads",
        "count",
        lower_is_better=None,
        description="The number of threads that did the work.",
    ),
    Measure(
        "avx2_ran",
        "Trials that ran AVX2 code",
        "share",
        lower_is_better=None,
        description=(
            "1 if liboqs's AVX2 code ran, and 0 if its portable code did. It is empty for an "
            "algorithm that has no CPU levels."
        ),
    ),
    Measure(
        "interference",
        "CPU taken by other processes",
        "share",
        description=(
            "The share of the trial's cores that other processes took. Cores for which the "
            "trial had no thread do not count."
        ),
    ),
)


class CpuMeasurement(Section):
    tolerance: Share = Field("25%")  # type: ignore[assignment]


@dataclass(frozen=True)
class Ticks:
    """Of the cores that the workspace may use."""

    cores: int
    busy: int
    total: int

    @classmethod
    async def now(cls, workspace: Workspace) -> Self:
        return cls.parse(await workspace.read("/proc/self/status"), await workspace.read("/proc/stat"))

    @classmethod
    def parse(cls, status: str, stat: str) -> Self:
        """Time that a hypervisor stole counts as busy. See proc_stat(5) for the columns."""
        mask = re.search(r"^Cpus_allowed:\s*(\S+)", status, re.MULTILINE)
        allowed = int(mask[1].replace(",", ""), 16) if mask else -1
        rows = [
            [int(word) for word in columns.split()[:8]]
            for core, columns in re.findall(r"^cpu(\d+) (.*)", stat, re.MULTILINE)
            if allowed >> int(core) & 1
        ]
        total = sum(map(sum, rows))
        return cls(len(rows), total - sum(row[3] + row[4] for row in rows), total)


def interference(before: Ticks, after: Ticks, own_s: float, threads: int) -> float | None:
    """The share of the trial's cores that others took. Cores that it had no thread for were theirs to use."""
    seconds = (after.total - before.total) / _TICKS_PER_S / max(after.cores, 1)
    if seconds < _SHORTEST_S:
        return None
    others = ((after.busy - before.busy) / _TICKS_PER_S - own_s) / seconds
    used = min(threads, after.cores)
    return min(max(others - (after.cores - used), 0.0) / used, 1.0)


class CpuMonitor:
    """Runs a trial's timed commands."""

    def __init__(self, job: Job, level: str, tolerance: float, has_levels: bool) -> None:
        self._job, self._level, self._tolerance, self._has_levels = job, level, tolerance, has_levels
        self._codes: set[str] = set()
        self._taken: list[float] = []
        self._threads: int | None = None

    @classmethod
    async def of(cls, job: Job, level: str, tolerance: float, ids: Iterable[str]) -> Self:
        """Asks the workspace's own `pqdns`, since a cluster's nodes may differ."""
        catalogue = await job.workspace.call("catalogue")
        if level not in ("native", *catalogue["cpu_levels"]):
            raise Unsupported(f"cpu_level: this CPU cannot run {level} code")
        wanted = set(ids)
        rows = [row for row in catalogue["algorithms"] + catalogue["kems"] if row["id"] in wanted]
        for row in rows:
            # Classical algorithms have no NIST level. They are the baseline of every CPU level.
            if level != "native" and row["level"] and not row["has_cpu_levels"]:
                raise Unsupported(f"cpu_level: liboqs has one implementation of {row['id']}; use native")
        job.evidence["cpu"] = describe_cpu(await job.workspace.read("/proc/cpuinfo"), "")["cpu"] or None
        return cls(job, level, tolerance, any(row["has_cpu_levels"] for row in rows))

    async def call(self, *args: str) -> Any:
        before = await Ticks.now(self._job.workspace)
        report = await self._job.call(*args, f"--cpu-level={self._level}")
        after = await Ticks.now(self._job.workspace)
        self._job.evidence.setdefault("cpu_level", {})[args[0]] = report["cpu_level"]
        self._check_code(args[0], report["cpu_level"]["ran"])
        self._threads = report["threads"]
        taken = interference(before, after, report["seconds"]["cpu"], report["threads"])
        if taken is not None:
            self._taken.append(taken)
            if taken > self._tolerance:
                cause = f"other processes took {taken:.0%} of the CPU during pqdns {args[0]}"
                raise Disturbed(f"{cause}; use a quieter machine, or raise measurement.tolerance, up to 100%")
        return report

    def _check_code(self, command: str, ran: str | None) -> None:
        if self._has_levels and self._level not in ("native", ran):
            raise Unverified(
                f"cpu_level is {self._level}, but pqdns {command} ran {ran or 'no counted'} code"
            )
        if ran:
            self._codes.add(ran)
        self._job.evidence["code"] = "mixed" if len(self._codes) > 1 else next(iter(self._codes), None)

    @property
    def readings(self) -> Mapping[str, float | None]:
        return {
            "threads_used": self._threads,
            "avx2_ran": {"avx2": 1, "portable": 0}.get(self._job.evidence["code"]),
            "interference": max(self._taken, default=None),
        }
