"""compare_runs.py CLUSTER LOCAL MTU: the end of scripts/test-kind.sh, on the folders of one experiment's two runs."""

import csv
import json
import sys
from pathlib import Path


def trials_in(folder):
    with (folder / "trials.csv").open(newline="") as file:
        return {row["trial"]: row for row in csv.DictReader(file)}


cluster, local, mtu = Path(sys.argv[1]), Path(sys.argv[2]), int(sys.argv[3])
trials, twins = trials_in(cluster), trials_in(local)
assert trials
assert trials.keys() == twins.keys()
for number, trial in trials.items():
    assert (trial["status"], trial["secure"]) == ("ok", trial["queries"]), trial
    assert trial["upstream_round_trips"] == twins[number]["upstream_round_trips"], trial
    evidence = json.loads((cluster / "trials" / number / "trial.json").read_text())
    assert len({pod["node"] for pod in evidence["processes"]["kubernetes"]["pods"].values()}) > 1
    assert {link["path"]["mtu"] for link in evidence["links"].values()} == {mtu}
print(
    f"{len(trials)} trials, each on several nodes with an MTU of {mtu}, took the local backend's round trips."
)
