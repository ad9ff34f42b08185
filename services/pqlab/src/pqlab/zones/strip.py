"""Takes signatures out of a signed zone, as an attacker on the path would take them out of answers."""

from collections.abc import Collection
from pathlib import Path

from pqlab.system.errors import PqlabError


def strip_signatures(zone: Path, algorithms: Collection[int], *, keep_on_keys: bool) -> None:
    """The signer writes a record a line: owner, TTL, class, type and data."""
    numbers, draft, stripped = {str(number) for number in algorithms}, zone.with_suffix(".stripped"), 0
    with zone.open() as lines, draft.open("w") as output:
        for line in lines:
            match line.split(maxsplit=6)[3:6]:
                case ["RRSIG", covered, number] if number in numbers and not (
                    keep_on_keys and covered == "DNSKEY"
                ):
                    stripped += 1
                case _:
                    output.write(line)
    draft.replace(zone)
    if not stripped:
        raise PqlabError(f"{zone}: there was no post-quantum signature to strip")
