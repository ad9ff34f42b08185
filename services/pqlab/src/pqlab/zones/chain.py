"""Which links of a chain of trust a forger of classical signatures could still break."""

from dataclasses import dataclass
from itertools import groupby

from pqlab.experiment.keys import Key
from pqlab.experiment.levels import ZonePlan, plan_ancestors, plan_leaves
from pqlab.experiment.settings import Settings


@dataclass(frozen=True)
class ChainLink:
    level: str
    zone: str
    # How many zones are signed alike; `zone` is the first.
    zones: int
    # `keys`: from the DS set to the DNSKEY set. `data`: from there to all else, a child's DS included.
    covers: str
    # Of the keys that are trusted for it, and of those that sign it.
    trusted: list[str]
    signed_by: list[str]
    # A classical signature alone would pass the resolver.
    classical: bool


def chain_of(settings: Settings) -> list[ChainLink]:
    """From the root down, as the zones' owners publish it."""
    alike = (list(leaves) for _, leaves in groupby(plan_leaves(settings), key=lambda leaf: leaf.signing))
    groups = [*([plan] for plan in plan_ancestors(settings)), *alike]
    return [link for plans in groups for link in _links(plans, settings.validation)]


def classical_links(chain: list[ChainLink]) -> int:
    """On the way to the weakest leaf."""
    above = sum(link.classical for link in chain if link.level != "leaf")
    leaves = {link.zone for link in chain if link.level == "leaf"}
    return above + max(sum(link.classical for link in chain if link.zone == leaf) for leaf in leaves)


def _links(plans: list[ZonePlan], validation: str) -> list[ChainLink]:
    keys = plans[0].signing.own_keys()
    # Any key of the DNSKEY set may sign data, a KSK too (RFC 6840, 6.2).
    for_data = [key for key in keys if key.published]
    if validation == "algorithm-split":
        in_ds = {key.algorithm for key in keys if key.has_ds}
        for_data = [key for key in for_data if key.algorithm not in in_ds] or for_data

    def link(covers: str, trusted: list[Key], signers: list[Key]) -> ChainLink:
        kinds = [key.post_quantum for key in trusted]
        names = (list(dict.fromkeys(key.algorithm for key in each)) for each in (trusted, signers))
        classical = not all(kinds) if validation == "any-signature" else not any(kinds)
        return ChainLink(
            plans[0].level, plans[0].origin, len(plans), covers, next(names), next(names), classical
        )

    return [
        link("keys", [key for key in keys if key.has_ds], [key for key in keys if key.signs_keys]),
        link("data", for_data, [key for key in keys if key.signs_data]),
    ]
