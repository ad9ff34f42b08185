"""A rough forecast of how long a run takes. Nothing here is a result."""

from collections import Counter

from pqlab.experiment.key_delivery import fetched_key_sizes
from pqlab.experiment.levels import ZonePlan, plan_leaf, plan_zones
from pqlab.experiment.population import leaf_links
from pqlab.experiment.settings import Link, Settings
from pqlab.kinds.machine import Machine
from pqlab.kinds.resolution.trial import places_for
from pqlab.zones.inputs import Inputs
from pqlab.zones.workload import DEFAULT_QUERIES, priming_rounds

NOTE = "An estimate from delays and query counts. It leaves out signing, and waiting for other runs."
# Building and tearing down take the CPU, so trials side by side do not share that time. Calibrating they do.
_WORK_S, _CALIBRATION_S = 0.6, 2.0
_SERVER_S = 0.05
_RAMP_STEPS = 12
_LARGE_PIECE_ROUND_TRIPS = 4
_ROUND_TRIPS = {"warm": 2.5, "natural": 2.5, "cold": 14}
_PACKETS_PER_ROUND_TRIP, _RECOVERY_S = 4, 0.3


def query_count(settings: Settings, inputs: Inputs) -> int:
    workload = settings.workload
    if count := workload.queries or workload.queries_in(workload.duration_us):
        return count
    if workload.replay:
        return inputs.recorded_count(workload.replay)
    return len(inputs.queries(workload.file)) if workload.file else DEFAULT_QUERIES


def _key_round_trips(zone: ZonePlan, key_bytes: int) -> int:
    is_chunked = zone.catalogue.key_delivery(zone.signing.key_delivery).needs_chunk_size
    piece_bytes = min(key_bytes, zone.signing.key_chunk_size) if is_chunked else key_bytes
    return -(-key_bytes // piece_bytes) * (1 if piece_bytes < zone.max_udp_size else _LARGE_PIECE_ROUND_TRIPS)


def query_seconds(settings: Settings) -> float:
    links = Counter(leaf_links(settings))
    return sum(_query_seconds(settings, link) * count for link, count in links.items()) / links.total()


def _query_seconds(settings: Settings, link: Link) -> float:
    workload, zone = settings.workload, plan_leaf(settings)
    signatures = 1 if settings.answers.minimal else 3
    answer_bytes = zone.catalogue.algorithm(zone.algorithm).least_answer_bytes(signatures)
    trips = _ROUND_TRIPS[workload.cache]
    for each in plan_zones(settings) if workload.cache == "cold" else []:
        trips += sum(_key_round_trips(each, size) for size in fetched_key_sizes(each))
    if zone.delivery.endswith("-sequential"):
        trips += answer_bytes // zone.max_udp_size
    query_s = 2 * (settings.link_to("client").delay_us + trips * link.delay_us) / 1e6
    query_s += 8 * answer_bytes / link.rate_bps if link.rate_bps else 0
    query_s += link.loss * trips * _PACKETS_PER_ROUND_TRIP * _RECOVERY_S
    return min(query_s, workload.timeout_us / 1e6)


def trial_seconds(settings: Settings, inputs: Inputs, jobs: int, trials: int) -> float:
    workload, queries, query_s = settings.workload, query_count(settings, inputs), query_seconds(settings)
    measuring_s = queries / workload.queries_per_second if workload.queries_per_second else queries * query_s
    measuring_s += (workload.warm_up_us or 0) / 1e6
    if workload.cache == "warm":
        # Priming asks each further leaf, one query at a time.
        measuring_s += priming_rounds(settings) * (min(settings.leaves.count, queries) - 1) * query_s
    if settings.ramp.p99_us:
        measuring_s += _RAMP_STEPS * (_WORK_S + measuring_s)
    side_by_side = min(trials, jobs // places_for(Machine(jobs), settings))
    return (
        _WORK_S + _SERVER_S * (len(leaf_links(settings)) - 1) + (_CALIBRATION_S + measuring_s) / side_by_side
    )
