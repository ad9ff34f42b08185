"""The settings and the readings of `kind: primitives`."""

from typing import Annotated

from pydantic import Field

from pqlab.analysis.metrics import Measure, by_id
from pqlab.kinds.cpu import CPU_READINGS, CPU_WORDS, CpuLevel, CpuMeasurement, Threads
from pqlab.kinds.job import JOB_WORDS, JobSettings
from pqlab.parsing.quantities import Count, Microseconds, between, lasting
from pqlab.parsing.sections import Section, one_of
from pqlab.pqdns.catalogue import load_catalogue

OPERATIONS = {
    "keygen": "Key generation",
    "sign": "Signing",
    "verify": "Verifying",
    "encapsulate": "Encapsulation",
    "decapsulate": "Decapsulation",
    "hmac": "HMAC",
}
SIZES = {
    "public_key_bytes": "Public key",
    "private_key_bytes": "Private key",
    "signature_bytes": "Signature",
    "ciphertext_bytes": "Ciphertext",
    "mac_bytes": "MAC",
}


def selectors() -> dict[str, str]:
    """By identifier, the option that makes `pqdns primitives` measure it."""
    catalogue = load_catalogue()
    return {
        **{row.id: f"--algorithm={row.id}" for row in catalogue.algorithms},
        **{row.id: f"--kem={row.id}" for row in catalogue.kems},
        **{f"hmac-{digest}": f"--hmac={digest}" for digest in ("sha256", "sha512")},
    }


class _Primitive(Section):
    algorithm: Annotated[str, one_of(selectors)] = "ml-dsa-44"
    cpu_level: CpuLevel = "native"
    duration_us: Annotated[Microseconds, lasting("1ms", "60s")] = Field("500ms", alias="duration")  # type: ignore[assignment]
    threads: Threads = 1
    message_bytes: Annotated[Count, between(1, 65_535)] | None = None


class PrimitivesSettings(JobSettings, _Primitive):
    measurement: CpuMeasurement = Field(default_factory=CpuMeasurement)


WORDS = {
    **CPU_WORDS,
    **JOB_WORDS,
    "algorithm": ("Algorithm", "A signature algorithm, a KEM or an HMAC."),
    "duration": ("Duration", "How long each operation is repeated. It runs at least once."),
    "threads": ("Threads", "How many threads work at once. A rate is that of all of them together."),
    "message_bytes": (
        "Message size",
        "The size of what is signed or authenticated. If empty, 100 bytes, like a typical RRset.",
        "bytes",
    ),
}

READINGS = by_id(
    *(
        Measure(
            f"{id_}_per_s",
            f"{label} per second",
            "per_s",
            lower_is_better=False,
            description=f"{label}: operations per second, of all threads together.",
        )
        for id_, label in OPERATIONS.items()
    ),
    *(
        Measure(id_, f"{label} size", "bytes", description=f"{label}: its size in bytes.")
        for id_, label in SIZES.items()
    ),
    *CPU_READINGS,
)
