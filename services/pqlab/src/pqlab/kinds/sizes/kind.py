"""What the loader, the runner and the reports ask of `kind: sizes`."""

import re
from collections.abc import Hashable, Mapping, Sequence

from pqlab.analysis.changes import Margins
from pqlab.analysis.figures import Figures
from pqlab.analysis.headline import Criterion, answer, sentences, span
from pqlab.analysis.standings import MeasuredCell
from pqlab.experiment.model import Trial
from pqlab.kinds.sizes import report, trials
from pqlab.kinds.sizes.queried import QueriedZoneKind
from pqlab.kinds.sizes.settings import READINGS, WORDS, SizesSettings
from pqlab.zones.inputs import Inputs

# For the forecast alone.
_CASE_S, _BYTES_PER_S = 0.1, 30e6
# What an operator chooses. The zone and the queries are conditions.
_CHOICES = re.compile(r"algorithm|ksk_algorithm|hybrid|denial|keys|answers\..*")
_ASKED = Criterion(READINGS["all_mean_bytes"], "smallest", "a mean answer of {}", "the mean answer")
_NXDOMAIN = Criterion(
    READINGS["nxdomain_p50_bytes"], "smallest", "a median NXDOMAIN answer of {}", "the median NXDOMAIN answer"
)
_DNSKEY = Criterion(
    READINGS["dnskey_p50_bytes"], "smallest in keys", "a DNSKEY answer of {}", "the DNSKEY answer"
)


class Sizes(QueriedZoneKind[SizesSettings]):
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
            if settings.catalogue.has_ladders(id_):
                cause = "depends on the ladders that the resolver holds"
                return f"the size of an answer under {id_} {cause}; use kind: resolution"
        return super().unsupported(settings)

    def seconds(self, settings: SizesSettings, inputs: Inputs, jobs: int, trials: int) -> float:
        return _CASE_S + settings.zone.rough_bytes() / _BYTES_PER_S / trials

    def batch_of(self, trial: Trial[SizesSettings]) -> Hashable:
        settings = trial.cell.settings
        stand_ins = tuple(settings.algorithms.items())
        return settings.zone, settings.queries, settings.answers, settings.timeout_us, stand_ins

    def margins(self, settings: Mapping[str, str], figures: Figures) -> Margins:
        """Sizes are computed, and not measured."""
        return dict.fromkeys(READINGS, 0)

    def headline(self, cells: Sequence[MeasuredCell]) -> str | None:
        subject = "the share of queries with an answer over 1,232 bytes"
        if too_large := span(cells, READINGS["all_over_1232"], subject):
            return sentences([*answer(cells, _CHOICES, [_ASKED]), too_large])
        return sentences(answer(cells, _CHOICES, [_NXDOMAIN, _DNSKEY]))
