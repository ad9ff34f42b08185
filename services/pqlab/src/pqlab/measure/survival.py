"""Whether a query worked, fell back or failed, and why.

A reason names no query, so that the queries of a trial that met the same trouble share one.
"""

from collections import defaultdict
from enum import StrEnum

from pqlab.experiment.levels import plan_zones
from pqlab.experiment.settings import Settings
from pqlab.measure.attribution import Batch
from pqlab.measure.columns import Column, Columns
from pqlab.measure.records import BLOCKED
from pqlab.parsing.quantities import show_duration
from pqlab.programs.registry import programs

# Of a resolver that does not say whether validation was what failed.
UNEXPLAINED = "SERVFAIL with no extended error"
_STOPPED = "the sidecar stopped first"
_FAILED_OVER = "no answer, so a server is chosen again"


class Fared(StrEnum):
    """From best to worst."""

    WORKS = "works"
    FALLS_BACK = "falls back"
    FAILS = "fails"


def outcomes_of(batch: Batch, settings: Settings) -> list[tuple[Fared, str | None]]:
    blocked = distinct_by_query(batch.packets, batch.packets["blocked"], "link", "fate")
    fell_back = distinct_by_query(batch.exchanges, batch.exchanges.has("fallback"), "fallback")
    failing = batch.exchanges.has("failure") & batch.exchanges.has("link")
    failed = distinct_by_query(batch.exchanges, failing, "link", "delivery", "type", "fallback", "failure")
    timeout, (unsupported, is_known) = show_duration(settings.workload.timeout_us), _unvalidated(settings)

    def outcome(
        query: int, security: str, rcode: str | None, code: int, error: str | None
    ) -> tuple[Fared, str | None]:
        reasons = [f"the {link} link blocked {fate.removeprefix(BLOCKED)}" for link, fate in blocked[query]]
        fallbacks = [fallback for (fallback,) in fell_back[query]]
        if security in ("failed", "bogus"):
            # The first failure, which the later ones repeat or follow from. Another server may have mended a silence.
            first = min(failed[query], key=lambda each: each[-1] == _FAILED_OVER, default=None)
            reasons += [_failure(*first)] if first else filter(None, [*fallbacks, error])
            ending = UNEXPLAINED if settings.is_stock and rcode == "SERVFAIL" and code < 0 else rcode
            return Fared.FAILS, "; ".join([*reasons, ending or f"no answer within {timeout}"])
        reasons += fallbacks
        if unsupported and (is_known or security == "insecure"):
            effect = "checked only classical signatures" if security == "secure" else "checked nothing"
            verb = "cannot" if is_known else "did not"
            reasons.append(f"{settings.resolver} {verb} validate {unsupported}, and {effect}")
        return Fared.FALLS_BACK if fallbacks else Fared.WORKS, "; ".join(reasons) or None

    answers = (batch.answers[name] for name in ("security", "rcode", "extended_error", "extended_error_text"))
    return list(map(outcome, range(batch.answers.rows), *answers))


def distinct_by_query(rows: Columns, among: Column, *names: str) -> defaultdict[int, list[tuple[str, ...]]]:
    """The values that those columns have together, in the order of the rows."""
    found = defaultdict(list)
    columns = (rows[name][among].tolist() for name in ("query", *names))
    for query, *values in dict.fromkeys(zip(*columns, strict=True)):
        found[query].append(tuple(values))
    return found


def _unvalidated(settings: Settings) -> tuple[str, bool]:
    """The algorithms that another's resolver may be unable to check here, and whether its file says so."""
    if not settings.is_stock:
        return "", True
    validates = programs().resolvers[settings.resolver].validates
    keys = (key for zone in plan_zones(settings) for key in zone.signing.own_keys() if key.post_quantum)
    ids = dict.fromkeys(key.algorithm for key in keys if key.algorithm not in (validates or ()))
    return " or ".join(ids), validates is not None


def _failure(link: str, delivery: str, type_: str, fallback: str | None, failure: str) -> str:
    failure = "still waiting when the trial ended" if failure == _STOPPED else failure
    steps = ", then ".join(step for step in (fallback, failure) if step)
    return f"asking the {link} {'web server' if delivery == 'http' else 'server'} for {type_}: {steps}"
