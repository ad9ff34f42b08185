"""Compares each link, as probes found it, with what the experiment asked for."""

import math
from functools import partial

from pydantic import BaseModel, Field

from pqlab.experiment.settings import Link
from pqlab.measure.verdict import Busy
from pqlab.parsing.quantities import show_duration, show_rate, show_share
from pqlab.system.errors import PqlabError

# A right link fails the loss test once in this many probings.
_LOSS_ODDS = 1e7
_RATE_SLACK = 0.15
DELAY_SLACK = 0.02
_LARGEST_ANSWER_BITS = 65_535 * 8
_PROBE_BITS = 128 * 8
# A host with several cores may itself reorder this share.
_STRAY_REORDERING = 0.01
_OUTAGES_FOR_A_MEAN = 10
# If the chances that an outage starts and ends between two probes add up to more, the probes fare independently.
_BLURRED = 0.8
# A busy prober pauses, and its mean gap is then longer than most of its gaps.
_UNEVEN = 1.5


class Overflow(BaseModel):
    """What became of a train that was sent faster than the link's rate."""

    sent: int
    received: int
    before_drop: int
    frame_bytes: int
    sending_us: int

    def depths(self, rate_bps: float) -> tuple[int, float]:
        """The least and the most that the queue holds, behind the packet being sent."""
        left_meanwhile = int(self.sending_us * rate_bps / 8e6 / self.frame_bytes)
        most = self.before_drop - 1 if self.before_drop < self.sent else math.inf
        return max(self.received - 1 - left_meanwhile, 0), most


class PathProbe(BaseModel):
    rtt_min_us: float | None
    rtt_median_us: float | None
    rtt_spread_us: float | None
    rtt_samples: int
    rate_bps: float | None
    mtu: int | None
    # What a middlebox dropped, and what could not be sent to it. None unless one was looked for.
    blocked: list[str] | None = None
    untried: list[str] | None = None
    overflow: Overflow | None = None


class Direction(BaseModel):
    """What became of the numbered probes that went one way."""

    received: int
    lost: int
    bursts: int
    duplicated: int
    reordered: int
    overtaken_by_us: int


class Pace(BaseModel):
    pings: int
    least_gap_us: int
    sending_us: int


class LossProbe(BaseModel):
    sent: int
    lost: int
    directions: list[Direction] = Field(default_factory=list)
    # None unless outages were looked for.
    pace: Pace | None = None

    def total(self, count: str) -> int:
        return sum(getattr(direction, count) for direction in self.directions)


class Calibration(BaseModel):
    requested: dict[str, str | int | None]
    path: PathProbe
    loss: LossProbe

    def measured(self, setting: str) -> str:
        """One of `Link.beyond_plain_loss`, as an experiment would write it."""
        if setting == "block":
            return "+".join(self.path.blocked or []) or "none"
        if setting == "queue":
            return self._queue()
        if setting == "loss_duration":
            return self._outage()
        counts = {"loss_burst": ("lost", "bursts"), "reorder": ("reordered", "received")}
        part, whole = map(self.loss.total, counts.get(setting, ("duplicated", "received")))
        if not whole:
            return "not seen"
        return f"{part / whole:.1f}" if setting == "loss_burst" else f"{part / whole:.1%}"

    def _queue(self) -> str:
        rate_bps = Link.model_validate(self.requested).rate_bps
        return _show_depths(*self.path.overflow.depths(rate_bps)) if self.path.overflow else "not seen"

    def _outage(self) -> str:
        """From the way out, where the probes' times are known."""
        pace, out = self.loss.pace, self.loss.directions[1:]
        if not (pace and out and out[0].bursts):
            return "not seen"
        way, gap_us = out[0], pace.sending_us / pace.pings
        starts, ends = way.bursts / way.received, way.bursts / way.lost
        if way.bursts < _OUTAGES_FOR_A_MEAN or starts + ends > _BLURRED:
            return f"{way.bursts} seen, too few or too brief to time"
        if gap_us > pace.least_gap_us * _UNEVEN:
            return f"{way.bursts} seen, by probes too uneven to time them"
        # A run of lost probes may span several outages, so its length alone would be too long.
        mean_us = -gap_us / math.log1p(-starts - ends) * (starts + ends) / ends
        return show_duration(round(mean_us / 100) * 100)


