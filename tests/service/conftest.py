import subprocess
from contextlib import contextmanager, nullcontext
from pathlib import Path

import pytest
from served import HOSTILE_NAME, experiment, serving

from support.processes import eventually

# PostgreSQL refuses to run as root, which the tests are in their namespace, or as a user with no name.
_NOT_ROOT = ["unshare", "--map-user=nobody", "--map-group=1000"]


@contextmanager
def _postgresql(folder):
    programs = max(Path("/usr/lib/postgresql").glob("*/bin"))
    initdb = [
        programs / "initdb",
        "-D",
        folder,
        "-U",
        "pqlab",
        "-A",
        "trust",
        "-E",
        "UTF8",
        "--no-locale",
        "-N",
    ]
    subprocess.run([*_NOT_ROOT, *initdb], check=True, capture_output=True)
    address = ["-h", "127.0.0.1", "-p", "15432"]
    with subprocess.Popen(
        [*_NOT_ROOT, programs / "postgres", "-D", folder, "-F", "-k", "", *address]
    ) as server:
        try:
            eventually(
                lambda: (
                    subprocess.run(
                        [programs / "pg_isready", "-q", "-U", "pqlab", *address], check=False
                    ).returncode
                    == 0
                ),
                120,
            )
            yield "postgresql://pqlab@127.0.0.1:15432/postgres"
        finally:
            server.terminate()


@pytest.fixture(scope="module", params=["sqlite", "postgresql"])
def service(request, tmp_path_factory):
    database = _postgresql(tmp_path_factory.mktemp("pg")) if request.param == "postgresql" else nullcontext()
    with database as url:
        options = ["--max-upload-mib=8", *([f"--database-url={url}"] if url else [])]
        with serving(tmp_path_factory.mktemp("served"), *options) as running:
            yield running


@pytest.fixture(scope="module")
def run(service):
    """Two cells of two real trials, asking the names of an uploaded file."""
    settings = {"algorithm": "ml-dsa-44", "workload.file": "q.txt", "measurement.pcap": True}
    text = experiment(settings, {"link.delay": ["10ms", "30ms"]}, name=HOSTILE_NAME, repetitions=2)
    files = {"q.txt": service.upload(b"test0.example.test A\ntest1.example.test A\n")}
    ended = service.ended(service.launch(text, files=files, tags=["Paper"]))
    assert ended["status"] == "done", ended["reason"]
    return ended
