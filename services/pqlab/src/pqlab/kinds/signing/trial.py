"""One signing trial: estimates, generates the zone, signs it and verifies it."""

from typing import Any

from pqlab.kinds.cpu import CpuMonitor
from pqlab.kinds.job import Job, Result
from pqlab.kinds.signing.settings import SigningSettings
from pqlab.kinds.zone import generate, start_with_zone
from pqlab.system.errors import PqlabError

_SIGNED = "signed.zone"


async def measure(job: Job) -> list[Result]:
    settings: SigningSettings = job.trials[0].cell.settings
    own_zone = await start_with_zone(job, settings.zone, {})
    monitor = await CpuMonitor.of(
        job, settings.cpu_level, settings.measurement.tolerance, settings.algorithm_ids
    )
    case = settings.signing_options(settings.suite)
    threads = [f"--threads={settings.threads}"] if settings.threads else []
    estimated = [*(own_zone or settings.zone.shape_options), *case, *threads]
    await _refuse_what_cannot_fit(job, estimated, verify=settings.verify)
    zone = own_zone or await generate(job, settings.zone)

    job.report_phase("signing")
    signed = await monitor.call("sign", *zone, *case, *threads, f"--output={_SIGNED}", "--json")
    job.evidence["keys"] = [
        {name: key[name] for name in ("role", "algorithm", "state")} for key in signed["keys"]
    ]
    job.evidence["warnings"] = signed["warnings"]
    readings = _of_signing(signed)
    if settings.verify:
        job.report_phase("verifying")
        checked = await monitor.call("verify", _SIGNED, zone[1], *threads, "--json")
        if checked["valid"] != signed["rrsigs"]:
            raise PqlabError(
                f"only {checked['valid']:,} of the {signed['rrsigs']:,} signatures were verified"
            )
        readings |= _of_verifying(checked)
    used_s = readings["sign_total_s"] + readings.get("verify_total_s", 0)
    return [Result({**readings, "window_share": used_s * 1e6 / settings.window_us, **monitor.readings})]


async def _refuse_what_cannot_fit(job: Job, arguments: list[str], *, verify: bool) -> None:
    job.report_phase("estimating disk and memory")
    estimate = job.evidence["estimate"] = await job.call("estimate", *arguments)
    if not (refusal := estimate["cases"][0]["refusal"]):
        return
    # It names verifying only if signing fits.
    if not refusal.startswith("verifying"):
        raise PqlabError(f"refused before signing: {refusal}")
    if verify:
        raise PqlabError(f"refused before signing: {refusal}; to sign alone, set verify: false")


def _of_signing(report: Any) -> dict[str, float]:
    seconds = report["seconds"]
    unsigned_bytes = report["input_bytes"] - report["dropped_bytes"]
    return {
        "unsigned_bytes": unsigned_bytes,
        "signed_bytes": report["output_bytes"],
        "growth": report["output_bytes"] / unsigned_bytes,
        "records": report["records"],
        "rrsigs": report["rrsigs"],
        **{f"{step}_s": seconds[step] for step in ("parse", "keys", "sign", "write")},
        # An operator has its keys already, and the time to find RSA's primes is a matter of luck.
        "sign_total_s": seconds["total"] - seconds["keys"],
        "sign_cpu_s": seconds["cpu"] - seconds["keys_cpu"],
        "sign_memory_bytes": report["peak_memory_bytes"],
    }


def _of_verifying(report: Any) -> dict[str, float]:
    seconds = report["seconds"]
    return {
        "verify_parse_s": seconds["parse"],
        "verify_s": seconds["verify"],
        "verify_total_s": seconds["total"],
        "verify_cpu_s": seconds["cpu"],
        "verify_memory_bytes": report["peak_memory_bytes"],
    }
