"""The algorithms and KEMs of `pqdns catalogue`."""

from pqlab.pqdns.catalogue import Scheme, load_catalogue

from .markup import code, number, table

_STANDINGS = {
    "classical": "A large quantum computer would break it.",
    "standard": "It is standardised in FIPS 203, 204 or 205.",
    "selected": "NIST has chosen it, but this is the submission, not a final standard. Falcon is the padded variant.",
    "superseded": (
        "It is the forerunner of a FIPS standard, and does not interoperate with it. "
        "It is here because the papers measured it."
    ),
    "round2-candidate": (
        "It has the round-2 parameters of NIST's call for additional signatures. "
        "Round 3 keeps the names and changes the sizes."
    ),
    "round3-candidate": "It has the round-3 parameters of that call.",
    "draft": (
        "It is in [Merkle Tree Ladder mode](../formats/merkle-tree-ladders.md), which is proposed at the IETF. "
        "The details of the format are pqlab's own."
    ),
}


def _row(scheme: Scheme, size: int | None) -> list[str]:
    sizes = [number(scheme.public_key_bytes), number(size) if size else "varies"]
    return [code(scheme.id), str(scheme.number), *sizes, str(scheme.level or ""), code(scheme.standing)]


def facts() -> dict[str, object]:
    catalogue = load_catalogue()
    standings = dict.fromkeys(row.standing for row in (*catalogue.algorithms, *catalogue.kems))
    return {
        "liboqs": catalogue.versions["liboqs"],
        "algorithms": table(
            ["Algorithm", "Number", "Public key", "Signature", "NIST level", "Standing"],
            (_row(row, row.signature_bytes) for row in catalogue.algorithms),
        ),
        "kems": table(
            ["KEM", "Number", "Public key", "Ciphertext", "NIST level", "Standing"],
            (_row(row, row.ciphertext_bytes) for row in catalogue.kems),
        ),
        "standings": table(["Standing", "Meaning"], ([code(each), _STANDINGS[each]] for each in standings)),
    }
