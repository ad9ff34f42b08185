"""Which of a cell's sizes its settings fix, so that one repetition is enough to compare them."""

from collections.abc import Mapping

from pqlab.analysis.chance import Chance, chance_in, strikes_in_groups
from pqlab.analysis.changes import Margins
from pqlab.analysis.figures import Figures
from pqlab.analysis.links import any_path_sets
from pqlab.pqdns.catalogue import load_catalogue
from pqlab.programs.program import OWN_RESOLVER

_BYTES = ("upstream_tx_bytes", "upstream_rx_bytes", "upstream_bytes")
# Timing decides whether TCP acknowledges each segment or every other. These are frames of IPv6 with timestamps.
_ACK_BYTES, _SEGMENT_BYTES = 86, 1514


def margins(settings: Mapping[str, str], figures: Figures) -> Margins:
    values = {id_: estimate.value for id_, estimate in figures.metrics.items()}
    # A timer that fires makes even the bytes depend on the machine.
    timed_out = values.get("retransmitted_share") != 0 or figures.failed
    if timed_out or not _is_repeatable(settings) or (both_ways := values.get("upstream_bytes")) is None:
        return {}
    if values.get("tcp_share") == 0:
        return dict.fromkeys((*_BYTES, "amplification", "unproved_amplification"), 0)
    acknowledgements = 1 + both_ways / (2 * _SEGMENT_BYTES)
    # They follow the handshake, which proves the address.
    return dict.fromkeys(_BYTES, acknowledgements * _ACK_BYTES) | {"unproved_amplification": 0}


def _is_repeatable(settings: Mapping[str, str]) -> bool:
    """What a cache that is left alone holds, and what a stock resolver asks, depend on the clock. Which names
    are missing or changed is drawn anew. Nothing is known of a user's delivery.
    """
    own = {row.id for row in load_catalogue().deliveries}
    return (
        chance_in(settings, 1, 1, 1) is Chance.NONE
        and not strikes_in_groups(settings)
        # What a shallow queue drops depends on the sender's pace.
        and not any_path_sets(settings, "queue")
        and settings.get("workload.cache") != "natural"
        and all(settings.get(key, "0%") == "0%" for key in ("workload.missing", "zone_change"))
        and settings.get("resolver", OWN_RESOLVER) == OWN_RESOLVER
        and all(id_ in own for key, id_ in settings.items() if key.rpartition(".")[2] == "delivery")
    )
