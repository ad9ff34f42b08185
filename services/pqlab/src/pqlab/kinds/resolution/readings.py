"""What a trial reports as one number each, in `Outcome.readings`. A cell gives their mean."""

from pqlab.analysis.metrics import Measure, by_id

_PARTS = {
    "resolver": "the resolver",
    "resolver_sidecar": "the resolver's sidecar",
    "servers": "the name servers",
    "server_sidecars": "the servers' sidecars",
}
_OPERATIONS = {
    "server_signatures": "Signatures made",
    "server_decapsulations": "Decapsulations",
    "server_key_derivations": "Servers' key derivations",
    "server_macs": "MACs made",
    "resolver_encapsulations": "Encapsulations",
    "resolver_key_derivations": "Resolver's key derivations",
    "resolver_macs": "MACs checked",
}
READINGS = by_id(
    Measure("latency_floor_ms", "Least mean latency that the packets allow", "ms"),
    Measure("answers_per_second", "Answers per second", "per_s", lower_is_better=False),
    Measure("total_cpu_ms", "CPU per answer, resolver, servers and sidecars", "ms"),
    Measure("resolver_host_cpu_ms", "CPU per answer, resolver with its sidecar", "ms"),
    *(Measure(f"{id_}_cpu_ms", f"CPU per answer, {part}", "ms") for id_, part in _PARTS.items()),
    *(Measure(f"{id_}_memory_bytes", f"Memory of {part}", "storage") for id_, part in _PARTS.items()),
    Measure("cache_hit_share", "Cache hits", "share", lower_is_better=False),
    Measure("cache_entries", "Cache entries", "count", lower_is_better=None),
    Measure("cache_bytes", "Cache size", "storage"),
    Measure("validations_per_query", "Validations per query", "count"),
    *(Measure(f"{id_}_per_query", f"{label} per query", "count") for id_, label in _OPERATIONS.items()),
    Measure("validations_per_second", "Validations per second", "per_s"),
    Measure("post_quantum_validation_share", "Post-quantum validations", "share", lower_is_better=None),
    Measure("tcp_share", "Exchanges that used TCP", "share"),
    Measure("tcp_connections_peak", "Most TCP connections open", "count"),
    Measure("ladder_hits", "Ladder hits", "count", lower_is_better=None),
    Measure("full_fetches", "Full fetches of a ladder", "count"),
    Measure("ladder_hit_share", "Answers that needed no new ladder", "share", lower_is_better=False),
    Measure("classical_links", "Classical links of the chain", "count"),
    Measure("ramp_held_per_second", "Rate held, at least", "per_s", lower_is_better=False),
    Measure("ramp_highest_per_second", "Highest rate", "per_s", lower_is_better=False),
)
