"""Compares each link, as probes found it, with what the experiment asked for."""

import math

from pydantic import BaseModel

from pqlab.errors import PqlabError
from pqlab.experiment.quantities import show_duration, show_rate, show_share
from pqlab.experiment.settings import Link
from pqlab.measure.verdict import Disturbed

# A right link fails the loss test once in this many probings.
_LOSS_ODDS = 1e7
_RATE_SLACK = 0.15
_DELAY_SLACK = 0.02
_LARGEST_ANSWER_BITS = 65_535 * 8
_PROBE_BITS = 128 * 8


class PathProbe(BaseModel):
    rtt_min_us: float | None
    rtt_median_us: float | None
    rtt_spread_us: float | None
    rtt_samples: int
    rate_bps: float | None
    mtu: int | None


class LossProbe(BaseModel):
    sent: int
    lost: int


class Calibration(BaseModel):
    requested: dict[str, str | int]
    path: PathProbe
    loss: LossProbe


def check_link(name: str, link: Link, path: PathProbe, loss: LossProbe, tolerance_us: int) -> None:
    """A busy machine only makes a link slower or lossier. Any other difference is the shaper's fault."""

    def differs(what: str, asked: str, measured: str, *, noise: bool = False) -> PqlabError:
        cause = f"calibration of the {name} link: asked for {what} of {asked}, measured {measured}"
        return Disturbed(cause) if noise else PqlabError(cause)

    if path.rtt_min_us is None or path.rtt_median_us is None:
        raise differs("a delay", show_duration(link.delay_us), "no reply")
    # With jitter, the median of a few probes may lie anywhere in its range.
    shortest = (link.delay_us - link.jitter_us) * (1 - _DELAY_SLACK)
    sending_us = _PROBE_BITS / link.rate_bps * 1e6 if link.rate_bps else 0
    longest = (link.delay_us + link.jitter_us + sending_us) * (1 + _DELAY_SLACK) + tolerance_us / 2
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
    check_loss(name, link, loss)


def check_loss(name: str, link: Link, loss: LossProbe) -> None:
    if not loss_holds(link.loss, loss):
        asked, measured = show_share(link.loss), f"{loss.lost} of {loss.sent} probes"
        cause = f"calibration of the {name} link: asked for a loss of {asked}, measured {measured}"
        raise Disturbed(cause) if loss.lost > loss.sent * link.loss else PqlabError(cause)


def _rate_holds(asked_bps: int, measured_bps: float | None, tolerance_us: int) -> bool:
    """Near enough, or so fast that the difference moves no answer's time by more than the tolerance."""
    if not measured_bps:
        return False
    error_us = abs(1 / measured_bps - 1 / asked_bps) * _LARGEST_ANSWER_BITS * 1e6
    return abs(math.log(measured_bps / asked_bps)) <= math.log1p(_RATE_SLACK) or error_us <= tolerance_us


def loss_holds(share: float, probe: LossProbe) -> bool:
    if share in (0, 1):
        return probe.lost == share * probe.sent
    # Imported late: it takes longer than a whole calibration, and most links have no loss.
    from scipy.special import bdtr, bdtrc

    tails = bdtr(probe.lost, probe.sent, share), bdtrc(probe.lost - 1, probe.sent, share)
    return bool(min(tails) * 2 > 1 / _LOSS_ODDS)
