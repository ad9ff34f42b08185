"""The cryptographic operations of each side, per query: Table 13 of the SL-DNSSEC paper, counted."""

from pqlab.measure.records import Observations
from pqlab.measure.usage import Usage
from pqlab.system.errors import PqlabError

_ASKER = "resolver-sidecar"


def operations_per_query(usage: Usage | None, queries: int) -> dict[str, float | None]:
    """Null for a side that has no sidecar to count."""
    if not usage:
        return {}
    sides = {
        "server": [counts for name, counts in usage.operations.items() if name != _ASKER],
        "resolver": [counts for name, counts in usage.operations.items() if name == _ASKER],
    }
    wanted = {
        "server": ("signatures", "decapsulations", "key_derivations", "macs"),
        "resolver": ("encapsulations", "key_derivations"),
    }
    readings: dict[str, float | None] = {
        f"{side}_{operation}_per_query": sum(counts[operation] for counts in sidecars) / queries
        for side, sidecars in sides.items()
        for operation in wanted[side]
        if sidecars
    }
    if usage.resolver:
        readings["resolver_macs_per_query"] = usage.resolver["mac_checks"] / queries
    return readings


def check_online_signing(observations: Observations) -> None:
    """Signatures made beforehand would pass for online ones that cost nothing."""
    for name, stats in observations.stats.items():
        if count := (stats or {}).get("signatures_without_key"):
            raise PqlabError(f"{name} passed on {count} signatures made offline, as it lacks their key")
