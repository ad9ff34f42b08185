"""What the commands do to files that are in their way, and who can read those that they write."""

import stat

import pytest

from support import kinds
from support.lab import pqlab, read_csv, write_experiment

QUICK = {"algorithm": "ecdsa-p256"}
SIZES = kinds.OWN_ZONE | QUICK


def contents(folder):
    return {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def put(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


@pytest.mark.parametrize("name", ["queries.csv", "trials/1/notes.txt", "run.json", "latency.png"])
def test_a_users_file_with_the_name_of_a_result_is_refused_before_anything_changes(tmp_path, name):
    put(tmp_path, {name: "name,type\ntest0.example.test,A\n"})
    experiment = write_experiment(tmp_path, QUICK | {"workload": {"file": name}})
    before = contents(tmp_path)
    refusal = pqlab("run", experiment, "--out", tmp_path, "--charts", status=2).stderr
    assert f"{tmp_path / name.split('/')[0]}: pqlab did not write this" in refusal
    assert contents(tmp_path) == before


def test_only_what_an_earlier_run_wrote_moves_and_never_an_input(tmp_path):
    out = tmp_path / "out"
    own = dict.fromkeys(("latency-notes.png", "latency-2.png", "bytes.old.svg"), "Matplotlib")
    put(out, own)
    pqlab("run", write_experiment(tmp_path, QUICK), "--out", out, "--charts")
    put(out, later := {"trials/notes.txt": "mine", "means.csv": "my,own\n"})
    (out / "bytes.svg").unlink()
    before = contents(out)

    again = write_experiment(tmp_path, QUICK | {"workload": {"file": "out/queries.csv"}})
    assert "the experiment reads it" in pqlab("run", again, "--out", out, status=2).stderr
    assert contents(out) == before

    pqlab("run", kinds.write(tmp_path, "sizes", SIZES), "--out", out)
    moved = contents(out / "earlier-1")
    assert moved == {name: content for name, content in before.items() if name not in own | later}
    assert {"latency.png", "bytes.png", "queries.csv", "trials/1/trial.json"} <= moved.keys()
    assert all((out / name).read_text() == text for name, text in (own | later).items())


def test_reproduce_keeps_an_earlier_comparison_and_refuses_a_users(tmp_path):
    command = ["reproduce", "sl-dnssec/table-1", "--out", tmp_path]
    put(tmp_path, {"comparison.tex": "my own"})
    assert "comparison.tex: pqlab did not write this" in pqlab(*command, status=2).stderr
    assert contents(tmp_path) == {"comparison.tex": b"my own"}
    (tmp_path / "comparison.tex").unlink()
    pqlab(*command)
    first = {path.name: path.read_bytes() for path in tmp_path.glob("comparison.*")}
    pqlab(*command)
    assert len(first) == 4 and contents(tmp_path / "earlier-1") == first


def test_results_made_from_a_private_zone_are_private(tmp_path):
    experiment = kinds.write(tmp_path, "sizes", SIZES)
    (tmp_path / "children.inc").chmod(0o600)
    pqlab("run", experiment, "--out", tmp_path / "out", prefix=["sh", "-c", 'umask 022; exec "$@"', "sh"])
    assert read_csv(tmp_path / "out/trials.csv")[0]["status"] == "ok"
    assert {stat.S_IMODE(path.stat().st_mode) for path in (tmp_path / "out").rglob("*")} == {0o600, 0o700}


def test_a_copied_preset_has_its_files_where_it_names_them(tmp_path):
    text = kinds.text_of("sizes", SIZES | {"zone.file": "zones/my.zone"})
    files = {"mine.yaml": text, "zones/my.zone": kinds.ZONE, "zones/children.inc": kinds.CHILDREN}
    put(tmp_path / "presets", files)
    (here := tmp_path / "here").mkdir()
    pqlab("presets", "mine", "--presets", tmp_path / "presets", prefix=["env", "-C", here])
    assert contents(here) == contents(tmp_path / "presets")
