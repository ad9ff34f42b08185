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

_WHY_AT_ALL = (
    "DNSSEC protects a zone's answers with signatures, which a large quantum computer could forge. "
    "Post-quantum algorithms are designed to resist that, but their signatures are longer, or slower to make. "
    "This report holds each of them against the zone's limits."
)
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
    opening = [Point(text=_WHY_AT_ALL), Point(lead=_answer(cases), text=_conditions(first, facts))]
    whys = [_why(case, every) for case in cases if not case.facts or case.verdict.grade is not Grade.FITS]
    unknown = (
        "A resolver that does not know a zone's algorithm treats the zone as unsigned. "
        "So an algorithm protects nobody until resolvers have it too, whatever it costs."
    )
    return [
        Chapter(title="What fits", parts=[*opening, _figures(cases, first), *whys]),
        Chapter(title="What is standardised", parts=[_standards(cases), Point(text=unknown)]),
    ]


def _answer(cases: Sequence[Case]) -> str:
    candidates = [case for case in cases if case.facts and case.is_post_quantum]
    if not candidates:
        return "No post-quantum algorithm was assessed."
    possible = [case for case in candidates if case.verdict.grade is not Grade.OVER]
    ready = [case for case in candidates if case.is_standardised]

    def sentence(chosen: Sequence[Case], one: str, several: str) -> str:
        return (
            f"{listed([case.name for case in chosen])} {one if len(chosen) == 1 else several}."
            if chosen
            else ""
        )

    def graded(grade: Grade) -> list[Case]:
        return [case for case in candidates if case.verdict.grade is grade]

    parts = [
        "" if possible else "No post-quantum algorithm that was assessed fits the limits.",
        sentence(graded(Grade.FITS), "fits the limits", "fit the limits"),
        sentence(graded(Grade.CLOSE), "is borderline", "are borderline"),
        sentence(graded(Grade.UNKNOWN), "fits as far as it was measured", "fit as far as they were measured"),
        sentence(
            [case for case in possible if case not in ready],
            "is not yet standardised for DNSSEC",
            "are not yet standardised for DNSSEC",
        ),
        sentence(
            [case for case in possible if case in ready],
            "is a NIST standard with a DNSSEC number",
            "are NIST standards with DNSSEC numbers",
        ),
        sentence(
            [case for case in ready if case not in possible],
            "is a NIST standard with a DNSSEC number, but does not fit",
            "are NIST standards with DNSSEC numbers, but do not fit",
        ),
    ]
    return " ".join(filter(None, parts))


def _conditions(first: Case, facts: Facts) -> str:
    traffic, rate = facts.traffic, show_figure(first.value("queries_per_second") or 0)
    text = (
        f"The figures are for one name server that gets {rate} queries a second{_RATE[traffic.rate_source]}, "
        f"and rest on {_TRAFFIC[traffic.source].format(traffic.queries)}. "
    )
    if not facts.zone.today:
        return f"{text}The zone file is not signed, so {first.name} with {first.denial} stands for today."
    way = "today's way" if facts.zone.today.denial == first.row.facets["denial"] else "one way"
    return f"{text}All use {way} to prove that a name is missing: {first.denial}."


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
            words(
                "–"
                if each.standing == STAND_IN
                else str(each.number)
                if standards.has_number(each)
                else "none yet"
            ),
            standards.standing(each),
        ]
        for each in algorithms.values()
    ]
    note = (
        "NIST standardises the algorithms, and IANA numbers them for DNSSEC. This is as far as pqlab knows."
    )
    return _table(["Algorithm", "DNSSEC number", "Standing"], [], rows, note)


def _table(
    heads: Sequence[str], figures: Sequence[ReportColumn], rows: list[list[ReportEntry]], note: str
) -> ReportTable:
    columns = [*(ReportColumn(id=head, head=head) for head in heads), *figures]
    return ReportTable(id="", view="", title="", note=note, columns=columns, rows=rows)
