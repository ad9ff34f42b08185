"""The verifier accepts other signers' zones, and finds each kind of damage."""

import time

import dns.dnssec
import dns.name
import dns.rrset
import pytest
from zone_tools import DENIALS, HEAD, ORIGIN, SHAPES, ed25519_key, load, rows, sign, verify, write

from support.processes import tool
from support.programs import pqdns

SIGNERS = {
    "bind-nsec": ["dnssec-signzone"],
    "bind-nsec3": ["dnssec-signzone", "-3", "c0ffee", "-H", "3"],
    "bind-nsec3-opt-out": ["dnssec-signzone", "-3", "-", "-A"],
    "ldns-nsec": ["ldns-signzone"],
    "ldns-nsec3": ["ldns-signzone", "-n", "-s", "c0ffee", "-t", "2"],
    "ldns-nsec3-opt-out": ["ldns-signzone", "-n", "-p"],
}


def sign_elsewhere(folder, signer, algorithm):
    make = ["dnssec-keygen", "-q", "-a", algorithm, *(["-b", "1024"] if "RSA" in algorithm else [])]
    keys = [tool(*make, *role, ORIGIN, cwd=folder).strip() for role in (["-f", "KSK"], [])]
    source = write(folder, SHAPES + "".join((folder / f"{key}.key").read_text() for key in keys))
    tool(*SIGNERS[signer], "-o", ORIGIN, "-f", "out", source, *keys, cwd=folder)
    return folder / "out"


@pytest.mark.parametrize(
    ("signer", "algorithm"),
    [(signer, "ECDSAP256SHA256") for signer in SIGNERS]
    + [
        ("bind-nsec", name)
        for name in ["RSASHA1", "RSASHA256", "RSASHA512", "ECDSAP384SHA384", "ED25519", "ED448"]
    ],
)
def test_other_signers_zone_is_accepted_until_it_is_changed(tmp_path, signer, algorithm):
    out = sign_elsewhere(tmp_path, signer, algorithm)
    verdict = verify(out)
    assert verdict["denial"] == signer.split("-", 1)[1]
    assert verdict["valid"] == verdict["rrsigs"] > 20
    out.write_text(out.read_text().replace("192.0.2.2", "192.0.2.22"))
    (problem,) = verify(out, status=1)["problems"]
    assert "www.example.test. A" in problem


class Forgery:
    """A signed zone to damage. It holds the keys, so a fault can come with a good signature."""

    def __init__(self, folder, denial):
        self.path = folder / "out"
        report = sign(write(folder, SHAPES), self.path, "--keys", folder, "--denial", denial)
        self.ksk, self.zsk = (ed25519_key(key["private_file"]) for key in report["keys"])
        self.rows = rows(self.path)

    def find(self, name, rtype):
        if rtype == "NSEC3":
            name = dns.dnssec.nsec3_hash(self.absolute(name), None, 0, 1).lower()
        return [row for row in self.rows if (row[0], row[3]) == (self.absolute(name), rtype)]

    def absolute(self, name):
        return dns.name.from_text(name, dns.name.from_text(ORIGIN)).to_text()

    def strip(self, name, rtype):
        owner = self.find(name, rtype)[0][0]
        covers = f"{rtype} "
        self.rows = [
            r for r in self.rows if not (r[0] == owner and r[3] == "RRSIG" and r[4].startswith(covers))
        ]

    def remove(self, name, rtype):
        self.strip(name, rtype)
        gone = self.find(name, rtype)
        self.rows = [row for row in self.rows if row not in gone]

    def resign(self, name, rtype):
        self.strip(name, rtype)
        own = self.find(name, rtype)
        rrset = dns.rrset.from_text_list(own[0][0], int(own[0][1]), "IN", rtype, [row[4] for row in own])
        key, flags = (self.ksk, 257) if rtype == "DNSKEY" else (self.zsk, 256)
        dnskey = dns.dnssec.make_dnskey(key.public_key(), 15, flags)
        rrsig = dns.dnssec.sign(
            rrset, key, dns.name.from_text(ORIGIN), dnskey, time.time() - 3600, lifetime=86400
        )
        self.rows.append([*own[0][:3], "RRSIG", rrsig.to_text()])

    def add(self, name, rtype, data, signed=True):
        owner = dns.dnssec.nsec3_hash(self.absolute(name), None, 0, 1).lower() if rtype == "NSEC3" else name
        self.rows.append([self.absolute(owner), "3600", "IN", rtype, data])
        if signed:
            self.resign(name, rtype)

    def edit(self, name, rtype, old, new, signed=True):
        row = self.find(name, rtype)[0]
        assert old in row[4]
        row[4] = row[4].replace(old, new, 1)
        if signed:
            self.resign(name, rtype)

    def set_ttl(self, name, rtype, ttl):
        self.find(name, rtype)[0][1] = str(ttl)

    def unlink(self, name):
        """Takes a name out of the NSEC3 chain, and closes the gap."""
        (gone,) = self.find(name, "NSEC3")
        self.remove(name, "NSEC3")
        (before,) = (row for row in self.rows if row[3] == "NSEC3" and row[4].split()[4] == gone[0][:32])
        before[4] = before[4].replace(gone[0][:32], gone[4].split()[4])
        self.resign(self.name_of(before[0]), "NSEC3")

    def name_of(self, hashed):
        names = {name for owner in load(self.path) for name in self.lineage(owner)}
        return next(name for name in names if dns.dnssec.nsec3_hash(name, None, 0, 1).lower() == hashed[:32])

    @staticmethod
    def lineage(name):
        return [dns.name.Name(name[start:]).to_text() for start in range(len(name))]

    def verify(self, status):
        return verify(
            write(self.path.parent, "".join(" ".join(row) + "\n" for row in self.rows), "forged"),
            status=status,
        )


