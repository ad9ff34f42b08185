"""What the loader, the runner and the reports ask of `kind: assessment`."""

from collections import Counter
from collections.abc import Hashable, Iterator, Mapping, Sequence

from pqlab.analysis.changes import Margins
from pqlab.analysis.figures import Figures
from pqlab.analysis.headline import sentences
from pqlab.analysis.standings import MeasuredCell
from pqlab.experiment.conflict import Conflict
from pqlab.experiment.model import Experiment, Trial
from pqlab.kinds.assessment import handout, report, trials
from pqlab.kinds.assessment.first_page import listed
from pqlab.kinds.assessment.served import serving_settings
from pqlab.kinds.assessment.settings import COMPUTED, NO_SERVER, READINGS, WORDS, AssessmentSettings
from pqlab.kinds.assessment.verdict import Grade, Verdict
from pqlab.kinds.serving import trial as serving
from pqlab.kinds.sizes.queried import QueriedZoneKind
from pqlab.programs.program import AnyProgram
from pqlab.system.errors import InputError, PqlabError
from pqlab.testbed.backend import Backend
from pqlab.zones.inputs import Inputs

# For the forecast alone.
_CASE_S, _BYTES_PER_S = 15, 1e6
_NAMED_CASES = 6


class Assessment(QueriedZoneKind[AssessmentSettings]):
    id = "assessment"
    label = "Assessment"
    summary = (
        "Holds a zone's traffic, signing, transfers and serving against its operator's limits, for a report."
    )
    settings = AssessmentSettings
    words = WORDS
    readings = READINGS
    key_metrics = ("tcp_share", "bandwidth_mbit_s", "publish_s", "axfr_bytes", "memory_bytes")
    estimate_note = "A rough estimate from the zone's size. It leaves out waiting for other runs."
    measures_cpu = True
    has_handout = True
    report = staticmethod(report.report)
    handout = staticmethod(handout.handout)
    measure = staticmethod(trials.measure)

    def mistakes(self, settings: AssessmentSettings) -> Iterator[Conflict]:
        if not settings.zone.file:
            yield Conflict("zone.file", "give the zone to assess; `pqdns generate` makes one like a TLD's")
        else:
            yield from super().mistakes(settings)
        # Elsewhere such a cell is unsupported. A report must not leave out what it was asked about.
        for key in ("algorithm", "ksk_algorithm", "hybrid"):
            if settings.catalogue.has_ladders(getattr(settings, key) or ""):
                yield Conflict(
                    key, "its answers depend on the ladders that a resolver holds; use kind: resolution"
                )
        yield from settings.mistakes()
        if cause := self.unsupported(settings):
            yield Conflict("algorithm", cause)

    def programs(self, settings: AssessmentSettings) -> list[AnyProgram]:
        return [] if settings.server == NO_SERVER else [serving_settings(settings).program]

    def seconds(self, settings: AssessmentSettings, inputs: Inputs, jobs: int, trials: int) -> float:
        return _CASE_S + settings.zone.rough_bytes() / _BYTES_PER_S / trials

    async def check_inputs(self, experiment: Experiment[AssessmentSettings], inputs: Inputs) -> None:
        await super().check_inputs(experiment, inputs)
        for file, origin in {
            (cell.settings.queries.file, cell.settings.zone_file[1]) for cell in experiment.cells
        }:
            asked = (await inputs.recording(file, origin)).queries if file else None
            if asked and not any(query.is_within(origin) for query in asked):
                raise InputError(f"{file}: none of its queries is for a name in {origin}")

    def check_machine(
        self, experiment: Experiment[AssessmentSettings], backend: Backend, shaper: str | None
    ) -> Backend:
        backend = super().check_machine(experiment, backend, shaper)
        served = [
            serving_settings(cell.settings) for cell in experiment.cells if cell.settings.server != NO_SERVER
        ]
        try:
            return serving.check_machine(served, backend, shaper) if served else backend
        except PqlabError as error:
            raise PqlabError(
                f"{error}\nWith the name server {NO_SERVER}, all else is still assessed."
            ) from error

    def batch_of(self, trial: Trial[AssessmentSettings]) -> Hashable:
        settings = trial.cell.settings
        stand_ins = tuple(settings.algorithms.items())
        return (
            settings.zone,
            settings.queries,
            settings.answers,
            settings.churn,
            settings.missing,
            settings.timeout_us,
            stand_ins,
        )

    def margins(self, settings: Mapping[str, str], figures: Figures) -> Margins:
        return dict.fromkeys(COMPUTED, 0)

    def headline(self, cells: Sequence[MeasuredCell]) -> str | None:
        grades = {cell: Verdict(cell.settings, cell.value).grade for cell in cells}
        counts = Counter(grades.values())
        fitting = [" with ".join(cell.labels.values()) for cell in cells if grades[cell] is Grade.FITS]
        named = f": {listed(fitting)}" if 0 < len(fitting) <= _NAMED_CASES else ""
        others = [f"{grade}: {counts[grade]}" for grade in (Grade.CLOSE, Grade.UNKNOWN) if counts[grade]]
        verb = "fits" if len(fitting) == 1 else "fit"
        return sentences([f"{len(fitting)} of {len(cells)} cases {verb} the limits{named}", *others])
