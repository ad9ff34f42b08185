"""Each test runs on SQLite and on PostgreSQL."""

import io
import re
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
from scripts.reference.metrics import exported
from served import HOSTILE_NAME, TOKENS, experiment

from pqlab.client import connect, open_data
from support.processes import eventually

SLOW = experiment({"workload.queries": 5000})


def test_run_has_figures_calibration_samples_traces_and_capture(service, run):
    near, far = (cell["figures"]["metrics"] for cell in run["cells"])
    assert near["upstream_round_trips"]["value"] == 3
    assert far["latency_p50_ms"]["low"] <= far["latency_p50_ms"]["value"] <= far["latency_p50_ms"]["high"]
    assert (near["latency_p95_ms"]["value"], near["latency_p95_ms"]["no_value"]) == (None, "too few queries")
    assert "all 16 answers were secure" in run["headline"]
    trial = f"/runs/{run['id']}/trials/3"
    assert {link["requested"]["delay_ms"] for link in service.get(trial)["calibration"]} == {30}
    samples = service.get(f"{trial}/samples", offset=1, limit=1)
    assert (samples["total"], samples["items"][0]["sample"]["name"]) == (4, "test1.example.test.")
    assert any(packet["tcp_flags"] == "S" for packet in service.get(f"{trial}/traces/1")["packets"])
    assert len(service.ask("GET", f"{trial}/pcap").content) > 4 * 2420
    provenance = service.ask("GET", f"/runs/{run['id']}/provenance").text
    assert "liboqs" in provenance and str(service.data) not in provenance


def test_comparison_names_what_differs_and_gives_intervals_only_from_repetitions(service, run):
    cells = service.get("/compare", select=run["id"])
    assert cells["differing_settings"] == ["link.delay"]
    assert cells["rows"][1]["changes"]["upstream_round_trips"]["verdict"] == "within noise"
    trials = service.get("/compare", select=[f"{run['id']}.t1", f"{run['id']}.t3"])
    change = trials["rows"][1]["changes"]["latency_p50_ms"]
    assert (change["low"], change["no_interval"]) == (None, "one repetition")


def test_list_filters_by_words_and_tags(service, run):
    assert [each["id"] for each in service.get("/runs", search="PAPER 50%", tag="Paper")["items"]] == [
        run["id"]
    ]
    assert service.get("/runs", search="5%%")["total"] == 0


def test_names_stay_text_in_every_table(service, run):
    assert r"=1+1 \textbackslash{}input\{x\} 50\% \& \$a\_b\$ \textless{}b" in service.table(
        run["id"], form="tex"
    )
    assert r"\<b\>\|" in service.table(run["id"], form="md")
    assert f",'{HOSTILE_NAME}," in service.ask("GET", "/export/comparison", params={"select": run["id"]}).text


@pytest.mark.parametrize(
    ("plot", "form"), [("latency", "pdf"), ("bytes", "svg"), ("distribution", "png"), ("sweep", "png")]
)
def test_plots_are_drawn(service, run, plot, form):
    image = service.ask(
        "GET", "/export/plot", params={"select": run["id"], "plot": plot, "format": form}
    ).content
    assert image.startswith({"pdf": b"%PDF", "svg": b"<svg", "png": b"\x89PNG"}[form])


def test_bundle_gives_identical_tables_in_an_empty_store(service, run, tmp_path):
    bundle = service.ask("GET", f"/runs/{run['id']}/export/bundle").content
    with open_data(tmp_path) as other, connect(service.url, TOKENS["vera"]) as original:
        copy = other.request("POST", "/imports", content=bundle).json()["id"]
        for table in ("cells", "trials"):
            for form in ("csv", "json", "md", "tex"):
                params = {"table": table, "format": form}
                assert other.request(
                    "GET", f"/runs/{copy}/export/table", params=params
                ).text == service.table(run["id"], table, form)
        assert len(other.samples(copy)) == 16 and other.samples(copy).equals(original.samples(run["id"]))
        assert other.request("POST", f"/runs/{copy}/again").json()["status"] == "queued"


def test_bundle_without_its_samples_is_refused(service, run):
    whole, damaged = (
        zipfile.ZipFile(io.BytesIO(service.ask("GET", f"/runs/{run['id']}/export/bundle").content)),
        io.BytesIO(),
    )
    with zipfile.ZipFile(damaged, "w") as archive:
        for name in whole.namelist():
            archive.writestr(name, b"" if name == "trials/2/samples.parquet" else whole.read(name))
    assert "not a pqlab bundle" in service.ask("POST", "/imports", 422, content=damaged.getvalue()).text


def test_launch_is_safe_to_repeat_and_only_owner_or_administrator_ends_a_run(service, run):
    request = {"json": {"yaml": SLOW}, "headers": {"Idempotency-Key": "once"}}
    first, repeated = (service.ask("POST", "/runs", 201, **request).json()["id"] for _ in range(2))
    assert first == repeated
    service.ask("POST", "/runs", 409, **request | {"json": {"yaml": experiment()}})
    eventually(lambda: service.get(f"/runs/{first}/progress")["active"])
    second, bobs = service.launch(SLOW), service.launch(SLOW, "bob")
    eventually(lambda: service.get(f"/runs/{bobs}/progress")["status"] == "running")
    assert service.get(f"/runs/{second}/progress")["queue_position"] == 1
    service.ask("POST", f"/runs/{first}/cancel", 403, "bob")
    service.ask("DELETE", f"/runs/{first}", 409)
    for each, user in ((second, "ada"), (first, "ada"), (bobs, "root")):
        service.ask("POST", f"/runs/{each}/cancel", 200, user)
    assert [service.ended(each)["status"] for each in (first, second, bobs)] == ["cancelled"] * 3
    service.ask("DELETE", f"/runs/{first}", 403, "bob")
    service.ask("DELETE", f"/runs/{first}", 204)
    assert not (service.data / "runs" / first).exists()