ECDSA_KEY = "axfR8uEsQkf4vOblY6RA8ncDfYEt6zOg9KE5RdiYwpZP40Li/hp/m47n60p8D54WK84zV2sxXs7LtkBoN79R9Q=="
DAMAGE = [
    ("nsec", ("edit", "www", "A", ".2.2", ".2.9", False), "does not verify"),
    ("nsec", ("add", "www", "A", "192.0.2.9", False), "does not verify"),
    ("nsec", ("set_ttl", "www", "A", 7200), "is for TTL 3600, and the records have 7200"),
    ("nsec", ("strip", "www", "A"), "www.example.test. A has no signature of algorithm 15"),
    ("nsec", ("strip", "secure", "DS"), "DS has no signature"),
    ("nsec", ("strip", "@", "DNSKEY"), "DNSKEY has no signature"),
    ("nsec", ("strip", "insecure", "NSEC"), "NSEC has no signature"),
    ("nsec", ("remove", "@", "DNSKEY"), "the zone is not signed"),
    ("nsec", ("edit", "@", "DNSKEY", "256", "0"), "has no signing key of algorithm 15"),
    ("nsec", ("edit", "www", "RRSIG", "A 15 3", "A 15 2", False), "counts 2 labels, not 3"),
    ("nsec", ("edit", "www", "RRSIG", ORIGIN, "test.", False), "names another zone"),
    ("nsec", ("edit", "www", "RRSIG", "A 15", "MX 15", False), "signature for MX, but no such records"),
    ("nsec", ("add", "@", "DNSKEY", f"256 3 13 {ECDSA_KEY}"), "SOA has no signature of algorithm 13"),
    ("nsec", ("add", "@", "DNSKEY", "256 3 200 AAEC"), "algorithm 200 is unknown"),
    ("nsec", ("add", "@", "DNSKEY", "256 3 18 AAEC"), "the public key has 3 bytes"),
    ("nsec", ("resign", "secure", "NS"), "secure.example.test. NS must not be signed"),
    ("nsec", ("resign", "secure", "A"), "secure.example.test. A must not be signed"),
    ("nsec", ("resign", "ns.secure", "A"), "ns.secure.example.test. A must not be signed"),
    ("nsec", ("add", "x.moved", "A", "192.0.2.9"), "x.moved.example.test. A must not be signed"),
    ("nsec", ("remove", "www", "NSEC"), "www.example.test. has no NSEC record"),
    ("nsec", ("remove", "www", "AAAA"), "NSEC lists [A AAAA RRSIG NSEC], not [A RRSIG NSEC]"),
    ("nsec", ("remove", "secure", "DS"), "NSEC lists [NS DS RRSIG NSEC], not [NS RRSIG NSEC]"),
    (
        "nsec",
        ("edit", "www", "NSEC", ORIGIN, f"ns1.{ORIGIN}"),
        "NSEC points to ns1.example.test., not example.test.",
    ),
    ("nsec", ("add", "new", "A", "192.0.2.9"), "not new.example.test."),
    ("nsec", ("add", "deep", "NSEC", f"{ORIGIN} RRSIG NSEC"), "is in no NSEC chain"),
    ("nsec", ("add", "www", "NSEC3", f"1 0 0 - {'0' * 32} A"), "the apex has no NSEC3PARAM"),
    ("nsec3", ("strip", "www", "NSEC3"), "NSEC3 has no signature"),
    ("nsec3", ("remove", "www", "NSEC3"), "NSEC3 points to"),
    ("nsec3", ("remove", "www", "AAAA"), "NSEC3 lists [A AAAA RRSIG], not [A RRSIG]"),
    ("nsec3", ("remove", "alias", "CNAME"), "belongs to no name"),
    ("nsec3", ("remove", "@", "NSEC3PARAM"), "has no NSEC record"),
    ("nsec3", ("unlink", "insecure"), "insecure.example.test. has no NSEC3 record"),
    ("nsec3", ("unlink", "two.deep"), "two.deep.example.test. has no NSEC3 record"),
    ("nsec3", ("edit", "www", "NSEC3", "0 -", "0 ab"), "another hash algorithm, iteration count or salt"),
    ("nsec3", ("edit", "www", "NSEC3", "1 0", "1 2"), "unknown flags"),
    ("nsec3", ("edit", "@", "NSEC3PARAM", "0 -", "65535 -"), "at most 500 iterations"),
    ("nsec3", ("add", "www", "NSEC", f"{ORIGIN} A"), "is in no NSEC chain"),
    ("nsec3-opt-out", ("unlink", "secure"), "secure.example.test. has no NSEC3 record"),
    ("nsec3-opt-out", ("unlink", "mixed"), "mixed.example.test. has no NSEC3 record, though b.mixed"),
    ("nsec3-opt-out", ("add", "new.only-insecure", "A", "192.0.2.9"), "has no NSEC3 record"),
]


