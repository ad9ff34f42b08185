"""A run's progress: a bar on a terminal, a line per trial elsewhere."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn

from pqlab.experiment.model import Trial
from pqlab.measure.outcome import Outcome


class Reporter:
    def __init__(self, bar: Progress, total: int) -> None:
        self._bar = bar
        self._done = 0
        self._total = total
        self._task = bar.add_task("", total=total)
        # By identity, as the trials may be of several runs.
        self._running: dict[int, tuple[str, float]] = {}

    def expect(self, trials: int) -> None:
        """So many more."""
        self._total += trials
        self._bar.update(self._task, total=self._total)

    def warn(self, warning: str) -> None:
        self._print(warning)

    def _print(self, line: str) -> None:
        self._bar.console.print(line, markup=False, highlight=False, emoji=False, soft_wrap=True)

    def progress(self, trial: Trial, phase: str, done: int, total: int) -> None:
        if total:
            self._running[id(trial)] = (phase, done / total)
        self._show(None if total else f"{phase} {trial.cell.settings.algorithm}")

    def finished(self, outcome: Outcome) -> None:
        self._done += 1
        self._running.pop(id(outcome.trial), None)
        self._show(None)
        if self._bar.disable:
            trial = " ".join([str(outcome.trial.number), *outcome.trial.cell.labels.values()])
            line = f"[{self._done}/{self._total}] trial {trial}: {outcome.status}"
            self._print(line)

    def _show(self, activity: str | None) -> None:
        done = self._done
        phases = Counter(phase for phase, _ in self._running.values())
        activity = activity or ", ".join(f"{count} {phase}" for phase, count in phases.items())
        completed = done + sum(share for _, share in self._running.values())
        self._bar.update(
            self._task, completed=completed, description=f"{done}/{self._total} trials  {activity}"
        )


@contextmanager
def reporting(total: int) -> Iterator[Reporter]:
    console = Console(stderr=True)
    columns = (BarColumn(), TimeElapsedColumn(), TextColumn("{task.description}", markup=False))
    # Drawn seldom, as drawing takes CPU from the testbeds.
    bar = Progress(
        *columns, console=console, transient=True, refresh_per_second=2, disable=not console.is_terminal
    )
    with bar:
        yield Reporter(bar, total)