def test_form_and_text_stay_in_step(service):
    document = {"settings": {"link.loss": "0,5%"}, "matrix": {"algorithm": ["ed25519", "falcon-512"]}}
    checked = service.ask("POST", "/check", json={"document": document}).json()
    assert checked["plan"]["trials"] == 2
    assert (
        service.ask("POST", "/check", json={"yaml": checked["yaml"]}).json()["document"].items()
        >= document.items()
    )


@pytest.mark.parametrize(
    ("text", "field", "words"),
    [
        ("settings:\n  link: {loss: 150%}", "link.loss", "0% to 100%"),
        ("settings: {workload.queries: 100001}", "workload.queries", "100,000"),
        (f"settings: {{workload.file: {__file__}}}", "workload.file", "upload"),
        ("settings: {image: x}", "image", "not known"),
        (
            f"matrix: {{link.mtu: {list(range(600, 700))}, tcp.mss: {list(range(536, 560))}}}",
            "matrix",
            "limits",
        ),
        ("[" * 50, None, "nesting"),
        ("#" * 300_000, None, "limit"),
    ],
    ids=["range", "queries", "path", "image", "matrix", "nesting", "size"],
)
def test_bad_experiment_is_refused_at_its_field(service, text, field, words):
    [problem] = service.ask("POST", "/runs", 422, json={"yaml": text}).json()["problems"]
    assert problem["field"] == field and words in problem["message"]


def test_include_reads_uploads_and_nothing_else(service, tmp_path):
    (tmp_path / "outside").write_bytes(host := b"www 60 IN A 192.0.2.9\n")
    head = "@ 60 IN SOA ns1 h 1 1 1 1 1\n@ 60 IN NS ns1\nns1 60 IN A 192.0.2.3\n"
    for included, problems in (("hosts", []), (tmp_path / "outside", [("leaf.zone", 4)])):
        files = {
            "leaf.zone": service.upload(f"{head}$INCLUDE {included}\n".encode()),
            "hosts": service.upload(host),
        }
        body = {"yaml": experiment({"zones.leaf.file": "leaf.zone"}), "files": files}
        found = service.ask("POST", "/check", json=body).json()["problems"]
        assert [(each["file"], each["line"]) for each in found] == problems, found
        assert "--include-root" not in str(found)


def test_upload_over_the_limit_is_refused(service):
    service.ask("POST", "/uploads", 413, params={"name": "big"}, content=bytes(8 * 2**20 + 1))


def test_every_route_refuses_a_missing_token_and_every_change_a_viewer(service):
    paths = service.get("/openapi.json")["paths"]
    routes = [
        (method, path)
        for path in paths.keys() - {"/healthz", "/readyz", "/api/v1/session"}
        for method in paths[path]
    ]
    assert len(routes) >= 30
    for method, path in routes:
        for token, status in [("", 401), ("wrong", 401), *[(TOKENS["vera"], 403)] * (method != "get")]:
            headers = {"Authorization": f"Bearer {token}"} if token else {}
            assert (
                service.http.request(method, re.sub("{.*?}", "1", path), headers=headers).status_code
                == status
            ), path
    assert service.ask("GET", "/session", user=None).json()["sign_in_needed"]


def test_foreign_host_and_origin_are_refused(service):
    service.ask("GET", "/runs", headers={"Origin": service.url})
    for header in ({"Host": "other.test"}, {"Origin": "http://other.test"}, {"Origin": "http://127.0.0.1:1"}):
        service.ask("GET", "/runs", 403, headers=header)


def test_probes_and_metrics_answer(service, run):
    assert [service.http.get(path).status_code for path in ("/healthz", "/readyz")] == [200, 200]
    metrics = service.http.get("/metrics", headers={"Authorization": f"Bearer {TOKENS['vera']}"}).text
    assert 'pqlab_runs{status="done"} 1.0' in metrics
    listed = {(each.name, each.type) for each in exported()["pqlab serve"]}
    assert set(re.findall(r"# TYPE (pqlab_\w+)(?<!_created) (\w+)", metrics)) == listed


def test_schemathesis_finds_no_server_error(service, run, tmp_path):
    # As another user, so that it can read the run but not delete it.
    (tmp_path / "schemathesis.toml").write_text(f'[parameters]\n"path.run_id" = "{run["id"]}"\n')
    command = [Path(sys.executable).with_name("schemathesis"), "run", f"{service.url}/api/v1/openapi.json"]
    command += ["--checks=not_a_server_error", "--phases=fuzzing", "--max-examples=10", "--seed=1"]
    command += [
        "--suppress-health-check=all",
        "--request-timeout=120",
        f"--header=Authorization: Bearer {TOKENS['bob']}",
    ]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout[-5000:]


def test_exports_for_a_paper_show_failures_beside_latency(service):
    text = experiment({"workload.timeout": "100ms"}, {"link.delay": ["1ms", "60ms"]})
    run = service.ended(service.launch(text))["id"]
    chosen = {"select": run, "metric": "latency_mean_ms"}
    table = service.ask("GET", "/export/comparison", params=chosen | {"format": "md"}).text
    assert "Failed or bogus" in table and "| 100" in table
    drawn = service.ask("GET", "/export/plot", params=chosen | {"plot": "sweep", "width_mm": 127}).text
    assert "up to 100% failed" in drawn and 'width="360pt"' in drawn
