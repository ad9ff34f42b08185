"""NSD judges the signedzone plugin: both serve one zone, and must give the same answers."""

import os
import random
import subprocess
from collections import Counter

import dns.flags
import dns.rcode
import dns.rdatatype
import pytest
from random_zones import ORIGIN, random_queries, random_zone
from sample_zones import DENIALS, sign
from serving import exchange, query, serve


def records(section):
    return sorted(
        (rrset.name.to_text().lower(), rrset.ttl, rrset.rdtype, record.to_digestable())
        for rrset in section
        for record in rrset
    )


def content(message):
    return message.rcode(), message.flags, [records(section) for section in message.sections[1:]]


def split_proof(message):
    """The NSEC and NSEC3 records with their signatures, and all the rest."""
    denial = {dns.rdatatype.NSEC, dns.rdatatype.NSEC3}
    proof = [rrset for rrset in message.authority if {rrset.rdtype, rrset.covers} & denial]
    others = [rrset for rrset in message.authority if rrset not in proof]
    rest = [records(section) for section in (message.answer, others, message.additional)]
    return records(proof), (message.rcode(), message.flags, rest)


def kind_of(message):
    types = {rrset.rdtype for rrset in message.answer}
    if message.rcode() != dns.rcode.NOERROR:
        return dns.rcode.to_text(message.rcode())
    if not message.flags & dns.flags.AA:
        secure = any(rrset.rdtype == dns.rdatatype.DS for rrset in message.authority)
        return "secure referral" if secure else "insecure referral"
    if dns.rdatatype.DNAME in types:
        return "DNAME"
    if any(
        s.rdtype == dns.rdatatype.RRSIG and s[0].labels < len(s.name) - 1 - s.name.is_wild()
        for s in message.answer
    ):
        return "wildcard"
    return "CNAME" if dns.rdatatype.CNAME in types else "answer" if types else "no data"


def compare(origin, zone_file, folder, queries, *, minimal):
    """The plugin's and NSD's answer to each query."""
    with (
        serve("coredns", origin, zone_file, folder, minimal=minimal) as plugin,
        serve("nsd", origin, zone_file, folder, minimal=minimal) as nsd,
        plugin.connect() as to_plugin,
        nsd.connect() as to_nsd,
    ):
        return [(exchange(to_plugin, message), exchange(to_nsd, message)) for message in queries]


@pytest.mark.parametrize("denial", DENIALS)
@pytest.mark.parametrize("seed", range(int(os.getenv("PQLAB_TEST_SEEDS", "2"))))
def test_random_zones_get_the_same_answers(tmp_path, seed, denial):
    rng = random.Random(f"{seed} {denial}")
    text, names = random_zone(rng)
    queries = random_queries(rng, names, 400)
    zone_file = sign(text, ORIGIN, tmp_path, denial)
    pairs = compare(ORIGIN, zone_file, tmp_path, queries, minimal=seed % 2 == 0)

    # NSD 4.6 gives other proofs in some corners: beside labels that sort before `*`, for a wildcard asked by
    # its own name or reached by DNAME, and below an opted-out empty non-terminal. BIND then decides.
    disputed = 0
    with serve("bind", ORIGIN, zone_file, tmp_path) as bind, bind.connect() as to_bind:
        for message, (ours, theirs) in zip(queries, pairs, strict=True):
            (our_proof, our_rest), (their_proof, their_rest) = split_proof(ours), split_proof(theirs)
            assert our_rest == their_rest, f"ours:\n{ours}\nNSD's:\n{theirs}"
            if our_proof != their_proof:
                disputed += 1
                third = exchange(to_bind, message)
                third_proof, _ = split_proof(third)
                # For an empty wildcard reached by DNAME, each of the two leaves out another half.
                both = sorted({*their_proof, *third_proof})
                assert our_proof in (third_proof, both), f"ours:\n{ours}\nNSD's:\n{theirs}\nBIND's:\n{third}"
    assert disputed < len(queries) / 5
    kinds = Counter(kind_of(ours) for ours, _ in pairs)
    assert kinds.keys() >= {"answer", "no data", "NXDOMAIN", "REFUSED", "wildcard", "CNAME", "DNAME"}
    assert kinds.keys() >= {"secure referral", "insecure referral"}


@pytest.mark.parametrize("minimal", [True, False])
def test_the_root_zone_gets_the_same_answers_and_sizes(tmp_path, outside_data, minimal):
    zone_file = outside_data / "root.zone"
    rows = [line.split() for line in zone_file.read_text().splitlines() if line and line[0] != ";"]
    delegated = {row[0] for row in rows if row[3] == "NS"} - {"."}
    insecure = delegated - {row[0] for row in rows if row[3] == "DS"}
    rng = random.Random(minimal)
    queries = [query(".", rdtype) for rdtype in ("SOA", "NS", "DNSKEY", "NSEC", "ZONEMD", "DS", "A")]
    for tld in sorted(insecure) + rng.sample(sorted(delegated - insecure), 100):
        queries += [query(f"www.example.{tld}", "A"), query(tld, "DS"), query(f"{tld[:-1]}-0.", "A")]
    pairs = compare(".", zone_file, tmp_path, queries, minimal=minimal)

    for ours, theirs in pairs:
        assert content(ours) == content(theirs), f"ours:\n{ours}\nNSD's:\n{theirs}"
        assert ours.size == theirs.size, ours.question
    kinds = Counter(kind_of(ours) for ours, _ in pairs)
    assert (kinds["insecure referral"], kinds["secure referral"], kinds["NXDOMAIN"]) == (92, 100, 192)


# Generic in both: CoreDNS reads past the end of an IPSECKEY line, and NSD lacks HIP, which the CSYNC names.
@pytest.mark.parametrize(
    "form", [["-uIPSECKEY", "-uHIP", "-uCSYNC"], ["-U", "SOA"]], ids=["presentation", "generic"]
)
def test_rare_record_types_are_served_unchanged(tmp_path, outside_data, form):
    source = outside_data / "small-zones/22-lots-rr-types.zone"
    text = subprocess.check_output(["ldns-read-zone", *form, source], text=True)
    (tmp_path / "zone").write_text(text)
    rrsets = {(row[0], row[3]) for row in map(str.split, text.splitlines())}
    pairs = compare("example.com.", tmp_path / "zone", tmp_path, [query(*q) for q in rrsets], minimal=True)
    assert len(pairs) > 15
    for ours, theirs in pairs:
        assert content(ours) == content(theirs), f"ours:\n{ours}\nNSD's:\n{theirs}"
