"""Holds a case's figures against the operator's limits."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property

from pqlab.analysis.report import Tone
from pqlab.kinds.assessment import amounts
from pqlab.kinds.assessment.settings import LONGER_BYTES, Limits

# An estimate within this share of its limit could be on either side of it.
MARGIN = 0.25
_MESSAGE_BYTES = 65_535


class Grade(StrEnum):
    """The worst first."""

    OVER = "does not fit"
    CLOSE = "borderline"
    UNKNOWN = "not fully measured"
    FITS = "fits"


TONES: Mapping[Grade, Tone] = {
    Grade.OVER: "bad",
    Grade.CLOSE: "caution",
    Grade.UNKNOWN: "quiet",
    Grade.FITS: "good",
}


@dataclass(frozen=True)
class Limit:
    # Its key in `limits`.
    key: str
    reading: str
    head: str
    show: Callable[[float], str]
    # A clause, with a place for the figure.
    finding: str
    is_estimate: bool = True

    @property
    def name(self) -> str:
        """Within a sentence."""
        return self.head[0].lower() + self.head[1:]


LIMITS = (
    Limit("tcp_share", "tcp_share", "Queries over TCP", amounts.percent, "{} of queries need TCP", False),
    Limit("bandwidth", "bandwidth_mbit_s", "Traffic sent", amounts.rate, "a name server sends {}", False),
    Limit("window", "publish_s", "Time to publish", amounts.time, "publishing the whole zone takes about {}"),
    Limit("memory_gb", "memory_bytes", "Server memory", amounts.storage, "a name server holds about {}"),
    Limit("cores", "server_cores", "Server cores", amounts.rough, "answering takes about {} cores"),
)


@dataclass(frozen=True)
class Verdict:
    # Flat, and as text.
    settings: Mapping[str, str]
    value: Callable[[str], float | None]

    def is_assumed(self, limit: Limit) -> bool:
        return f"limits.{limit.key}" not in self.settings

    @cached_property
    def bounds(self) -> Mapping[Limit, float | None]:
        """In the unit of each one's reading. None for no limit."""
        given = {
            each.key: self.settings[f"limits.{each.key}"] for each in LIMITS if not self.is_assumed(each)
        }
        limits = Limits.model_validate(given).or_assumed
        bandwidth, window, memory = limits.bandwidth_bps, limits.window_us, limits.memory_gb
        by_key = {
            "tcp_share": limits.tcp_share,
            "bandwidth": bandwidth / 1e6 if bandwidth else None,
            "window": window and window / 1e6,
            "memory_gb": memory and memory * 1e9,
            "cores": self.value("cores"),
        }
        return {limit: by_key[limit.key] for limit in LIMITS}

    def show_bound(self, limit: Limit) -> str:
        bound = self.bounds[limit]
        if bound is None:
            return "none"
        # These two stay unrounded, as they were given.
        if limit.key == "window":
            return f"{bound:g} s" if bound % 60 else f"{bound / 60:g} min"
        return f"{bound:g}" if limit.key == "cores" else limit.show(bound)

    def is_upper_bound(self, limit: Limit) -> bool:
        """A server that the lab could not saturate may need fewer cores than it seems to."""
        return limit.key == "cores" and self.value("highest_rate") is None

    def grade_of(self, limit: Limit) -> Grade:
        value, bound = self.value(limit.reading), self.bounds[limit]
        if value is None:
            return Grade.UNKNOWN
        if bound is None:
            return Grade.FITS
        if self.is_upper_bound(limit):
            return Grade.FITS if value < (1 - MARGIN) * bound else Grade.UNKNOWN
        if limit.is_estimate and abs(value - bound) <= MARGIN * bound:
            return Grade.CLOSE
        if value > bound:
            return Grade.OVER
        return Grade.CLOSE if (self._if_longer(limit) or 0) > bound else Grade.FITS

    def _if_longer(self, limit: Limit) -> float | None:
        return self.value("tcp_share_if_longer") if limit.key == "tcp_share" else None

    def _finding(self, limit: Limit, value: float) -> str:
        text = limit.finding.format(limit.show(value))
        if self.grade_of(limit) is Grade.CLOSE and (share := self._if_longer(limit)):
            text += f", but {limit.show(share)} would if answers grew by {LONGER_BYTES} bytes, as with DNS cookies"
        return f"{text} ({'assumed ' if self.is_assumed(limit) else ''}limit: {self.show_bound(limit)})"

    @property
    def _unsendable(self) -> list[str]:
        too_long = f"longer than the {_MESSAGE_BYTES:,} bytes that DNS can carry"
        if (self.value("dnskey_bytes") or 0) > _MESSAGE_BYTES:
            return [f"no resolver can fetch the keys, which are {too_long}"]
        share = self.value("unanswerable_share")
        return [f"{amounts.percent(share)} of queries have an answer {too_long}"] if share else []

    @property
    def grade(self) -> Grade:
        return Grade.OVER if self._unsendable else min(map(self.grade_of, LIMITS), key=list(Grade).index)

    @property
    def reasons(self) -> list[str]:
        """Clauses that say why it does not simply fit."""
        found = [
            self._finding(limit, value)
            for grade in (Grade.OVER, Grade.CLOSE)
            for limit in LIMITS
            if self.grade_of(limit) is grade and (value := self.value(limit.reading)) is not None
        ]
        unknown = [limit for limit in LIMITS if self.grade_of(limit) is Grade.UNKNOWN]
        for limit in unknown:
            if (most := self.value(limit.reading)) is not None:
                found.append(
                    f"answering takes at most {limit.show(most)} cores, as the lab could not load the server fully"
                )
        if missing := [limit.name for limit in unknown if self.value(limit.reading) is None]:
            found.append(f"{' and '.join(missing)} could not be measured, as the last page explains")
        return [*self._unsendable, *found]
