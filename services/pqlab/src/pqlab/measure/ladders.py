"""How often Merkle Tree Ladder mode got by without a ladder, from the answers that crossed the links."""

from collections import Counter

import numpy as np

from pqlab.measure.attribution import Batch


def ladder_counts(batch: Batch) -> dict[str, int]:
    """A resolver that lacks an answer's ladder asks the same server for the zone's SOA, whose signature is full."""
    exchanges, asked = batch.exchanges, np.flatnonzero(batch.exchanges.has("host"))
    condensed, this, following = exchanges["ladder"] == "condensed", asked[:-1], asked[1:]
    asks_soa = (exchanges["type"] == "SOA") & (exchanges["name"] == exchanges["zone"])
    lacked = condensed[this] & asks_soa[following]
    for name in ("query", "host", "zone"):
        lacked &= exchanges[name][this] == exchanges[name][following]
    full = exchanges["ladder"] == "full"
    return {"ladder_hits": int(condensed[asked].sum() - lacked.sum()), "full_fetches": int(full[asked].sum())}


def ladder_readings(counts: Counter[str]) -> dict[str, float | None]:
    """None where no answer had a signature of that mode, or no resolver's sidecar saw the answers."""
    hits, full = counts["ladder_hits"], counts["full_fetches"]
    if not hits + full:
        return {}
    return {"ladder_hits": hits, "full_fetches": full, "ladder_hit_share": hits / (hits + full)}
