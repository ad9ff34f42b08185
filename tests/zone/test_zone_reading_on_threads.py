"""A long file is read in pieces on all threads, and still means what it means line by line."""

import gzip
import random
import re

import pytest
from zone_tools import HEAD, ORIGIN, write

from support.programs import pqdns

LINES = 4000
ODD_LINES = {
    "plain": [],
    "directives": [
        "$TTL {n}",
        "$ORIGIN o{n}.example.test.",
        "  $TTL 7",
        "$INCLUDE part",
        "$GENERATE 1-2 g{n}-$ TXT x",
    ],
    "parentheses": ['p{n} TXT ( "a"\n' + "unindented ; note\n" * 2500 + ")"],
    "blank-owners": ["b{n} TXT first\n" + "; note\n\n" * 4500 + " TXT second", "\tAAAA 2001:db8::1"],
    "lone-cr": ["c{n} TXT x\rd{n} TXT y"],
}


def long_zone(odd_lines, head=HEAD):
    """Delegations with hidden data, whose warnings show the lines that the reader counted."""
    rng, lines = random.Random(1), []
    for n in range(LINES):
        lines.append(f"h{n:05} {rng.choice(['', 60, 90])} NS ns.{'long-' * 10}name.example.net.")
        if n % 600 == 599:
            lines.append(f"hidden.h{n:05} TXT x")
            lines.extend(line.format(n=n) for line in rng.sample(odd_lines, min(2, len(odd_lines))))
    return head + "\n".join(lines) + "\n"


def outcome(path, threads):
    out, times = path.with_name("out"), ["--inception", "2026-01-01", "--expiration", "2026-02-01"]
    options = ["--algorithm", "ed25519", "--denial", "nsec3-opt-out", "--keys", path.parent, *times]
    done = pqdns("sign", path, "--origin", ORIGIN, "--output", out, "--threads", threads, *options)
    # Only the first signing makes keys.
    return re.sub("Made a new.*\n", "", done.stderr), out.read_text()


@pytest.mark.parametrize(
    "content",
    [
        *(long_zone(lines) for lines in ODD_LINES.values()),
        long_zone([], HEAD.replace("$TTL 3600\n@", "@ 300")),
        long_zone([]).replace("\n", "\r\n"),
        gzip.compress(long_zone([]).encode()),
    ],
    ids=[*ODD_LINES, "last-ttl", "crlf", "gzip"],
)
def test_threads_change_neither_records_nor_line_numbers(tmp_path, content):
    write(tmp_path, "included TXT x\n", "part")
    path = write(tmp_path, content)
    messages, text = outcome(path, 1)
    assert messages.count("is hidden by a delegation") >= 6
    assert outcome(path, 3) == (messages, text)


@pytest.mark.parametrize("fault", ["x A nonsense", "h00001 CNAME x", "x TXT ( open"])
def test_fault_deep_in_a_long_file_has_its_own_line(tmp_path, fault):
    lines = long_zone([]).splitlines()
    lines.insert(3000, fault)
    path = write(tmp_path, "\n".join(lines))
    assert f"{path}:3001: " in pqdns("inspect", path, "--origin", ORIGIN, "--threads", 3, status=2).stderr