@pytest.mark.parametrize(("denial", "damage", "cause"), DAMAGE, ids=[f"{row[0]}-{row[2]}" for row in DAMAGE])
def test_damage_is_found(tmp_path, denial, damage, cause):
    zone = Forgery(tmp_path, denial)
    getattr(zone, damage[0])(*damage[1:])
    problems = zone.verify(status=1)["problems"]
    assert any(cause in problem for problem in problems), problems


@pytest.mark.parametrize("denial", DENIALS)
def test_change_with_a_good_signature_is_accepted(tmp_path, denial):
    zone = Forgery(tmp_path, denial)
    zone.edit("www", "A", ".2.2", ".2.9")
    zone.resign("@", "DNSKEY")
    if denial == "nsec3-opt-out":
        zone.add("new.branch", "NS", "ns.example.net.", signed=False)
    assert zone.verify(status=0)["problems"] == []


@pytest.mark.parametrize(
    ("at", "said"),
    [
        ("2026-01-01T00:00:00Z", None),
        ("2026-02-01T01:00:00+01:00", None),
        ("20260115", None),
        ("20260201000001", "6 of 6 signatures have expired"),
        ("1767225599", "6 of 6 signatures are not yet valid"),
    ],
)
def test_signatures_hold_from_inception_to_expiration(tmp_path, at, said):
    sign(write(tmp_path, HEAD), tmp_path / "out", "--inception", "2026-01-01", "--expiration", "2026-02-01")
    done = pqdns("verify", tmp_path / "out", "--origin", ORIGIN, "--at", at, status=1 if said else 0)
    assert said in done.stderr if said else "is valid" in done.stdout


def test_renumbered_algorithm_verifies_only_with_the_same_number(tmp_path):
    number = ["--algorithm-number", "falcon-512=17"]
    sign(write(tmp_path, HEAD), tmp_path / "out", *number, algorithm="falcon-512")
    assert verify(tmp_path / "out", *number)["valid"] == 6
    verdict = verify(tmp_path / "out", status=1)
    assert verdict["valid"] == 0
    assert ["algorithm 17 is unknown" in problem for problem in verdict["problems"]] == [True, True]


def test_unsigned_zone_is_bogus_and_unreadable_zone_is_bad_input(tmp_path):
    assert "not signed" in verify(write(tmp_path, HEAD), status=1)["problems"][0]
    pqdns("verify", write(tmp_path, HEAD + "x A nonsense\n"), "--origin", ORIGIN, status=2)
