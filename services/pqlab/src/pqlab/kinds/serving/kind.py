"""What the loader, the runner and the reports ask of `kind: serving`."""

import re
from collections.abc import Iterator, Sequence

from pqlab.analysis.factors import cell_label
from pqlab.analysis.headline import Criterion, answer, sentences, span
from pqlab.analysis.standings import MeasuredCell
from pqlab.analysis.statistics import show_figure
from pqlab.experiment.conflict import Conflict
from pqlab.experiment.model import Experiment
from pqlab.kinds.job import Job, Result
from pqlab.kinds.serving import report, trial
from pqlab.kinds.serving.settings import READINGS, WORDS, ServingSettings
from pqlab.kinds.sizes.queried import QueriedZoneKind
from pqlab.programs.program import AnyProgram
from pqlab.testbed.backend import Backend
from pqlab.zones.inputs import Inputs

# For the forecast alone: a testbed's start, and a TLD's file per name and per signature.
_START_S, _PEAK_S, _BYTES_PER_NAME, _BYTES_PER_SIGNATURE, _SIGNED_BYTES_PER_S = 1.5, 1.5, 170, 120, 50e6
# What an operator chooses. The zone, the queries and their rate are conditions.
_CHOICES = re.compile(r"algorithm|ksk_algorithm|hybrid|denial|keys|server|max_udp_size|answers\..*")
_CPU = Criterion(READINGS["cpu_per_query_us"], "cheapest", "{} of CPU a query", "the CPU per query")


class Serving(QueriedZoneKind[ServingSettings]):
    id = "serving"
    label = "Serving"
    summary = (
        "Loads a name server with a zone's queries, and measures CPU, memory, connections and bandwidth."
    )
    settings = ServingSettings
    words = WORDS
    readings = READINGS
    key_metrics = ("cpu_per_query_us", "bandwidth_mbit_s", "tcp_share", "memory_bytes", "answered_share")
    estimate_note = "A rough estimate from the zone's size and the duration, without waiting for other runs."
    measures_cpu = True
    report = staticmethod(report.report)

    def mistakes(self, settings: ServingSettings) -> Iterator[Conflict]:
        yield from super().mistakes(settings)
        yield from settings.mistakes()

    def unsupported(self, settings: ServingSettings, backend: Backend | None = None) -> str | None:
        return super().unsupported(settings) or trial.unsupported(settings, backend)

    def programs(self, settings: ServingSettings) -> list[AnyProgram]:
        return [settings.program]

    def seconds(self, settings: ServingSettings, inputs: Inputs, jobs: int, trials: int) -> float:
        zone_bytes = settings.zone.rough_bytes()
        if settings.sample:
            zone_bytes = min(zone_bytes, 2 * settings.sample * _BYTES_PER_NAME)
        signing = map(settings.catalogue.algorithm, filter(None, (settings.algorithm, settings.hybrid)))
        signed_bytes = zone_bytes * (
            1 + sum(row.lone_signature_bytes for row in signing) / _BYTES_PER_SIGNATURE
        )
        peak_s = _PEAK_S if settings.find_highest_rate else 0
        return _START_S + signed_bytes / _SIGNED_BYTES_PER_S + settings.duration_us / 1e6 + peak_s

    def check_machine(
        self, experiment: Experiment[ServingSettings], backend: Backend, shaper: str | None
    ) -> Backend:
        return trial.check_machine([cell.settings for cell in experiment.cells], backend, shaper)

    async def measure(self, job: Job) -> list[Result]:
        """In a testbed, so the workspace is not started."""
        [one], run = job.trials, job.run
        run.cache.drop_expired()
        return [await trial.serve(run, one.cell.settings, run.folder(one), one.seed, job.report_phase)]

    def headline(self, cells: Sequence[MeasuredCell]) -> str | None:
        """Losing queries saves bytes, so a cell that did is left out."""
        whole = [cell for cell in cells if cell.value("answered_share") == 1]
        clauses = []
        if whole:
            clauses += answer(whole, _CHOICES, [_CPU])
            clauses += filter(None, [span(whole, READINGS["bandwidth_mbit_s"], "the bandwidth")])
        if lossy := [cell for cell in cells if cell not in whole]:
            worst = min(lossy, key=lambda cell: cell.value("answered_share") or 0)
            lost = show_figure(100 * (1 - (worst.value("answered_share") or 0)))
            where = f"queries failed in {len(lossy):,} of {len(cells):,} cells"
            clauses.append(f"{where}, up to {lost}% of them ({cell_label(worst.labels, ', ')})")
        return sentences(clauses)
