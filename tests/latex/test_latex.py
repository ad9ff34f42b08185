"""Each LaTeX export compiles in a paper that has only the packages which the export asks for."""

import json
import re
import shutil
import subprocess

import pytest

from pqlab.analysis.formats import Table, TableFormat, latex, render
from pqlab.client import open_data
from pqlab.kinds.registry import KINDS
from pqlab.measure.outcome import Status
from pqlab.store.store import Store
from support.made_up import Cell, record

pytestmark = pytest.mark.skipif(
    not shutil.which("pdflatex")
    or subprocess.run(["kpsewhich", "booktabs.sty"], capture_output=True, check=False).returncode,
    reason="pdflatex or booktabs is missing; run scripts/setup.sh test",
)

AWKWARD = r"""[1] *50% & $a_b^c$ #1 {\input x} ~<|>"`!` --,,'' Müller 5 μs Ħ ≈ 漢字 🙂"""
CASES = {AWKWARD: {}, "[2pt]": {"algorithm": "falcon-512"}, "* star": {"algorithm": "ecdsa-p256"}}
# With these, a run has rows in each table of its kind.
SETTINGS = {
    "resolution": {
        "workload.queries_per_second": 100,
        "workload.duration": "1s",
        "workload.names": 10,
        "ramp.p99": "1s",
        "signing": "online",
        "hybrid": "ed25519",
    },
    # No trial runs, so nothing reads the file.
    "assessment": {"zone.file": __file__, "zone.name": "example."},
}
_STEP = {"per_second": 100, "limit": "host-limited", "cause": AWKWARD, "p99_ms": 5}
_LINK = {"level": "leaf", "zone": AWKWARD, "zones": 1, "covers": "keys", "classical": True}
_PATH = {"path": AWKWARD, "leaves": 1, "queries": 3, "unanswered": 1, "fell_back": 0}
EVIDENCE = {
    "warnings": [AWKWARD],
    "cautions": [AWKWARD],
    "ramp": {"steps": [_STEP], "held_per_second": 50, "limit": "host-limited", "cause": AWKWARD},
    "chain": [_LINK | {"trusted": ["ed25519"], "signed_by": ["ed25519"]}],
    "paths": [_PATH | {"latency_mean_ms": 5, "latency_p50_ms": 5, "latency_p95_ms": "too few queries"}],
    "queries": {"total": 2, "outside_zone": 1},
    "most_asked": [{"name": r"_sip._tcp.\042.", "type": "A", "count": 1, "kind": "positive", "bytes": 99}],
    "near": {"positive": {"1232": [0.1, 0.2]}},
}


def compiled(folder, tables):
    """Gives the log. A draft is typeset in full, and only not written out, which spares it the fonts' outlines."""
    preamble = r"\documentclass[twocolumn]{article}\usepackage{booktabs,graphicx}\usepackage[T1]{fontenc}"
    (folder / "paper.tex").write_text(
        "\n".join([preamble, r"\begin{document}Text.", *tables, r"\end{document}"])
    )
    command = [
        "pdflatex",
        "-draftmode",
        "-halt-on-error",
        "-interaction=nonstopmode",
        "-no-shell-escape",
        "paper",
    ]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, errors="replace", check=False)
    assert done.returncode == 0, done.stdout[-2000:]
    return (folder / "paper.log").read_text(errors="replace")


def run_of(store, kind):
    experiment = {
        "kind": kind.id,
        "name": AWKWARD,
        "repetitions": 5,
        "settings": SETTINGS.get(kind.id, {}),
        "cases": {"approach": CASES | {"broken": {"algorithm": "mayo-2"}}},
    }
    cells = [
        Cell(
            [scale * (40 + step) for step in range(5)],
            failed=int(scale == 3),
            readings={id_: [scale * (0.1 + step / 100) for step in range(5)] for id_ in kind.readings},
            evidence=EVIDENCE,
        )
        for scale in (2, 1, 3)
    ]
    return record(store, json.dumps(experiment, ensure_ascii=False), [*cells, Cell(status=Status.FAILED)])


def test_every_export_compiles(tmp_path):
    store = Store(tmp_path / "data")
    runs = [run_of(store, kind) for kind in KINDS.values()]
    store.close()
    with open_data(tmp_path / "data") as lab:
        asked = [(f"/papers/{paper['id']}/export", {}) for paper in lab.request("GET", "/papers").json()]
        assert asked
        for run in runs:
            tables = lab.report(run).tables
            assert [table.id for table in tables if not table.rows] == []
            asked += [(f"/runs/{run}/report/tables/{table.id}", {}) for table in tables]
            asked += [(f"/runs/{run}/export/table", {"table": table}) for table in ("cells", "trials")]
            asked.append(("/export/comparison", {"select": run}))
        exports = [lab.request("GET", path, params=params | {"format": "tex"}).text for path, params in asked]
    log = compiled(tmp_path, (rf"{export}\clearpage" for export in exports))
    assert re.findall("Missing character.*|Float too large.*", log) == []


def test_a_table_of_any_length_and_any_characters_keeps_all_its_rows_on_the_page(tmp_path):
    characters = "".join(map(chr, [*range(0x250), *range(0x2000, 0x2200), 0xFFFD, 0xE000]))
    rows = [[characters[start : start + 16], "1 [0, 2]"] for start in range(0, len(characters), 16)]
    rows += [[f"row {number}", "-1 [-2, 0] (+1.0% [+0.5%, +1.5%])"] for number in range(800)]
    tables = [
        Table("Long", ["name", "figure"], rows, 1),
        Table("Empty", ["name"], [], 1, "A long note. " * 500),
    ]
    texts = [render(table, TableFormat.LATEX) for table in tables]
    assert re.findall(r"^row (\d+) ", texts[0], re.MULTILINE) == list(map(str, range(800)))
    assert re.findall("Missing character.*|Float too large.*", compiled(tmp_path, texts)) == []
    assert latex("Mu\N{COMBINING DIAERESIS}ller") == "Müller"