def _show_depths(least: int, most: float) -> str:
    return f"at least {least}" if most == math.inf else str(most) if least >= most else f"{least} to {most}"


def _differs(name: str, what: str, asked: str, measured: str, *, noise: bool = False) -> PqlabError:
    cause = f"calibration of the {name} link: asked for {what} of {asked}, measured {measured}"
    return Busy(cause) if noise else PqlabError(cause)


def check_link(name: str, link: Link, path: PathProbe, loss: LossProbe, tolerance_us: int) -> None:
    """A busy machine only makes a link slower or lossier. Any other difference is the shaper's fault."""
    differs = partial(_differs, name)
    if path.rtt_min_us is None or path.rtt_median_us is None:
        raise differs("a delay", show_duration(link.delay_us), "no reply")
    # With jitter, the median of a few probes may lie anywhere in its range.
    shortest = (link.delay_us - link.jitter_us) * (1 - DELAY_SLACK)
    sending_us = _PROBE_BITS / link.rate_bps * 1e6 if link.rate_bps else 0
    longest = (link.delay_us + link.jitter_us + sending_us) * (1 + DELAY_SLACK) + tolerance_us / 2
    if (short := path.rtt_min_us / 2 < shortest) or path.rtt_median_us / 2 > longest:
        measured = round((path.rtt_min_us if short else path.rtt_median_us) / 2)
        raise differs("a delay", show_duration(link.delay_us), show_duration(measured), noise=not short)
    if link.jitter_us > tolerance_us and (path.rtt_spread_us or 0) < link.jitter_us / 20:
        raise differs(
            "a jitter", show_duration(link.jitter_us), show_duration(round(path.rtt_spread_us or 0))
        )

    if path.mtu != link.mtu:
        raise differs("an MTU", str(link.mtu), str(path.mtu), noise=(path.mtu or 0) < link.mtu)
    if link.rate_bps and not _rate_holds(link.rate_bps, path.rate_bps, tolerance_us):
        measured_rate = show_rate(round(path.rate_bps, -3)) if path.rate_bps else "none"
        raise differs("a rate", show_rate(link.rate_bps), measured_rate, noise=True)
    if {*(path.blocked or [])} != {*link.blocks} - {*(path.untried or [])}:
        found = "+".join(path.blocked or []) or "none"
        raise differs("a block", link.block, found, noise={*link.blocks} < {*(path.blocked or [])})
    _check_queue(name, link, path.overflow)
    # Order first: a probe that is later than was asked looks lost.
    _check_order(name, link, loss, tolerance_us)
    check_loss(name, link, loss)
    _check_copies(name, link, loss)


def check_loss(name: str, link: Link, loss: LossProbe) -> None:
    """In bursts, losses depend on each other. Whether a run starts after a packet, or ends after one, does not."""
    if link.loss_duration_us and 0 < link.loss < 1:
        _check_outages(name, link, link.loss_duration_us, loss)
        return
    received, lost, bursts = map(loss.total, ("received", "lost", "bursts"))
    ends = 1 / link.loss_burst if link.loss_burst > 1 else 1 - link.loss
    if link.loss_burst > 1:
        holds = received > 0 and _likely(bursts, received, ends * link.loss / (1 - link.loss))
    else:
        holds = loss_holds(link.loss, loss)
    if lost and link.loss and not _likely(bursts, lost, ends):
        measured = f"{lost} probes lost in {bursts} runs"
        raise _differs(name, "a loss burst", str(link.loss_burst), measured, noise=bursts < lost * ends)
    if not holds:
        measured = f"{loss.lost} of {loss.sent} probes"
        raise _differs(
            name, "a loss", show_share(link.loss), measured, noise=loss.lost > loss.sent * link.loss
        )


