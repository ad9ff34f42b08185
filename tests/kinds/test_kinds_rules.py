"""The settings, statistics and proofs of the kinds that need no testbed, without running any."""

import asyncio
from types import SimpleNamespace

import pytest
from scipy import stats

from pqlab import pqdns
from pqlab.analysis.report import ReportedCell
from pqlab.analysis.significance import rank_test
from pqlab.kinds.cpu import CpuMonitor, Ticks, interference
from pqlab.kinds.job import Unsupported, Unverified
from pqlab.kinds.primitives.scorecard import worst
from pqlab.kinds.registry import KINDS, kind_of, load_experiment
from pqlab.kinds.signing.trial import _refuse_what_cannot_fit
from pqlab.kinds.sizes.trials import case_options
from pqlab.measure.verdict import Disturbed
from pqlab.system.errors import InputError, PqlabError
from support.kinds import OWN_ZONE, write

TIED = [[15, 16, 15, 17, 14, 16], [21, 20, 24, 16, 22], [36, 34, 40, 21, 38, 36, 35], [34, 35, 29, 40, 33]]


def test_dunns_test_agrees_with_scikit_posthocs():
    # From its version 0.19.0: posthoc_dunn(TIED, p_adjust="fdr_bh").
    expected = [0.2383105751, 0.001168337774, 0.005966710902, 0.05413254972, 0.1256032242, 0.7319123346]
    assert [pair.adjusted_p for pair in rank_test(TIED).pairs] == pytest.approx(expected)


def test_dunns_test_of_two_groups_is_mann_and_whitneys():
    judge = stats.mannwhitneyu(*TIED[:2], method="asymptotic", use_continuity=False)
    [pair] = rank_test(TIED[:2]).pairs
    assert pair.p == pytest.approx(judge.pvalue)
    assert pair.z < 0


@pytest.mark.parametrize("groups", [[[1, 2, 3], [4, 5, 6]], [[1] * 5, [1] * 5], TIED[:1]])
def test_too_little_is_not_tested(groups):
    assert rank_test(groups) is None


def table_of(cells, id_):
    [table] = [table for table in kind_of("signing").report(cells).tables if table.id == id_]
    return [
        {column.id: entry for column, entry in zip(table.columns, row, strict=True)} for row in table.rows
    ]


def cell(times, **settings):
    settings = {key.replace("__", "."): text for key, text in settings.items()}
    return ReportedCell(
        {}, {"denial": "nsec"} | settings, [{"sign_total_s": each} for each in times], {}, "failed"
    )


def test_a_ratio_is_to_the_baseline_of_the_same_conditions_and_carries_both_errors():
    cells = [
        cell([9, 11], algorithm="ecdsa-p256"),
        cell([100, 100], algorithm="ecdsa-p256", denial="nsec3"),
        cell([27, 33], algorithm="falcon-512"),
        cell([50, 50], algorithm="ecdsa-p256", ksk_algorithm="ml-dsa-44", denial="nsec3"),
        cell([70, 70], algorithm="falcon-512", denial="nsec3-opt-out"),
    ]
    ratios = {row["algorithm"].text: row["sign_total_s_ratio"] for row in table_of(cells, "ratios")}
    assert {name: entry.value for name, entry in ratios.items()} == {
        "falcon-512": 3,
        "ml-dsa-44/ecdsa-p256": 0.5,
    }
    assert ratios["falcon-512"].standard_error == pytest.approx(3 * (0.1**2 + 0.1**2) ** 0.5)


def test_zones_are_compared_by_their_ratios_and_not_their_times():
    noise = [1, 1.01, 0.99, 1.02, 0.98]
    cells = [
        cell([size * slower * each for each in order], algorithm=algorithm, zone__shape=shape)
        for shape, size in (("nu", 1), ("nl", 32))
        for algorithm, slower, order in (("ecdsa-p256", 1, noise), ("falcon-512", 2, noise[::-1]))
    ]
    verdicts = [(row["between"].text, row["verdict"].text) for row in table_of(cells, "kruskal-wallis")]
    assert verdicts == [("algorithm", "p < 0.05")] * 2 + [("zone", "p ≥ 0.05")]


@pytest.mark.parametrize("kind", KINDS)
def test_a_report_of_nothing_is_empty(kind):
    report = kind_of(kind).report([])
    assert not any(table.rows for table in report.tables) and not any(chart.bars for chart in report.charts)


@pytest.mark.parametrize(
    ("values", "grade"),
    [
        ([1232, 1000, 65_536, 100], "met"),
        ([1233, 1000, 65_536, 100], "not met"),
        ([1232, 999, 65_536, 100], "not met"),
        ([1232, 1000, 65_537, 100], "partly"),
        ([1232, 1000, 65_537, 99], "not met"),
        ([None, None, 800, None], None),
    ],
)
def test_the_scorecard_turns_at_the_papers_limits(values, grade):
    assert worst(values) == grade


def test_the_scorecard_says_how_many_threads_its_rates_are_of():
    readings = {"signature_bytes": 666, "public_key_bytes": 897, "sign_per_s": 400, "verify_per_s": 4000}
    shared = ReportedCell({}, {"algorithm": "falcon-512", "threads": "8"}, [readings], {}, "failed")
    assert "Threads: 8." in kind_of("primitives").report([shared]).tables[0].note


