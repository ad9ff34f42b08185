"""All the cases of one zone at once, since reading a TLD takes longer than much that is done with it."""

from datetime import date

from pqlab.backends.cpu import describe_cpu
from pqlab.experiment.model import Trial
from pqlab.kinds.assessment.computed import QUERIES, Computed
from pqlab.kinds.assessment.facts import Facts, SigningFacts, ZoneFacts
from pqlab.kinds.assessment.served import served
from pqlab.kinds.assessment.settings import ASSUMED_VALIDITY_S, NO_SERVER, AssessmentSettings
from pqlab.kinds.assessment.timing import Timer
from pqlab.kinds.assessment.today import Today
from pqlab.kinds.cpu import Ticks
from pqlab.kinds.job import Job, Result
from pqlab.kinds.zone import start_with_zone
from pqlab.system.errors import InputError, PqlabError


async def measure(job: Job) -> list[Result]:
    first: AssessmentSettings = job.trials[0].cell.settings
    file, origin = first.zone_file
    inputs = job.run.inputs
    inspected = await inputs.inspected(file, origin)
    recording = await inputs.recording(first.queries.file, origin) if first.queries.file else None
    zone = await start_with_zone(job, first.zone, {QUERIES: recording.counted_text()} if recording else {})
    assert zone
    today = Today.of(inspected)
    validity_s = today.validity_s if today else ASSUMED_VALIDITY_S
    computed = await Computed.of(job, zone, recording, validity_s)
    timer, cores = await Timer.of(job, zone), (await Ticks.now(job.workspace)).cores
    cpu = describe_cpu(await job.workspace.read("/proc/cpuinfo"), "")["cpu"] or None

    results = []
    for done, trial in enumerate(job.trials):
        settings: AssessmentSettings = trial.cell.settings
        job.run.listener.progress(
            job.trials[0], f"{settings.suite} with {settings.denial}", done, len(job.trials)
        )
        signing = settings.suite, settings.keys, settings.denial
        facts = Facts(
            date=date.today().isoformat(),
            cpu=cpu,
            zone=ZoneFacts.model_validate(inspected | {"origin": origin, "today": today}),
            traffic=computed.traffic(settings),
            validity_days=validity_s / 86_400,
            renewed_share=computed.transfers.head["renewed"],
            algorithms=[
                today.unknown[id_].scheme
                if today and id_ in today.unknown
                else settings.catalogue.algorithm(id_)
                for id_ in settings.algorithm_ids
            ],
            is_today=bool(today and signing == (today.suite, today.keys, today.denial)),
            # The report is for others, who need not learn this machine's folders.
            warnings=[text.replace(f"{file.parent}/", "") for text in inspected["warnings"]],
        )
        readings = computed.readings(settings) | {"cores": settings.limits.cores or cores}
        # Without a transfer, no server could have the zone.
        if readings["axfr_bytes"]:
            readings |= await _timed(timer, settings, readings, facts)
            readings |= await _served(job, trial, computed.queries_per_second(settings), facts)
        results.append(Result(readings, facts.model_dump()))
    return results


async def _timed(
    timer: Timer, settings: AssessmentSettings, known: dict[str, float | None], facts: Facts
) -> dict[str, float]:
    """Nothing for a stand-in."""
    if any(id_ in settings.algorithms for id_ in settings.algorithm_ids):
        return {}
    timed, cores = await timer.time(settings, int(known["rrsigs"] or 0)), known["cores"] or 1
    facts.signing = SigningFacts(rrsigs=timed.sampled_rrsigs)
    made = min(facts.renewed_share + settings.daily_churn, 1)
    return {
        "sign_s": timed.sign_s / cores,
        "verify_s": timed.verify_s / cores,
        "resign_s": (timed.keep_s + made * timed.sign_s) / cores,
        "publish_s": (timed.sign_s + timed.verify_s) / cores + (known["transfer_s"] or 0),
    }


async def _served(
    job: Job, trial: Trial[AssessmentSettings], queries_per_second: float, facts: Facts
) -> dict[str, float | None]:
    """A server that fails leaves the case's other figures standing, and the report says why."""
    if trial.cell.settings.server == NO_SERVER:
        return {}
    try:
        folder = job.run.folder(trial) / "serving"
        readings, facts.serving = await served(job, trial.cell.settings, folder, queries_per_second)
    except InputError:
        raise
    except PqlabError as error:
        facts.not_served = str(error)
        return {}
    return readings
