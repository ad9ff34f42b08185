"""Where a local trial with the default settings spends its time, once its zones are cached."""

import asyncio
import statistics
import sys
import tempfile
import time
from pathlib import Path

from pqlab.backends.local.backend import LocalBackend
from pqlab.experiment.model import Trial
from pqlab.kinds.context import Run
from pqlab.kinds.machine import Machine
from pqlab.kinds.registry import load_experiment
from pqlab.measure.outcome import Outcome, Status
from pqlab.runner.run import check_inputs, run_trials
from pqlab.zones.cache import ZoneCache

ALLOWED_S = 1
ROUNDS = 7
# By the runner's own phases. The last query's answer begins `ending`: stopping, analysing and removing.
OVERHEAD = ["signing", "starting", "calibrating", "ending"]
# These wait for the links, for as long as the experiment's delays and queries take.
QUERIES = ["priming", "measuring"]


class Stopwatch:
    def __init__(self) -> None:
        self.seconds: dict[str, float] = {}
        self._phase, self._since = OVERHEAD[0], time.monotonic()

    def _begin(self, phase: str) -> None:
        now = time.monotonic()
        self.seconds[self._phase] = self.seconds.get(self._phase, 0) + now - self._since
        self._phase, self._since = phase, now

    def progress(self, trial: Trial, phase: str, done: int, total: int) -> None:
        self._begin("ending" if total and done == total else phase)

    def finished(self, outcome: Outcome) -> None:
        self._begin("")
        if outcome.status is not Status.OK:
            sys.exit(f"the trial is {outcome.status}: {outcome.reason}")


async def measure(folder: Path) -> list[dict[str, float]]:
    # Tolerant, since a trial that is run again would count twice.
    (folder / "bench.yaml").write_text("settings: {measurement: {tolerance: 1s}}\n")
    experiment = load_experiment(folder / "bench.yaml")
    inputs, cache, rounds = await check_inputs(experiment), ZoneCache(folder / "zones"), []
    for number in range(1 + ROUNDS):
        watch = Stopwatch()
        run = Run(inputs, LocalBackend(), Machine(1), cache, folder / str(number), watch)
        await run_trials(run, experiment.trials())
        rounds.append(watch.seconds)
    # The first signed the zones.
    return rounds[1:]


def main() -> int:
    with tempfile.TemporaryDirectory() as folder:
        rounds = asyncio.run(measure(Path(folder)))
    print(f"{'phase':12}{'median s':>9}{'slowest':>9}")
    for phase in OVERHEAD + QUERIES:
        times = [each[phase] for each in rounds]
        print(f"{phase:12}{statistics.median(times):9.3f}{max(times):9.3f}")
    median_s = statistics.median(sum(each[phase] for phase in OVERHEAD) for each in rounds)
    print(f"All but the queries take {median_s:.2f} s at the median; the target is {ALLOWED_S} s.")
    return int(median_s >= ALLOWED_S)


if __name__ == "__main__":
    sys.exit(main())
