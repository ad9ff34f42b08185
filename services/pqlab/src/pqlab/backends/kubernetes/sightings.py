"""One packet log from two observers, one at each end of a link that something else impairs.

A packet entered when its sender's observer saw it, which is before netem, and left when the other saw it.
One that the other never saw was lost.
"""

from bisect import bisect_right
from collections import defaultdict

import numpy as np

from pqlab.backends.kubernetes.transit import clock_shift_ns, sending_time_ns
from pqlab.measure.calibration import DELAY_SLACK, LossProbe, loss_holds
from pqlab.measure.columns import Column
from pqlab.measure.verdict import Disturbed
from pqlab.parsing.quantities import show_duration, show_share
from pqlab.system.errors import PqlabError
from pqlab.testbed.plan import Impairment, Link

Row = dict[str, str]
# When each packet was seen, by its digest.
_Times = dict[str, list[int]]


def _times(rows: list[Row], direction: str, shift_ns: int = 0) -> _Times:
    times: _Times = defaultdict(list)
    for row in rows:
        if row["direction"] == direction:
            times[row["digest"]].append(_entered(row) + shift_ns)
    return times


def _beyond_asked_ns(link: Impairment, direction: str, sender: list[Row], receiver: list[Row]) -> Column:
    """By the two clocks as they are, for each packet that has no twin. Replies take longer to send than queries."""
    sent, seen = _times(sender, direction), _times(receiver, direction)
    once = [
        row
        for row in sender
        if row["direction"] == direction and len(sent[row["digest"]]) == len(seen[row["digest"]]) == 1
    ]
    transits_ns = np.array([seen[row["digest"]][0] - _entered(row) for row in once], np.int64)
    sizes = np.array([row["bytes"] for row in once], np.int64)
    return np.asarray(transits_ns - link.delay_us * 1000 - sending_time_ns(sizes, link))


def join(link: Link, near: list[Row], far: list[Row], *, one_clock: bool, ended_ns: int) -> list[Row]:
    """The result is by the near end's clock."""
    outward, inward = link.directions
    name, impairment = link.name, link.impairment
    strays = [row for row in near + far if row["fate"] == "stray"]
    near, far = ([row for row in rows if row["fate"] != "stray"] for rows in (near, far))
    shift_ns = (
        0
        if one_clock
        else clock_shift_ns(
            _beyond_asked_ns(impairment, outward, near, far), _beyond_asked_ns(impairment, inward, far, near)
        )
    )
    rows = _pair(
        name,
        [row for row in near if row["direction"] == outward],
        0,
        _times(far, outward, shift_ns),
        impairment,
    )
    rows += _pair(
        name, [row for row in far if row["direction"] == inward], shift_ns, _times(near, inward), impairment
    )
    for row in rows:
        if not row["left_ns"]:
            # The observers stop soon after the last query, and may have missed a later packet's arrival.
            row["fate"] = "lost" if int(row["entered_ns"]) <= ended_ns else "in-flight"
    return rows + strays


def _pair(name: str, sent: list[Row], shift_ns: int, arrivals: _Times, link: Impairment) -> list[Row]:
    shortest_ns = (link.delay_us - link.jitter_us) * 1000 * (1 - DELAY_SLACK)
    rows = [row | {"entered_ns": str(int(row["entered_ns"]) + shift_ns), "left_ns": ""} for row in sent]
    rows.sort(key=_entered)
    waiting: dict[str, list[Row]] = defaultdict(list)
    for row in rows:
        waiting[row["digest"]].append(row)
    for digest, times in arrivals.items():
        copies = waiting[digest]
        for time_ns in sorted(times):
            if not copies:
                raise Disturbed(f"a packet crossed the {name} link that its sender was not seen to send")
            # Of identical packets, the last that had time to cross; those before it were lost.
            index = bisect_right(copies, time_ns - shortest_ns, key=_entered)
            copies.pop(max(index - 1, 0))["left_ns"] = str(time_ns)
    return rows


def _entered(row: Row) -> int:
    return int(row["entered_ns"])


def check(name: str, rows: list[Row], link: Impairment, *, slack_us: int) -> None:
    """Chaos Mesh's objects are replaced after calibration, so the measured packets must bear it out too."""
    transits_us = [(int(row["left_ns"]) - _entered(row)) // 1000 for row in rows if row["left_ns"]]
    shortest_us = (link.delay_us - link.jitter_us) * (1 - DELAY_SLACK) - slack_us
    if shortest_us > 0 and transits_us and min(transits_us) < shortest_us:
        asked, measured = show_duration(link.delay_us), show_duration(max(min(transits_us), 0))
        raise PqlabError(
            f"the {name} link was asked for a delay of {asked}, but a packet crossed in {measured}"
        )
    # A node that reassembles holds back every fragment of a datagram that lost one.
    counted = [
        row
        for row in rows
        if row["fate"] in ("delivered", "lost") and not (link.loss and row["fragment_offset"])
    ]
    probe = LossProbe(sent=len(counted), lost=sum(row["fate"] == "lost" for row in counted))
    if counted and not loss_holds(link.loss, probe):
        cause = f"the {name} link was asked for a loss of {show_share(link.loss)}, but lost {probe.lost} of {probe.sent} packets"
        if probe.lost > probe.sent * link.loss:
            raise Disturbed(f"{cause}; netem holds at most 1,000 at once")
        raise PqlabError(cause)
