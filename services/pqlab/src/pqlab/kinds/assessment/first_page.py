"""The page for a board: what fits, what does not and why, and what is standardised."""

from collections.abc import Iterator, Sequence

from pqlab.analysis.handout.content import Chapter, Point
from pqlab.analysis.report import ReportColumn, ReportEntry, ReportTable
from pqlab.analysis.statistics import show_figure
from pqlab.kinds.assessment import amounts, standards
from pqlab.kinds.assessment.case import Case
from pqlab.kinds.assessment.facts import Facts
from pqlab.kinds.assessment.report import MARKS_NOTE, limited, verdict_entry
from pqlab.kinds.assessment.settings import UDP_BYTES
from pqlab.kinds.assessment.verdict import LIMITS, Grade
from pqlab.kinds.layout import words
from pqlab.kinds.zone import KEY_COUNTS
from pqlab.pqdns.catalogue import STAND_IN

_WHY_AT_ALL = (
    "DNSSEC protects a zone's answers with signatures, which a large quantum computer could forge. "
    "Post-quantum algorithms are designed to resist that, but their signatures or keys are larger, or they are slower. "
    "This report checks each algorithm against the zone's limits."
)
_TRAFFIC = {
    "capture": "a capture of {:,} queries",
    "query file": "a list of {:,} queries",
    "assumed": "an assumed mix of queries, since there was no capture",
}
_PAIRS = {
    " + ": " A + B signs everything with both.",
    " / ": " A / B signs the list of keys with A, and all else with B.",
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
        "Resolvers look up names for internet users. One that does not know a zone's algorithm treats the zone as unsigned. "
        "So even an algorithm that fits protects nobody until resolvers support it."
    )
    return [
        Chapter(
            title="What fits",
            parts=[*opening, _figures(cases, first), *whys, *_cautions(cases, first, facts)],
        ),
        Chapter(title="What is standardised", parts=[_standards(cases), Point(text=unknown)]),
    ]


def _answer(cases: Sequence[Case]) -> str:
    candidates = [case for case in cases if case.is_post_quantum]
    if not candidates:
        return "No case signs the zone's data with a post-quantum algorithm."
    graded = {grade: [case.name for case in candidates if case.verdict.grade is grade] for grade in Grade}
    # A standard is of an algorithm, and not of a pair.
    every = {each: 0 for case in candidates for each in case.post_quantum}
    possible = {
        each for case in candidates if case.verdict.grade is not Grade.OVER for each in case.post_quantum
    }

    def named(*, is_possible: bool, is_ready: bool) -> list[str]:
        return [
            each.name
            for each in every
            if (each in possible, standards.is_ready(each)) == (is_possible, is_ready)
        ]

    standard, plural = "is a NIST standard with a DNSSEC number", "are NIST standards with DNSSEC numbers"
    sentences = [
        (graded[Grade.FITS], "fits the limits", "fit the limits"),
        (graded[Grade.CLOSE], "is borderline", "are borderline"),
        (graded[Grade.UNKNOWN], "fits as far as it was measured", "fit as far as they were measured"),
        (
            named(is_possible=True, is_ready=False),
            "is not yet standardised for DNSSEC",
            "are not yet standardised for DNSSEC",
        ),
        (named(is_possible=True, is_ready=True), standard, plural),
        (
            named(is_possible=False, is_ready=True),
            f"{standard}, but does not fit",
            f"{plural}, but do not fit",
        ),
    ]
    said = [
        f"{listed(names)} {one if len(names) == 1 else several}."
        for names, one, several in sentences
        if names
    ]
    if not graded[Grade.FITS] and not graded[Grade.UNKNOWN]:
        said.insert(
            0, f"No post-quantum algorithm that was assessed {'clearly ' if possible else ''}fits the limits."
        )
    return " ".join(said)


def _cautions(cases: Sequence[Case], first: Case, facts: Facts) -> Iterator[Point]:
    for case in cases:
        if case.post_quantum and not case.is_post_quantum:
            yield Point(
                lead=f"{case.name} is not quantum-safe:",
                text="only its list of keys has a post-quantum signature, and its answers could still be forged.",
            )
    large_keys = [
        f"{amounts.storage(size)} with {case.name}"
        for case in cases
        if case.verdict.grade is not Grade.OVER
        and (size := case.value("dnskey_bytes") or 0) > UDP_BYTES
        and case is not first
    ]
    if large_keys:
        yield Point(
            lead="Resolvers must fetch the keys over TCP.", text=f"That answer has {listed(large_keys)}."
        )
    counts = KEY_COUNTS.get(first.row.cell.settings.get("keys", ""))
    if (today := facts.zone.today) and counts and counts != today.key_counts:
        yield Point(
            lead="The keys are not quite today's.",
            text="The file lists {} keys, of which {} sign that list. Every case lists {}, of which {} sign it. "
            "So the answer with the keys has another size.".format(*today.key_counts, *counts),
        )


def _conditions(first: Case, facts: Facts) -> str:
    traffic, rate = facts.traffic, show_figure(first.value("queries_per_second") or 0)
    source = _RATE[traffic.rate_source]
    if (traffic.source, traffic.rate_source) == ("capture", "assumed"):
        source = " (assumed, as the capture is too small to show a rate)"
    text = (
        f"The figures are for one name server that gets {rate} queries a second{source}, "
        f"and rest on {_TRAFFIC[traffic.source].format(traffic.queries)}. "
        f"Of the queries, {amounts.percent(traffic.answers.get('nxdomain', 0))} ask for names that do not exist. "
    )
    if not facts.zone.today:
        text += f"The zone file is not signed, so {first.name} stands for today. "
    is_today = facts.zone.today and facts.zone.today.denial == first.row.facets["denial"]
    way = "today's way" if is_today else "one way"
    return f"{text}Every row uses {way} to prove that a name does not exist: {first.denial}."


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
    for mark, meaning in _PAIRS.items():
        note += meaning if any(mark in case.name for case in cases) else ""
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
    verb = {Grade.CLOSE: "is borderline", Grade.UNKNOWN: "may fit"}.get(verdict.grade, verdict.grade)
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
    note = "NIST, the US standards institute, standardises algorithms. DNSSEC can use one once IANA has given it a number. This is the status that this version of pqlab records."
    return _table(["Algorithm", "DNSSEC number", "Standing"], [], rows, note)


def _table(
    heads: Sequence[str], figures: Sequence[ReportColumn], rows: list[list[ReportEntry]], note: str
) -> ReportTable:
    columns = [*(ReportColumn(id=head, head=head) for head in heads), *figures]
    return ReportTable(id="", view="", title="", note=note, columns=columns, rows=rows)
