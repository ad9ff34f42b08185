"""A run's answer claims what a comparison shows, and no more."""

import sqlite3

import pytest

from pqlab.measure.outcome import Status
from pqlab.service.compare.schemas import Selection
from pqlab.service.compare.service import compare
from pqlab.store.store import Store
from pqlab.store.tables import RunRow
from support.made_up import Cell, record

TWO = "matrix: {delivery: [udp, atr]}"
THREE = "repetitions: 3\nmatrix: {delivery: [udp, atr, qbf-1rtt]}"
BY_LOSS = "repetitions: 3\nmatrix: {link.loss: [0%, 50%], delivery: [udp, atr]}"


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    opened = Store(tmp_path_factory.mktemp("data"))
    yield opened
    opened.close()


def near(latency_ms, **more):
    return Cell([latency_ms - 1, latency_ms, latency_ms + 1], **more)


def headline(store, run_id):
    with store.reading() as session:
        return session.get_one(RunRow, run_id).headline


ANSWERS = {
    "a clear lead": (
        THREE,
        [near(80, bytes=900), near(40, bytes=1200), near(160, bytes=1500)],
        (
            "The quickest is atr, with a median latency of 40 ms: 50% below udp (beyond the noise). The cheapest is "
            "udp, with 900 bytes a query: 25% below atr (exact); all 90 answers were secure."
        ),
    ),
    "a tie with a noisy third": (
        THREE,
        [near(40), near(80), Cell([50, 100, 150])],
        (
            "One of the quickest is udp, with a median latency of 40 ms: level with qbf-1rtt (within the noise), and "
            "50% below atr (beyond the noise). None is shown to be the cheapest: udp has 1,000 bytes a query, level "
            "with 2 others (exactly);"
        ),
    ),
    "one repetition": (
        TWO,
        [Cell(40), Cell(80)],
        (
            "The quickest seems to be udp, with a median latency of 40 ms: 50% below atr (noise unknown: one "
            "repetition)."
        ),
    ),
    "one repetition and a lead too small to name": (
        THREE.replace("repetitions: 3", "repetitions: 1"),
        [Cell(40), Cell(40.1), Cell(80)],
        "One of the quickest seems to be udp, with a median latency of 40 ms: within 2% of atr, and 50% below qbf-1rtt",
    ),
    "a quick cell that lost queries": (
        THREE,
        [near(10, bytes=200, failed=1), near(40), near(80, bytes=2000)],
        (
            "The cheapest is atr, with 1,000 bytes a query: 50% below qbf-1rtt (exact). That leaves out udp (10% of "
            "its queries failed); 3 of 90 queries failed or were bogus."
        ),
    ),
    "no rival that answered": (
        TWO,
        [Cell(10, failed=1), Cell(80)],
        "Median latency runs from 10 ms (udp; 10% of its queries failed) to 80 ms (atr), and the gap is of unknown",
    ),
    "conditions alone": (
        "repetitions: 3\nmatrix: {link.delay: [10ms, 20ms]}",
        [near(40), near(80)],
        (
            "Median latency runs from 40 ms (link.delay 10ms) to 80 ms (link.delay 20ms), and the gap is beyond the "
            "noise. Traffic per query is 1,000 bytes in every cell;"
        ),
    ),
    "cases that change the link too": (
        "cases: {path: {near: {delivery: udp, link.delay: 1ms}, far: {delivery: atr}}}",
        [Cell(4), Cell(40)],
        "Median latency runs from 4 ms (path near) to 40 ms (path far)",
    ),
    "cases of approaches": (
        "cases: {way: {Whole: {delivery: udp}, small: {algorithm: ed25519}}}",
        [Cell(4), Cell(40)],
        "The quickest seems to be way Whole,",
    ),
    "a lead that another condition reverses": (
        BY_LOSS,
        [near(40), near(80), near(300), near(20)],
        (
            "With link.loss 0% (one of 2 conditions), the quickest is udp, with a median latency of 40 ms: 50% below "
            "atr (beyond the noise); but with link.loss 50%, atr beats it. There,"
        ),
    ),
    "a leader that fails under another condition": (
        BY_LOSS,
        [near(40), near(80), near(40, failed=2), near(80)],
        "(beyond the noise); but with link.loss 50%, 20% of its queries failed. There,",
    ),
    "many paths, where the median is that of the good ones": (
        f"{TWO}\nsettings: {{leaves: {{count: 2, servers: 2, paths: [{{delay: 5ms}}, {{delay: 50ms}}]}}}}",
        [Cell(40), Cell(80)],
        "The quickest seems to be udp, with a mean latency of 40 ms",
    ),
    "a queue on one path, which leaves the bytes to chance": (
        f"{TWO}\nsettings: {{leaves: {{count: 2, servers: 2, paths: [{{queue: 4}}, {{delay: 50ms}}]}}}}",
        [Cell(40, bytes=500), Cell(80)],
        "with 500 bytes a query: 50% below atr (noise unknown",
    ),
    "a cell without figures": (
        TWO,
        [Cell(40), Cell(status=Status.FAILED)],
        "all 10 answers were secure. 1 of 2 cells has no figures.",
    ),
    "a rate, of which more is better": (
        "kind: primitives\nrepetitions: 2\nmatrix: {algorithm: [ed25519, falcon-512, ml-kem-512]}",
        [
            Cell(readings={"verify_per_s": [999, 1001], "signature_bytes": 64}),
            Cell(readings={"verify_per_s": [2999, 3001], "signature_bytes": 640}),
            Cell(readings={"decapsulate_per_s": 9000, "ciphertext_bytes": 1}),
        ],
        (
            "The quickest is falcon-512, with 3,000 verifications a second: 200% above ed25519 (beyond the noise). "
            "The smallest is ed25519, with a signature of 64 bytes: 90% below falcon-512 (exact)."
        ),
    ),
    "zones of two sizes": (
        "kind: signing\nmatrix: {zone.shape: [nu, nl]}",
        [Cell(readings={"sign_total_s": 2}), Cell(readings={"sign_total_s": 60})],
        "Signing time runs from 2 s (zone.shape nu) to 60 s (zone.shape nl)",
    ),
}


