"""Which files a run keeps, and that they go with the last run that uses them."""

import asyncio
import hashlib
import io
import json
import os
import sqlite3
import tarfile
import zipfile
from contextlib import closing
from pathlib import Path

from served import experiment

from pqlab.backends.local.workspace import LocalWorkspace
from pqlab.client import open_data
from pqlab.zones.cache import ZoneCache
from support.lab import pqlab, write_experiment
from support.programs import ROOT

HEAD = "@ 60 IN SOA ns1 h 1 1 1 1 1\n@ 60 IN NS ns1\nns1 60 IN A 192.0.2.3\n"


def holding(word, *folders):
    """The folders in which a zone or an upload has the word."""
    return [
        folder
        for folder in folders
        for path in [*folder.glob("uploads/*"), *folder.rglob("*.zone")]
        if word.encode() in path.read_bytes()
    ]


def test_a_run_keeps_what_it_uses_until_the_last_such_run_is_deleted(service):
    cache = Path(os.environ["PQLAB_ZONE_CACHE"])
    used = {
        "zones/leaf.zone": service.upload(f"{HEAD}$INCLUDE ../hosts\n".encode()),
        "hosts": service.upload(b"confidential 60 IN A 192.0.2.9\n"),
    }
    replaced = service.upload(f"{HEAD}replaced 60 IN A 192.0.2.9\n".encode())
    text, files = experiment({"zones.leaf.file": "zones/leaf.zone"}), used | {"../../old.zone": replaced}
    run = service.ended(service.launch(text, files=files))
    assert (run["status"], run["files"]) == ("done", used)
    bundle = zipfile.ZipFile(io.BytesIO(service.ask("GET", f"/runs/{run['id']}/export/bundle").content))
    assert not any(b"replaced" in bundle.read(name) for name in bundle.namelist())

    def listed(user):
        return {upload["id"] for upload in service.ask("GET", "/uploads", user=user).json()}

    assert listed("bob") == set(used.values())
    assert listed("ada") == listed("root") == set(files.values())

    again = service.ask("POST", f"/runs/{run['id']}/again", 201, "bob").json()["id"]
    service.ask("DELETE", f"/runs/{run['id']}", 204)
    assert service.ended(again)["status"] == "done"
    assert holding("confidential", service.data, cache) == [service.data, cache]
    service.ask("DELETE", f"/runs/{again}", 204, "bob")
    assert holding("confidential", service.data, cache) == []
    assert listed("root") == {replaced}


def test_a_command_line_runs_copy_goes_with_it_from_the_cache_that_it_used(tmp_path):
    data, cache = tmp_path / "data", tmp_path / "cache"
    for name in ("first", "second"):
        (tmp_path / f"{name}.zone").write_text(f"{HEAD}{name} 60 IN A 192.0.2.9\n")
        file = write_experiment(
            tmp_path, {"algorithm": "ed25519", "zones.leaf.file": f"{name}.zone"}, name=name
        )
        env = os.environ | {"PQLAB_ZONE_CACHE": str(cache)}
        pqlab("run", file, f"--out={tmp_path / name}", f"--data={data}", env=env)
    with open_data(data) as lab:
        second, first = lab.runs()
        lab.request("DELETE", f"/runs/{first.id}")
        assert holding("first", data, cache) == []
        assert holding("second", data, cache) == [data, cache]
        # As while a run of another data folder serves the same zone.
        with ZoneCache(cache).using(lab.run(second.id).files.values()):
            lab.request("DELETE", f"/runs/{second.id}")
        assert holding("second", data, cache) == [cache]


def released_store(folder):
    with tarfile.open(ROOT / "tests/released/0.1.0/store.tar.gz") as archive:
        archive.extractall(folder)
    return folder


def test_the_first_releases_uploads_and_cached_zones_go_too(tmp_path):
    data = released_store(tmp_path)
    for entry, names in {"users": ["signed.zone"], "generated": ["unsigned.zone", "signed.zone"]}.items():
        (folder := data / "zones/signed" / entry).mkdir(parents=True)
        for name in ("entry.lock", "expiration", *names):
            (folder / name).write_text(HEAD)
    with open_data(data) as lab:
        for run in lab.runs():
            lab.request("DELETE", f"/runs/{run.id}")
    assert list(data.glob("uploads/*")) == []
    assert [entry.name for entry in data.glob("zones/signed/*")] == ["generated"]


def test_the_first_releases_runs_lose_the_files_that_they_never_used(tmp_path):
    for started in (True, False):
        data = released_store(tmp_path / str(started))
        with closing(sqlite3.connect(data / "pqlab.db")) as database, database:
            [(run, name, used)] = database.execute("SELECT run_id, name, upload_id FROM run_files")
            database.execute(
                "INSERT INTO uploads (id, name, bytes, owner, created_at)"
                " SELECT ?, name, bytes, owner, created_at FROM uploads",
                ["0" * 64],
            )
            database.execute(
                "INSERT INTO run_files (run_id, name, upload_id) VALUES (?, 'old', ?)", [run, "0" * 64]
            )
            if not started:
                database.execute("DELETE FROM provenance")
        with open_data(data) as lab:
            assert lab.run(run).files == {name: used}
            assert len(lab.request("GET", "/uploads").json()) == 2


def test_an_imported_run_leaves_behind_the_files_that_it_never_used(tmp_path):
    spare = hashlib.sha256(b"spare").hexdigest()
    for name in ("look-ups", "sizes"):
        released = zipfile.ZipFile(ROOT / f"tests/released/0.1.0/{name}.zip")
        members = {member: released.read(member) for member in released.namelist()}
        manifest = json.loads(members["manifest.json"])
        used = dict(manifest["plan"]["files"])
        manifest["plan"]["files"]["spare.zone"] = spare
        members |= {"manifest.json": json.dumps(manifest), f"files/{spare}": b"spare"}
        with zipfile.ZipFile(bundle := io.BytesIO(), "w") as archive:
            for member, content in members.items():
                archive.writestr(member, content)
        with open_data(tmp_path / name) as lab:
            run = lab.request("POST", "/imports", content=bundle.getvalue()).json()["id"]
            assert lab.run(run).files == used
        assert {path.name for path in tmp_path.glob(f"{name}/uploads/*")} == set(used.values())


def test_the_work_folder_among_the_results_is_private(tmp_path):
    asyncio.run(LocalWorkspace(tmp_path).start([], {}))
    assert [path.stat().st_mode & 0o777 for path in tmp_path.iterdir() if path.is_dir()] == [0o700]
