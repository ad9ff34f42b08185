"""Which keys a zone has: one or two algorithms, at rest or in a phase of a rollover (RFC 6781, 4.1)."""

from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

from pqlab.pqdns.catalogue import load_catalogue

Role = Literal["ksk", "zsk", "csk"]
# `published` does not sign, `unpublished` only signs, and `absent` is not in the zone at all.
State = Literal["active", "published", "unpublished", "absent"]
NONE = "none"
INLINE = "inline"
MAX_CHUNK_BYTES = 60_000
STRIPS = (NONE, "data-signatures", "signatures", "keys")


@dataclass(frozen=True)
class Key:
    role: Role
    algorithm: str
    state: State = "active"
    # The parent, or the trust anchor, holds its DS.
    has_ds: bool = False
    # Tells two keys of one role and algorithm apart.
    name: str | None = None

    @property
    def post_quantum(self) -> bool:
        return not load_catalogue().is_classical(self.algorithm)

    @property
    def published(self) -> bool:
        return self.state in ("active", "published")

    @property
    def signs_keys(self) -> bool:
        return self.role != "zsk" and self.state in ("active", "unpublished")

    @property
    def signs_data(self) -> bool:
        return self.role != "ksk" and self.state in ("active", "unpublished")


class Phase(NamedTuple):
    rolls: Literal["zsk", "ksk", "algorithm"]
    old: State
    new: State
    ds: Literal["old", "new", "both"] = "old"


PHASES = {
    "zsk-published": Phase("zsk", "active", "published"),
    "zsk-switched": Phase("zsk", "published", "active"),
    "zsk-double-signature": Phase("zsk", "active", "active"),
    "ksk-published": Phase("ksk", "active", "active"),
    "ksk-ds-switched": Phase("ksk", "active", "active", "new"),
    "ksk-double-ds": Phase("ksk", "active", "absent", "both"),
    "algorithm-before": Phase("algorithm", "active", "absent"),
    "algorithm-new-signatures": Phase("algorithm", "active", "unpublished"),
    "algorithm-new-keys": Phase("algorithm", "active", "active"),
    "algorithm-new-ds": Phase("algorithm", "active", "active", "new"),
    "algorithm-old-keys-removed": Phase("algorithm", "unpublished", "active", "new"),
}


@dataclass(frozen=True)
class Signing:
    """The settings that choose one zone's keys."""

    ksk_algorithm: str
    zsk_algorithm: str
    combined_key: bool = False
    hybrid: str = NONE
    rollover: str = NONE
    rollover_from: str = "ecdsa-p256"
    strip: str = NONE
    key_delivery: str = INLINE
    key_chunk_size: int = MAX_CHUNK_BYTES

    def own_keys(self) -> list[Key]:
        """As the zone's owner publishes them, before anything is stripped."""
        own = self._set(self.ksk_algorithm, self.zsk_algorithm)
        second = self._set(self.hybrid, self.hybrid) if self.hybrid != NONE else []
        if not (phase := PHASES.get(self.rollover)):
            return own + second
        if phase.rolls == "algorithm":
            kept, old, new = [], self._set(self.rollover_from, self.rollover_from), own
        else:
            old = [key for key in own if key.role in (phase.rolls, "csk")]
            kept, new = [key for key in own if key not in old], [replace(key, name="next") for key in old]
        before = [_in_state(key, phase.old, has_ds=phase.ds != "new") for key in old]
        after = [_in_state(key, phase.new, has_ds=phase.ds != "old") for key in new]
        return [key for key in kept + before + after + second if key.state != "absent" or key.has_ds]

    def served_keys(self) -> list[Key]:
        """Whoever can forge classical signatures can also sign a DNSKEY set without the other keys."""
        if self.strip != "keys":
            return self.own_keys()
        return [replace(key, state="absent") if key.post_quantum else key for key in self.own_keys()]

    @property
    def has_ladders(self) -> bool:
        """Whether any key is of Merkle Tree Ladder mode."""
        return any(load_catalogue().has_ladders(key.algorithm) for key in self.own_keys())

    def kept_inline(self) -> list[str]:
        """Classical algorithms beside a post-quantum one are there for old resolvers, which follow no reference."""
        rolls = self.rollover in PHASES and PHASES[self.rollover].rolls == "algorithm"
        ids = {self.ksk_algorithm, self.zsk_algorithm, self.hybrid, self.rollover_from if rolls else NONE} - {
            NONE
        }
        classical = {id_ for id_ in ids if load_catalogue().is_classical(id_)}
        return sorted(classical) if classical != ids else []

    def is_by_reference(self, key: Key) -> bool:
        return self.key_delivery != INLINE and key.algorithm not in self.kept_inline()

    def _set(self, ksk: str, zsk: str) -> list[Key]:
        if self.combined_key:
            return [Key("csk", ksk, has_ds=True)]
        return [Key("ksk", ksk, has_ds=True), Key("zsk", zsk)]


def _in_state(key: Key, state: State, *, has_ds: bool) -> Key:
    # A DNSKEY set travels with its signatures, so a KSK never needs to sign ahead of its publication.
    state = "absent" if state == "unpublished" and key.role == "ksk" else state
    return replace(key, state=state, has_ds=has_ds and key.has_ds)
