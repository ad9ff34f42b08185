"""`pqlab reproduce`, on the tables of bytes. SPHINCS+ is left out, as signing with it takes too long."""

import json
import shutil
from dataclasses import dataclass
from pathlib import Path

import pytest

from pqlab.kinds.registry import kind_of, parse_experiment
from pqlab.papers.measured import MeasuredRun
from pqlab.papers.papers import choose, find_papers
from pqlab.papers.published import read_published
from pqlab.papers.quantities import QUANTITIES
from pqlab.papers.report import NO_CAUSE, Score, compare
from pqlab.papers.rules import Rule, judge
from pqlab.papers.tables import score_text
from pqlab.runner.rows import trial_columns
from pqlab.system.errors import InputError
from support.browser import Api, serving
from support.lab import Results, pqlab, read_csv
from support.programs import ROOT

PAPERS = find_papers(ROOT / "experiments/papers")
BARE_ACK_BYTES = 66
SUBSET = ["arrf/table-1", "sl-dnssec/table-11", "sl-dnssec/table-15", "sl-dnssec/table-16"]


@dataclass
class Reproduced:
    folder: Path
    output: str

    def cells(self, **columns):
        cells = json.loads((self.folder / "out/comparison.json").read_text())
        return [cell for cell in cells if columns.items() <= cell.items()]


@pytest.fixture(scope="module")
def reproduced(tmp_path_factory):
    folder = tmp_path_factory.mktemp("reproduced")
    shutil.copytree(ROOT / "experiments/papers", folder / "papers")
    for table in ("arrf/table-1", "sl-dnssec/table-11", "sl-dnssec/table-16"):
        for path in (folder / "papers").glob(f"{table}.*"):
            text = "".join(line for line in path.read_text().splitlines(True) if "SPHINCS" not in line)
            patient = "transport: {retransmit_timer: 4s}\n  measurement: {tolerance: 10s}"
            text = text.replace("transport: {timers: bind}", patient)
            path.write_text(text.replace("queries: 10", "queries: 3"))
    options = [f"--presets={folder}", f"--out={folder}/out", f"--data={folder}/data"]
    return Reproduced(folder, pqlab("reproduce", *SUBSET, *options).stdout)


def _is_tcp(cell):
    return cell["cell"].endswith(("-SD", "standard")) and not cell["cell"].startswith(
        ("method=ECDSA", "method=RSA")
    )


@pytest.mark.parametrize(("paper", "count"), [("sl-dnssec", 56), ("arrf", 4)])
def test_packets_bytes_and_sizes_without_tcp_are_reproduced(reproduced, paper, count):
    cells = [cell for cell in reproduced.cells(paper=paper) if not _is_tcp(cell) and not cell["floor_ms"]]
    assert [cell["verdict"] for cell in cells] == ["reproduced"] * count


@pytest.mark.parametrize("table", ["table-11", "table-16"])
def test_tcp_packets_and_bytes_are_the_sl_dnssec_papers(reproduced, table):
    """In one query at least: a stall of the machine makes the kernel send a segment again.

    Timing decides how many bare ACKs there are, so bytes are compared at the paper's count of packets.
    """
    results = Results(reproduced.folder / "out/sl-dnssec" / table, "")
    cells = [cell for cell in reproduced.cells(paper="sl-dnssec", table=table) if _is_tcp(cell)]
    assert len(cells) == 10
    printed = {(cell["cell"], cell["quantity"]): cell["printed"] for cell in cells}
    for cell in cells:
        quantity, trial = QUANTITIES[cell["quantity"]], results.trial(method=cell["cell"].partition("=")[2])
        verdicts = []
        for row in results.queries(trial):
            for way in ("tx", "rx"):
                more = int(row[f"upstream_{way}_packets"]) - printed[cell["cell"], f"{way}_packets"]
                row[f"upstream_{way}_bytes"] = int(row[f"upstream_{way}_bytes"]) - more * BARE_ACK_BYTES
            measured = quantity.of({key: float(row[key]) for key in quantity.columns})
            verdicts.append(judge(Rule(cell["rule"]), str(cell["printed"]), measured))
        assert "reproduced" in verdicts, cell


def test_terminal_says_what_was_scaled_down_and_how_many_cells_agree(reproduced):
    agreeing = reproduced.cells(paper="sl-dnssec", network_bound=True, verdict="reproduced")
    assert f"sl-dnssec: {len(agreeing)} of 24 network-bound cells are reproduced" in reproduced.output
    assert "10 queries a cell, where the paper asked 1,000" in reproduced.output


