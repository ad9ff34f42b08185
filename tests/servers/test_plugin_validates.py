"""Unbound judges the signedzone plugin's proofs, where agreeing with another server could hide a shared fault."""

import random

import dns.flags
import dns.rcode
import dns.rdatatype
import pytest
from random_zones import ORIGIN, random_queries, random_zone
from sample_zones import DENIALS, key_beside, sign
from serving import exchange, query, serve, validator


def ends_in_zone(message):
    """False for referrals, loops and aliases that lead out: there is no other server to follow them to."""
    if any(rrset.rdtype == dns.rdatatype.SOA for rrset in message.authority):
        return True
    data = [rrset for rrset in message.answer if rrset.rdtype != dns.rdatatype.RRSIG]
    return bool(data) and data[-1].rdtype == message.question[0].rdtype


def validated(server, zone_file, folder, answers):
    """Unbound's rcode and AD for the same questions, with this server behind it."""
    questions = [answer.question[0] for answer in answers]
    with validator(server, key_beside(zone_file), folder) as unbound, unbound.connect() as connection:
        replies = [exchange(connection, query(q.name, q.rdtype, recursive=True)) for q in questions]
    return [(reply.rcode(), bool(reply.flags & dns.flags.AD)) for reply in replies]


@pytest.mark.parametrize("denial", DENIALS)
def test_unbound_accepts_the_answers_from_a_random_zone(tmp_path, denial):
    rng = random.Random(denial)
    text, names = random_zone(rng)
    zone_file = sign(text, ORIGIN, tmp_path, denial)
    with serve("coredns", ORIGIN, zone_file, tmp_path) as plugin, plugin.connect() as connection:
        answers = [exchange(connection, message) for message in random_queries(rng, names, 400)]
        answers = list(filter(ends_in_zone, answers))
        verdicts = validated(plugin, zone_file, tmp_path, answers)

    # Whatever rests on an opt-out span is insecure (RFC 5155 section 9.2).
    expected = [True, False] if denial == "nsec3-opt-out" else [True]
    odd = [
        (answer, (rcode, secure))
        for answer, (rcode, secure) in zip(answers, verdicts, strict=True)
        if rcode != answer.rcode() or secure not in expected
    ]
    assert sum(secure for _, secure in verdicts) > 50
    assert len(odd) < len(answers) / 20

    # Unbound 1.17 misjudges a few correct answers, such as a synthesised CNAME asked for by its type. And no proof
    # exists for a name below an opted-out empty non-terminal beside a wildcard. A stock server must fare the same.
    controls = []
    for server_id in ("nsd", "bind"):
        with serve(server_id, ORIGIN, zone_file, tmp_path) as server:
            controls.append(validated(server, zone_file, tmp_path, [answer for answer, _ in odd]))
    for (answer, verdict), *others in zip(odd, *controls, strict=True):
        assert verdict in others, str(answer)


def test_unbound_rejects_a_denial_whose_record_was_removed(tmp_path):
    text = f"$ORIGIN {ORIGIN}\n$TTL 60\n@ SOA ns admin 1 1 1 1 60\n@ NS ns\nns A 192.0.2.1\n"
    zone_file = sign(text, ORIGIN, tmp_path)
    lines = zone_file.read_text().splitlines(keepends=True)
    zone_file.write_text("".join(line for line in lines if not (line.startswith("ns.") and "NSEC" in line)))
    with (
        serve("coredns", ORIGIN, zone_file, tmp_path) as plugin,
        validator(plugin, key_beside(zone_file), tmp_path) as unbound,
    ):
        assert unbound.tcp(f"a.{ORIGIN}", "A", recursive=True).rcode() == dns.rcode.NXDOMAIN
        assert unbound.tcp(f"z.{ORIGIN}", "A", recursive=True).rcode() == dns.rcode.SERVFAIL
