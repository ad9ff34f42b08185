"""Hybrids, rollovers and stripped signatures, read back from the packets on the links."""

import struct

import dns.dnssec
import dns.flags
import dns.message
import pytest

from pqlab.experiment import rules
from pqlab.kinds.registry import load_experiment
from pqlab.system.errors import InputError
from pqlab.zones.chain import chain_of, classical_links
from support.lab import TOLERANT, run, write_experiment

OLD, NEW = 15, 18
LETTERS = {OLD: "e", NEW: "m", 102: "f"}
# Whole answers in single frames, so that a capture shows them as they are.
PLAIN = {
    "algorithm": "ed25519",
    "delivery": "udp",
    "link": {"delay": "0ms", "mtu": 65_535, "rate": "unlimited"},
    "workload": {"queries": 1, "cache": "cold", "timeout": "30s"},
    "measurement": TOLERANT | {"pcap": True},
}
# RFC 6781, 4.1: the DS set, the DNSKEY set, and the keys that sign it and the data. A key is its
# role, its algorithm's letter, and a prime if it is the second such key of the zone.
PHASES = {
    "none": ("Km", "Km Zm", "Km", "Zm"),
    "zsk-published": ("Km", "Km Zm Zm'", "Km", "Zm"),
    "zsk-switched": ("Km", "Km Zm Zm'", "Km", "Zm'"),
    "zsk-double-signature": ("Km", "Km Zm Zm'", "Km", "Zm Zm'"),
    "ksk-published": ("Km", "Km Km' Zm", "Km Km'", "Zm"),
    "ksk-ds-switched": ("Km'", "Km Km' Zm", "Km Km'", "Zm"),
    "ksk-double-ds": ("Km Km'", "Km Zm", "Km", "Zm"),
    "algorithm-before": ("Ke", "Ke Ze", "Ke", "Ze"),
    "algorithm-new-signatures": ("Ke", "Ke Ze", "Ke", "Ze Zm"),
    "algorithm-new-keys": ("Ke", "Ke Km Ze Zm", "Ke Km", "Ze Zm"),
    "algorithm-new-ds": ("Km", "Ke Km Ze Zm", "Ke Km", "Ze Zm"),
    "algorithm-old-keys-removed": ("Km", "Km Zm", "Km", "Ze Zm"),
}


def leaf_records(results, trial):
    """The leaf's DS, DNSKEY and RRSIG records that name servers sent, the last by what they cover."""
    data, at, found = results.file(trial, "packets.pcap").read_bytes(), 24, {}
    while at < len(data):
        [length] = struct.unpack_from("<I", data, at + 8)
        frame, at = data[at + 16 : at + 16 + length], at + 16 + length
        if frame[23] == 17 and frame[34:36] == b"\x00\x35":
            message = dns.message.from_wire(frame[42:])
            for rrset in message.answer + message.authority if not message.flags & dns.flags.RA else []:
                if rrset.name.to_text().endswith("example.test."):
                    found[rrset.to_text().split()[3] + (f" {rrset.covers.name}" if rrset.covers else "")] = (
                        list(rrset)
                    )
    return found


def key_names(*all_records):
    names = {}
    for key in (key for records in all_records for key in records["DNSKEY"]):
        name = ("K" if key.flags & 1 else "Z") + LETTERS[key.algorithm]
        names.setdefault((key.algorithm, dns.dnssec.key_id(key)), name + "'" * (name in names.values()))
    return names


def outline(records, names):
    def named(tags):
        return " ".join(sorted(names[tag] for tag in tags))

    return (
        named((ds.algorithm, ds.key_tag) for ds in records["DS"]),
        named((key.algorithm, dns.dnssec.key_id(key)) for key in records["DNSKEY"]),
        *(
            named((each.algorithm, each.key_tag) for each in records[key])
            for key in ("RRSIG DNSKEY", "RRSIG A")
        ),
    )


def test_each_phase_of_a_rollover_sends_the_records_of_rfc_6781_and_validates_under_the_strict_policy(
    tmp_path,
):
    leaf = {"algorithm": "ml-dsa-44", "rollover_from": "ed25519"}
    settings = PLAIN | {"zones": {"leaf": leaf}, "validation": "post-quantum"}
    results = run(tmp_path, settings, {"zones.leaf.rollover": list(PHASES)})
    records = {trial["zones.leaf.rollover"]: leaf_records(results, trial) for trial in results.trials}
    names = key_names(*records.values())
    assert {phase: outline(found, names) for phase, found in records.items()} == PHASES
    assert {trial["secure"] for trial in results.trials} == {"1"}


def test_each_key_has_the_algorithm_that_was_set_for_it(tmp_path):
    leaves = [
        {"ksk_algorithm": "ml-dsa-44", "zsk_algorithm": "falcon-512"},
        {"combined_key": True, "hybrid": "falcon-512"},
    ]
    results = run(tmp_path, PLAIN, {"zones.leaf": leaves})
    found = [outline(records := leaf_records(results, trial), key_names(records)) for trial in results.trials]
    assert found == [("Km", "Km Zf", "Km", "Zf"), ("Ke Kf",) * 4]
    assert [trial["secure"] for trial in results.trials] == ["1", "1"]