@pytest.mark.parametrize(("bytes_table", "times_table"), [("table-11", "table-12"), ("table-16", "table-17")])
def test_round_trips_are_those_that_the_papers_times_imply(reproduced, bytes_table, times_table):
    implied = {
        cell.labels["method"]: int(cell.printed) // 200 - 1
        for cell in read_published(PAPERS["sl-dnssec"], times_table)
        if "100 ms" in cell.labels["network"] and "SPHINCS" not in cell.labels["method"]
    }
    trials = Results(reproduced.folder / "out/sl-dnssec" / bytes_table, "").trials
    assert {trial["method"]: float(trial["upstream_round_trips"]) for trial in trials} == implied


def test_floor_is_the_delay_of_the_round_trips_and_the_time_of_the_bytes(reproduced):
    floors = {cell["cell"]: cell for cell in reproduced.cells(paper="arrf", quantity="time_ms")}
    # A query of 85 bytes on both links, and answers of 447 and 101, at 50 bytes a microsecond.
    assert floors["method=ECDSA P-256 standard"]["floor_ms"] == pytest.approx(40 + 718 / 50_000, abs=1e-4)
    assert [int(floors[f"method=Dilithium2 {how}"]["floor_ms"]) for how in ("ARRF", "standard")] == [60, 80]
    assert all(cell["floor_ms"] < cell["measured"] for cell in floors.values())


def test_erratum_stands_beside_the_printed_figure_in_every_export(reproduced):
    [cell] = reproduced.cells(cell="method=ECDSA P-256 standard", quantity="time_ms")
    assert (cell["printed"], cell["corrected"]) == (47.78, 41.49)
    assert cell["difference"] == pytest.approx(cell["measured"] - 41.49)
    assert len(read_csv(reproduced.folder / "out/comparison.csv")) == len(reproduced.cells())
    for suffix in ("md", "tex"):
        assert "47.78, corrected to 41.49" in (reproduced.folder / f"out/comparison.{suffix}").read_text()


def test_service_reports_the_same_cells_and_ignores_a_changed_experiment(reproduced):
    with serving(
        reproduced.folder, "serve", f"--presets={reproduced.folder}", f"--data={reproduced.folder}/data"
    ) as url:
        api = Api(url)
        changed = (reproduced.folder / "papers/sl-dnssec/table-1.yaml").read_text().partition("matrix:")[0]
        assert api.run(changed + "matrix: {algorithm: [ecdsa-p256]}")["status"] == "done"
        served = api.ask("GET", "/papers/sl-dnssec/export?format=json")
    assert [cell for cell in served if cell["run"]] == reproduced.cells(paper="sl-dnssec")
    assert {cell["verdict"] for cell in served if cell["table"] == "table-1"} == {"not measured"}


@pytest.mark.parametrize("full", [False, True])
@pytest.mark.parametrize("paper", PAPERS.values(), ids=list(PAPERS))
def test_each_published_figure_names_one_cell_and_real_columns(paper, full):
    for table in paper.index.tables:
        name = paper.experiment_of(table)
        experiment = parse_experiment(paper.text(name, full=full), paper.file(name))
        assert not any(kind_of(experiment.kind).unsupported(cell.settings) for cell in experiment.cells)
        columns = trial_columns(experiment.matrix_keys, experiment.kind)
        for published in read_published(paper, table):
            assert published.labels in [cell.labels for cell in experiment.cells], (table, published)
            assert set(QUANTITIES[published.quantity].columns) <= set(columns)


def test_full_has_the_papers_sizes():
    def full(paper, table):
        return parse_experiment(PAPERS[paper].text(table, full=True), PAPERS[paper].file(table))

    assert {cell.settings.workload.queries for cell in full("arrf", "table-4").cells} == {1000}
    signing = full("tld-signing", "table-5")
    assert (signing.repetitions, {cell.settings.zone.scale for cell in signing.cells}) == (16, {1})
    slowest_s = max(float(cell.printed) for cell in read_published(PAPERS["tld-signing"], "table-5"))
    assert all(cell.settings.timeout_us > 10 * slowest_s * 1e6 for cell in signing.cells)


@pytest.mark.parametrize(
    ("rule", "figure", "inside", "outside"),
    [
        ("time", "44", 34, 33.9),
        ("time", "1000", 1100, 1100.1),
        ("exact", "867", 867, 867.1),
        ("5%", "1000", 950, 949),
        ("2 packets", "24", 26, 26.1),
        ("rounded", "13", 12.6, 12.4),
        ("rounded", "0.9e3", 897, 951),
    ],
)
def test_rules_accept_and_reject(rule, figure, inside, outside):
    assert [judge(Rule(rule), figure, each) for each in (inside, outside)] == ["reproduced", "differs"]


