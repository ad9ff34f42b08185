"""How long signing takes, from a sample of the zone that is signed in a few seconds.

The figures are CPU time. Other work on the machine hardly moves it, and it is as true of ten slow signatures as of
a million, which would keep every core busy.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from pqlab.kinds.assessment.settings import AssessmentSettings
from pqlab.kinds.job import Job
from pqlab.kinds.serving.signer import Signer

# To sign and verify one case's sample.
_SAMPLE_CPU_S = 3
# Enough that starting a process does not count.
_KEPT_RRSIGS = 10_000
# Every case draws its sample from this one, so that a large zone is read once.
_POOL, _POOL_NAMES = "pool.zone", 50_000
_SAMPLE, _SIGNED = "sample.zone", "signed.zone"


@dataclass(frozen=True)
class Timed:
    """The seconds are of CPU, for the whole zone."""

    sampled_rrsigs: int
    sign_s: float
    verify_s: float
    # To re-sign when every signature can stay.
    keep_s: float


class Timer:
    def __init__(self, job: Job, origin: str, names: int) -> None:
        self._job, self._origin, self._names = job, origin, names
        self._signature_s: dict[str, float] = {}

    @classmethod
    async def of(cls, job: Job, zone: Sequence[str]) -> "Timer":
        drawn = await job.call(
            "sample", *zone, f"--names={_POOL_NAMES}", f"--seed={job.trials[0].seed}", f"--output={_POOL}"
        )
        return cls(job, zone[1], drawn["names"])

    async def time(self, settings: AssessmentSettings, rrsigs: int) -> Timed:
        """`rrsigs` is the count in the whole zone."""
        signers = list(filter(None, (settings.algorithm, settings.hybrid)))
        each_s = sum([await self._seconds_of(id_) for id_ in signers]) / len(signers)
        await self._draw(_SAMPLE_CPU_S / each_s / rrsigs)
        signed = await self._sign(*settings.signing_options(settings.suite))
        verified = await self._job.call("verify", _SIGNED, self._origin, "--json")

        # What is kept costs reading and writing, and no cryptography. So a stand-in of its size can be timed.
        await self._draw(_KEPT_RRSIGS / rrsigs)
        sized = [
            *Signer.of(settings).options,
            f"--keys=keys-{settings.suite.replace('/', '-')}-{settings.keys}",
        ]
        await self._sign(*sized)
        kept = await self._sign(*sized, f"--previous={_SIGNED}")
        return Timed(
            signed["rrsigs"],
            _cpu_s(signed) * rrsigs / signed["rrsigs"],
            _cpu_s(verified) * rrsigs / signed["rrsigs"],
            _cpu_s(kept) * rrsigs / kept["rrsigs"],
        )

    async def _seconds_of(self, id_: str) -> float:
        """To make one signature and verify it. It only sizes the sample."""
        if id_ not in self._signature_s:
            report = await self._job.call("primitives", f"--algorithm={id_}", "--seconds=0.05")
            operations = report["results"][0]["operations"]
            self._signature_s[id_] = sum(operations[name]["mean_us"] for name in ("sign", "verify")) / 1e6
        return self._signature_s[id_]

    async def _draw(self, share: float) -> None:
        names = math.ceil(min(share * self._names, 2 * _POOL_NAMES))
        await self._job.call("sample", _POOL, self._origin, f"--names={names}", f"--output={_SAMPLE}")

    async def _sign(self, *options: str) -> Any:
        return await self._job.call("sign", _SAMPLE, self._origin, *options, f"--output={_SIGNED}", "--json")


def _cpu_s(report: Any) -> float:
    """An operator has its keys already."""
    return float(report["seconds"]["cpu"] - report["seconds"].get("keys_cpu", 0))