def _check_outages(name: str, link: Link, duration_us: int, loss: LossProbe) -> None:
    """Between two probes, an outage starts or ends by a chance that only their gap decides. Together the two
    chances fix its length and its share of the time.
    """
    asked, share = f"{show_share(link.loss)} in outages of {show_duration(duration_us)}", link.loss
    if not (pace := loss.pace):
        raise _differs(name, "a loss", asked, "nothing")
    least, mean = (
        -math.expm1(-gap_us / (duration_us * (1 - share)))
        for gap_us in (pace.least_gap_us, pace.sending_us / pace.pings)
    )
    # On the way back, a busy echo bunches its answers, and each outage on the way out leaves a pause.
    ranges = [(least / 4, mean * (1 + share)), (least, mean)]
    for way, (lowest, highest) in zip(loss.directions, ranges, strict=False):
        starts = share * lowest, min(share * highest, 1)
        ends = (1 - share) * lowest, min((1 - share) * highest, 1)
        # The probing may begin in an outage, whose start no probe saw.
        started = any(_likely(max(way.bursts - early, 0), way.received, *starts) for early in (0, 1))
        if not (started and _likely(way.bursts, way.lost, *ends)):
            measured = f"{way.lost} of {way.lost + way.received} probes lost in {way.bursts} runs"
            raise _differs(name, "a loss", asked, measured, noise=way.lost > 0)
    # Probes that are five outages apart fare independently.
    looks = min(pace.pings, pace.sending_us // (5 * duration_us))
    if loss.lost == pace.pings and not _likely(0, looks, (1 - share) ** 2):
        raise _differs(name, "a loss", asked, "no reply")


def _check_queue(name: str, link: Link, overflow: Overflow | None) -> None:
    if not link.queue:
        return
    if not overflow:
        raise _differs(name, "a queue", str(link.queue), "nothing")
    least, most = overflow.depths(link.rate_bps)
    if not least <= link.queue <= most:
        raise _differs(name, "a queue", str(link.queue), _show_depths(least, most), noise=True)


def _check_copies(name: str, link: Link, loss: LossProbe) -> None:
    received, copies = loss.total("received"), loss.total("duplicated")
    if not _likely(copies, received, link.duplicate) or (link.duplicate and not loss.directions):
        # A full buffer drops copies like any other packet.
        measured, noise = f"{copies} of {received} probes", 0 < copies < received * link.duplicate
        raise _differs(name, "a duplication", show_share(link.duplicate), measured, noise=noise)


def _check_order(name: str, link: Link, loss: LossProbe, tolerance_us: int) -> None:
    received, late = loss.total("received"), loss.total("reordered")
    if link.reorder:
        # A probe that was held back shows only if another overtook it, and a busy prober pauses.
        fewest = link.reorder * (1 - link.reorder) * (1 - link.loss) / 2
        holds = bool(loss.directions) and _likely(late, received, fewest, link.reorder)
    else:
        # Other shapers let jitter reorder packets.
        holds = bool(link.jitter_us) or _likely(late, received, 0, _STRAY_REORDERING)
    if not holds:
        measured = f"{late} of {received} probes"
        raise _differs(name, "a reordering", show_share(link.reorder), measured, noise=late > 0)
    shortest, longest = (link.reorder_delay_us - link.overtaking_us) / 2, link.reorder_delay_us + tolerance_us
    for held_us in (each.overtaken_by_us for each in loss.directions if link.reorder and each.reordered):
        if not shortest - tolerance_us <= held_us <= longest:
            asked = show_duration(link.reorder_delay_us)
            raise _differs(name, "a reordering delay", asked, show_duration(held_us), noise=True)


def _rate_holds(asked_bps: int, measured_bps: float | None, tolerance_us: int) -> bool:
    """Near enough, or so fast that the difference moves no answer's time by more than the tolerance."""
    if not measured_bps:
        return False
    error_us = abs(1 / measured_bps - 1 / asked_bps) * _LARGEST_ANSWER_BITS * 1e6
    return abs(math.log(measured_bps / asked_bps)) <= math.log1p(_RATE_SLACK) or error_us <= tolerance_us


def loss_holds(share: float, probe: LossProbe) -> bool:
    return _likely(probe.lost, probe.sent, share)


def _likely(count: int, total: int, lowest: float, highest: float | None = None) -> bool:
    """Whether `count` of `total` independent events fit a chance of `lowest`, or one from there to `highest`."""
    highest = lowest if highest is None else highest
    if lowest * total <= count <= highest * total:
        return True
    if count > total or highest == 0 or lowest == 1:
        return False
    # Imported late: it takes longer than a whole calibration, and most links have no loss.
    from scipy.special import bdtr, bdtrc

    tails = bdtr(count, total, lowest), bdtrc(count - 1, total, highest)
    return bool(min(tails) * 2 > 1 / _LOSS_ODDS)
