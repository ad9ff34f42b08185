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
    Measure(
        "unsigned_bytes",
        "Unsigned zone",
        "storage",
        lower_is_better=None,
        description=(
            "The size of the text that was read, unpacked and without the records of an earlier signing."
        ),
    ),
    Measure("signed_bytes", "Signed zone", "storage", description="The size of the signed zone file."),
    Measure(
        "growth",
        "Signed over unsigned size",
        "ratio",
        description="`signed_bytes`, divided by `unsigned_bytes`.",
    ),
    Measure(
        "records",
        "Records",
        "count",
        lower_is_better=None,
        description="The number of records in the signed zone.",
    ),
    Measure(
        "rrsigs",
        "Signatures",
        "count",
        lower_is_better=None,
        description="The number of signatures in the signed zone.",
    ),
    Measure("parse_s", "Parsing the unsigned zone", "s", description="The time to read the unsigned zone."),
    Measure("keys_s", "Making keys", "s", description="The time to make the keys."),
    Measure("sign_s", "Making signatures", "s", description="The time to make the signatures."),
    Measure(
        "write_s", "Writing", "s", description="The time to write the signed zone. It overlaps `sign_s`."
    ),
    Measure(
        "sign_total_s",
        "Signing, file to file",
        "s",
        description=(
            "The time from opening the unsigned file until the signed one is on disk, without making keys."
        ),
    ),
    Measure(
        "verify_parse_s", "Parsing the signed zone", "s", description="The time to read the signed zone."
    ),
    Measure("verify_s", "Checking signatures", "s", description="The time to check the signatures."),
    Measure(
        "verify_total_s",
        "Verifying, with parsing",
        "s",
        description="The whole time to verify the signed file, including reading it.",
    ),
    Measure(
        "window_share",
        "Share of the publishing window",
        "ratio",
        description="`sign_total_s` plus `verify_total_s`, divided by the setting `window`.",
    ),
    Measure(
        "sign_cpu_s", "CPU time of signing", "s", description="The CPU time of signing, without making keys."
    ),
    Measure("verify_cpu_s", "CPU time of verifying", "s", description="The CPU time of verifying."),
    Measure(
        "sign_memory_bytes",
        "Peak memory of signing",
        "storage",
        description="The peak resident memory of signing.",
    ),
    Measure(
        "verify_memory_bytes",
        "Peak memory of verifying",
        "storage",
        description="The peak resident memory of verifying.",
    ),
    *CPU_READINGS,
)
