"""The report that an operator hands over: a page for a board, then the figures, then the method."""

from collections.abc import Sequence

from pqlab.analysis.handout.content import Chapter, Handout, Point
from pqlab.analysis.report import ReportChart, ReportedCell, ReportTable
from pqlab.kinds.assessment import first_page, method
from pqlab.kinds.assessment.case import Case, layout_of
from pqlab.kinds.assessment.report import report

_CHAPTERS = {
    "overview": (
        "Every case",
        (
            "A denial is how a zone proves that a name does not exist. NSEC lets anyone list the zone's names. "
            "NSEC3 hides the names, but most answers about missing names then need one more signature. "
            "With opt-out it also skips unsigned delegations, so the zone has fewer signatures."
        ),
    ),
    "traffic": (
        "Traffic",
        (
            "An answer that is too long for UDP is cut short, and the resolver asks again over TCP. "
            "That takes two more round trips, and fails where TCP is blocked."
        ),
    ),
    "publishing": (
        "Publishing",
        (
            "The whole zone is signed and transferred after a change of key or algorithm. "
            "On an ordinary day, only changed records and signatures that are due for renewal are signed and transferred."
        ),
    ),
    "serving": (
        "Name servers",
        (
            "A name server does no cryptography: it only holds and sends the signatures. "
            "Its load grows with their size, and with the connections that it must accept."
        ),
    ),
}


def handout(cells: Sequence[ReportedCell]) -> Handout | None:
    cases = [Case(row) for row in layout_of(cells).rows]
    first = next((case for case in cases if case.facts), None)
    if not (first and (facts := first.facts)):
        return None
    whole, zone = report(cells), facts.zone
    chapters = first_page.chapters(cases, first, facts)
    for view, (title, idea) in _CHAPTERS.items():
        charts = (each for each in whole.charts if any(bar.value is not None for bar in each.bars))
        parts: list[ReportTable | ReportChart] = [*charts, *(each for each in whole.tables if each.rows)]
        if shown := [part for part in parts if part.view == view]:
            chapters.append(
                Chapter(title=title, parts=[Point(text=idea), *shown], starts_page=view == "overview")
            )
    size = f"{zone.names:,} names" + (
        f", {zone.delegations:,} of them delegations" if zone.delegations else ""
    )
    return Handout(
        title=f"What post-quantum DNSSEC would cost {_called(zone.origin)}",
        subtitle=f"{size}. Assessed with pqlab on {facts.date}.",
        chapters=[*chapters, *method.chapters(cases, first, facts)],
    )


def _called(origin: str) -> str:
    name = origin.removesuffix(".")
    return name if "." in name else f".{name}" if name else "the root zone"
