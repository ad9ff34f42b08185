"""What `make dist` leaves, installed and used away from the checkout."""

import subprocess
import sys
import sysconfig

import httpx
import pytest

from support.lab import read_csv
from support.programs import ROOT


def output_of(*command, **more):
    done = subprocess.run(command, capture_output=True, text=True, check=False, **more)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def dist(tmp_path_factory):
    output_of(ROOT / "scripts/dist.sh", folder := tmp_path_factory.mktemp("dist"))
    return folder


@pytest.fixture(scope="module")
def venv(dist, tmp_path_factory):
    """With the wheel's own files, and the checkout's copies of its dependencies, as there is no network."""
    output_of(sys.executable, "-m", "venv", "--without-pip", folder := tmp_path_factory.mktemp("venv"))
    pip = [sys.executable, "-m", "pip", "--python", folder / "bin/python"]
    output_of(*pip, "install", "--no-deps", "--no-index", *dist.glob("*.whl"))
    [packages] = folder.glob("lib/*/site-packages")
    (packages / "dependencies.pth").write_text(sysconfig.get_path("platlib"))
    return folder


@pytest.fixture
def as_user(tmp_path):
    return {"cwd": tmp_path, "env": {"PATH": "/usr/bin:/bin", "HOME": str(tmp_path)}}


def test_the_wheel_runs_a_ready_experiment_and_serves_it(venv, as_user, tmp_path):
    pqlab = venv / "bin/pqlab"
    assert f"pqdns: {venv}/bin/pqdns" in output_of(pqlab, "doctor", **as_user)
    assert "first-look: 12 cells" in output_of(pqlab, "check", "first-look", **as_user)
    assert "arrf/table-3" in output_of(pqlab, "reproduce", "--list", **as_user)
    output_of(pqlab, "presets", "first-look", **as_user)
    copy = tmp_path / "first-look.yaml"
    head = copy.read_text().split("matrix:")[0]
    copy.write_text(f"{head}  measurement: {{tolerance: 10s}}\n")
    output_of(pqlab, "run", copy, "--out=out", "--no-charts", **as_user)
    assert [row["secure"] for row in read_csv(tmp_path / "out/trials.csv")] == ["20"]

    with subprocess.Popen(
        [pqlab, "serve", "--port=0"], stdout=subprocess.PIPE, text=True, **as_user
    ) as serve:
        try:
            http = httpx.Client(base_url=serve.stdout.readline().split()[-1], trust_env=False, timeout=200)
            assert "assets/" in http.get("/").raise_for_status().text
            assert [run["name"] for run in http.get("/api/v1/runs").json()["items"]] == ["first-look"]
        finally:
            serve.terminate()


def test_the_wheel_writes_a_report(venv, as_user, tmp_path):
    (tmp_path / "my.zone").write_text("@ 60 SOA ns host 1 1 1 1 1\n@ NS ns\nns A 192.0.2.1\n")
    options = [
        "--origin=example",
        "--out=out",
        "--algorithm=ecdsa-p256",
        "--denial=nsec",
        "--name-server=none",
    ]
    output_of(venv / "bin/pqlab", "assess", "my.zone", *options, **as_user)
    assert (tmp_path / "out/report.pdf").read_bytes().startswith(b"%PDF")
    assert "would cost .example" in (tmp_path / "out/report.html").read_text()


def test_a_ready_experiment_is_copied_with_its_files_and_over_nothing(venv, as_user, tmp_path):
    command = [venv / "bin/pqlab", "presets", "replay"]
    assert output_of(*command, **as_user).split() == ["replay.yaml", "replay-sample.txt"]
    (tmp_path / "replay.yaml").write_text("mine")
    again = subprocess.run(command, capture_output=True, text=True, check=False, **as_user)
    assert (again.returncode, (tmp_path / "replay.yaml").read_text()) == (2, "mine")


def test_the_packaged_charts_render_as_the_checkouts_do(dist, venv, as_user):
    def rendered(chart):
        script = f'source {ROOT}/scripts/helm.sh; helm template lab "$1" --kube-version "$kubernetes_version"'
        # The platform's tokens are random.
        objects = output_of("bash", "-c", script, "helm", chart).split("\n---\n")
        return [each for each in objects if "kind: Secret" not in each and "checksum/" not in each]

    find = "from pqlab.backends.kubernetes.options import read_options; print(read_options().chart)"
    in_wheel = output_of(venv / "bin/python", "-c", find, **as_user).strip()
    assert in_wheel.startswith(str(venv))
    [testbed, platform] = sorted(dist.glob("*.tgz"), key=lambda file: "testbed" not in file.name)
    assert rendered(testbed) == rendered(in_wheel) == rendered(ROOT / "charts/testbed") != []
    assert rendered(platform) == rendered(ROOT / "charts/pqlab") != []
