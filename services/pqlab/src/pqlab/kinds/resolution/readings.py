"""What a trial reports as one number each, in `Outcome.readings`. A cell gives their mean."""

from pqlab.analysis.metrics import Measure, by_id

_PARTS = {
    "resolver": "the resolver",
    "resolver_sidecar": "the resolver's sidecar",
    "servers": "the name servers",
    "server_sidecars": "the servers' sidecars",
}
_OPERATIONS = {
    "server_signatures": ("Signatures made", "Signatures that the servers made online"),
    "server_decapsulations": ("Decapsulations", "SL-DNSSEC's KEM decapsulations at the servers"),
    "server_key_derivations": ("Servers' key derivations", "SL-DNSSEC's key derivations at the servers"),
    "server_macs": ("MACs made", "SL-DNSSEC's MACs that the servers made"),
    "resolver_encapsulations": ("Encapsulations", "SL-DNSSEC's KEM encapsulations at the resolver"),
    "resolver_key_derivations": ("Resolver's key derivations", "SL-DNSSEC's key derivations at the resolver"),
    "resolver_macs": ("MACs checked", "SL-DNSSEC's MACs that the resolver checked"),
}
READINGS = by_id(
    Measure(
        "latency_floor_ms",
        "Least mean latency that the packets allow",
        "ms",
        description=(
            "The mean latency that the packets would have if no software took any time. It "
            "counts the links' delay and the time to send at their rate, but no wait for a "
            "timer. It is empty if packets cannot be matched to their queries."
        ),
    ),
    Measure(
        "answers_per_second",
        "Answers per second",
        "per_s",
        lower_is_better=False,
        description="Secure and insecure answers, divided by the time during which queries were sent.",
    ),
    Measure(
        "total_cpu_ms",
        "CPU per answer, resolver, servers and sidecars",
        "ms",
        description="CPU time per answered query, of every process except the client and the shaper.",
    ),
    Measure(
        "resolver_host_cpu_ms",
        "CPU per answer, resolver with its sidecar",
        "ms",
        description="CPU time per answered query, of the resolver and its sidecar together.",
    ),
    *(
        Measure(
            f"{id_}_cpu_ms",
            f"CPU per answer, {part}",
            "ms",
            description=f"User and system CPU time per answered query, of {part}.",
        )
        for id_, part in _PARTS.items()
    ),
    *(
        Measure(
            f"{id_}_memory_bytes",
            f"Memory of {part}",
            "storage",
            description=f"Resident memory of {part} at the end. A shared page counts for each process.",
        )
        for id_, part in _PARTS.items()
    ),
    Measure(
        "cache_hit_share",
        "Cache hits",
        "share",
        lower_is_better=False,
        description=(
            "The share of queries answered wholly from the cache. A query that waits for "
            "another query's exchange is no hit."
        ),
    ),
    Measure(
        "cache_entries",
        "Cache entries",
        "count",
        lower_is_better=None,
        description=(
            "Entries in the resolver's cache at the end. An expired entry stays until it is "
            "asked for or evicted."
        ),
    ),
    Measure(
        "cache_bytes",
        "Cache size",
        "storage",
        description="The size of those entries, with an allowance of 768 bytes for each.",
    ),
    Measure(
        "validations_per_query",
        "Validations per query",
        "count",
        description="Signatures that the resolver checked, per query. SL-DNSSEC's MACs do not count.",
    ),
    *(
        Measure(f"{id_}_per_query", f"{label} per query", "count", description=f"{meaning}, per query.")
        for id_, (label, meaning) in _OPERATIONS.items()
    ),
    Measure(
        "validations_per_second",
        "Validations per second",
        "per_s",
        description="Signatures that the resolver checked, per second.",
    ),
    Measure(
        "post_quantum_validation_share",
        "Post-quantum validations",
        "share",
        lower_is_better=None,
        description="The share of those checks that used a post-quantum algorithm.",
    ),
    Measure(
        "tcp_share",
        "Exchanges that used TCP",
        "share",
        description=(
            "The share of exchanges with name servers that used TCP, or tried to. After a "
            "failover, each server's turn is an exchange."
        ),
    ),
    Measure(
        "tcp_connections_peak",
        "Most TCP connections open",
        "count",
        description=(
            "The most connections open to name servers at once, each from its SYN to the first FIN or RST."
        ),
    ),
    Measure(
        "ladder_hits",
        "Ladder hits",
        "count",
        lower_is_better=None,
        description=(
            "Name servers' answers whose Merkle Tree Ladder signatures were all condensed, "
            "and whose ladder the resolver held. The ladder columns are empty if no answer "
            "had such a signature, or if the resolver has no sidecar."
        ),
    ),
    Measure(
        "full_fetches",
        "Full fetches of a ladder",
        "count",
        description="Name servers' answers that carried a signed ladder. A DNSKEY answer always does.",
    ),
    Measure(
        "ladder_hit_share",
        "Answers that needed no new ladder",
        "share",
        lower_is_better=False,
        description="`ladder_hits`, as a share of `ladder_hits` and `full_fetches` together.",
    ),
    Measure(
        "classical_links",
        "Classical links of the chain",
        "count",
        description=(
            "Links in the chain of trust to the weakest leaf at which a classical signature "
            "alone would pass. Each zone has two: from its DS to its keys, and from its keys "
            "to its data. It follows from the published keys, and is not measured."
        ),
    ),
    Measure(
        "ramp_held_per_second",
        "Rate held, at least",
        "per_s",
        lower_is_better=False,
        description="The highest rate of queries that a ramp held. It is a lower bound.",
    ),
    Measure(
        "ramp_highest_per_second",
        "Highest rate",
        "per_s",
        lower_is_better=False,
        description=(
            "The same rate, but only if the lowest rate that failed was `saturated`: a "
            "resolver, sidecar or name server used most of a core that it had to itself."
        ),
    ),
)
