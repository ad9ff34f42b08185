"""How a zone file is signed today, as the settings that sign it the same way."""

import math
from typing import Any

from pydantic import BaseModel

from pqlab.kinds.zone import KEY_COUNTS, suite_of
from pqlab.pqdns.catalogue import STAND_IN, Scheme

# In IANA's registry. The last is SM2.
_RSA_NUMBERS, _LAST_CLASSICAL = (5, 7, 8, 10), 17


class Key(BaseModel, frozen=True):
    number: int
    # None if the catalogue has no algorithm of this number and size.
    algorithm: str | None
    public_key_bytes: int
    signature_bytes: int | None
    signs_keys: bool
    signs_data: bool

    @property
    def id(self) -> str:
        return self.algorithm or f"number-{self.number}-key-{self.public_key_bytes}"

    @property
    def scheme(self) -> Scheme:
        """For an algorithm that the catalogue lacks."""
        is_rsa = self.number in _RSA_NUMBERS
        return Scheme(
            id=self.id,
            name=f"RSA-{8 * (self.signature_bytes or 0)}" if is_rsa else f"Algorithm {self.number}",
            number=self.number,
            standing="classical" if self.number <= _LAST_CLASSICAL else STAND_IN,
            level=None,
            public_key_bytes=self.public_key_bytes,
        )


class Today(BaseModel):
    algorithm: str
    ksk_algorithm: str | None
    hybrid: str | None
    keys: str
    denial: str
    # One key of each algorithm that pqlab cannot sign with, by its identifier as a stand-in.
    unknown: dict[str, Key]
    # Of its first algorithm: the keys in the DNSKEY set, and those that sign it. `keys` is the nearest layout.
    key_counts: tuple[int, int]
    validity_s: int

    @property
    def suite(self) -> str:
        return suite_of(self.algorithm, self.ksk_algorithm, self.hybrid)

    @property
    def stand_ins(self) -> dict[str, object]:
        """As an experiment's `algorithms`."""
        sizes = {"public_key_bytes", "signature_bytes"}
        return {id_: key.model_dump(include=sizes) for id_, key in self.unknown.items()}

    @classmethod
    def of(cls, inspected: Any) -> "Today | None":
        """From what `pqdns inspect` prints. None unless a key signs the zone's data, and it has a denial chain."""
        keys = [Key.model_validate(key) for key in (inspected["signed_with"] or {}).get("keys", [])]
        signers = sorted((key for key in keys if key.signs_data), key=lambda key: key.number)
        if not (signers and inspected["denial"]):
            return None
        zsk = signers[0]
        hybrid = next((key for key in signers if key.number != zsk.number), None)
        family = [key for key in keys if not hybrid or key.number == zsk.number]
        ksks = [key for key in family if key.signs_keys and not key.signs_data]
        ksk = next(iter(ksks), zsk)
        counts = len(family), sum(key.signs_keys for key in family)
        return cls(
            algorithm=zsk.id,
            ksk_algorithm=ksk.id if ksk.id != zsk.id else None,
            hybrid=hybrid.id if hybrid else None,
            keys=min(KEY_COUNTS, key=lambda layout: math.dist(KEY_COUNTS[layout], counts)),
            denial=inspected["denial"],
            unknown={key.id: key for key in (zsk, ksk, hybrid) if key and not key.algorithm},
            key_counts=counts,
            validity_s=inspected["signed_with"]["validity_s"],
        )
