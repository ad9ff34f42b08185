"""How a zone file is signed today, as the settings that sign it the same way."""

from typing import Any

from pydantic import BaseModel

from pqlab.kinds.zone import suite_of


class Key(BaseModel, frozen=True):
    role: str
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


class Today(BaseModel):
    algorithm: str
    ksk_algorithm: str | None
    hybrid: str | None
    keys: str
    denial: str
    # By identifier, the sizes of the algorithms that pqlab cannot sign with.
    stand_ins: dict[str, dict[str, int | None]]
    # The keys in its DNSKEY set, which may be more than `keys` gives.
    key_count: int
    validity_s: int

    @property
    def suite(self) -> str:
        return suite_of(self.algorithm, self.ksk_algorithm, self.hybrid)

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
        return cls(
            algorithm=zsk.id,
            ksk_algorithm=ksk.id if ksk.id != zsk.id else None,
            hybrid=hybrid.id if hybrid else None,
            keys=_layout(len(family), len(ksks)),
            denial=inspected["denial"],
            stand_ins={
                key.id: {"public_key_bytes": key.public_key_bytes, "signature_bytes": key.signature_bytes}
                for key in (zsk, ksk, hybrid)
                if key and not key.algorithm
            },
            key_count=len(keys),
            validity_s=inspected["signed_with"]["validity_s"],
        )


def _layout(keys: int, signing_ksks: int) -> str:
    """The nearest to one algorithm's keys."""
    if keys > 2:
        return "ksk-rollover" if signing_ksks > 1 else "zsk-rollover"
    return "ksk-zsk" if keys == 2 else "csk"
