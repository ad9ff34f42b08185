"""Checks that a trial measured the testbed, and not the machine under it."""

from pqlab.errors import PqlabError
from pqlab.experiment.quantities import show_duration
from pqlab.measure.attribution import Attribution
from pqlab.measure.records import Observations
from pqlab.measure.verdict import Disturbed

# The 99th percentile may be this many times the tolerance.
_TAIL_FACTOR = 5
# How much of its rate a client may lose to its own stalls.
_SLIP_SHARE = 0.01


def check_health(observations: Observations, attribution: Attribution, tolerance_us: int) -> None:
    shaper, client = observations.stats["shaper"], observations.stats["client"]
    if shaper["strays"]:
        raise PqlabError(f"{shaper['strays']} packets were addressed outside the testbed; none left it")
    if too_big := attribution.fates["too-big"]:
        raise PqlabError(f"{too_big} frames were over the MTU; segmentation offload is still on")
    if drops := shaper["kernel_drops"] + client["kernel_drops"] + observations.socket_drops:
        raise Disturbed(f"this machine dropped {drops} packets that the link did not")
    if attribution.unexplained:
        raise Disturbed(f"{attribution.unexplained} upstream packets belong to no query")
    sent_ns = [query.answer.sent_ns for query in attribution.queries]
    allowed_us = max(tolerance_us * _TAIL_FACTOR, (max(sent_ns) - min(sent_ns)) / 1000 * _SLIP_SHARE)
    if (slipped_us := client["slipped_us"] or 0) > allowed_us:
        raise Disturbed(f"the client could not hold its rate: it fell {show_duration(round(slipped_us))} behind")
    for part in ("shaper", "client"):
        for percentile, limit_us in (("p50", tolerance_us), ("p99", tolerance_us * _TAIL_FACTOR)):
            if (late_us := observations.stats[part][f"lateness_{percentile}_us"] or 0) > limit_us:
                late, limit = show_duration(round(late_us)), show_duration(limit_us)
                raise Disturbed(
                    f"the {part} ran {late} late at {percentile}; measurement.tolerance allows {limit}"
                )
