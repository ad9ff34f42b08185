import csv
import io
import os
import subprocess
from pathlib import Path

from served import TOKENS, experiment, serving

from pqlab.client import open_data
from support.lab import pqlab
from support.processes import eventually


def _processes_in(folder):
    found = []
    for process in Path("/proc").glob("[0-9]*"):
        try:
            found += [process] * str((process / "cwd").readlink()).startswith(str(folder))
        except OSError:
            continue
    return found


def test_killed_service_carries_on_with_each_trial_once_and_nothing_left(tmp_path):
    (scratch := tmp_path / "tmp").mkdir()
    with serving(tmp_path / "data", "--jobs=1", env={"TMPDIR": str(scratch)}) as first:
        run = first.launch(experiment({"workload.queries": 30}, repetitions=3))
        eventually(lambda: first.get(f"/runs/{run}/progress")["trials"]["ok"])
        eventually(lambda: _processes_in(scratch))
        before = [trial for trial in first.get(f"/runs/{run}/trials")["items"] if trial["status"] == "ok"]
        first.process.kill()
    assert 0 < len(before) < 3
    with serving(tmp_path / "data", env={"TMPDIR": str(scratch)}) as second:
        ended = second.ended(run)
        assert (ended["status"], ended["trials"]["ok"], ended["cells"][0]["figures"]["queries"]) == (
            "done",
            3,
            90,
        )
        after = second.get(f"/runs/{run}/trials")["items"]
        assert all(trial in after for trial in before)
        assert len(second.get(f"/runs/{run}/provenance")["resumed"]) == 1
        assert not _processes_in(scratch) and not list(scratch.glob("pqlab-*"))


def test_full_disk_fails_the_run_and_spares_the_earlier_one(tmp_path):
    subprocess.run(["mount", "-t", "tmpfs", "-o", "size=32m", "tmpfs", tmp_path], check=True)
    try:
        with serving(tmp_path / "data", "--jobs=1") as service:
            earlier = service.ended(service.launch(experiment()))["id"]
            table = service.table(earlier, "trials")
            run = service.launch(experiment({"workload.queries": 30}, repetitions=20))
            eventually(lambda: service.get(f"/runs/{run}/progress")["active"])
            subprocess.run(
                ["dd", "if=/dev/zero", f"of={tmp_path}/filler", "bs=64k"], capture_output=True, check=False
            )
            ended = service.ended(run)
            assert ended["status"] == "failed" and "the disk is full" in ended["reason"]
            assert service.table(earlier, "trials") == table
            assert service.get(f"/runs/{earlier}/trials/1/samples")["total"] == 4
    finally:
        subprocess.run(["umount", "--lazy", tmp_path], check=True)


def test_command_line_runs_appear_in_the_service_and_reach_it(tmp_path):
    (file := tmp_path / "mine.yaml").write_text(experiment())
    done = pqlab("run", file, "--out", tmp_path / "out", "--data", tmp_path / "data")
    run = done.stdout.split()[-1]
    with serving(tmp_path / "data") as service:
        assert service.table(run, "trials") == (tmp_path / "out/trials.csv").read_text()
        assert (
            service.ask("GET", f"/runs/{run}/export/samples").text
            == (tmp_path / "out/queries.csv").read_text()
        )
        env = os.environ | {"PQLAB_SERVER": service.url, "PQLAB_TOKEN": TOKENS["ada"]}
        pqlab("run", file, "--out", tmp_path / "remote", env=env)
        [trial] = csv.DictReader(io.StringIO((tmp_path / "remote/trials.csv").read_text()))
        assert trial["secure"] == "4"
        assert len(pqlab("list", env=env).stdout.splitlines()) == 2
    with open_data(tmp_path / "data") as lab:
        assert lab.samples(run)["security"].tolist() == ["secure"] * 4
        assert lab.trials(run)["upstream_round_trips"].tolist() == [1]


def test_users_take_turns_and_a_trial_that_measures_cpu_runs_alone(tmp_path):
    def packet_span(run):
        lines = (tmp_path / f"runs/{run}/trials/1/packets.csv").read_text().splitlines()
        times = [int(row["entered_ns"]) for row in csv.DictReader(lines)]
        return min(times), max(times)

    with serving(tmp_path, "--jobs=4") as service:
        loaded = experiment(
            {"workload.queries": 40, "workload.queries_per_second": 20, "measurement.cpu": True}
        )
        first, second = service.launch(loaded), service.launch(experiment())
        other = service.launch(experiment({"workload.queries": 40}), user="bob")
        assert [service.ended(run)["status"] for run in (first, second, other)] == ["done"] * 3
        # Bob asked last, and did not wait for Ada's second run.
        assert service.get(f"/runs/{other}")["started_at"] < service.get(f"/runs/{second}")["started_at"]
    alone, beside = packet_span(first), packet_span(other)
    assert alone[1] < beside[0] or beside[1] < alone[0]


def test_other_addresses_need_authentication():
    assert "needs authentication" in pqlab("serve", "--host=0.0.0.0", status=2).stderr
