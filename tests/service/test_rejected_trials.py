"""Grafana's panels leave out the trials that the stored results leave out. Prometheus's own tool runs their queries."""

import json
import re
import subprocess

import yaml
from prometheus_client.parser import text_string_to_metric_families
from served import experiment

from pqlab.client import open_data
from pqlab.measure.outcome import Status
from pqlab.store.recorder import Recorder, end_run
from pqlab.store.store import Store
from pqlab.store.tables import now
from support.programs import ROOT


def query_of(dashboard, title, run):
    panels = json.loads((ROOT / f"charts/pqlab/dashboards/{dashboard}.json").read_text())["panels"]
    [expression] = [panel["targets"][0]["expr"] for panel in panels if panel["title"] == title]
    values = {"run": run, "trial": ".*", "__range": "10m", "__rate_interval": "10m"}
    return re.sub(r"\$(\w+)", lambda match: values[match[1]], expression)


def test_invalid_and_failed_trials_are_left_out_of_the_panels(tmp_path):
    with open_data(tmp_path / "data") as lab:
        run, store = lab.launch(experiment(repetitions=3)).id, Store(tmp_path / "data")
        with store.reading() as session:
            recorder = Recorder(store, run, session)
        recorder.add(2, Status.INVALID, "disturbed", {}, None, now())
        recorder.add(3, Status.FAILED, "a server ended", {}, None, now())
        with store.writing() as session:
            end_run(store, session, run, None, None)
        store.close()
        scraped = lab._http.get("/metrics").text

    # The service's verdict comes minutes after the trials' own series.
    series = {
        sample.name
        + "{"
        + ",".join(f'{key}="{value}"' for key, value in sample.labels.items())
        + "}": f"_x4 {sample.value}"
        for family in text_string_to_metric_families(scraped)
        for sample in family.samples
        if sample.labels.get("run") == run
    }
    for trial, seconds in ((1, 5), (2, 50), (3, 500)):
        labels = f'{{run="{run}",trial="{trial}",cell="1"}}'
        series[f"pqdns_client_latency_seconds_sum{labels}"] = str(seconds)
        series[f"pqdns_client_latency_seconds_count{labels}"] = "20"
        series[f"pqdns_client_queries_total{labels}"] = "20"
    expected = {
        ("pqlab-deliveries", "Mean latency"): {"labels": '{cell="1"}', "value": 0.25},
        ("pqlab-run", "Mean latency"): {"labels": '{trial="1"}', "value": 0.25},
        ("pqlab-run", "Queries"): {"labels": "{}", "value": 20},
    }
    test = {
        "interval": "1m",
        "input_series": [{"series": name, "values": values} for name, values in series.items()],
        "promql_expr_test": [
            {"expr": query_of(*panel, run), "eval_time": "5m", "exp_samples": [sample]}
            for panel, sample in expected.items()
        ],
    }
    (tmp_path / "test.yaml").write_text(yaml.safe_dump({"tests": [test]}))
    done = subprocess.run(
        ["promtool", "test", "rules", tmp_path / "test.yaml"], capture_output=True, text=True, check=False
    )
    assert done.returncode == 0, done.stdout + done.stderr
