"""What scripts/kind.sh refuses before it builds anything, and how it fetches its tools."""

import hashlib
import io
import platform
import socket
import subprocess
import tarfile
from pathlib import Path

import pytest

SCRIPTS = Path(__file__).parents[2] / "scripts"
PROCESSOR = {"x86_64": "amd64", "aarch64": "arm64"}[platform.machine()]
# Each tool's file on its makers' site, and the suffix of its checksum.
RELEASES = {
    "kind": (f"v0.31.0/kind-linux-{PROCESSOR}", ".sha256sum"),
    "kubectl": (f"v1.34.3/bin/linux/{PROCESSOR}/kubectl", ".sha256"),
    "helm": (f"helm-v4.2.4-linux-{PROCESSOR}.tar.gz", ".sha256sum"),
}


class Laptop:
    """Its engines, kind, kubectl and Helm are scripts that hide any real ones, and its downloads are files."""

    def __init__(self, folder):
        self.folder = folder
        (folder / "bin").mkdir()
        for engine in ("docker", "podman"):
            self.install(engine, "echo the daemon is stopped >&2; exit 1")
        for tool in RELEASES:
            self.install(tool, "echo v0.1.0")

    def install(self, program, script):
        file = self.folder / "bin" / program
        file.write_text(f"#!/bin/sh\n{script}\n")
        file.chmod(0o755)

    def publish(self, tool, *, intact=True):
        path, suffix = RELEASES[tool]
        content = b"#!/bin/sh\necho fetched\n"
        if tool == "helm":
            member, packed = tarfile.TarInfo(f"linux-{PROCESSOR}/helm"), io.BytesIO()
            member.size = len(content)
            with tarfile.open(fileobj=packed, mode="w:gz") as archive:
                archive.addfile(member, io.BytesIO(content))
            content = packed.getvalue()
        file = self.folder / "site" / path
        file.parent.mkdir(parents=True)
        file.write_bytes(content if intact else content[:-1])
        name = "" if tool == "kubectl" else f"  {file.name}\n"
        Path(f"{file}{suffix}").write_text(hashlib.sha256(content).hexdigest() + name)

    def run(self, *command, **settings):
        environment = {
            "HOME": str(self.folder),
            "PATH": f"{self.folder}/bin:/usr/bin:/bin",
            **{f"PQLAB_{tool.upper()}_DOWNLOADS": (self.folder / "site").as_uri() for tool in RELEASES},
            **{f"PQLAB_KIND_{name}": str(value) for name, value in settings.items()},
        }
        return subprocess.run(command, env=environment, capture_output=True, text=True, check=False)

    def use(self, tool):
        script = 'set -euo pipefail; source "$0"; need_tools "$1"; "$1"'
        return self.run("bash", "-c", script, SCRIPTS / "tools.sh", tool)


@pytest.fixture
def laptop(tmp_path):
    return Laptop(tmp_path)


@pytest.mark.parametrize("tool", RELEASES)
def test_tool_that_is_too_old_is_fetched(laptop, tool):
    laptop.publish(tool)
    assert laptop.use(tool).stdout == "fetched\n"


@pytest.mark.parametrize("tool", RELEASES)
def test_recent_tool_is_kept(laptop, tool):
    laptop.publish(tool)
    laptop.install(tool, "echo v10.2.0")
    assert laptop.use(tool).stdout == "v10.2.0\n"


@pytest.mark.parametrize("tool", RELEASES)
def test_download_with_a_wrong_checksum_is_not_installed(laptop, tool):
    laptop.publish(tool, intact=False)
    assert "does not match its published SHA-256" in laptop.use(tool).stderr
    assert not list((laptop.folder / ".cache").rglob(f"{tool}*.download"))
    assert not list((laptop.folder / ".cache").rglob(f"bin/{tool}"))


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({}, "podman: the daemon is stopped"),
        ({"ENGINE": "lxc"}, "PQLAB_KIND_ENGINE is lxc"),
        ({"NAME": "../lab"}, "PQLAB_KIND_NAME is ../lab"),
        ({"NODES": 0}, "PQLAB_KIND_NODES is 0"),
        ({"PORT": 70000}, "PQLAB_KIND_PORT is 70000"),
        ({"PORT": 3000}, "are both 3000"),
        ({"TIMEOUT": "5m"}, "PQLAB_KIND_TIMEOUT is 5m"),
        ({"VALUES": "missing.yaml"}, "PQLAB_KIND_VALUES is missing.yaml"),
        ({"CHAOS_CHART": "missing"}, "PQLAB_KIND_CHAOS_CHART is missing"),
    ],
)
def test_bad_setting_is_refused_by_name(laptop, settings, message):
    done = laptop.run(SCRIPTS / "kind.sh", "up", **settings)
    assert done.returncode == 1
    assert message in done.stderr


def test_port_in_use_is_refused_before_any_build(laptop):
    laptop.install("podman", '[ "$1" = info ]')
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        done = laptop.run(SCRIPTS / "kind.sh", "up", PORT=port)
    assert done.stderr == f"error: port {port} is in use; set PQLAB_KIND_PORT to a free one\n"
