"""The settings and the readings of `kind: signing`."""

from typing import Annotated

from pydantic import Field

from pqlab.analysis.metrics import Measure, by_id
from pqlab.kinds.cpu import CPU_READINGS, CPU_WORDS, CpuLevel, CpuMeasurement, Threads
from pqlab.kinds.zone import ZONE_WORDS, ZoneSettings
from pqlab.parsing.quantities import Minutes, lasting


class SigningSettings(ZoneSettings):
    cpu_level: CpuLevel = "native"
    threads: Threads | None = None
    verify: bool = True
    window_us: Annotated[Minutes, lasting("1ms", "168h")] = Field("30min", alias="window")  # type: ignore[assignment]
    measurement: CpuMeasurement = Field(default_factory=CpuMeasurement)


WORDS = {
    **ZONE_WORDS,
    **CPU_WORDS,
    "threads": ("Threads", "The threads that sign and verify. If empty, one per core."),
    "verify": (
        "Verify",
        (
            "Checks the signed zone, as before publishing it. Turn it off for a zone that is too large to "
            "verify in memory."
        ),
    ),
    "window": ("Publishing window", "The time that signing and verifying together must fit in.", "min"),
}

READINGS = by_id(
    Measure("unsigned_bytes", "Unsigned zone", "storage", lower_is_better=None),
    Measure("signed_bytes", "Signed zone", "storage"),
    Measure("growth", "Signed over unsigned size", "ratio"),
    Measure("records", "Records", "count", lower_is_better=None),
    Measure("rrsigs", "Signatures", "count", lower_is_better=None),
    Measure("parse_s", "Parsing the unsigned zone", "s"),
    Measure("keys_s", "Making keys", "s"),
    Measure("sign_s", "Making signatures", "s"),
    Measure("write_s", "Writing", "s"),
    Measure("sign_total_s", "Signing, file to file", "s"),
    Measure("verify_parse_s", "Parsing the signed zone", "s"),
    Measure("verify_s", "Checking signatures", "s"),
    Measure("verify_total_s", "Verifying, with parsing", "s"),
    Measure("window_share", "Share of the publishing window", "ratio"),
    Measure("sign_cpu_s", "CPU time of signing", "s"),
    Measure("verify_cpu_s", "CPU time of verifying", "s"),
    Measure("sign_memory_bytes", "Peak memory of signing", "storage"),
    Measure("verify_memory_bytes", "Peak memory of verifying", "storage"),
    *CPU_READINGS,
)
