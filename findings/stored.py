"""What the repository keeps of a run: each cell's figures with their intervals, in docs/findings/NAME.csv."""

import subprocess
import sys
from dataclasses import astuple, dataclass
from pathlib import Path

import pandas as pd
import yaml

from findings.experiments import EXPERIMENTS, ROOT
from pqlab.client import open_data

FOLDER = ROOT / "docs/findings"
DATA = ROOT / "build/findings"
KEPT = (
    *("latency_p50_ms", "latency_mean_ms", "latency_p99_ms", "unanswered_share"),
    *("upstream_bytes", "upstream_round_trips", "unproved_amplification", "tcp_share"),
    *("resolver_host_cpu_ms", "servers_cpu_ms", "server_sidecars_cpu_ms", "validations_per_second"),
)


@dataclass(frozen=True)
class Figure:
    """With its 95% interval, if it has one."""

    value: float | None
    low: float | None
    high: float | None

    def __add__(self, other: "Figure") -> "Figure":
        """The ends add up, which overstates the interval."""
        pairs = zip(astuple(self), astuple(other), strict=True)
        return Figure(*(None if one is None or two is None else one + two for one, two in pairs))


def measure(name: str) -> None:
    DATA.mkdir(parents=True, exist_ok=True)
    experiment, file = EXPERIMENTS[name], DATA / f"{name}.yaml"
    file.write_text(yaml.safe_dump(experiment.tree() | {"name": f"findings-{name}"}, sort_keys=False))
    command = [str(Path(sys.executable).with_name("pqlab")), "run", str(file), "--jobs", str(experiment.jobs)]
    subprocess.run([*command, "--data", str(DATA / "data"), "--out", str(DATA / name)], check=True)


def keep(name: str) -> None:
    """From the newest run of that experiment in the data folder."""
    with open_data(DATA / "data") as client:
        run = client.runs(search=f"findings-{name}")[0]
        provenance = client.request("GET", f"/runs/{run.id}/provenance").json()
        figures = [metric + end for metric in KEPT for end in ("", "_low", "_high")]
        cells = client.cells(run.id)[[*run.matrix, "repetitions", "queries", *figures]]
    cells.assign(cpu=provenance["machine"]["cpu"]).to_csv(
        FOLDER / f"{name}.csv", index=False, float_format="%.5g"
    )


def figure(name: str, metric: str, *labels: str) -> Figure:
    """Of the cell with these values of the run's axes."""
    cells = pd.read_csv(FOLDER / f"{name}.csv", dtype=str, keep_default_na=False)
    (cell,) = (row for _, row in cells.iterrows() if tuple(row.iloc[: len(labels)]) == labels)
    return Figure(
        *(float(cell[metric + end]) if cell[metric + end] else None for end in ("", "_low", "_high"))
    )
