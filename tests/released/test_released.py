"""Each folder here is what record.py kept of a release. Later versions may add to it, and take nothing away."""

import csv
import io
import shutil
import tarfile
from pathlib import Path

import pytest
from surface import PARTS

from pqlab.client import open_data
from support.lab import pqlab, read_csv
from support.programs import pqdns

RELEASES = sorted(Path(__file__).parent.glob("[0-9]*"))
assert RELEASES
# What only `pqlab` uses, to drive its own processes and pods.
INTERNAL = (
    "testbed runner",
    "testbed job",
    *(f"pqdns {name} " for name in ("client", "wait", "link", "echo", "probe")),
)


@pytest.fixture(params=RELEASES, ids=lambda folder: folder.name)
def release(request):
    return request.param


@pytest.mark.parametrize("part", PARTS)
def test_nothing_that_programs_rely_on_is_gone(release, part):
    gone = set((release / f"{part}.txt").read_text().splitlines()) - set(PARTS[part]())
    assert {line for line in gone if not line.startswith(INTERNAL)} == set()


def assert_whole(release, data):
    with open_data(data) as lab:
        runs = lab.runs()
        assert {run.name for run in runs} == {file.stem for file in release.glob("*.csv")}
        for run in runs:
            text = lab.request("GET", f"/runs/{run.id}/export/table", params={"table": "trials"}).text
            then, now = read_csv(release / f"{run.name}.csv"), csv.DictReader(io.StringIO(text))
            assert [{key: row[key] for key in then[0]} for row in now] == then
            assert lab.run(run.id).status == "done"
            if run.kind == "resolution":
                assert len(lab.samples(run.id)) == sum(int(row["queries"]) for row in then)
                lab.request("GET", f"/runs/{run.id}/trials/1/traces/0")
            else:
                assert lab.report(run.id).tables


def test_its_store_opens_whole(release, tmp_path):
    with tarfile.open(release / "store.tar.gz") as archive:
        archive.extraction_filter = getattr(tarfile, "data_filter", None)
        archive.extractall(tmp_path)
    assert_whole(release, tmp_path)


def test_its_bundles_open_whole(release, tmp_path):
    for bundle in release.glob("*.zip"):
        pqlab("import", bundle, f"--data={tmp_path}")
    assert_whole(release, tmp_path)


def test_its_keys_still_sign(release, tmp_path):
    for folder in (release / "keys").iterdir():
        keys, signed = shutil.copytree(folder, tmp_path / folder.name), tmp_path / "signed"
        options = [f"--algorithm={folder.name}", "--layout=csk", f"--keys={keys}", f"--output={signed}"]
        pqdns("sign", release / "example.zone", "--origin=example.", *options)
        pqdns("verify", signed, "--origin=example.")
        # A key that it could not use would have been replaced by a new one.
        assert [file.name for file in keys.glob("*.key")] == [file.name for file in folder.glob("*.key")]
