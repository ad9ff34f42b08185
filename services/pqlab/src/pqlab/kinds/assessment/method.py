"""The last pages of the handout: what was assumed, and how each figure was found."""

from collections.abc import Iterable, Iterator, Sequence

from pqlab.analysis.handout.content import Chapter, Point
from pqlab.analysis.statistics import show_figure
from pqlab.kinds.assessment import amounts
from pqlab.kinds.assessment.case import DENIAL_NAMES, Case
from pqlab.kinds.assessment.facts import Facts
from pqlab.kinds.assessment.first_page import listed
from pqlab.kinds.assessment.settings import ASSUMED_CHURN, LONGER_BYTES
from pqlab.kinds.assessment.verdict import LIMITS, MARGIN
from pqlab.parsing.quantities import show_share

_ANSWERS = {
    "referral": "a referral",
    "positive": "the records asked for",
    "nxdomain": "no such name (NXDOMAIN)",
    "nodata": "no such record",
    "dnskey": "the zone's keys",
}
_KEYS = {
    "ksk-zsk": "a KSK and a ZSK",
    "csk": "one combined key",
    "zsk-rollover": "a KSK, a ZSK and a spare key",
    "ksk-rollover": "two KSKs and a ZSK",
    "standby": "a KSK, a ZSK and a spare of each",
}
_NAMED_WARNINGS = 5


def chapters(cases: Sequence[Case], first: Case, facts: Facts) -> list[Chapter]:
    assumptions = [_zone(first, facts), _traffic(facts), _change(first, facts), _limits(first)]
    if any(
        case.row.without("algorithm", "denial") != first.row.without("algorithm", "denial") for case in cases
    ):
        assumptions.append(Point(text="The cases differ in other settings too. These are the first case's."))
    method = [_sizes(first), _transfers(), _signing(cases, facts), *_serving(cases, first), _left_out()]
    return [
        Chapter(title="Assumptions", parts=assumptions, starts_page=True),
        Chapter(title="Method", parts=method),
    ]


def _zone(first: Case, facts: Facts) -> Point:
    zone, keys = facts.zone, first.row.cell.settings.get("keys", "")
    text = (
        f"{zone.signed_delegations:,} of its {zone.delegations:,} delegations have a DS record. "
        if zone.delegations
        else ""
    )
    if today := zone.today:
        text += f"The file is signed with {today.suite} and {DENIAL_NAMES.get(today.denial)}, with {today.key_counts[0]} keys. "
        if today.unknown:
            text += (
                "pqlab cannot sign with that algorithm, so only its sizes count, and it has no signing time. "
            )
    else:
        text += "The file is not signed. "
    text += f"Each algorithm has {_KEYS.get(keys, keys)}. A KSK signs the list of keys, and a ZSK all else. "
    text += "Where NSEC3 is used, it has no salt and no further iterations."
    if warnings := facts.warnings[:_NAMED_WARNINGS]:
        text += f" Reading the file gave warnings: {'; '.join(warnings)}."
    return Point(lead="The zone.", text=text)


def _traffic(facts: Facts) -> Point:
    traffic = facts.traffic
    mix = listed(
        [
            f"{amounts.percent(share)} get {_ANSWERS.get(kind, kind)}"
            for kind, share in sorted(traffic.answers.items(), key=lambda each: -each[1])
        ]
    )
    worst = "Each is taken to ask for DNSSEC records and to offer 1,232 bytes over UDP; real traffic has some that do not."
    text = {
        "capture": f"The {traffic.queries:,} queries of the capture count as they were asked: "
        "with or without DNSSEC records, over UDP or TCP, and with their own size limits.",
        "query file": f"The list has {traffic.queries:,} queries. {worst}",
        "assumed": f"There was no capture, so the traffic is assumed: {traffic.queries:,} queries were made up from "
        f"the zone's names, each name as likely as any other. {worst}",
    }[traffic.source]
    text += f" Of all {traffic.queries:,} queries, {mix}."
    if traffic.left_out:
        text += (
            f" Left out are {'; '.join(f'{what}: {count:,}' for what, count in traffic.left_out.items())}."
        )
    if traffic.source == "assumed":
        text += " The share over TCP depends most on the share of missing names, so assess again with a capture before you decide."
    if traffic.rate_source != "given":
        rate = "the capture's own" if traffic.rate_source == "capture" else "assumed"
        text += f" The rate of queries is {rate}; traffic and cores grow in step with it."
    return Point(lead="Its traffic.", text=text)


def _change(first: Case, facts: Facts) -> Point:
    churn = first.row.cell.settings.get("churn") or f"an assumed {show_share(ASSUMED_CHURN)}"
    source = "as in the file" if facts.zone.today else "by assumption"
    return Point(
        lead="A day's change.",
        text=f"Each day {churn} of the names change: a third are added, a third removed and a third modified. "
        f"Signatures last {show_figure(facts.validity_days)} days, {source}, and each is renewed when it is "
        f"{show_figure(facts.validity_days / 2)} to {show_figure(facts.validity_days * 3 / 4)} days old. "
        f"A signer that runs daily renews {amounts.percent(facts.renewed_share)} of them each day.",
    )