@pytest.fixture(scope="module")
def stripped(tmp_path_factory):
    matrix = {
        "validation": ["any-signature", "post-quantum"],
        "zones.leaf.strip": ["none", "data-signatures", "signatures", "keys"],
    }
    return run(tmp_path_factory.mktemp("stripped"), PLAIN | {"hybrid": "ml-dsa-44"}, matrix)


@pytest.mark.parametrize(
    ("strip", "keys", "key_signatures", "data_signatures"),
    [
        ("none", {OLD, NEW}, {OLD, NEW}, {OLD, NEW}),
        ("data-signatures", {OLD, NEW}, {OLD, NEW}, {OLD}),
        ("signatures", {OLD, NEW}, {OLD}, {OLD}),
        ("keys", {OLD}, {OLD}, {OLD}),
    ],
)
def test_stripping_goes_unnoticed_unless_the_resolver_insists(
    stripped, strip, keys, key_signatures, data_signatures
):
    lax, strict = (
        stripped.trial(validation=policy, **{"zones.leaf.strip": strip})
        for policy in ("any-signature", "post-quantum")
    )
    records = leaf_records(stripped, lax)
    sent = [
        {record.algorithm for record in records[key]} for key in ("DS", "DNSKEY", "RRSIG DNSKEY", "RRSIG A")
    ]
    assert sent == [{OLD, NEW}, keys, key_signatures, data_signatures]
    assert lax["secure"] == "1"
    [query] = stripped.queries(strict)
    if strip == "none":
        assert (query["security"], strict["post_quantum_validation_share"]) == ("secure", "1")
    else:
        covered = "test0.example.test. A" if strip == "data-signatures" else "example.test. DNSKEY"
        assert query["security"] == "bogus"
        assert query["error"] == f"{covered}: the post-quantum signature of example.test. is missing"


def test_a_hybrid_chain_is_classical_until_the_resolver_insists(stripped):
    rows = [
        stripped.trial(validation=policy, **{"zones.leaf.strip": "none"})
        for policy in ("any-signature", "post-quantum")
    ]
    assert [row["classical_links"] for row in rows] == ["6", "0"]


def test_every_kind_of_delivery_carries_a_hybrid(tmp_path):
    settings = {
        "hybrid": "ecdsa-p256",
        "validation": "post-quantum",
        "link": {"delay": "0ms"},
        "workload": PLAIN["workload"],
    }
    results = run(tmp_path, settings, {"delivery": ["arrf-parallel", "qbf-1rtt", "sl-dnssec"]})
    assert [(trial["secure"], trial["fallbacks"]) for trial in results.trials] == [("1", "0")] * 3


def settings_of(folder, settings):
    return load_experiment(write_experiment(folder, settings)).cells[0].settings


@pytest.mark.parametrize(
    ("settings", "classical"),
    [
        ({}, ""),
        ({"zones": {"root": {"algorithm": "rsa-2048"}}}, "root keys, root data"),
        ({"zones": {"tld": {"zsk_algorithm": "ed25519"}}}, "tld data"),
        # A classical KSK may sign data too.
        ({"zones": {"tld": {"ksk_algorithm": "ed25519"}}}, "tld keys, tld data"),
        ({"zones": {"tld": {"ksk_algorithm": "ed25519"}}, "validation": "post-quantum"}, "tld keys"),
        ({"zones": {"leaf": {"rollover": "algorithm-new-ds"}}}, "leaf data"),
        ({"zones": {"leaf": {"rollover": "algorithm-old-keys-removed"}}}, ""),
        ({"leaves": {"count": 4, "post_quantum": "50%"}}, "leaf keys, leaf data"),
    ],
)
def test_a_link_is_classical_if_a_classical_signature_would_pass(tmp_path, settings, classical):
    chain = chain_of(settings_of(tmp_path, settings))
    assert ", ".join(f"{link.level} {link.covers}" for link in chain if link.classical) == classical
    assert classical_links(chain) == classical.count(" keys") + classical.count(" data")


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"hybrid": "ml-dsa-44"}, "already have the algorithm number"),
        ({"algorithm": "rsa-2048", "hybrid": "rsa-4096"}, "already have the algorithm number"),
        ({"combined_key": True, "zsk_algorithm": "ed25519"}, "one key cannot have both"),
        ({"combined_key": True, "rollover": "zsk-published"}, "no ZSK to roll"),
        ({"algorithm": "ecdsa-p256", "rollover": "algorithm-new-ds"}, "has the number of rollover_from"),
        ({"hybrid": "ed25519", "rollover": "algorithm-new-ds"}, "cannot be combined with a hybrid"),
        ({"algorithm": "ed25519", "strip": "signatures"}, "no post-quantum signature to strip"),
        (
            {"zones": {"leaf": {"strip": "keys"}}},
            "zones.leaf.strip is keys; in example.test. no classical keys",
        ),
    ],
)
def test_keys_that_no_zone_could_have_are_refused_with_the_cause(tmp_path, settings, cause):
    with pytest.raises(InputError, match=cause):
        settings_of(tmp_path, settings)


def test_a_rollover_whose_key_set_fits_no_message_is_unsupported(tmp_path):
    settings = {"algorithm": "sphincs-sha2-256s", "hybrid": "sphincs-sha2-128f"}
    assert rules.unsupported(settings_of(tmp_path, settings)) is None
    assert "DNSKEY answer" in rules.unsupported(
        settings_of(tmp_path, settings | {"rollover": "ksk-published"})
    )
