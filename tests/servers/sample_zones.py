"""Zones for the tests, made without pqdns so that a fault there cannot hide one here."""

import base64
import random
import subprocess

LDNS_DENIAL = {"nsec": [], "nsec3": ["-n", "-t", "2", "-s", "c0ffee"]}
DENIALS = ["nsec", "nsec3", "nsec3-opt-out"]


def sign(text, origin, folder, denial="nsec"):
    """Signs with ECDSA. Opt-out is BIND's work: ldns sets the flag but leaves no delegation out."""

    def run(*command):
        done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout.strip()

    key = run("ldns-keygen", "-a", "ECDSAP256SHA256", "-k", origin)
    (folder / "plain.zone").write_text(text + (folder / f"{key}.key").read_text())
    if denial == "nsec3-opt-out":
        options = ["-3", "-", "-H", "0", "-A", "-z", "-n", "1", "-O", "full"]
        run("dnssec-signzone", *options, "-o", origin, "-f", "signed.zone", "plain.zone", key)
    else:
        run("ldns-signzone", *LDNS_DENIAL[denial], "-o", origin, "-f", "signed.zone", "plain.zone", key)
    return folder / "signed.zone"


def key_beside(zone_file):
    """The public key that `sign` used."""
    return next(zone_file.parent.glob("K*.key"))


def sized_zone(path, *, signature_bytes, key_bytes=64, algorithm=13):
    """The papers' zone `example.`, with random bytes for keys and signatures: servers check neither."""
    rng = random.Random(1)

    def blob(size):
        return base64.b64encode(rng.randbytes(size)).decode()

    rrsets = [
        ("example.", "SOA", ["ns1.example. admin.example. 1 7200 900 86400 3600"]),
        ("example.", "NS", ["ns1.example."]),
        ("example.", "DNSKEY", [f"{flags} 3 {algorithm} {blob(key_bytes)}" for flags in (256, 257)]),
        ("example.", "NSEC", ["ns1.example. NS SOA RRSIG NSEC DNSKEY"]),
        ("ns1.example.", "A", ["192.0.2.1"]),
        ("ns1.example.", "NSEC", ["test0.example. A RRSIG NSEC"]),
        ("test0.example.", "A", ["192.0.2.2"]),
        ("test0.example.", "NSEC", ["example. A RRSIG NSEC"]),
    ]
    with path.open("w") as file:
        for owner, rdtype, records in rrsets:
            fields = f"{rdtype} {algorithm} {owner.count('.')} 3600 20370101000000 20200101000000 1 example."
            file.writelines(f"{owner} 3600 IN {rdtype} {record}\n" for record in records)
            file.write(f"{owner} 3600 IN RRSIG {fields} {blob(signature_bytes)}\n")
    return path
