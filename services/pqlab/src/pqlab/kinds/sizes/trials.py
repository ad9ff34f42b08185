"""All the trials of one zone at once: reading a TLD takes longer than sizing its answers."""

import heapq
from collections.abc import Iterator, Sequence
from typing import Any

from pqlab.analysis.formats import csv_text
from pqlab.kinds.job import Job, Result
from pqlab.kinds.sizes.settings import ANSWERS, LIMITS, MOST, STATISTICS, TRAFFIC, SizesSettings
from pqlab.kinds.zone import generate, start_with_zone
from pqlab.system.errors import PqlabError

MOST_ASKED = 25
_QUERIES = "queries.txt"
_QUERY_COLUMNS = ("name", "type", "count", "kind", "bytes", "options")
# Cases times distinct queries in one reply of `pqdns`, which is held in memory.
_MAX_ANSWERS = 500_000
# `pqdns` refuses more in one call.
_MAX_CASES = 1_000


async def measure(job: Job) -> list[Result]:
    every: list[SizesSettings] = [trial.cell.settings for trial in job.trials]
    first = every[0]
    path = first.queries.file
    file = await job.run.inputs.recording(path, first.zone.name or ".") if path else None
    asked = [(query.name, query.type, how) for query, _, how in file.counted()] if file else []
    distinct = len(set(asked))
    job.evidence["left_out"] = file.left_out if file else {}
    job.evidence["as_asked"] = sum(bool(how) for _, _, how in asked)
    zone = await start_with_zone(job, first.zone, {_QUERIES: file.counted_text()} if file else {})
    options = [*(zone or await generate(job, first.zone)), *first.catalogue.options(timed=False)]
    if not first.answers.minimal:
        options.append("--full-answers")
    if asked:
        options += [f"--queries={_QUERIES}", "--counted", "--per-query"]

    job.report_phase("sizing answers")
    results: dict[int, Result] = {}
    for cases in case_options(every, distinct):
        report = await job.call("sizes", *options, *cases)
        job.evidence["queries"] = report["queries"]
        job.evidence["warnings"] = list(
            dict.fromkeys([*job.evidence.get("warnings", []), *report["warnings"]])
        )
        require_queries_in_zone(report)
        found = {(case["algorithm"], case["layout"], case["denial"]): case for case in report["cases"]}
        for trial, settings in zip(job.trials, every, strict=True):
            if case := found.get((settings.suite, settings.keys, settings.denial)):
                results[trial.number] = _result(case)
                if case["per_query"]:
                    rows = [_csv_row(row) for row in case["per_query"]]
                    (job.run.folder(trial) / "answers.csv").write_text(csv_text([_QUERY_COLUMNS, *rows]))
    return [results[trial.number] for trial in job.trials]


def require_queries_in_zone(report: Any) -> None:
    if (asked := report["queries"]) and asked["outside_zone"] == asked["total"]:
        raise PqlabError(f"none of the {asked['total']:,} queries is for a name in {report['origin']}")


def _csv_row(answer: dict[str, Any]) -> list[Any]:
    """Without dig's plus signs, which a spreadsheet would take for a formula."""
    answer = answer | {"options": (answer["options"] or "").replace("+", "")}
    return [answer[key] for key in _QUERY_COLUMNS]


def case_options(every: Sequence[SizesSettings], distinct_queries: int = 0) -> Iterator[list[str]]:
    """`pqdns` takes every combination of what it is given, and not every suite goes with every layout."""
    for layout in dict.fromkeys(settings.keys for settings in every):
        own = [settings for settings in every if settings.keys == layout]
        denials = list({f"--denial={settings.denial}": 0 for settings in own})
        suites = list({f"--algorithm={settings.suite}": 0 for settings in own})
        step = max(1, min(_MAX_CASES, _MAX_ANSWERS // max(distinct_queries, 1)) // len(denials))
        for start in range(0, len(suites), step):
            yield [f"--layout={layout}", *denials, *suites[start : start + step]]


def _result(case: Any) -> Result:
    spreads = {id_: spread for id_ in ANSWERS if (spread := (case["kinds"] | {"all": case["all"]}).get(id_))}
    readings: dict[str, float] = {}
    for id_, spread in spreads.items():
        readings[f"{id_}_count"] = spread["count"]
        readings |= {f"{id_}_{name}_bytes": spread[name] for name in STATISTICS}
        readings |= {f"{id_}_over_{limit}": spread["over"][str(limit)] for limit in LIMITS}
        if spread["over_offered"] is not None:
            readings[f"{id_}_over_offered"] = spread["over_offered"]
        readings |= {f"{id_}_max_{name}": spread[f"max_{name}"] for name in MOST}
    if traffic := case["traffic"]:
        readings |= {id_: traffic[name] for id_, name in TRAFFIC.items()}
    # Ties go by name, so that every cell keeps the same queries.
    most = heapq.nsmallest(
        MOST_ASKED, case["per_query"] or [], lambda row: (-row["count"], row["name"], row["type"])
    )
    sampled = [id_ for id_, spread in spreads.items() if spread["sampled"]]
    return Result(
        readings,
        {
            "most_asked": most,
            "sampled": sampled,
            "near": {id_: spread["near"] for id_, spread in spreads.items()},
            "near_offered": {
                id_: near for id_, spread in spreads.items() if (near := spread["near_offered"])
            },
        },
    )
