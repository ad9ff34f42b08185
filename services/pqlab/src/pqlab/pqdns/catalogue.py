"""The algorithms, KEMs and deliveries, as `pqdns` lists them."""

import subprocess
from collections.abc import Mapping
from functools import lru_cache

from pydantic import BaseModel

from pqlab import pqdns
from pqlab.system.errors import InputError, PqlabError

STAND_IN = "stand-in"


class Scheme(BaseModel, frozen=True):
    id: str
    name: str
    number: int
    standing: str
    level: int | None
    public_key_bytes: int


class LadderSizes(BaseModel, frozen=True):
    """A signature has one of the two bases, and so much more for each sibling and, if it is full, each rung."""

    condensed_bytes: int
    full_bytes: int
    sibling_bytes: int
    rung_bytes: int


class Algorithm(Scheme, frozen=True):
    # Exactly one is set: in Merkle Tree Ladder mode, signatures have no one size.
    signature_bytes: int | None
    ladder: LadderSizes | None = None
    # Of CPU, if it is a stand-in that was given them.
    sign_time_us: int | None = None
    verify_time_us: int | None = None

    @property
    def lone_signature_bytes(self) -> int:
        """Of a key that signs one RRset, as a KSK does."""
        return self.ladder.full_bytes + self.ladder.rung_bytes if self.ladder else self.signature_bytes or 0

    def least_answer_bytes(self, signatures: int) -> int:
        """That so many signatures take in one answer, for a resolver that holds no ladder."""
        further = self.ladder.condensed_bytes if self.ladder else self.lone_signature_bytes
        return self.lone_signature_bytes + (signatures - 1) * further


class Kem(Scheme, frozen=True):
    ciphertext_bytes: int


class Parameter(BaseModel, frozen=True):
    id: str
    unit: str
    default: int
    # Of `pqdns server-sidecar`.
    flag: str


class Delivery(BaseModel, frozen=True):
    id: str
    name: str
    summary: str
    min_udp_size: int = 0
    needs_kem: bool = False
    over_tcp: bool = False
    ignores_max_udp_size: bool = False
    sends_extra_responses: bool = False
    needs_resolver_sidecar: bool = False
    needs_zone_facts: bool = False
    needs_fast_open: bool = False
    parameters: list[Parameter] = []


class KeyDelivery(BaseModel, frozen=True):
    id: str
    name: str
    summary: str
    # Of what the DNSKEY record holds in the key's place, less any URL. None if it holds the key.
    reference_bytes: int | None
    needs_chunk_size: bool
    needs_web_server: bool


class Catalogue(BaseModel, frozen=True):
    versions: dict[str, str]
    algorithms: list[Algorithm]
    kems: list[Kem]
    deliveries: list[Delivery]
    key_deliveries: list[KeyDelivery]
    # Those that differ from pqlab's own, by algorithm or KEM.
    numbers: dict[str, int] = {}

    def options(self, *, timed: bool = True) -> list[str]:
        """What gives `pqdns` this catalogue. Only what is measured needs a stand-in to take its time."""
        options = _renumbering(self.numbers)
        for row in (each for each in self.algorithms if each.standing == STAND_IN):
            times = [(time_us or 0) if timed else 0 for time_us in (row.sign_time_us, row.verify_time_us)]
            figures = [row.number, row.public_key_bytes, row.signature_bytes, *times]
            options.append(f"--stand-in={row.id}={','.join(map(str, figures))}")
        return options

    def is_classical(self, id_: str) -> bool:
        """No stand-in is, so any catalogue can tell."""
        return any(row.id == id_ and row.standing == "classical" for row in self.algorithms)

    def has_ladders(self, id_: str) -> bool:
        """Likewise."""
        return any(row.id == id_ and row.ladder for row in self.algorithms)

    def algorithm(self, id_: str) -> Algorithm:
        return next(row for row in self.algorithms if row.id == id_)

    def kem(self, id_: str) -> Kem:
        return next(row for row in self.kems if row.id == id_)

    def key_delivery(self, id_: str) -> KeyDelivery:
        return next(row for row in self.key_deliveries if row.id == id_)

    def delivery(self, id_: str) -> Delivery:
        return next(row for row in self.deliveries if row.id == id_)


def load_catalogue(numbers: Mapping[str, int] | None = None) -> Catalogue:
    """`numbers` renumbers algorithms; a clash is an `InputError`."""
    return _load(tuple((numbers or {}).items()))


def _renumbering(numbers: Mapping[str, int]) -> list[str]:
    return [f"--algorithm-number={id_}={number}" for id_, number in numbers.items()]


@lru_cache(maxsize=64)
def _load(numbers: tuple[tuple[str, int], ...]) -> Catalogue:
    command = pqdns.command(*_renumbering(dict(numbers)), "catalogue")
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode != 0:
        error = InputError if done.returncode == 2 else PqlabError
        raise error(done.stderr.strip().removeprefix("pqdns: "))
    return Catalogue.model_validate_json(done.stdout).model_copy(update={"numbers": dict(numbers)})
