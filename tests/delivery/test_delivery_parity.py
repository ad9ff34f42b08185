"""A second implementation of parity's format, written from its page, against the page's vectors and the sidecar."""

import functools
import hashlib
import operator
import re
import struct

import dns.edns
import dns.flags
import dns.message
import dns.query
import dns.rcode
import pytest
from sidecar_bed import PATIENCE_S, ask_tcp, contents, query, server_sidecar

from support.programs import ROOT

PAGE = (ROOT / "docs/formats/parity.md").read_text()
BASIS = [int(word, 16) for word in re.search(r"```\n(0001 .*?)```", PAGE, re.DOTALL).group(1).split()]
PARITY, COOKIE = 65104, 10


def xor(values):
    return functools.reduce(operator.xor, values, 0)


# The field's element for each symbol, and back.
ELEMENTS = [0]
for vector in BASIS:
    ELEMENTS += [each ^ vector for each in ELEMENTS]
SYMBOLS = {element: symbol for symbol, element in enumerate(ELEMENTS)}
POWERS = [1]
for _ in range(65534):
    POWERS.append(POWERS[-1] << 1 ^ (0x1002D if POWERS[-1] >> 15 else 0))
LOGARITHMS = {power: exponent for exponent, power in enumerate(POWERS)}


def places(size):
    """Of each symbol's low and high byte."""
    for start in range(0, size, 64):
        half = min(64, size - start) // 2
        yield from ((start + at, start + half + at) for at in range(half))


def spare(originals, number):
    points = 1 << (len(originals) - 1).bit_length()
    x, xs = ELEMENTS[points + number], ELEMENTS[:points]
    # Of each Lagrange polynomial's value at x.
    weights = [sum(LOGARITHMS[x ^ b] - LOGARITHMS[a ^ b] for b in xs if b != a) for a in xs]
    shard = bytearray(len(originals[0]))
    for low, high in places(len(shard)):
        values = (ELEMENTS[each[low] | each[high] << 8] for each in originals)
        terms = (POWERS[(LOGARITHMS[y] + w) % 65535] for y, w in zip(values, weights, strict=False) if y)
        shard[high], shard[low] = divmod(SYMBOLS[xor(terms)], 256)
    return bytes(shard)


def options(answer, needed):
    size = -(-len(answer) // (2 * needed)) * 2
    originals = [answer[at * size : (at + 1) * size].ljust(size, b"\0") for at in range(needed)]
    shards = originals + [spare(originals, number) for number in range(needed + 2)]
    tail = struct.pack("!BH", needed, len(answer)) + hashlib.sha256(answer).digest()[:8]
    return [bytes([index]) + tail + shard for index, shard in enumerate(shards)]


def test_the_pages_vectors_follow_from_its_words():
    short, [long] = (re.findall(pattern, PAGE, re.MULTILINE) for pattern in (r"^0\d 03 .*", r"`(\w{64})`"))
    assert list(map(bytes.fromhex, short)) == options(b"parity test", 3)
    assert long == hashlib.sha256(b"".join(options(bytes(at % 251 for at in range(700)), 5))).hexdigest()


def option(message, code):
    return next(each.to_wire() for each in message.options if each.otype == code)


@pytest.mark.parametrize(
    ("name", "size"), [("test0", 1232), ("missing", 1232), ("test0", 513), ("alias", 4096)]
)
def test_the_sidecar_sends_the_shards_that_the_page_describes(name, size, ml_dsa_server):
    asked = query(f"{name}.example.", "A")

    def ask(index, cookie):
        wanted = [dns.edns.GenericOption(PARITY, bytes([index, 0])), dns.edns.GenericOption(COOKIE, cookie)]
        asked.use_edns(0, dns.flags.DO, size, options=wanted)
        return dns.query.udp(asked, front.address, PATIENCE_S, source_port=40_000)

    with server_sidecar(ml_dsa_server, "parity", "--max-udp-size=4096") as front:
        refusal = ask(0, b"a client")
        assert refusal.rcode() == dns.rcode.BADCOOKIE and len(refusal.wire) < 2 * len(asked.to_wire())
        cookie = option(refusal, COOKIE)
        _, needed, length = struct.unpack_from("!BBH", option(ask(3, cookie), PARITY))
        replies = [ask(index, cookie) for index in range(2 * needed + 2)]
    assert all(reply.flags & dns.flags.TC and len(reply.wire) <= size for reply in replies)
    sent = [option(reply, PARITY) for reply in replies]
    answer = b"".join(each[12:] for each in sent)[:length]
    assert sent == options(answer, needed)
    assert contents(dns.message.from_wire(answer)) == contents(
        ask_tcp(ml_dsa_server, query(f"{name}.example.", "A"))
    )
