"""Runs experiments on the kubernetes backend with the built `pqlab`."""

import json
import shutil
import subprocess
from contextlib import contextmanager

from support.cluster import TESTBED_CHART
from support.lab import Results, pqlab, write_experiment
from support.processes import eventually
from support.programs import PQLAB

# No TLD, and so one pod fewer.
SHORT = {"zones": {"leaf": {"name": "example."}}}
UNIMPAIRED = {"link": {"delay": "0ms", "rate": "unlimited"}}
COUNTS = ["upstream_tx_packets", "upstream_rx_packets", "upstream_tx_bytes", "upstream_rx_bytes"]


def _arguments(folder, settings, matrix, backend, jobs=10, **head):
    folder.mkdir(exist_ok=True)
    experiment = write_experiment(folder, SHORT | settings, matrix, **head)
    return ["run", experiment, f"--out={folder / 'out'}", f"--backend={backend}", f"--jobs={jobs}"]


def run(folder, environment, settings, matrix=None, *, status=0, backend="kubernetes", **head):
    done = pqlab(*_arguments(folder, settings, matrix, backend, **head), status=status, env=environment)
    return Results(folder / "out", done.stdout + done.stderr)


def rewired_chart(folder, *, before="", after=""):
    """The chart, with commands that stand in for a network plugin's doings. They run in each pod's `prepare`."""
    script = shutil.copytree(TESTBED_CHART, folder / "chart") / "files/wire.sh"
    script.write_text(
        script.read_text().replace("source wiring\n", f"source wiring\n{before}\n") + f"{after}\n"
    )
    return folder / "chart"


def provenance(results):
    return json.loads((results.folder / "run.json").read_text())


@contextmanager
def measuring(folder, environment):
    """A run of one long trial, from when its client has its first answers."""
    settings = {"workload": {"queries": 50_000, "names": 3, "cache": "natural"}}
    command = [PQLAB, *_arguments(folder, settings, None, "kubernetes")]
    namespace = f"--namespace={environment['PQLAB_KUBERNETES_NAMESPACE']}"

    def answering():
        assert process.poll() is None, process.stdout.read()
        listing = ["kubectl", namespace, "get", "pods", "--selector=pqlab/trial", "--output=name"]
        pods = subprocess.check_output(listing, text=True).split()
        client = next((pod for pod in pods if pod.endswith("-client")), None)
        test = [
            "kubectl",
            namespace,
            "exec",
            client,
            "--container=client",
            "--",
            "test",
            "-s",
            "workload.jsonl",
        ]
        if client and not subprocess.run(test, capture_output=True, check=False).returncode:
            return client.removeprefix("pod/").removesuffix("-client")
        return None

    options = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True, "env": environment}
    with subprocess.Popen(command, **options) as process:
        try:
            yield process, eventually(answering), Results(folder / "out", "")
        finally:
            process.kill()
