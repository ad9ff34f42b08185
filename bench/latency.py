"""What the lab's own software adds: median latency beside the floor that delay and round trips set."""

import csv
import sys
import tempfile
from pathlib import Path

from processes import run_pqlab

DELAY_MS = 10
ALLOWED_MS = 3
EXPERIMENT = f"""
name: latency
settings: {{algorithm: ml-dsa-44, link: {{delay: {DELAY_MS}ms}}, workload: {{queries: 50}}}}
matrix: {{delivery: [udp, arrf-parallel, tcp-fallback, qbf-1rtt, sl-dnssec]}}
"""


def main() -> int:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "latency.yaml").write_text(EXPERIMENT)
        run_pqlab(folder, "run", "latency.yaml", "--out=out", "--jobs=1")
        trials = list(csv.DictReader((folder / "out/trials.csv").read_text().splitlines()))

    print(f"{'delivery':15}{'round trips':>12}{'floor ms':>10}{'median ms':>11}{'over floor':>12}")
    worst_ms = 0.0
    for trial in trials:
        round_trips, median_ms = float(trial["upstream_round_trips"]), float(trial["latency_p50_ms"])
        floor_ms = 2 * DELAY_MS * (1 + round_trips)
        worst_ms = max(worst_ms, abs(median_ms - floor_ms))
        print(
            f"{trial['delivery']:15}{round_trips:12g}{floor_ms:10g}{median_ms:11.2f}{median_ms / floor_ms:11.3f}×"
        )
    print(f"At most {worst_ms:.2f} ms from the floor; the target is {ALLOWED_MS} ms.")
    return int(worst_ms > ALLOWED_MS)


if __name__ == "__main__":
    sys.exit(main())
