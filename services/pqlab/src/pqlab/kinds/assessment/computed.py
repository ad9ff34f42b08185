"""What needs no key and no server: answers, traffic and transfers, worked out from the whole zone."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from pqlab.experiment.queries import Recording
from pqlab.kinds.assessment.facts import TrafficFacts
from pqlab.kinds.assessment.settings import (
    ASSUMED_QUERIES_PER_SECOND,
    LONGER_BYTES,
    UDP_BYTES,
    AssessmentSettings,
)
from pqlab.kinds.job import Job
from pqlab.kinds.sizes.trials import case_options, require_queries_in_zone

QUERIES = "queries.txt"
# Of each kind of answer, for its median.
_OWN_NAMES = 5_000
# Fewer say little about the rate.
_LEAST_CAPTURED = 100


@dataclass(frozen=True)
class Listing:
    """What one `pqdns` command said of all the cases."""

    # All but the cases.
    head: Any
    cases: dict[tuple[str, str, str], Any]

    def of(self, settings: AssessmentSettings) -> Any:
        return self.cases[settings.suite, settings.keys, settings.denial]


async def _listing(job: Job, *arguments: str) -> Listing:
    cases: dict[tuple[str, str, str], Any] = {}
    for options in case_options([trial.cell.settings for trial in job.trials]):
        report = await job.call(*arguments, *options)
        cases |= {(case["algorithm"], case["layout"], case["denial"]): case for case in report.pop("cases")}
    return Listing(report, cases)


@dataclass(frozen=True)
class Computed:
    recording: Recording | None
    asked: Listing
    # As if every answer were a little longer.
    longer: Listing
    typical: Listing
    transfers: Listing
    estimates: Listing

    @classmethod
    async def of(
        cls, job: Job, zone: Sequence[str], recording: Recording | None, validity_s: int
    ) -> "Computed":
        """The workspace holds any recording as `QUERIES`."""
        first: AssessmentSettings = job.trials[0].cell.settings
        seed, stand_ins = f"--seed={job.trials[0].seed}", first.catalogue.options(timed=False)
        job.report_phase("sizing answers")
        if not recording:
            await job.call("questions", *zone, *first.assuming_options, seed, f"--output={QUERIES}")
        sizes = ["sizes", *zone, *stand_ins, *([] if first.answers.minimal else ["--full-answers"])]
        queries = [f"--queries={QUERIES}", "--counted"]
        asked = await _listing(job, *sizes, *queries)
        require_queries_in_zone(asked.head)
        longer = await _listing(job, *sizes, *queries, f"--udp-size={UDP_BYTES - LONGER_BYTES}")
        typical = await _listing(job, *sizes, f"--sample={_OWN_NAMES}")
        job.report_phase("sizing transfers")
        change = [f"--churn={first.daily_churn}", f"--validity={validity_s}s", seed]
        transfers = await _listing(job, "transfers", *zone, *stand_ins, *change)
        return cls(
            recording, asked, longer, typical, transfers, await _listing(job, "estimate", *zone, *stand_ins)
        )

    @property
    def _counted(self) -> int:
        return int(self.asked.head["queries"]["total"] - self.asked.head["queries"]["outside_zone"])

    @cached_property
    def _captured_rate(self) -> float | None:
        times_us = [query.at_us or 0 for query in self.recording.queries] if self.recording else [0]
        seconds = (max(times_us) - min(times_us)) / 1e6
        return self._counted / seconds if seconds and self._counted >= _LEAST_CAPTURED else None

    def traffic(self, settings: AssessmentSettings) -> TrafficFacts:
        recording, outside = self.recording, self.asked.head["queries"]["outside_zone"]
        kinds = self.asked.of(settings)["kinds"]
        return TrafficFacts(
            source="assumed" if not recording else "capture" if recording.options else "query file",
            queries=self._counted,
            left_out=(recording.left_out if recording else {})
            | ({"queries for other zones": outside} if outside else {}),
            rate_source="given"
            if settings.queries_per_second
            else "capture"
            if self._captured_rate
            else "assumed",
            answers={kind: spread["count"] / self._counted for kind, spread in kinds.items() if spread},
        )

    def queries_per_second(self, settings: AssessmentSettings) -> float:
        return settings.queries_per_second or self._captured_rate or ASSUMED_QUERIES_PER_SECOND

    def readings(self, settings: AssessmentSettings) -> dict[str, float | None]:
        traffic, kinds = self.asked.of(settings)["traffic"], self.typical.of(settings)["kinds"]
        transfers, estimate = self.transfers.of(settings), self.estimates.of(settings)
        rate = self.queries_per_second(settings)
        axfr_bytes, ixfr_bytes = (transfers[key] and transfers[key]["bytes"] for key in ("axfr", "ixfr"))
        link_bps = settings.limits.or_assumed.bandwidth_bps
        return {
            "queries_per_second": rate,
            "tcp_share": traffic["tcp_share"],
            "tcp_share_if_longer": self.longer.of(settings)["traffic"]["tcp_share"],
            "sent_dns_bytes": traffic["dns_bytes"],
            "sent_ip_bytes": traffic["ip_bytes"],
            "unanswerable_share": traffic["unanswerable_share"],
            "bandwidth_mbit_s": traffic["ip_bytes"] * 8 * rate / 1e6,
            **{
                f"{kind}_bytes": kinds[kind] and kinds[kind]["p50"]
                for kind in ("referral", "positive", "nxdomain", "dnskey")
            },
            "axfr_bytes": axfr_bytes,
            "ixfr_bytes": ixfr_bytes,
            "transfer_s": axfr_bytes and (axfr_bytes * 8 / link_bps if link_bps else 0),
            "rrsigs": estimate["rrsigs"],
            "signed_bytes": estimate["output_bytes"],
        }
