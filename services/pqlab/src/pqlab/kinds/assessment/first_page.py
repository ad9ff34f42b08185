"""The page for a board: what fits, what does not and why, and what is standardised."""

from collections.abc import Sequence

from pqlab.analysis.handout.content import Chapter, Point
from pqlab.analysis.report import ReportColumn, ReportEntry, ReportTable
from pqlab.analysis.statistics import show_figure
from pqlab.kinds.assessment import standards
from pqlab.kinds.assessment.case import Case
from pqlab.kinds.assessment.facts import Facts
from pqlab.kinds.assessment.report import MARKS_NOTE, limited, verdict_entry
from pqlab.kinds.assessment.verdict import LIMITS, Grade
from pqlab.kinds.layout import words
from pqlab.pqdns.catalogue import STAND_IN

_TRAFFIC = {
    "capture": "a capture of {:,} queries",
    "query file": "a list of {:,} queries",
    "assumed": "an assumed mix of queries, since there was no capture",
}
_RATE = {"given": "", "capture": " (the capture's own rate)", "assumed": " (assumed)"}


def listed(names: Sequence[str], word: str = "and") -> str:
    return f" {word} ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def chapters(every: Sequence[Case], first: Case, facts: Facts) -> list[Chapter]:
    """Of the cases that differ from the `first` in their algorithm alone."""
    cases = [case for case in every if case.row.without("algorithm") == first.row.without("algorithm")]
    opening = Point(lead=_answer(cases), text=_conditions(first, facts))
    whys = [_why(case, every) for case in cases if not case.facts or case.verdict.grade is not Grade.FITS]
    unknown = (
        "A resolver that does not know a zone's algorithm treats the zone as unsigned. "
        "So an algorithm protects nobody until resolvers have it too, whatever it costs."
    )
    return [
        Chapter(title="What fits", parts=[opening, _figures(cases, first), *whys]),
        Chapter(title="What is standardised", parts=[_standards(cases), Point(text=unknown)]),
    ]


def _answer(cases: Sequence[Case]) -> str:
    candidates = [case for case in cases if case.facts and case.is_post_quantum]
    if not candidates:
        return "No post-quantum algorithm was assessed."
    graded = {grade: [case for case in candidates if case.verdict.grade is grade] for grade in Grade}

    def sentence(grade: Grade, one: str, several: str) -> str:
        names = [case.name for case in graded[grade]]
        return f"{listed(names)} {one if len(names) == 1 else several}." if names else ""

    possible = [case for case in candidates if case.verdict.grade is not Grade.OVER]
    if not possible:
        return "No post-quantum algorithm that was assessed fits the limits below."
    ready = [case.name for case in possible if case.facts and all(map(standards.is_ready, case.facts.algorithms))]
    if len(possible) == 1:
        status = f"It is {'' if ready else 'not yet '}a standard with a DNSSEC number."
    elif ready:
        status = f"Of these, {listed(ready)} {'is' if len(ready) == 1 else 'are'} standardised, with a DNSSEC number."
    else:
        status = "None of these is yet a standard with a DNSSEC number."
    parts = [
        sentence(Grade.FITS, "fits the limits below", "fit the limits below"),
        sentence(Grade.CLOSE, "is borderline", "are borderline"),
        sentence(Grade.UNKNOWN, "fits the limits that were measured", "fit the limits that were measured"),
        status,
    ]
    return " ".join(filter(None, parts))


def _conditions(first: Case, facts: Facts) -> str:
    traffic, rate = facts.traffic, show_figure(first.value("queries_per_second") or 0)
    denial = f"The zone proves missing names with {first.denial}"
    if not facts.zone.today:
        denial = f"The zone file is not signed, so {first.name} stands for today, with {first.denial} for missing names"
    elif facts.zone.today.denial == first.row.facets["denial"]:
        denial += ", as it does today"
    return (
        f"The figures are for one name server that gets {rate} queries a second{_RATE[traffic.rate_source]}, "
        f"and rest on {_TRAFFIC[traffic.source].format(traffic.queries)}. {denial}."
    )


def _figures(cases: Sequence[Case], first: Case) -> ReportTable:
    columns = list(map(limited, LIMITS))
    rows = [
        [
            words(case.name + (" (today)" if case.is_today else "")),
            verdict_entry(case.row),
            *(column.entry(case.row) for column in columns),
        ]
        for case in cases
    ]
    verdict = first.verdict
    bounds = (verdict.show_bound(each) + ("*" if verdict.is_assumed(each) else "") for each in LIMITS)
    note = "* An assumed limit, not the operator's. " if any(map(verdict.is_assumed, LIMITS)) else ""
    note += (
        f"{MARKS_NOTE} TCP is the slower second try after an answer that is too long. "
        "To publish is to sign, check and transfer the whole zone. The last three columns are estimates."
    )
    return _table(
        ["Algorithm", "Verdict"],
        [column.heading for column in columns],
        [*rows, [words(text, "quiet") for text in ("Limit", "", *bounds)]],
        note,
    )


def _why(case: Case, every: Sequence[Case]) -> Point:
    if not case.facts:
        return Point(lead=f"{case.name} was not measured:", text=f"its trial is {case.row.cell.status}.")
    verdict = case.verdict
    verb = str(verdict.grade) if verdict.grade is Grade.OVER else f"is {verdict.grade}"
    better = [
        other.denial
        for other in every
        if other.row.without("denial") == case.row.without("denial") and other.verdict.grade is Grade.FITS
    ]
    way_out = f" It would fit with {listed(better, 'or')}." if better else ""
    return Point(lead=f"{case.name} {verb}:", text=f"{'; '.join(verdict.reasons)}.{way_out}")


def _standards(cases: Sequence[Case]) -> ReportTable:
    algorithms = {each.id: each for case in cases if case.facts for each in case.facts.algorithms}
    rows = [
        [
            words(each.name),
            words("–" if each.standing == STAND_IN else str(each.number) if standards.has_number(each) else "none yet"),
            standards.standing(each),
        ]
        for each in algorithms.values()
    ]
    note = "NIST standardises the algorithms, and IANA numbers them for DNSSEC. This is as far as pqlab knows."
    return _table(["Algorithm", "DNSSEC number", "Standing"], [], rows, note)


def _table(
    heads: Sequence[str], figures: Sequence[ReportColumn], rows: list[list[ReportEntry]], note: str
) -> ReportTable:
    columns = [*(ReportColumn(id=head, head=head) for head in heads), *figures]
    return ReportTable(id="", view="", title="", note=note, columns=columns, rows=rows)
