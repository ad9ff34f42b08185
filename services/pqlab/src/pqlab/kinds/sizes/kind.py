"""What the loader, the runner and the reports ask of `kind: sizes`."""

from collections.abc import Hashable, Mapping, Sequence

from pqlab.analysis.figures import Figures
from pqlab.experiment.load import Experiment, Trial
from pqlab.kinds.layout import span
from pqlab.kinds.sizes import report, trials
from pqlab.kinds.sizes.settings import READINGS, WORDS, SizesSettings
from pqlab.kinds.zone import ZoneKind
from pqlab.pqdns.catalogue import load_catalogue
from pqlab.zones.inputs import Inputs

# For the forecast alone.
_CASE_S, _BYTES_PER_S = 0.1, 30e6


class Sizes(ZoneKind[SizesSettings]):
    id = "sizes"
    label = "Answer sizes"
    summary = "Finds the size of each kind of answer of a zone, and how many no longer fit a datagram."
    settings = SizesSettings
    words = WORDS
    readings = READINGS
    key_metrics = tuple(
        f"{id_}_p50_bytes" for id_ in ("nxdomain", "positive", "referral", "nodata", "dnskey")
    )
    estimate_note = "An estimate from the zone's size. It leaves out waiting for other runs."
    measures_cpu = False
    report = staticmethod(report.report)
    measure = staticmethod(trials.measure)

    def unsupported(self, settings: SizesSettings, backend: object = None) -> str | None:
        for id_ in filter(None, (settings.algorithm, settings.hybrid)):
            if load_catalogue().algorithm(id_).ladder:
                cause = "depends on the ladders that the resolver holds"
                return f"the size of an answer under {id_} {cause}; use kind: resolution"
        return super().unsupported(settings)

    def seconds(self, settings: SizesSettings, inputs: Inputs, jobs: int, trials: int) -> float:
        return _CASE_S + settings.zone.rough_bytes() / _BYTES_PER_S / trials

    async def check_inputs(self, experiment: Experiment[SizesSettings], inputs: Inputs) -> None:
        await super().check_inputs(experiment, inputs)
        for settings in (cell.settings for cell in experiment.cells):
            if settings.queries.file:
                await inputs.recording(settings.queries.file, settings.zone.name or ".")

    def batch_of(self, trial: Trial[SizesSettings]) -> Hashable:
        settings = trial.cell.settings
        return settings.zone, settings.queries, settings.answers, settings.timeout_us

    def headline(self, cells: Sequence[tuple[Mapping[str, str], Figures]]) -> str | None:
        if shares := span(cells, READINGS["all_over_1232"], "%"):
            return f"Queries whose answer is over 1,232 bytes: {shares}."
        parts = []
        if sizes := span(cells, READINGS["nxdomain_p50_bytes"], " bytes"):
            parts.append(f"the median NXDOMAIN answer has {sizes}")
        if keys := span(cells, READINGS["dnskey_p50_bytes"], " bytes"):
            parts.append(f"the DNSKEY answer has {keys}")
        return f"T{'; '.join(parts)[1:]}." if parts else None
