"""How a trial ended."""

from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any

import pyarrow as pa

from pqlab.experiment.model import Trial
from pqlab.measure.samples import SCHEMA


class Status(StrEnum):
    OK = "ok"
    UNSUPPORTED = "unsupported"
    INVALID = "invalid"
    FAILED = "failed"
    CANCELLED = "cancelled"


STATUS_DESCRIPTIONS = {
    Status.OK: "The trial was measured. Lost queries and fallbacks are results, so they leave it `ok`.",
    Status.UNSUPPORTED: "These settings cannot be measured here.",
    Status.INVALID: "Other work on the machine disturbed the trial, even when it ran alone.",
    Status.FAILED: (
        "A part of the testbed broke, a link or the cache was not as requested, or an "
        "answer was bogus without cause."
    ),
    Status.CANCELLED: "The run was stopped before the trial ended.",
}


@dataclass(frozen=True)
class Outcome:
    trial: Trial
    status: Status
    reason: str | None = None
    # Only an `ok` trial has any: a number without evidence is not reported.
    samples: pa.Table = field(default_factory=SCHEMA.empty_table)
    # Zones, calibration and each process's counters, as far as the trial came.
    evidence: dict[str, Any] = field(default_factory=dict)
    # By the identifiers of the kind's `readings`. Like samples, only an `ok` trial has any.
    readings: dict[str, float | None] = field(default_factory=dict)
