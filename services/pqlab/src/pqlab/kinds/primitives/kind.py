"""What the loader, the runner and the reports ask of `kind: primitives`."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from pqlab.analysis.cells import Subject
from pqlab.analysis.changes import Margins
from pqlab.analysis.figures import Figures
from pqlab.analysis.headline import Criterion, answer, first_measured, sentences
from pqlab.analysis.standings import MeasuredCell
from pqlab.experiment.model import Experiment
from pqlab.kinds.cpu import CpuMonitor
from pqlab.kinds.job import Job, JobKind, Result
from pqlab.kinds.primitives import report
from pqlab.kinds.primitives.scorecard import REQUIREMENTS, worst
from pqlab.kinds.primitives.settings import READINGS, SIZES, WORDS, PrimitivesSettings, selectors
from pqlab.pqdns.catalogue import load_catalogue
from pqlab.zones.inputs import Inputs

_CHOICES = re.compile("algorithm")
# Signatures, KEMs and MACs do different jobs, so a run's answer is about the first of these that it has.
_SPEEDS = (
    Criterion(
        READINGS["verify_per_s"],
        "quickest",
        "{} verifications a second",
        "the number of verifications a second",
    ),
    Criterion(
        READINGS["decapsulate_per_s"],
        "quickest",
        "{} decapsulations a second",
        "the number of decapsulations a second",
    ),
    Criterion(READINGS["hmac_per_s"], "quickest", "{} MACs a second", "the number of MACs a second"),
)
_SIZES = (
    Criterion(READINGS["signature_bytes"], "smallest", "a signature of {}", "a signature"),
    Criterion(READINGS["ciphertext_bytes"], "smallest", "a ciphertext of {}", "a ciphertext"),
    Criterion(READINGS["mac_bytes"], "smallest", "a MAC of {}", "a MAC"),
)


class Primitives(JobKind[PrimitivesSettings]):
    id = "primitives"
    label = "Primitives"
    summary = "Times each cryptographic operation, and scores each algorithm against DNSSEC's requirements."
    settings = PrimitivesSettings
    words = WORDS
    readings = READINGS
    key_metrics = (
        "verify_per_s",
        "sign_per_s",
        "keygen_per_s",
        "encapsulate_per_s",
        "decapsulate_per_s",
        "hmac_per_s",
    )
    estimate_note = "An estimate from the duration. It leaves out waiting for other runs."
    measures_cpu = True
    report = staticmethod(report.report)

    def unsupported(self, settings: PrimitivesSettings, backend: object = None) -> str | None:
        if any(row.ladder for row in load_catalogue().algorithms if row.id == settings.algorithm):
            cause = "signs a whole zone at once, so one operation has no rate or size"
            return f"{settings.algorithm} {cause}; use kind: signing"
        return super().unsupported(settings)

    def subject(self, settings: PrimitivesSettings) -> Subject:
        return Subject(settings.algorithm)

    def schemes(self, settings: PrimitivesSettings) -> dict[str, Any]:
        rows = [*load_catalogue().algorithms, *load_catalogue().kems]
        return {row.id: row.model_dump() for row in rows if row.id == settings.algorithm}

    def seconds(self, settings: PrimitivesSettings, inputs: Inputs, jobs: int, trials: int) -> float:
        return 0.2 + (3 if self.schemes(settings) else 1) * settings.duration_us / 1e6

    async def check_inputs(self, experiment: Experiment[PrimitivesSettings], inputs: Inputs) -> None:
        """It names no files."""

    async def measure(self, job: Job) -> list[Result]:
        settings: PrimitivesSettings = job.trials[0].cell.settings
        await job.workspace.start([], {})
        monitor = await CpuMonitor.of(
            job, settings.cpu_level, settings.measurement.tolerance, [settings.algorithm]
        )
        options = [f"--seconds={settings.duration_us / 1e6}", f"--threads={settings.threads}"]
        options += [f"--message-bytes={settings.message_bytes}"] if settings.message_bytes else []
        job.report_phase("measuring")
        measured = await monitor.call("primitives", selectors()[settings.algorithm], *options)
        [found] = measured["results"]
        rates = {f"{name}_per_s": operation["per_second"] for name, operation in found["operations"].items()}
        readings = {**rates, **{id_: found.get(id_) for id_ in SIZES}, **monitor.readings}
        return [
            Result(readings, {"operations": found["operations"], "message_bytes": measured["message_bytes"]})
        ]

    def margins(self, settings: Mapping[str, str], figures: Figures) -> Margins:
        """An RSA private key's length depends on its primes."""
        return {id_: 0 for id_ in SIZES if id_ != "private_key_bytes"}

    def headline(self, cells: Sequence[MeasuredCell]) -> str | None:
        every = (worst([cell.value(each.metric) for each in REQUIREMENTS]) for cell in cells)
        grades = list(filter(None, every))
        scored = f"all four requirements are met in {grades.count('met')} of {len(grades)} cases"
        criteria = first_measured(cells, *_SPEEDS) + first_measured(cells, *_SIZES)
        return sentences(answer(cells, _CHOICES, criteria), scored if grades else None)
