"""What a second account of the machine gets. These need root, and `scripts/isolated.sh --accounts`."""

import os
import pwd
import re
import socket
import subprocess
import tarfile
import tempfile
from contextlib import contextmanager
from pathlib import Path

import httpx
import pytest

from pqlab.client import connect
from pqlab.store.store import Store
from support.lab import pqlab, write_experiment
from support.programs import PQLAB, ROOT, pqdns

NOBODY = pwd.getpwnam("nobody")
AS_NOBODY = {"user": NOBODY.pw_uid, "group": NOBODY.pw_gid, "extra_groups": [], "cwd": "/"}
ZONE = "@ 60 IN SOA ns1 h 1 1 1 1 1\n@ 60 IN NS ns1\nns1 60 IN A 192.0.2.3\nconfidential 60 IN A 192.0.2.9\n"


@pytest.fixture(autouse=True)
def second_account():
    try:
        subprocess.run(["true"], check=True, **AS_NOBODY)
    except OSError:
        pytest.skip("there is no second account here; run as root, under scripts/isolated.sh --accounts")


@pytest.fixture
def folder():
    """One that anybody may look into, as many homes are."""
    with tempfile.TemporaryDirectory() as name:
        Path(name).chmod(0o755)
        yield Path(name)


@contextmanager
def as_nobody():
    os.seteuid(NOBODY.pw_uid)
    try:
        yield
    finally:
        os.seteuid(0)


def read_by_nobody(folder):
    """Each file is asked for by name, since a folder that cannot be listed may still be entered."""
    files = [path for path in folder.rglob("*") if path.is_file() and path.stat().st_size]
    assert files
    done = subprocess.run(
        ["grep", "-las", "", *files], capture_output=True, text=True, check=False, **AS_NOBODY
    )
    return done.stdout.split()


def test_a_runs_zone_is_read_from_neither_the_data_folder_nor_the_cache(folder):
    (folder / "leaf.zone").write_text(ZONE)
    experiment = write_experiment(folder, {"algorithm": "ed25519", "zones.leaf.file": "leaf.zone"})
    env = os.environ | {"PQLAB_DATA": str(folder / "data"), "PQLAB_ZONE_CACHE": str(folder / "cache")}
    pqlab("run", experiment, f"--out={folder}/out", env=env)
    assert str(folder / "leaf.zone") in read_by_nobody(folder)
    assert read_by_nobody(folder / "data") == read_by_nobody(folder / "cache") == []


@pytest.mark.parametrize("shared", [False, True])
def test_folders_that_were_open_are_closed(folder, monkeypatch, shared):
    with tarfile.open(ROOT / "tests/released/0.1.0/store.tar.gz") as archive:
        archive.extractall(data := folder / "data")
    data.chmod(0o755)
    (entry := folder / "cache/signed/entry").mkdir(parents=True)
    (entry / "signed.zone").write_text(ZONE)
    monkeypatch.setenv("PQLAB_ZONE_CACHE", str(folder / "cache"))
    (data / "zones/signed/entry").mkdir(parents=True, exist_ok=True)
    (data / "zones/signed/entry/signed.zone").write_text(ZONE)
    notes = [data / "notes.txt", data / "zones/public.zone"] if shared else []
    for note in notes:
        note.write_text("The user's own, for all to read.")
    assert str(data / "pqlab.db") in read_by_nobody(folder)
    Store(data).close()
    assert sorted(read_by_nobody(folder)) == list(map(str, notes))


def test_a_volume_of_another_user_is_used_and_left_as_it_is(folder, tmp_path):
    # Once as root, which loads the modules that nobody may be unable to read.
    Store(tmp_path).close()
    folder.chmod(0o2777)
    with as_nobody(), pytest.MonkeyPatch.context() as patch:
        patch.setattr(Store, "_migrate", lambda _: None)
        Store(folder).close()
    modes = {name: (folder / name).stat().st_mode & 0o777 for name in ("", "uploads", "zones", "pqlab.db")}
    assert modes == {"": 0o777, "uploads": 0o700, "zones": 0o700, "pqlab.db": 0o600}


def test_folders_that_only_a_group_shares_with_us_still_open(folder, tmp_path, caplog):
    """As a volume's are after Kubernetes has applied an fsGroup to another user's files."""
    Store(folder).close()
    for path in (folder, *folder.rglob("*")):
        path.chmod(0o2770 if path.is_dir() else 0o660)
    with as_nobody(), pytest.MonkeyPatch.context() as patch:
        patch.setattr(Store, "_migrate", lambda _: None)
        with Store(folder).scratch() as scratch:
            assert scratch.is_dir()
    assert "uploads: cannot close it to other accounts" in caplog.text


def status_for_nobody(url, *options):
    command = ["curl", "-q", "-s", "--noproxy", "*", "-o", "/dev/null", "-w", "%{http_code}", *options, url]
    return int(subprocess.run(command, capture_output=True, check=True, **AS_NOBODY).stdout)


@contextmanager
def plain_serve(data, host):
    command = [PQLAB, "serve", "--port=0", f"--host={host}", f"--data={data}"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as service:
        try:
            yield service.stdout.readline().split()[-1].rstrip("/"), service.stdout
        finally:
            service.terminate()


def test_every_route_refuses_another_account_and_a_proxys_client(tmp_path):
    with (
        plain_serve(tmp_path, "127.0.0.1") as (url, _),
        httpx.Client(base_url=url, trust_env=False, timeout=60) as own,
    ):
        paths = own.get("/api/v1/openapi.json").json()["paths"]
        answered = {
            (method, path)
            for path, methods in paths.items()
            for method in methods
            if status_for_nobody(url + re.sub(r"\{\w+\}", "1", path), f"-X{method.upper()}") != 401
        }
        assert len(paths) > 30
        assert answered == {("get", path) for path in ("/api/v1/session", "/healthz", "/readyz")}
        assert own.get("/metrics").status_code == own.get("/api/v1/runs").status_code == 200
        assert own.get("/api/v1/runs", headers={"X-Forwarded-For": "127.0.0.1"}).status_code == 401


@pytest.mark.parametrize("host", ["127.0.0.1", "::1"])
def test_plain_serve_admits_its_own_account_and_others_only_with_its_token(tmp_path, host):
    with plain_serve(tmp_path, host) as (url, printed):
        with connect(url) as own:
            id_ = own.request("POST", "/uploads?name=zone", content=ZONE).json()["id"]
        upload = f"/api/v1/uploads/{id_}"
        # Once its socket is closed, the kernel shows any client as root, which started this service.
        with as_nobody():
            hasty = socket.create_connection((host, httpx.URL(url).port))
        with hasty:
            hasty.sendall(f"DELETE {upload} HTTP/1.1\r\nHost: localhost\r\n\r\n".encode())

        def deleting_with(token):
            return status_for_nobody(url + upload, "-XDELETE", "-H", f"Authorization: Bearer {token}")

        assert deleting_with("a-guess-0123456789") == 401
        assert deleting_with(printed.readline().split()[-1]) == 204


def test_a_zone_that_is_signed_again_keeps_its_owner(folder):
    (folder / "leaf.zone").write_text(ZONE)
    (signed := folder / "signed").write_text("")
    os.chown(signed, NOBODY.pw_uid, NOBODY.pw_gid)
    signed.chmod(0o600)
    pqdns("sign", folder / "leaf.zone", "--origin=example", "--algorithm=ed25519", f"--output={signed}")
    assert str(signed) in read_by_nobody(folder)
