"""charts/pqlab on the test cluster, and its API."""

import base64
import contextlib
import json
import os
import secrets
import shutil
import socket
import tempfile
from contextlib import contextmanager
from pathlib import Path

import httpx
import yaml

from support.cluster import packaged
from support.lab import write_experiment
from support.processes import eventually, tool
from support.programs import ROOT

CHART = ROOT / "charts/pqlab"
RELEASE = "pqlab"
# The chart names the other images as scripts/build-images.sh does.
IMAGES = {"prometheus": "localhost/pqlab-prometheus:dev"}


class Platform:
    def __init__(self, namespace, folder, values, *profiles):
        self.namespace, self.folder = namespace, folder
        (folder / "values.yaml").write_text(yaml.safe_dump({"images": IMAGES} | values))
        self._files = [f"--values={file}" for file in (*profiles, folder / "values.yaml")]
        self.apply()
        headers = {"Authorization": f"Bearer {self.secrets()['admin-token']}"}
        self.api = httpx.Client(
            base_url=self.url(RELEASE) + "/api/v1", headers=headers, timeout=120, trust_env=False
        )
        eventually(lambda: self.answers("/runs"))

    def apply(self):
        chart = packaged(CHART, self.folder)
        self.namespace.helm("upgrade", "--install", RELEASE, chart, *self._files, "--wait", "--timeout=10m")

    def secrets(self):
        [secret] = self.namespace.items("secrets", f"--field-selector=metadata.name={RELEASE}")
        return {key: base64.b64decode(value).decode() for key, value in secret["data"].items()}

    def url(self, service):
        [found] = self.namespace.items("services", f"--field-selector=metadata.name={service}")
        return f"http://{found['spec']['clusterIP']}:{found['spec']['ports'][0]['port']}"

    def get(self, path):
        return self.api.get(path).raise_for_status().json()

    def answers(self, path):
        """None while the service is away."""
        with contextlib.suppress(httpx.TransportError):
            return self.api.get(path, timeout=10).raise_for_status().json()
        return None

    def launch(self, settings, matrix=None, *, token=None, **head):
        """As the administrator, unless there is a token."""
        text = write_experiment(self.folder, settings, matrix, **head).read_text()
        headers = {"Authorization": f"Bearer {token}"} if token else {}
        response = self.api.post("/runs", json={"yaml": text}, headers=headers)
        assert response.status_code == 201, response.text
        return response.json()["id"]

    def ended(self, run):
        """The run, and its trials."""
        eventually(lambda: (self.answers(f"/runs/{run}") or {}).get("finished_at"))
        return self.get(f"/runs/{run}"), self.get(f"/runs/{run}/trials")["items"]

    def releases(self, run):
        pods = self.namespace.items("pods", f"--selector=pqlab/run={run}")
        return {pod["metadata"]["labels"]["app.kubernetes.io/instance"] for pod in pods}

    def measuring(self, run, *, after=None):
        """The release of its one trial, once that has answers. `after` is an earlier one to pass over."""

        def find():
            progress = self.answers(f"/runs/{run}/progress")
            if not progress:
                return None
            assert progress["status"] in ("queued", "running"), self.ended(run)
            releases = any(trial["queries_done"] for trial in progress["active"]) and self.releases(run)
            return releases and releases - {after}

        [release] = eventually(find)
        return release


def lock_holder(path):
    """The id that the process has outside its container (proc_locks(5))."""
    found = path.stat()
    file = f"{os.major(found.st_dev):02x}:{os.minor(found.st_dev):02x}:{found.st_ino}"
    [pid] = [row[4] for row in map(str.split, Path("/proc/locks").read_text().splitlines()) if row[5] == file]
    return int(pid)


@contextmanager
def volume(namespace, folder):
    """For the service's claim, as the cluster has no StorageClass."""
    folder.mkdir()
    any_node = {"matchExpressions": [{"key": "kubernetes.io/hostname", "operator": "Exists"}]}
    spec = {
        "capacity": {"storage": "10Gi"},
        "accessModes": ["ReadWriteOnce"],
        "claimRef": {"namespace": namespace.name, "name": RELEASE},
        "local": {"path": str(folder)},
        "nodeAffinity": {"required": {"nodeSelectorTerms": [any_node]}},
    }
    name = namespace.name
    namespace.create(
        {"apiVersion": "v1", "kind": "PersistentVolume", "metadata": {"name": name}, "spec": spec}
    )
    try:
        yield
    finally:
        namespace.kubectl("delete", "persistentvolume", name, "--wait=false")


@contextmanager
def outside_postgresql():
    """The URL of a server on the node's address."""
    node = json.loads(tool("kubectl", "get", "node/node", "--output=json"))
    address = next(row["address"] for row in node["status"]["addresses"] if row["type"] == "InternalIP")
    with socket.create_server((address, 0)) as free:
        port = free.getsockname()[1]
    programs, password = max(Path("/usr/lib/postgresql").glob("*/bin")), secrets.token_hex(8)
    # Not pytest's folder, which only root may enter.
    with tempfile.TemporaryDirectory(prefix="pqlab-") as folder:
        shutil.chown(folder, "postgres")
        data = Path(folder, "data")

        def run(program, *args):
            user = ["setpriv", "--reuid=postgres", "--regid=postgres", "--clear-groups"]
            tool("env", f"--chdir={folder}", *user, programs / program, f"--pgdata={data}", *args)

        Path(folder, "password").write_text(password)
        run("initdb", "--no-sync", "--encoding=UTF8", "--pwfile=password")
        (data / "pg_hba.conf").write_text("host all all all scram-sha-256\n")
        run("pg_ctl", "start", "--log=log", f"--options=-h {address} -p {port} -k {folder} -F")
        try:
            yield f"postgresql://postgres:{password}@{address}:{port}/postgres"
        finally:
            run("pg_ctl", "stop", "--mode=immediate")
