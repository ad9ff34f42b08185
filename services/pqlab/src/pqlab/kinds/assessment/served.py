"""A case as a trial of `kind: serving`, scaled to the zone's own rate of queries."""

from pathlib import Path

from pqlab.kinds.assessment.facts import ServingFacts
from pqlab.kinds.assessment.settings import AssessmentSettings
from pqlab.kinds.job import Job
from pqlab.kinds.serving.settings import ServingSettings
from pqlab.kinds.serving.trial import serve
from pqlab.kinds.sizes.settings import TrafficSettings
from pqlab.measure.verdict import Disturbed
from pqlab.system.errors import PqlabError

_SAMPLE_NAMES = 5_000
# A slower load has too few queries for its mix. With a faster one, a client on two cores would be the limit.
_SLOWEST, _FASTEST = 2_000, 5_000
# A server that drops more was not measured at the rate.
_LEAST_ANSWERED = 0.99


def serving_settings(settings: AssessmentSettings, queries_per_second: float = _SLOWEST) -> ServingSettings:
    shared = {name: getattr(settings, name) for name in TrafficSettings.model_fields}
    rate = min(max(round(queries_per_second), _SLOWEST), _FASTEST)
    own = {"server": settings.server, "queries_per_second": rate, "sample": _SAMPLE_NAMES}
    return ServingSettings().model_copy(update=shared | own)


async def served(
    job: Job, settings: AssessmentSettings, folder: Path, queries_per_second: float
) -> tuple[dict[str, float | None], ServingFacts]:
    """Raises `PqlabError` if the server gave no figures."""
    serving = serving_settings(settings, queries_per_second)
    arguments = (job.run, serving, folder, job.trials[0].seed, lambda phase: None)
    try:
        result = await serve(*arguments)
    except Disturbed:
        result = await serve(*arguments)
    found, sample = result.readings, result.evidence["sample"]
    if (answered := found["answered_share"] or 0) < _LEAST_ANSWERED:
        raise PqlabError(
            f"it answered only {answered:.0%} of {serving.queries_per_second:,} queries a second"
        )
    cpu_us, connections = found["cpu_per_query_us"], found["open_connections"]
    # At a low rate, a server spends most of its CPU on waking. So that alone would ask for too many cores.
    per_core = max(found["highest_rate_at_least"] or 0, 1e6 / cpu_us if cpu_us else 0)
    readings = {
        "cpu_per_query_us": cpu_us,
        "server_cores": queries_per_second / per_core if per_core else None,
        "highest_rate": found["highest_rate"],
        "highest_rate_at_least": found["highest_rate_at_least"],
        "memory_bytes": found.get("whole_zone_memory_bytes"),
        "open_connections": connections and connections * queries_per_second / serving.queries_per_second,
        "served_tcp_share": found["tcp_share"],
        "served_ip_bytes": found["sent_ip_bytes"],
    }
    return readings, ServingFacts(
        sampled_names=sample and sample["sampled_names"],
        queries=result.evidence["client"]["queries"],
        queries_per_second=serving.queries_per_second,
        cautions=result.evidence["cautions"],
        connection_ms=serving.connections.hold_us / 1000,
    )
