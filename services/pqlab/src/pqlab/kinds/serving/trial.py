"""One serving trial: signs the zone, starts its server, and loads it."""

import asyncio
import shutil
from collections.abc import Callable, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from pqlab.experiment.program_rules import ignored_setting
from pqlab.kinds.context import Run
from pqlab.kinds.job import Result, Unsupported
from pqlab.kinds.serving.compile import SERVER, compile_network, compile_plan
from pqlab.kinds.serving.load import LoadGenerator
from pqlab.kinds.serving.material import Material, prepare
from pqlab.kinds.serving.settings import ServingSettings
from pqlab.kinds.serving.signer import Signer
from pqlab.measure import serving
from pqlab.measure.step import Bottleneck
from pqlab.system.tasks import despite_cancellation
from pqlab.testbed.backend import Backend
from pqlab.testbed.checks import installed_check, require_all
from pqlab.testbed.driver import Driver
from pqlab.testbed.meter import kernel_counters

# A run that is carried on removes what a killed one left in a folder of this name.
_WORK = "work"
# For how long a CPU limit of Kubernetes may hold a container up.
_THROTTLING_US = 1000
_KEPT_COUNTERS = ("TcpPassiveOpens", "TcpRetransSegs", "TcpExtListenOverflows", "UdpRcvbufErrors")


def unsupported(settings: ServingSettings, backend: Backend | None = None) -> str | None:
    """By its signatures, its server or the backend."""
    for id_ in filter(None, (settings.algorithm, settings.hybrid)):
        if settings.catalogue.has_ladders(id_):
            return f"a name server needs a sidecar to serve {id_}; use kind: resolution"
    server, minimal = settings.program, settings.answers.minimal
    is_default = settings.max_udp_size == ServingSettings.model_fields["max_udp_size"].default
    asked = {"minimal": ("answers.minimal", not minimal), "udp_size": ("max_udp_size", not is_default)}
    if not is_default and server.udp_size_for(settings.max_udp_size) != settings.max_udp_size:
        return "max_udp_size: {} takes {:,} to {:,}".format(server.id, *server.udp_sizes)
    return (
        server.refusal(minimal=minimal, compression=True, sidecar=False, denials=True)
        or ignored_setting(server.id, [server], asked)
        or (backend.unsupported(compile_network(settings)) if backend else None)
    )


def check_machine(every: Sequence[ServingSettings], backend: Backend, shaper: str | None = None) -> Backend:
    """Gives the backend as these trials must use it. A user's program that is missing fails its own trials."""
    backend.check()
    if not backend.platform:
        used = {settings.server: settings.program for settings in every}.values()
        require_all([installed_check(program) for program in used if program.origin.is_shipped])
    return backend.for_run(list(map(compile_network, every)), shaper)


async def serve(
    run: Run, settings: ServingSettings, folder: Path, seed: int, report_phase: Callable[[str], object]
) -> Result:
    """`folder` gets the logs. The caller sees to it that the machine has no other work."""
    if reason := unsupported(settings, run.backend):
        raise Unsupported(reason)
    report_phase("preparing the zone and the queries")
    material = await prepare(run, settings, seed)
    # It holds signed copies of the user's zone.
    (work := folder / _WORK).mkdir(mode=0o700, parents=True)
    try:
        report_phase("signing")
        zone, apex = work / "zone.signed", work / "apex.signed" if material.apex else None
        signer = Signer.of(settings)
        await signer.refuse_what_cannot_fit(material.served, work, is_served_here=not run.backend.platform)
        evidence = material.about | await _sign(signer, material, zone, apex)
        await asyncio.to_thread(run.inputs.check_unchanged)
        testbed = Driver(compile_plan(settings, material.whole.origin, zone, apex), run.backend, folder)
        try:
            return Result(await _measure(testbed, settings, material, evidence, report_phase), evidence)
        finally:
            await despite_cancellation(testbed.close())
    finally:
        await despite_cancellation(asyncio.to_thread(lambda: shutil.rmtree(work, ignore_errors=True)))


async def _sign(signer: Signer, material: Material, zone: Path, apex: Path | None) -> dict[str, Any]:
    signed = await signer.sign(material.served, zone)
    sizes = {"served": signed["output_bytes"]}
    if material.apex and apex:
        sizes["apex"] = (await signer.sign(material.apex, apex))["output_bytes"]
        sizes["whole"] = await signer.signed_bytes(material.whole, zone.parent)
    return {"signed_bytes": sizes, "warnings": signed["warnings"]}


async def _measure(
    testbed: Driver,
    settings: ServingSettings,
    material: Material,
    evidence: dict[str, Any],
    report_phase: Callable[[str], object],
) -> dict[str, float | None]:
    report_phase("loading the zone")
    await testbed.start()
    generator = LoadGenerator(testbed, settings)
    further_bytes = await _further_memory_bytes(testbed, generator, evidence) if material.apex else 0

    report_phase("measuring")
    await generator.warm_up(material.queries)
    await testbed.step(testbed.deployment.phase(loss=False, record=True), "reading counters")
    load = await generator.at_rate()
    memory_bytes = await generator.memory_bytes()
    evidence["client"] = load.client.model_dump()
    evidence["server"] = {"cpu_s": load.server_cpu_s, "waited_s": load.server_waited_s}
    evidence["kernel"] = {key: load.kernel[key] for key in _KEPT_COUNTERS} | {"merged": load.merged_segments}
    evidence["cautions"] = list(serving.cautions_at_rate(load))
    serving.check_client(load, settings.queries_per_second, settings.measurement.tolerance)
    readings = serving.readings_at_rate(load, settings.queries_per_second)
    readings["memory_bytes"] = memory_bytes
    if memory_bytes is not None and further_bytes is not None:
        readings["whole_zone_memory_bytes"] = round(memory_bytes + further_bytes)

    if settings.find_highest_rate:
        report_phase("finding the highest rate")
        peak = await generator.peak()
        evidence["highest_rate"] = asdict(peak)
        readings["highest_rate_at_least"] = peak.per_second
        readings["cpu_at_highest_rate_us"] = peak.cpu_per_query_us
        readings["highest_rate"] = peak.per_second if peak.limit is Bottleneck.SATURATED else None
    evidence |= await testbed.step(_conclude(testbed), "collecting")
    return readings


async def _further_memory_bytes(
    testbed: Driver, generator: LoadGenerator, evidence: dict[str, Any]
) -> float | None:
    """The server has the apex, and is left with the sample."""
    sizes = evidence["signed_bytes"]
    apex = serving.Loaded(sizes["apex"], await generator.memory_bytes())
    await testbed.change_zones()
    sample = serving.Loaded(sizes["served"], await generator.memory_bytes())
    evidence["loaded_memory_bytes"] = {"apex": apex.memory_bytes, "served": sample.memory_bytes}
    return serving.further_memory_bytes(apex, sample, sizes["whole"])


async def _conclude(testbed: Driver) -> dict[str, Any]:
    deployment = testbed.deployment
    refused = (await kernel_counters(deployment.agents[SERVER]))["IpOutNoRoutes"]
    links = await deployment.finish(0, _THROTTLING_US, 0)
    for agent in (*deployment.agents.values(), *deployment.guests.values()):
        await agent.collect(testbed.folder)
    return {"packets_without_route": refused, **links.evidence}