def _cells_of_row(method="Falcon-512 standard", **changes):
    row = {"repetition": 1, "method": method, "status": "ok", "queries": 10, "secure": 10}
    row |= {"latency_mean_ms": 82, "upstream_tx_bytes": 534, "upstream_rx_bytes": 2570}
    row |= {"upstream_tx_packets": 7, "upstream_rx_packets": 5} | changes
    run = MeasuredRun.of(None, list(row), [list(row.values())], full=False)
    report = compare(PAPERS["arrf"], ["table-1"], {"table-1": run})
    return [cell for cell in report.cells if cell.labels["method"] == row["method"]]


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"secure": 9}, "only 9 of 10 answers validated"),
        ({"fallbacks": 1}, "the delivery gave way"),
        ({"status": "invalid", "reason": "late"}, "invalid: late"),
    ],
)
def test_cell_has_no_figure_unless_its_answers_validated_and_came_by_the_delivery(changes, cause):
    assert _cells_of_row()[0].verdict == "reproduced"
    for cell in _cells_of_row(**changes):
        assert (cell.verdict, cell.measured) == ("not measured", None) and cause in cell.cause


def test_cause_is_not_offered_for_another_difference():
    assert "690 bytes" in _cells_of_row()[1].cause
    assert _cells_of_row(upstream_rx_bytes=2000)[1].cause == NO_CAUSE


def test_share_reproduced_is_of_the_cells_that_were_measured():
    # Only this row's bytes are not printed again in another table. It has 12 packets, and their frames 168 bytes more.
    rsa = "RSA-2048 standard"
    agrees, differs = (_cells_of_row(rsa, upstream_rx_bytes=size) for size in (715, 2570))
    failed = _cells_of_row(rsa, status="invalid", reason="late")
    assert score_text(Score.of(agrees + differs + failed)).startswith(
        "1 of 2 network-bound cells are reproduced (50.0%), not counting 1 not measured."
    )
    assert score_text(Score.of(failed)) == "Cells by verdict: not measured 1."


def test_ratio_is_to_the_same_sides_ecdsa():
    columns = ["repetition", "status", "algorithm", "sign_per_s", "verify_per_s"]
    rows = [[1, "ok", "ecdsa-p256", 40_000, 10_000], [1, "ok", "rsa-2048", 2_000, 50_000]]
    report = compare(
        PAPERS["arrf"], ["table-2"], {"table-2": MeasuredRun.of(None, columns, rows, full=False)}
    )
    signing, verifying = (cell for cell in report.cells if cell.labels["algorithm"] == "rsa-2048")
    assert (signing.measured_ratio, verifying.measured_ratio) == pytest.approx((20, 0.2))
    assert verifying.published_ratio == pytest.approx(0.0177 / 0.0677)
    assert (signing.verdict, signing.difference) == ("ratio only", None)


def test_a_rate_of_zero_in_an_imported_run_gives_no_figure():
    rows = [[1, "ok", "ecdsa-p256", 0], [1, "ok", "rsa-2048", 2_000]]
    run = MeasuredRun.of(None, ["repetition", "status", "algorithm", "sign_per_s"], rows, full=False)
    for paper, table in (("arrf", "table-2"), ("sl-dnssec", "table-14")):
        assert set(compare(PAPERS[paper], [table], {table: run}).score.verdicts) == {"not measured"}


@pytest.fixture
def own_paper(tmp_path):
    folder = tmp_path / "papers/Ours"
    folder.mkdir(parents=True)
    table = "{label: One, title: Sizes, full: {kind.duration: 10s}}"
    head = "name: Ours\ntitle: Ours\nauthors: []\nquick: Short.\nfull: Long.\n"
    (folder / "paper.yaml").write_text(f"{head}tables: {{Table-1: {table}}}\n")
    (folder / "Table-1.yaml").write_text("kind: primitives\nmatrix: {algorithm: [ed25519]}\n")
    figures = "algorithm,quantity,printed,rule\ned2519,signature_bytes,64,exact\n"
    (folder / "Table-1.published.csv").write_text(figures)
    return find_papers(folder.parent)


def test_a_paper_of_ones_own_may_have_capitals(own_paper):
    for wanted in ([], ["Ours/Table-1"], ["ours/table-1"]):
        assert choose(own_paper, wanted) == {"Ours": ["Table-1"]}


def test_mistakes_in_a_paper_are_named_before_anything_runs(own_paper, tmp_path):
    with pytest.raises(InputError, match=r"paper\.yaml: tables\.Table-1\.full: .* kind\.duration"):
        own_paper["Ours"].text("Table-1", full=True)
    done = pqlab("reproduce", f"--presets={tmp_path}", f"--out={tmp_path}/out", status=2)
    assert "published.csv:2: the labels (algorithm=ed2519) fit 0 cells" in done.stderr


@pytest.mark.parametrize(
    ("wanted", "message"),
    [("arff", "no paper arff; did you mean arrf?"), ("arrf/table-9", "arrf has no table-9;")],
)
def test_unknown_paper_or_table_is_bad_input(wanted, message):
    assert message in pqlab("reproduce", wanted, status=2).stderr