@pytest.mark.parametrize("case", ANSWERS)
def test_the_answer_says_what_the_figures_support(store, case):
    text, cells, expected = ANSWERS[case]
    assert expected in headline(store, record(store, text, cells))


def test_a_headline_that_an_older_version_stored_is_written_anew(tmp_path):
    store = Store(tmp_path)
    run_id = record(store, TWO, [Cell(40), Cell(80)])
    today = headline(store, run_id)
    store.close()
    with sqlite3.connect(tmp_path / "pqlab.db") as database:
        database.execute("update runs set headline = 'Median latency runs from 40 ms to 80 ms.'")
        for column in ("added", "precision", "expect"):
            database.execute(f"alter table runs drop column {column}")
        database.execute("update alembic_version set version_num = '0005'")
    store = Store(tmp_path)
    assert headline(store, run_id) == today
    store.close()


OVER_TCP = {"tcp_share": 1}
SIGNING = "kind: signing\nmatrix: {algorithm: [ecdsa-p256, ed25519]}"


def signed(size):
    return Cell(readings={"signed_bytes": size, "unsigned_bytes": 9000, "rrsigs": 100})


@pytest.mark.parametrize(
    ("text", "cells", "verdict", "is_exact"),
    [
        (TWO, [Cell(), Cell(bytes=1001)], "higher", True),
        (TWO, [Cell(), Cell()], "within noise", True),
        (TWO, [Cell(readings=OVER_TCP), Cell(bytes=1066, readings=OVER_TCP)], "noise unknown", False),
        (TWO, [Cell(), Cell(bytes=1500, readings=OVER_TCP)], "higher", False),
        (f"settings: {{link.loss: 1%}}\n{TWO}", [Cell(), Cell(bytes=1500)], "noise unknown", False),
        (TWO, [Cell(), Cell(bytes=500, failed=1)], "noise unknown", False),
        (SIGNING, [signed(50_000), signed(50_100)], "noise unknown", False),
        (SIGNING, [signed(50_000), signed(40_000)], "lower", False),
    ],
)
def test_one_repetition_settles_a_size_only_as_far_as_the_settings_fix_it(
    store, text, cells, verdict, is_exact
):
    changes = compare(store, Selection(select=[record(store, text, cells)])).rows[1].changes
    change = changes.get("upstream_bytes") or changes["signed_bytes"]
    assert (change.verdict, change.is_exact) == (verdict, is_exact)


def test_whole_runs_are_matched_cell_by_cell_if_any_cell_matches(store):
    first, second = (record(store, TWO, [Cell(), Cell()]) for _ in range(2))
    unlike = record(store, "settings: {delivery: qbf-1rtt}", [Cell()])

    def baselines(*select, baseline=None):
        return [row.baseline_ref for row in compare(store, Selection(select=select, baseline=baseline)).rows]

    one, two = f"{first}.c1", f"{first}.c2"
    assert baselines(first, second) == [None, None, one, two]
    assert baselines(first, f"{second}.c2") == [None, None, two]
    assert baselines(first, second, baseline=one) == [None, one, one, one]
    assert baselines(first, unlike) == [None, one, one]
    assert baselines(first) == baselines(first, baseline=first) == [None, one]