def test_a_zone_too_large_to_verify_may_still_be_signed(tmp_path):
    def estimate(mebibytes, *, verify):
        job = SimpleNamespace(call=pqdns.call, report_phase=print, evidence={})
        options = ["--shape=nu", "--scale=0.1", "--algorithm=ml-dsa-44", f"--folder={tmp_path}"]
        asyncio.run(_refuse_what_cannot_fit(job, [*options, f"--max-memory-mib={mebibytes}"], verify=verify))

    estimate(60, verify=False)
    with pytest.raises(PqlabError, match=r"verifying needs .* set verify: false"):
        estimate(60, verify=True)
    with pytest.raises(PqlabError, match="signing needs"):
        estimate(10, verify=False)


def test_sizes_of_more_cases_than_one_call_takes_are_split():
    every = [
        SimpleNamespace(keys="ksk-zsk", suite=f"suite-{number}", denial=denial)
        for number in range(600)
        for denial in ("nsec", "nsec3")
    ]
    suites = [sum(option.startswith("--algorithm") for option in call) for call in case_options(every, 0)]
    assert suites == [500, 100]


def test_only_the_allowed_cores_are_counted():
    stat = "cpu  9 9 9 9 9 9 9 9\ncpu0 1 0 0 0 0 0 0 0\ncpu1 10 1 2 100 20 3 4 5 7 7\n"
    assert Ticks.parse("Cpus_allowed:\t00000000,00000002\n", stat) == Ticks(cores=1, busy=25, total=145)


@pytest.mark.parametrize(
    ("busy_s", "own_s", "threads", "taken"), [(4, 4, 4, 0), (4, 3, 4, 0.25), (4, 1, 1, 0), (4, 0.5, 1, 0.5)]
)
def test_others_interfere_only_on_cores_that_the_trial_needs(busy_s, own_s, threads, taken):
    assert interference(Ticks(4, 0, 0), Ticks(4, busy_s * 100, 400), own_s, threads) == taken


def witnessed(level, ran, *, levels=("portable", "avx2"), own_s=1.0):
    """One second on one busy core, by a `pqdns` that says what the test wants."""
    falcon = {"id": "falcon-512", "level": 1, "has_cpu_levels": True}
    ticks = iter(["cpu0 0 0 0 0 0 0 0 0", "cpu0 100 0 0 0 0 0 0 0"])

    async def call(command, *_):
        if command == "catalogue":
            return {"cpu_levels": levels, "algorithms": [falcon], "kems": []}
        return {"cpu_level": {"ran": ran}, "threads": 1, "seconds": {"cpu": own_s}}

    async def read(path):
        return next(ticks) if path == "/proc/stat" else ""

    async def sign():
        job = SimpleNamespace(call=call, evidence={}, workspace=SimpleNamespace(call=call, read=read))
        monitor = await CpuMonitor.of(job, level, 0.25, ["falcon-512"])
        await monitor.call("sign")
        return monitor.readings

    return asyncio.run(sign())


def test_a_cpu_level_counts_only_if_it_ran():
    assert witnessed("avx2", "avx2") == {"threads_used": 1, "avx2_ran": 1, "interference": 0}
    for ran in ("portable", "mixed", None):
        with pytest.raises(Unverified):
            witnessed("avx2", ran)
    with pytest.raises(Unsupported):
        witnessed("avx2", "avx2", levels=["portable"])
    with pytest.raises(Disturbed, match="took 50%"):
        witnessed("avx2", "avx2", own_s=0.5)


@pytest.mark.parametrize("scale", ["0.1", "0,1", "10%", "10 %", ".1", "1e-1"])
def test_a_scale_is_read_as_people_write_it(tmp_path, scale):
    [only] = load_experiment(write(tmp_path, "signing", {"zone.scale": scale})).cells
    assert only.settings.zone.scale == 0.1


@pytest.mark.parametrize(
    ("kind", "settings", "words"),
    [
        ("signing", {"zone.file": "my.zone"}, "zone.name: give the origin"),
        ("signing", OWN_ZONE | {"zone.shape": "nl"}, "zone.shape is nl; it is for a generated zone"),
        ("signing", {"zone.file": "absent"}, "no such file"),
        ("signing", {"zone.scale": "11"}, "use 0.0001 to 10"),
        ("signing", {"zone.scale": "nan"}, "write a number"),
        ("signing", {"keys": "csk", "ksk_algorithm": "ed25519"}, "one key has both roles"),
        ("signing", {"delivery": "udp"}, "a setting of kind: resolution"),
        ("signing", {"window": 30}, "it needs a unit"),
        ("primitives", {"algorithm": "hmac-sha265"}, "did you mean hmac-sha256"),
        ("sizes", {"algorithm": "ml-kem-512"}, "use one of"),
        ("sizes", {"hybrid": "ml-dsa-44"}, "already has keys"),
        ("size", {}, "did you mean sizes"),
    ],
)
def test_a_mistake_is_named_with_its_line(tmp_path, kind, settings, words):
    with pytest.raises(InputError, match=rf"experiment\.yaml:\d+: .*{words}"):
        load_experiment(write(tmp_path, kind, settings))
