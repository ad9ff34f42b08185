"""Stand-ins, and the catalogue that an experiment's settings make."""

import itertools
import re
from collections.abc import Mapping
from functools import lru_cache
from typing import Annotated

from pydantic import AfterValidator, Field

from pqlab.experiment.keys import NONE
from pqlab.parsing.quantities import Count, Microseconds, between, lasting
from pqlab.parsing.sections import Section, one_of
from pqlab.pqdns.catalogue import STAND_IN, Algorithm, Catalogue, Delivery, load_catalogue
from pqlab.programs.registry import Programs, programs
from pqlab.system.errors import InputError

SECTION = "algorithms"
MAX_STAND_INS = 32
MAX_PUBLIC_KEY_BYTES = 2_000_000
MAX_SIGNATURE_BYTES = 64_000
# Below it, a changed record might verify by chance.
_LEAST_BYTES = 16
_FIRST_NUMBER = 200
_Time = Annotated[Microseconds, lasting("0ms", "10s")]


class StandIn(Section):
    public_key_bytes: Annotated[Count, between(_LEAST_BYTES, MAX_PUBLIC_KEY_BYTES)]
    signature_bytes: Annotated[Count, between(_LEAST_BYTES, MAX_SIGNATURE_BYTES)]
    sign_time_us: _Time | None = Field(None, alias="sign_time")
    verify_time_us: _Time | None = Field(None, alias="verify_time")


STAND_IN_WORDS: dict[str, tuple[str, ...]] = {
    SECTION: ("Stand-ins", "Algorithms known by their sizes, as algorithms.ID.signature_bytes: N."),
    f"{SECTION}.*.public_key_bytes": ("Public key size", "Of a stand-in.", "bytes"),
    f"{SECTION}.*.signature_bytes": ("Signature size", "Of a stand-in.", "bytes"),
    f"{SECTION}.*.sign_time": ("Signing time", "The CPU that a stand-in takes to sign online."),
    f"{SECTION}.*.verify_time": ("Verifying time", "The CPU that a stand-in takes to verify."),
}


def _new_name(id_: str) -> str:
    catalogue = load_catalogue()
    if not re.fullmatch(r"[a-z][a-z0-9-]{0,39}", id_):
        raise ValueError("name it with up to 40 small letters, digits and -, starting with a letter")
    if id_ in (NONE, *(row.id for row in (*catalogue.algorithms, *catalogue.kems))):
        raise ValueError("that name is taken, and a stand-in must not pass for the real thing; use another")
    return id_


StandIns = Annotated[
    dict[Annotated[str, AfterValidator(_new_name)], StandIn], Field(max_length=MAX_STAND_INS)
]
AlgorithmId = Annotated[
    str, one_of(lambda: [row.id for row in load_catalogue().algorithms], or_key_of=SECTION)
]
HybridId = Annotated[
    str, one_of(lambda: [NONE, *(row.id for row in load_catalogue().algorithms)], or_key_of=SECTION)
]


def stand_ins_in(settings: Mapping[str, str]) -> list[str]:
    """Those that a cell uses. `settings` are flat."""
    chosen = (
        value
        for key, value in settings.items()
        if key.endswith(("algorithm", "hybrid", "rollover_from", "classical"))
    )
    return [id_ for id_ in dict.fromkeys(chosen) if f"{SECTION}.{id_}.signature_bytes" in settings]


def catalogue_of(
    stand_ins: Mapping[str, StandIn] | None = None, numbers: Mapping[str, int] | None = None
) -> Catalogue:
    """With the deliveries on offer too. `numbers` renumbers algorithms; a clash is an `InputError`."""
    return _catalogue(tuple((stand_ins or {}).items()), tuple((numbers or {}).items()), programs())


@lru_cache(maxsize=256)
def _catalogue(
    stand_ins: tuple[tuple[str, StandIn], ...], numbers: tuple[tuple[str, int], ...], offered: Programs
) -> Catalogue:
    own = dict(stand_ins)
    base = load_catalogue({id_: number for id_, number in numbers if id_ not in own})
    chosen = {id_: number for id_, number in numbers if id_ in own}
    taken = {row.number: row.id for row in (*base.algorithms, *base.kems)}
    for id_, number in chosen.items():
        if (other := taken.setdefault(number, id_)) != id_:
            raise InputError(f"{id_} and {other} would both be number {number}; renumber one of them")
    free = (
        number
        for number in itertools.chain(range(_FIRST_NUMBER, 252), range(123, 200))
        if number not in taken
    )
    rows = [
        Algorithm(
            id=id_,
            name=id_,
            number=chosen.get(id_) or next(free),
            standing=STAND_IN,
            level=None,
            **dict(each),
        )
        for id_, each in own.items()
    ]
    proxied = [Delivery(id=id_, name=id_, summary=each.summary) for id_, each in offered.deliveries.items()]
    return base.model_copy(
        update={"algorithms": [*base.algorithms, *rows], "deliveries": [*base.deliveries, *proxied]}
    )
