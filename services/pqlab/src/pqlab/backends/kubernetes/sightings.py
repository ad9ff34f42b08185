"""One packet log from two observers, one at each end of a link that something else impairs.

A packet entered when its sender's observer saw it, which is before netem, and left when the other saw it.
One that the other never saw was lost.
"""

from bisect import bisect_right
from collections import defaultdict

from pqlab.experiment.quantities import show_duration, show_share
from pqlab.measure.calibration import DELAY_SLACK, LossProbe, loss_holds
from pqlab.measure.verdict import Disturbed
from pqlab.system.errors import PqlabError
from pqlab.testbed.plan import Impairment, Link

Row = dict[str, str]
# When each packet was seen, by its digest.
_Times = dict[str, list[int]]


def _times(rows: list[Row], direction: str, shift_ns: int = 0, rate_bps: int = 0) -> _Times:
    """With a rate, once each has been sent at it."""
    times: _Times = defaultdict(list)
    for row in rows:
        if row["direction"] == direction:
            sending_ns = int(row["bytes"]) * 8 * 10**9 // rate_bps if rate_bps else 0
            times[row["digest"]].append(int(row["entered_ns"]) + shift_ns + sending_ns)
    return times


def _quickest(sent: _Times, seen: _Times) -> int | None:
    once = (digest for digest, times in seen.items() if len(times) == len(sent.get(digest, ())) == 1)
    return min((seen[digest][0] - sent[digest][0] for digest in once), default=None)


def _clock_shift(link: Link, near: list[Row], far: list[Row]) -> int:
    """What to add to the far clock, if the quickest packets each way took equally long (as NTP assumes).

    The time to send them is left out, since replies are larger than queries.
    """
    (outward, inward), rate_bps = link.directions, link.impairment.rate_bps
    out = _quickest(_times(near, outward, rate_bps=rate_bps), _times(far, outward))
    back = _quickest(_times(far, inward, rate_bps=rate_bps), _times(near, inward))
    return 0 if out is None or back is None else (back - out) // 2


def join(link: Link, near: list[Row], far: list[Row], *, one_clock: bool, ended_ns: int) -> list[Row]:
    """The result is by the near end's clock."""
    outward, inward = link.directions
    name, impairment = link.name, link.impairment
    strays = [row for row in near + far if row["fate"] == "stray"]
    near, far = ([row for row in rows if row["fate"] != "stray"] for rows in (near, far))
    shift_ns = 0 if one_clock else _clock_shift(link, near, far)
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