def _limits(first: Case) -> Point:
    assumed = [limit.name for limit in LIMITS if first.verdict.is_assumed(limit)]
    text = (
        f"No limit was given for {listed(assumed)}, so these are assumed. "
        if assumed
        else "All are the operator's. "
    )
    return Point(
        lead="The limits.",
        text=f"{text}An estimate within {MARGIN:.0%} of its limit is called borderline. "
        f"So is a share over TCP that would exceed its limit if answers were {LONGER_BYTES} bytes longer. "
        "The verdicts leave no margin for attack traffic.",
    )


def _sizes(first: Case) -> Point:
    is_minimal = first.row.cell.settings.get("answers.minimal") == "true"
    return Point(
        lead="Answers and traffic are computed",
        text="from the whole zone, with signatures of each algorithm's true length. "
        f"The server is taken to send {'minimal' if is_minimal else 'full'} answers as NSD does, "
        "and at most 1,232 bytes over UDP. After a truncated answer, the resolver asks again over a new TCP connection. "
        "A referral first loses the addresses of some name servers (glue), which costs resolvers look-ups that are not counted here. "
        "The traffic is what the server sends, in IPv4 packets, with the truncated answer and TCP's own packets.",
    )


def _transfers() -> Point:
    return Point(
        lead="Transfers are computed",
        text="from the whole zone too, as DNS messages without TSIG, packed as NSD does it. With short signatures, other servers can differ by a tenth. The IXFR holds a day's changes and renewals in one step. "
        "The time of a transfer is that of its bytes at the bandwidth limit, so a real one takes longer.",
    )


def _span(counts: Iterable[int]) -> str:
    found = sorted(set(counts))
    return " to ".join(f"{count:,}" for count in dict.fromkeys([found[0], found[-1]]))


def _signing(cases: Sequence[Case], facts: Facts) -> Point:
    timed = [
        (case.facts.signing.rrsigs, case.value("rrsigs") or 0, case)
        for case in cases
        if case.facts and case.facts.signing
    ]
    if not timed:
        return Point(
            lead="Signing was not timed,", text="since no case has an algorithm that pqlab can sign with."
        )
    if sampled := [(count, int(whole)) for count, whole, _ in timed if count < whole]:
        text = (
            "from a sample. Names were drawn at random, as many as each algorithm signs and verifies in a few seconds: "
            f"{_span(count for count, _ in sampled)} signatures, of the zone's {_span(whole for _, whole in sampled)}. "
            "The CPU time was scaled by the number of signatures, and "
        )
    else:
        text = "from signing and verifying the whole zone. The CPU time was "
    cores = show_figure(timed[0][2].value("cores") or 0)
    return Point(
        lead="Signing times are estimates",
        text=f"{text}divided by {cores} cores of this machine's kind ({facts.cpu or 'unknown'}). Waiting for a disk is not counted. "
        "The keys are in memory: a hardware security module would be slower. "
        "Re-signing is the time to read and write the zone, and to make the day's share of signatures.",
    )


def _serving(cases: Sequence[Case], first: Case) -> Iterator[Point]:
    server = first.row.cell.settings.get("server")
    if served := [case.facts.serving for case in cases if case.facts and case.facts.serving]:
        one = served[0]
        zone, memory = "the whole zone", ""
        if one.sampled_names:
            zone = f"a sample of {one.sampled_names:,} names, drawn at random or needed by the queries"
            memory = " The whole zone's memory lies on the line through the server's memory with and without the sample."
        yield Point(
            lead="The name server was measured.",
            text=f"A real {server} ran on one core, in a network with no way out. It served {zone}, with dummy "
            f"signatures of the real length. It got {one.queries:,} of the queries, at {one.queries_per_second:,} a second. "
            "Connections were scaled from that rate to the zone's. The server then got as many queries as this machine could send, "
            "to find the most that one core answers. If the CPU per query allows more than that, the higher rate counts. "
            "The cores that it needs are the zone's rate divided by this one. "
            "≤ means that something other than the server limited the test, so it may need fewer. "
            f"A connection stayed open for {show_figure(one.connection_ms)} ms after its answer.{memory} Each case was measured once.",
        )
    for case in cases:
        if case.facts and case.facts.serving and (cautions := case.facts.serving.cautions):
            yield Point(
                lead=f"While it served {case.name} with {case.denial},", text=f"{'; '.join(cautions)}."
            )
    failures = [(case, case.facts.not_served) for case in cases if case.facts and case.facts.not_served]
    for case, cause in failures:
        advice = "If this machine had other work, assess again when it is idle."
        yield Point(lead=f"No server figures for {case.name} with {case.denial}:", text=f"{cause}. {advice}")
    if not served and not failures:
        yield Point(lead="No name server was run,", text="so its CPU, memory and connections are missing.")


def _left_out() -> Point:
    return Point(
        lead="Not assessed:",
        text="what resolvers and their users would feel, the months in which the zone carries both the old signatures and the "
        "new (unless a case is such a hybrid), signing at the time of a query, and the security of the algorithms. "
        "The zone was not sent to any outside host.",
    )
