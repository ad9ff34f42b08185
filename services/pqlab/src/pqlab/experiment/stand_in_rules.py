"""What cannot be measured of a stand-in that was given no times."""

from collections.abc import Iterable

from pqlab.experiment.levels import ZonePlan, plan_zones
from pqlab.experiment.settings import Settings


def untimed_stand_ins(settings: Settings, time: str, zones: Iterable[ZonePlan] | None = None) -> list[str]:
    """Those of the zones' algorithms that lack that time."""
    if not settings.algorithms:
        return []
    ids = (key.algorithm for zone in zones or plan_zones(settings) for key in zone.signing.own_keys())
    return [
        id_ for id_ in ids if id_ in settings.algorithms and getattr(settings.algorithms[id_], time) is None
    ]


def unsupported_stand_ins(settings: Settings) -> str | None:
    """Its operations would cost next to nothing, and that would pass for a result."""
    online = [zone for zone in plan_zones(settings) if zone.has_keys_online]
    if online and (ids := untimed_stand_ins(settings, "sign_time_us", online)):
        return f"signing online needs the stand-in's time; set algorithms.{ids[0]}.sign_time"
    if settings.ramp.p99_us and (ids := untimed_stand_ins(settings, "verify_time_us")):
        return f"a ramp needs the stand-in's time; set algorithms.{ids[0]}.verify_time"
    return None
