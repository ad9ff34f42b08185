"""What the settings of keys, rollovers and stripping cannot say together."""

from collections.abc import Iterator

from pqlab.experiment.conflict import Conflict
from pqlab.experiment.keys import NONE, PHASES, Signing
from pqlab.experiment.levels import plan_zones
from pqlab.experiment.settings import Settings
from pqlab.pqdns.catalogue import Catalogue


def migration_limits(settings: Settings) -> Iterator[Conflict]:
    for plan in plan_zones(settings):
        for key, cause in _signing_conflicts(plan.signing, plan.catalogue):
            own = getattr(getattr(settings.zones, plan.level), key) is not None
            yield Conflict(f"zones.{plan.level}.{key}" if own else key, f"in {plan.origin} {cause}")


def _signing_conflicts(signing: Signing, catalogue: Catalogue) -> Iterator[tuple[str, str]]:
    def clashes(other: str) -> bool:
        ours = (signing.ksk_algorithm, signing.zsk_algorithm)
        return catalogue.algorithm(other).number in (catalogue.algorithm(id_).number for id_ in ours)

    rolls = PHASES[signing.rollover].rolls if signing.rollover != NONE else None
    if signing.combined_key and signing.ksk_algorithm != signing.zsk_algorithm:
        yield "combined_key", "one key cannot have both the KSK's algorithm and the ZSK's"
    if signing.combined_key and rolls == "zsk":
        yield "rollover", "there is no ZSK to roll, only a combined key; use a ksk- phase"
    if signing.hybrid != NONE and clashes(signing.hybrid):
        yield "hybrid", f"the keys already have the algorithm number of {signing.hybrid}; choose another"
    if rolls == "algorithm" and signing.hybrid != NONE:
        yield "rollover", "an algorithm rollover cannot be combined with a hybrid"
    if rolls == "algorithm" and clashes(signing.rollover_from):
        yield "rollover", f"the new algorithm has the number of rollover_from, {signing.rollover_from}"
    if signing.strip == NONE:
        return
    stripped = [key for key in signing.own_keys() if key.post_quantum]
    if not any(key.signs_data or (key.signs_keys and signing.strip != "data-signatures") for key in stripped):
        yield "strip", "there is no post-quantum signature to strip"
    left = [key for key in signing.served_keys() if key.published]
    signed = any(key.signs_keys for key in left) and any(key.signs_data for key in left)
    if signing.strip == "keys" and not signed:
        yield "strip", "no classical keys would be left to sign with; set hybrid"
