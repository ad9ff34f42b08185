"""Seeded zones in which the hard cases meet, and queries that land in and around their names."""

import dns.name
from serving import query

ORIGIN = "Zone.test."
LABELS = ["a", "b", "c", "Mixed", "z-9", "_srv", r"do\.t", r"\000", r"\001x", r"sp\032ce", r"\200", "x" * 40]
TYPES = ["A", "A", "A", "AAAA", "TXT", "MX", "SRV", "NS", "DS", "CNAME", "DNAME", "SOA", "DNSKEY"]


def random_zone(rng):
    """The zone's text, and names that it has answers for."""
    names = []
    while len(names) < 70:
        labels = rng.choices(LABELS, k=rng.choice([1, 2, 2, 3]))
        if rng.random() < 0.25:
            labels[rng.randrange(len(labels))] = "*"
        name = dns.name.from_text(".".join([*labels, ORIGIN]))
        if name not in names:
            names.append(name)

    def anywhere():
        return rng.choice([*names[:20], f"nowhere.{ORIGIN}", "outside.example.", f"q.{rng.choice(names)}"])

    lines = ["@ SOA ns admin 1 7200 900 86400 300", "@ NS ns", "@ NS ns.example.", "ns A 192.0.2.1"]
    lines += [
        "ns AAAA 2001:db8::1",
        "mail A 192.0.2.25",
        "glue.sibling A 192.0.2.9",
        "sibling NS glue.sibling",
    ]
    lines += [f"moved DNAME {ORIGIN}", "*.wild A 192.0.2.7"]
    for index, name in enumerate(names):
        kinds = ["A", "A", "TXT", "MX", "SRV", "CNAME", "CNAME"]
        # Wildcard delegations and DNAMEs are undefined (RFC 4592 section 4), and NSD refuses data below a DNAME.
        if not name.is_wild() and not any(other != name and other.is_subdomain(name) for other in names):
            kinds += ["DNAME", "secure", "insecure", "insecure"]
        match kind := rng.choice(kinds):
            case "A":
                lines += [f"{name} A 192.0.2.{index}", f"{name} A 198.51.100.{index}"]
            case "TXT":
                lines += [f'{name} 60 TXT "text {index}"']
            case "MX":
                lines += [f"{name} MX 10 mail"]
            case "SRV":
                lines += [f"{name} SRV 0 0 25 mail"]
            case "CNAME" | "DNAME":
                lines += [f"{name} {kind} {anywhere()}"]
            case _:
                servers = rng.sample([f"ns.{name}", "glue.sibling", "ns", "ns.example."], 2)
                lines += [f"{name} NS {server}" for server in servers]
                lines += [f"ns.{name} A 203.0.113.{index}"] * (f"ns.{name}" in servers)
                lines += [f"{name} DS {index} 13 2 {rng.randbytes(32).hex()}"] * (kind == "secure")
    covered = [dns.name.from_text(f"{label}.wild.{ORIGIN}") for label in LABELS[:5]]
    return "\n".join([f"$ORIGIN {ORIGIN}", "$TTL 3600", *lines, ""]), names + covered


def near(rng, name):
    """The name, an ancestor, or a name beside or below either, in random case and now and then by DNAME."""
    if rng.random() < 0.05:
        name = name.relativize(dns.name.from_text(ORIGIN)) + dns.name.from_text(f"moved.{ORIGIN}")
    for _ in range(rng.choice([0, 0, 0, 1, 2])):
        name = name.parent()
    for _ in range(rng.choice([0, 0, 1, 1, 2])):
        name = dns.name.from_text(rng.choice([*LABELS, "*", "other", "zz"]), name)
    return dns.name.Name(label.swapcase() if rng.random() < 0.3 else label for label in name.labels)


def random_queries(rng, names, count):
    return [
        query(near(rng, rng.choice(names)), rng.choice(TYPES), do=rng.random() < 0.9) for _ in range(count)
    ]
