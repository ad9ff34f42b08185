"""What the loader, the runner and the reports ask of `kind: resolution`."""

import re
from collections.abc import Sequence
from typing import Any

from pqlab.analysis.cells import Subject
from pqlab.analysis.headline import Criterion, answer, security, sentences
from pqlab.analysis.links import has_paths
from pqlab.analysis.metrics import METRICS
from pqlab.analysis.report import Report, ReportedCell
from pqlab.analysis.standings import MeasuredCell
from pqlab.experiment import rules
from pqlab.experiment.levels import plan_leaf, plan_leaves, plan_zones
from pqlab.experiment.model import Experiment, Trial
from pqlab.experiment.population import leaf_links
from pqlab.experiment.population_rules import sampling_warning
from pqlab.experiment.program_rules import programs_of
from pqlab.experiment.settings import Settings
from pqlab.experiment.workload_rules import workload_limits
from pqlab.kinds.base import Kind
from pqlab.kinds.context import Run
from pqlab.kinds.resolution import estimate, traffic_noise
from pqlab.kinds.resolution.comparison_report import comparison_table
from pqlab.kinds.resolution.ladder_report import ladder_report
from pqlab.kinds.resolution.load_report import load_report
from pqlab.kinds.resolution.migration_report import migration_report
from pqlab.kinds.resolution.operations_report import operations_report
from pqlab.kinds.resolution.path_report import path_report
from pqlab.kinds.resolution.ranking_report import ranking_report
from pqlab.kinds.resolution.readings import READINGS
from pqlab.kinds.resolution.survival_report import survival_table
from pqlab.kinds.resolution.trials import TestbedTrials, unsupported
from pqlab.kinds.resolution.words import WORDS
from pqlab.programs.program import Program
from pqlab.testbed.backend import Backend
from pqlab.testbed.checks import installed_check, require_all
from pqlab.testbed.compile import compile_network
from pqlab.zones.hierarchy import read_user_zones
from pqlab.zones.inputs import Inputs
from pqlab.zones.workload import plan_traffic, warn_of_idle_zones

# What an operator chooses. Any other setting, such as a link's loss or the state of the cache, is a condition.
_CHOICES = re.compile(
    r"(zones\.\w+\.)?((ksk_|zsk_)?algorithm|hybrid|combined_key|denial|signing|(key_)?delivery|key_chunk_size|kem)"
    r"|(server|resolver)(_sidecar)?|max_udp_size|sig_tag|(answers|transport|tcp)\..*"
)
_MEDIAN = Criterion(METRICS["latency_p50_ms"], "quickest", "a median latency of {}", "median latency")
_MEAN = Criterion(METRICS["latency_mean_ms"], "quickest", "a mean latency of {}", "mean latency")
_BYTES = Criterion(METRICS["upstream_bytes"], "cheapest", "{} a query", "traffic per query")


class Resolution(Kind[Settings]):
    id = "resolution"
    label = "Resolution"
    summary = "Sends queries through a validating resolver, over an impaired network."
    settings = Settings
    words = WORDS
    readings = READINGS
    sampled = True
    key_metrics = (
        "latency_p50_ms",
        "latency_p95_ms",
        "unanswered_share",
        "upstream_round_trips",
        "upstream_rx_bytes",
    )
    estimate_note = estimate.NOTE
    mistakes = staticmethod(rules.mistakes)
    out_of_range = staticmethod(rules.out_of_range)
    unsupported = staticmethod(unsupported)
    queries = staticmethod(estimate.query_count)
    seconds = staticmethod(estimate.trial_seconds)
    programs = staticmethod(programs_of)
    margins = staticmethod(traffic_noise.margins)

    def subject(self, settings: Settings) -> Subject:
        leaf = plan_leaf(settings)
        delays_us = {link.delay_us for link in (settings.link_to("client"), *leaf_links(settings))}
        return Subject(leaf.algorithm, leaf.delivery, delays_us.pop() / 500 if len(delays_us) == 1 else None)

    def schemes(self, settings: Settings) -> dict[str, Any]:
        catalogue, zones = settings.catalogue, plan_zones(settings)
        signings = dict.fromkeys(zone.signing for zone in (*zones, *plan_leaves(settings)))
        keys = [key for signing in signings for key in signing.own_keys()]
        schemes = {key.algorithm: catalogue.algorithm(key.algorithm).model_dump() for key in keys}
        return schemes | {zone.kem: catalogue.kem(zone.kem).model_dump() for zone in zones if zone.kem}

    async def check_inputs(self, experiment: Experiment[Settings], inputs: Inputs) -> None:
        # No other setting bears on the files.
        cells = [cell.settings for cell in experiment.cells if not next(workload_limits(cell.settings), None)]
        for settings in {(each.zones, each.leaves.count, each.workload): each for each in cells}.values():
            await read_user_zones(settings, inputs)
            warn_of_idle_zones(settings, await plan_traffic(settings, inputs), inputs)
        for settings in cells:
            if file := settings.leaves.paths_file:
                inputs.note_read(file)
                if warning := sampling_warning(settings):
                    inputs.warn(warning)
        inputs.warn_of_other_denials(
            (getattr(each.zones, level).file, each.chain)
            for each in cells
            for level in ("root", "tld", "leaf")
        )

    def check_machine(
        self, experiment: Experiment[Settings], backend: Backend, shaper: str | None
    ) -> Backend:
        backend.check()
        if not backend.platform:
            # A user's program that is missing fails its own trials.
            used = {
                each.id: each for cell in experiment.cells for each in programs_of(cell.settings)
            }.values()
            require_all(
                [
                    installed_check(each)
                    for each in used
                    if isinstance(each, Program) and each.origin.is_shipped
                ]
            )
        measurable = (cell.settings for cell in experiment.cells if not rules.unsupported(cell.settings))
        return backend.for_run(list(map(compile_network, measurable)), shaper)

    async def run(self, run: Run, trials: list[Trial[Settings]]) -> None:
        await TestbedTrials(run).run(trials)

    def report(self, cells: Sequence[ReportedCell]) -> Report:
        parts = [
            ranking_report(cells),
            operations_report(cells),
            load_report(cells),
            migration_report(cells),
            ladder_report(cells),
            path_report(cells),
        ]
        return Report(
            summaries=[comparison_table(cells), survival_table(cells)],
            tables=[table for part in parts for table in part.tables],
            charts=[chart for part in parts for chart in part.charts],
        )

    def headline(self, cells: Sequence[MeasuredCell]) -> str | None:
        # Among many paths, the median is that of the good ones.
        latency = _MEAN if all(has_paths(cell.settings) for cell in cells) else _MEDIAN
        return sentences(answer(cells, _CHOICES, [latency, _BYTES]), security(cells))
