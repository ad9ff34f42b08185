"""`pqlab run --server`."""

import json
import os
import subprocess

import pytest
from served import TOKENS, experiment, serving

from pqlab import client
from pqlab.system.errors import PqlabError
from support import kinds
from support.lab import pqlab, read_csv
from support.processes import eventually
from support.programs import PQLAB


def names_in(folder):
    return {str(path.relative_to(folder)) for path in folder.rglob("*") if path.is_file()}


def as_ada(service):
    return os.environ | {"PQLAB_SERVER": service.url, "PQLAB_TOKEN": TOKENS["ada"]}


def test_a_remote_runs_folder_is_like_a_local_ones_and_sets_the_earlier_aside(tmp_path):
    (resolution := tmp_path / "resolution.yaml").write_text(experiment({"measurement.pcap": True}))
    sizes = kinds.write(
        tmp_path, "sizes", kinds.OWN_ZONE | {"algorithm": "ecdsa-p256", "queries.file": "q.txt"}
    )
    with serving(tmp_path / "data") as service:
        for file, charts in ((resolution, "--charts"), (sizes, "--no-charts")):
            out = tmp_path / file.stem
            pqlab("run", file, "--out", out, charts)
            local = {name: (out / name).read_bytes() for name in names_in(out)}
            pqlab("run", file, "--out", out, charts, env=as_ada(service))
            earlier = out / "earlier-1"
            assert {name: (earlier / name).read_bytes() for name in names_in(earlier)} == local
            assert {name for name in names_in(out) if not name.startswith("earlier-1/")} == local.keys()
            for name in ("run.json", "trials/1/trial.json"):
                assert json.loads((out / name).read_text()).keys() == json.loads(local[name]).keys()
            assert json.loads((out / "run.json").read_text())["experiment"] == file.read_text()
            run = service.get("/runs")["items"][0]["id"]
            assert (out / "trials.csv").read_text() == service.table(run, "trials")
            if file == resolution:
                samples = service.ask("GET", f"/runs/{run}/export/samples").text
                assert (out / "queries.csv").read_text() == samples
            else:
                assert all(
                    (out / name).read_bytes() == local[name] for name in local if name.endswith(".csv")
                )

        (tmp_path / "trials.csv").write_text("my own")
        pqlab("run", sizes, "--out", tmp_path, env=as_ada(service), status=2)
        assert (tmp_path / "trials.csv").read_text() == "my own" and service.get("/runs")["total"] == 2


def test_the_command_waits_out_a_restart_of_the_service(tmp_path):
    (file := tmp_path / "e.yaml").write_text(experiment({"workload.queries": 30}, repetitions=2))
    with serving(tmp_path / "data", "--jobs=1") as first:
        command = [PQLAB, "run", file, "--out", tmp_path / "out"]
        with subprocess.Popen(command, env=as_ada(first), stderr=subprocess.PIPE, text=True) as waiting:
            try:
                eventually(lambda: "running" in waiting.stderr.readline())
                first.process.kill()
                assert any("the service does not answer" in line for line in waiting.stderr)
                with serving(tmp_path / "data", f"--port={first.url.rpartition(':')[2]}"):
                    assert waiting.wait() == 0
            finally:
                waiting.kill()
    assert [trial["secure"] for trial in read_csv(tmp_path / "out/trials.csv")] == ["30", "30"]


def test_a_client_gives_up_on_a_service_that_stays_away(tmp_path, monkeypatch):
    with serving(tmp_path) as service, client.connect(service.url, TOKENS["ada"]) as lab:
        run = lab.launch(experiment())
        service.process.kill()
        service.process.wait()
        monkeypatch.setattr(client, "RESTART_PATIENCE_S", 1)
        with pytest.raises(PqlabError, match="cannot reach"):
            lab.wait(run.id)
