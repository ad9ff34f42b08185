"""dnspython judges every distinct datagram that the conformance suite made."""

import os
import struct
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from itertools import chain
from pathlib import Path

import dns.message

from support.programs import ROOT

DUMP = Path(os.getenv("PQLAB_DATAGRAM_DUMP", ROOT / "build/datagrams.bin"))


def datagrams():
    with DUMP.open("rb") as file:
        while prefix := file.read(2):
            yield file.read(struct.unpack("!H", prefix)[0])


def features(wire):
    # Raises on trailing bytes, a bad pointer or malformed record data, whether or not TC is set.
    message = dns.message.from_wire(wire, one_rr_per_rrset=True)
    types = {rrset.rdtype for section in message.sections[1:] for rrset in section}
    found = {
        "arrf": 65280 in types,
        "qbf": any(question.name.labels[0].startswith(b"?2?") for question in message.question),
        "sl-dnssec": not wire[2] & 0x80 and 48 in types,
        "message-fragments": any(option.otype == 65102 for option in message.options),
        "parity": any(option.otype == 65104 for option in message.options),
        "cookies": any(option.otype == 10 for option in message.options),
    }
    return [feature for feature, is_there in found.items() if is_there]


def test_dnspython_parses_every_datagram():
    assert DUMP.exists(), "run `scripts/cargo.sh test --release -p pqdns-delivery` first"
    with ProcessPoolExecutor(4) as pool:
        seen = Counter(chain.from_iterable(pool.map(features, datagrams(), chunksize=1000)))
    assert len(seen) == 6 and min(seen.values()) > 500, f"the dump is from part of the suite only: {seen}"
