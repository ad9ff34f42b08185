"""What a trial serves and asks, before any signing. It is cached, as no algorithm or server bears on it."""

import asyncio
import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pqlab import pqdns
from pqlab.experiment.queries import Query, Recording
from pqlab.experiment.settings import MAX_QUERIES
from pqlab.kinds.context import Run
from pqlab.kinds.serving.mix import draw, weights_of
from pqlab.kinds.serving.settings import ServingSettings
from pqlab.kinds.zone import ZoneSource
from pqlab.pqdns.catalogue import load_catalogue
from pqlab.system.errors import InputError
from pqlab.zones.cache import digest_of

# Fewer would not keep the mix, however small the sample of the zone.
_LEAST_QUERIES = 10_000
_ABOUT, _QUERIES, _WHOLE, _SAMPLE, _APEX = (
    "about.json",
    "queries.txt",
    "whole.zone",
    "sample.zone",
    "apex.zone",
)


@dataclass(frozen=True)
class Unsigned:
    file: Path
    origin: str
    include_options: tuple[str, ...] = ()
    # Of the user's files.
    file_digests: tuple[str, ...] = ()

    @property
    def arguments(self) -> list[str]:
        return [str(self.file), f"--origin={self.origin}", *self.include_options]


@dataclass(frozen=True)
class Material:
    whole: Unsigned
    # The whole zone, or its sample.
    served: Unsigned
    # With a sample: hardly more than the apex, which shows a server's fixed memory.
    apex: Unsigned | None
    queries: Path
    # For the evidence.
    about: dict[str, Any]


async def prepare(run: Run, settings: ServingSettings, seed: int) -> Material:
    whole, file = await _whole_zone(run, settings.zone, seed), settings.queries.file
    recording = await run.inputs.recording(file, settings.zone.name or ".") if file else None
    digests = [*whole.file_digests, *([run.inputs.sha256[file]] if file else [])]

    async def make(folder: Path) -> None:
        about = {"queries": await _write_queries(whole, recording, settings, seed, folder), "sample": None}
        if settings.sample:
            about["sample"] = await _write_samples(whole, settings.sample, seed, folder)
        await asyncio.to_thread(run.inputs.check_unchanged)
        (folder / _ABOUT).write_text(json.dumps(about))

    identity = digest_of(
        "serving",
        whole.arguments,
        digests,
        settings.sample,
        settings.missing,
        seed,
        settings.catalogue.versions,
    )
    folder = await run.cache.derived(identity, digests, make)
    about = json.loads((folder / _ABOUT).read_text())
    if not about["sample"]:
        return Material(whole, whole, None, folder / _QUERIES, about)
    sample, apex = (Unsigned(folder / name, whole.origin) for name in (_SAMPLE, _APEX))
    return Material(whole, sample, apex, folder / _QUERIES, about)


async def _whole_zone(run: Run, zone: ZoneSource, seed: int) -> Unsigned:
    if zone.file and zone.name:
        files = await run.inputs.zone_files(zone.file, zone.name)
        digests = tuple(run.inputs.sha256[file] for file in files)
        return Unsigned(zone.file.absolute(), zone.name, run.inputs.include_options(), digests)
    options = [*zone.shape_options, f"--seed={seed}"]

    async def generate(folder: Path) -> None:
        made = await pqdns.call("generate", *options, f"--output={folder / _WHOLE}")
        (folder / _ABOUT).write_text(json.dumps(made))

    folder = await run.cache.derived(digest_of("generated", options, load_catalogue().versions), [], generate)
    return Unsigned(folder / _WHOLE, json.loads((folder / _ABOUT).read_text())["origin"])


async def _write_queries(
    zone: Unsigned, recording: Recording | None, settings: ServingSettings, seed: int, folder: Path
) -> dict[str, Any]:
    most, path = min(max(settings.sample or MAX_QUERIES, _LEAST_QUERIES), MAX_QUERIES), folder / _QUERIES
    assumed = None
    if not recording:
        options = [f"--count={most}", f"--seed={seed}", *settings.assuming_options, f"--output={path}"]
        assumed = await pqdns.call("questions", *zone.arguments, *options)
        rows = [line.split() for line in path.read_text().splitlines() if not line.startswith(";")]
        recording = Recording([Query(row[0], row[1]) for row in rows], [int(row[2]) for row in rows], [], {})
    weights, outside = await asyncio.to_thread(weights_of, recording, zone.origin)
    if not weights:
        raise InputError(f"none of the {outside:,} queries is for a name in {zone.origin}")
    drawn = await asyncio.to_thread(draw, weights, most, seed)
    path.write_text("".join(each.line for each in drawn))
    return {"total": weights.total(), "outside_zone": outside, "drawn": len(drawn), "assumed": assumed}


async def _write_samples(zone: Unsigned, names: int, seed: int, folder: Path) -> Any:
    """None if the sample would be the whole zone."""
    options = [f"--names={names}", f"--queries={folder / _QUERIES}", "--counted", f"--seed={seed}"]
    sampled = await pqdns.call("sample", *zone.arguments, *options, f"--output={folder / _SAMPLE}")
    if sampled["whole"]:
        (folder / _SAMPLE).unlink()
        return None
    sample = Unsigned(folder / _SAMPLE, zone.origin)
    await pqdns.call("sample", *sample.arguments, "--names=1", f"--output={folder / _APEX}")
    return sampled
