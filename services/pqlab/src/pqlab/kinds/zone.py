"""A zone and its keys, as `signing` and `sizes` both set them, and as `pqdns` is told of them."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Annotated, Any, TypeVar

from pydantic import Field

from pqlab.analysis.cells import Subject
from pqlab.experiment.algorithms import AlgorithmId
from pqlab.experiment.conflict import Conflict
from pqlab.experiment.model import Experiment
from pqlab.experiment.settings import Chain, ZoneName
from pqlab.kinds.job import JOB_WORDS, Job, JobKind, JobSettings
from pqlab.parsing.quantities import Factor, between
from pqlab.parsing.sections import Section, one_of
from pqlab.pqdns.catalogue import Catalogue, load_catalogue
from pqlab.testbed.backend import Backend
from pqlab.zones.inputs import Inputs

DEFAULT_SHAPE = "nu"
# By layout, an algorithm's keys, and those of them that sign the DNSKEY set.
KEY_COUNTS = {
    "ksk-zsk": (2, 1),
    "csk": (1, 1),
    "zsk-rollover": (3, 1),
    "ksk-rollover": (3, 2),
    "standby": (4, 1),
}
_GENERATED = "unsigned.zone"
# A DNSKEY record's data, less its flags, protocol and algorithm.
_MAX_KEY_BYTES = 65_531
# Of the real zone files. They serve the forecast of a run's time alone.
_SHAPE_BYTES = {"nu": 41e6, "se": 268e6, "nl": 1175e6}

ZONE_WORDS: dict[str, tuple[str, ...]] = {
    "algorithm": (
        "Algorithm",
        "The algorithm that signs the zone. The KSK uses it too, unless you give that its own.",
    ),
    "ksk_algorithm": (
        "KSK's algorithm",
        "Another algorithm for the key-signing key. Tables write the pair as KSK/ZSK.",
    ),
    "hybrid": (
        "Hybrid with",
        (
            "A second algorithm that signs everything too, as during a change of algorithm. Tables write "
            "the pair as FIRST+SECOND."
        ),
    ),
    "denial": (
        "Denial",
        (
            "How the zone proves that a name is missing. It changes sizes greatly, and is not taken from "
            "the zone file."
        ),
    ),
    "keys": (
        "Key layout",
        (
            "The zone has a KSK and a ZSK, or with csk one combined key. zsk-rollover publishes a second "
            "ZSK, ksk-rollover adds a second KSK that signs too, and standby publishes a spare of each."
        ),
    ),
    "zone.file": (
        "Zone file",
        "Your own zone, whose old signatures are dropped. If empty, one is generated from the seed.",
    ),
    "zone.name": ("Zone name", "The origin of the zone file."),
    "zone.shape": ("Shape", f"The TLD that a generated zone is like. If empty, {DEFAULT_SHAPE}."),
    "zone.scale": (
        "Scale",
        "The size of a generated zone: 0.1 gives a tenth of that TLD's delegations. If empty, 1.",
    ),
    **JOB_WORDS,
}


class ZoneSource(Section):
    file: Path | None = None
    name: ZoneName | None = None
    shape: Annotated[str, one_of(lambda: _SHAPE_BYTES)] | None = None
    scale: Annotated[Factor, between(0.0001, 10)] | None = None

    @property
    def shape_options(self) -> list[str]:
        return [f"--shape={self.shape or DEFAULT_SHAPE}", f"--scale={self.scale or 1}"]

    def rough_bytes(self) -> float:
        if self.file:
            return self.file.stat().st_size
        return _SHAPE_BYTES[self.shape or DEFAULT_SHAPE] * (self.scale or 1)


class _Keys(Section):
    algorithm: AlgorithmId = "ml-dsa-44"
    denial: Chain = "nsec"
    keys: Annotated[str, one_of(lambda: KEY_COUNTS)] = "ksk-zsk"
    ksk_algorithm: AlgorithmId | None = None
    hybrid: AlgorithmId | None = None


class ZoneSettings(JobSettings, _Keys):
    zone: ZoneSource = Field(default_factory=ZoneSource)

    @property
    def catalogue(self) -> Catalogue:
        return load_catalogue()

    @property
    def algorithm_ids(self) -> list[str]:
        return list(dict.fromkeys(filter(None, (self.algorithm, self.ksk_algorithm, self.hybrid))))

    @property
    def suite(self) -> str:
        return suite_of(self.algorithm, self.ksk_algorithm, self.hybrid)

    def signing_options(self, suite: str) -> list[str]:
        """Of `pqdns sign` and `pqdns estimate`, for its own suite or one that stands in for it."""
        return [f"--algorithm={suite}", f"--layout={self.keys}", f"--denial={self.denial}"]


def suite_of(algorithm: str, ksk_algorithm: str | None, hybrid: str | None) -> str:
    """As `pqdns --algorithm` takes it."""
    first = f"{ksk_algorithm}/{algorithm}" if ksk_algorithm not in (None, algorithm) else algorithm
    return f"{first}+{hybrid}" if hybrid else first


def suite_settings(suite: str) -> dict[str, str]:
    """The reverse of `suite_of`."""
    first, plus, hybrid = suite.partition("+")
    ksk_algorithm, slash, algorithm = first.rpartition("/")
    more = {"ksk_algorithm": ksk_algorithm} if slash else {}
    return {"algorithm": algorithm, **more, **({"hybrid": hybrid} if plus else {})}


S = TypeVar("S", bound=ZoneSettings)


class ZoneKind(JobKind[S]):
    def mistakes(self, settings: S) -> Iterator[Conflict]:
        zone = settings.zone
        if not zone.file:
            if zone.name:
                yield Conflict("zone.name", "a generated zone is named by its shape; set zone.file too")
            return
        for key in ("shape", "scale"):
            if getattr(zone, key):
                yield Conflict(f"zone.{key}", "it is for a generated zone; remove it, or zone.file")
        if not zone.name:
            yield Conflict("zone.name", "give the origin of zone.file, such as example.com")

    def out_of_range(self, settings: S) -> Iterator[Conflict]:
        if settings.keys == "csk" and settings.ksk_algorithm not in (None, settings.algorithm):
            yield Conflict("ksk_algorithm", "with keys: csk, one key has both roles")
        if settings.hybrid in (settings.algorithm, settings.ksk_algorithm or settings.algorithm):
            yield Conflict("hybrid", "the zone already has keys of that algorithm")

    def unsupported(self, settings: S, backend: Backend | None = None) -> str | None:
        for row in map(settings.catalogue.algorithm, settings.algorithm_ids):
            if row.public_key_bytes > _MAX_KEY_BYTES:
                limit = f"a DNSKEY record holds {_MAX_KEY_BYTES:,}"
                return f"the public key of {row.id} has {row.public_key_bytes:,} bytes; {limit}"
        return super().unsupported(settings)

    def subject(self, settings: S) -> Subject:
        return Subject(settings.algorithm)

    def schemes(self, settings: S) -> dict[str, Any]:
        return {id_: settings.catalogue.algorithm(id_).model_dump() for id_ in settings.algorithm_ids}

    async def check_inputs(self, experiment: Experiment[S], inputs: Inputs) -> None:
        for zone in {cell.settings.zone: None for cell in experiment.cells}:
            if zone.file and zone.name:
                await inputs.zone_files(zone.file, zone.name)
        inputs.warn_of_other_denials(
            (cell.settings.zone.file, cell.settings.denial) for cell in experiment.cells
        )


async def start_with_zone(job: Job, zone: ZoneSource, texts: Mapping[str, str]) -> list[str] | None:
    """Starts the workspace. Gives the arguments that name the user's zone, if it is the user's."""
    if not (zone.file and zone.name):
        await job.workspace.start([], texts)
        return None
    inputs, place = job.run.inputs, job.workspace.place
    await job.workspace.start([zone.file, *await inputs.zone_files(zone.file, zone.name)], texts)
    return [place(zone.file), f"--origin={zone.name}", *inputs.include_options(place)]


async def generate(job: Job, zone: ZoneSource) -> list[str]:
    """The same zone in every trial of a run. Gives the arguments that name it."""
    job.report_phase("generating the zone")
    seed = f"--seed={job.trials[0].seed}"
    made = job.evidence["zone"] = await job.call(
        "generate", *zone.shape_options, seed, f"--output={_GENERATED}"
    )
    return [_GENERATED, f"--origin={made['origin']}"]
