"""How long the ARRF and SL-DNSSEC papers take from an empty zone cache, and whether sharing the machine bent them."""

import csv
import json
import sys
import tempfile
import time
from pathlib import Path

import yaml
from processes import run_pqlab

from pqlab.experiment.presets import papers_folder

ALLOWED_S = 600
REPRODUCED_SHARE = 0.95
ALLOWED_MS, ALLOWED_SHARE = 1, 0.01
# Run again alone. Between them: each delivery, each network with a delay, and the most packets at once.
SAMPLE: dict[str, list[tuple[str, ...]]] = {
    "arrf/table-3": [
        ("10 ms and 128 kB/s", "SPHINCS+ UDP only"),
        ("10 ms and 50 MB/s", "Dilithium2 standard"),
    ],
    "arrf/table-4": [("10 ms and 50 MB/s", "512", "dilithium2"), ("100 ms and 50 MB/s", "512", "falcon-512")],
    "arrf/table-5": [
        ("10 ms and 50 MB/s", "256", "sphincs-sha2-128s"),
        ("10 ms and 128 kB/s", "1232", "falcon-512"),
        ("100 ms and 50 MB/s", "256", "sphincs-sha2-128s"),
    ],
    "sl-dnssec/table-12": [
        ("100 Mbps and 10 ms", "ECDSA-SD"),
        ("100 Mbps and 10 ms", "SPHINCS+-QBF"),
        ("100 Mbps and 10 ms", "SPHINCS+-SD"),
        ("1 Mbps and 100 ms", "Kyber-HMAC"),
    ],
    "sl-dnssec/table-17": [("100 Mbps and 10 ms", "Dilithium-QBF")],
}


def median_ms(out: Path, labels: dict[str, str]) -> float:
    rows = csv.DictReader((out / "trials.csv").read_text().splitlines())
    [row] = [row for row in rows if labels.items() <= row.items()]
    return float(row["latency_p50_ms"] or "nan")


def bent(folder: Path, table: str, values: tuple[str, ...]) -> bool:
    experiment = yaml.safe_load((papers_folder(None) / f"{table}.yaml").read_text())
    matrix = experiment.get("matrix", {})
    cases = {
        axis: {str(name): case for name, case in named.items()} for axis, named in experiment["cases"].items()
    }
    labels = dict(zip([*cases, *matrix], values, strict=True))
    experiment["cases"] = {axis: {labels[axis]: cases[axis][labels[axis]]} for axis in cases}
    experiment["matrix"] = {key: [labels[key]] for key in matrix}
    (folder / "alone.yaml").write_text(yaml.safe_dump(experiment))
    run_pqlab(folder, "run", "alone.yaml", "--out=alone", "--jobs=1", "--no-charts", cells_may_fail=True)
    shared_ms, alone_ms = median_ms(folder / "out" / table, labels), median_ms(folder / "alone", labels)
    print(f"{table:20}{', '.join(values):48}{shared_ms:10.2f}{alone_ms:10.2f}{shared_ms - alone_ms:+8.2f}")
    return not abs(shared_ms - alone_ms) <= max(ALLOWED_MS, ALLOWED_SHARE * alone_ms)


def measure(folder: Path) -> bool:
    started = time.monotonic()
    run_pqlab(folder, "reproduce", "arrf", "sl-dnssec", "--out=out", cells_may_fail=True)
    seconds = time.monotonic() - started
    print(f"Both papers took {seconds:.0f} s; the target is {ALLOWED_S} s.")
    cells = [
        cell for cell in json.loads((folder / "out/comparison.json").read_text()) if cell["network_bound"]
    ]
    reproduced = sum(cell["verdict"] == "reproduced" for cell in cells)
    print(
        f"{reproduced} of {len(cells)} network-bound cells are reproduced; the target is {REPRODUCED_SHARE:.0%}."
    )

    print(f"{'median ms':68}{'shared':>10}{'alone':>10}")
    count = sum(bent(folder, table, values) for table, sample in SAMPLE.items() for values in sample)
    print(f"{count} lack a figure, or differ by over {ALLOWED_MS} ms and {ALLOWED_SHARE:.0%}.")
    return seconds < ALLOWED_S and reproduced / len(cells) >= REPRODUCED_SHARE and not count


def main() -> int:
    """An argument names a new folder in which to keep the results."""
    if sys.argv[1:]:
        (kept := Path(sys.argv[1]).absolute()).mkdir(parents=True)
        return int(not measure(kept))
    with tempfile.TemporaryDirectory() as name:
        return int(not measure(Path(name)))


if __name__ == "__main__":
    sys.exit(main())
