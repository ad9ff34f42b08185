"""How quickly the service answers from a large store.

The samples are synthetic. Ten runs and one large run go through the real recorder; the other 990 are copies
of those ten, rows and files alike.
"""

import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from sqlalchemy import insert, literal, select
from synthetic_runs import TAG, record

from pqlab.client import connect
from pqlab.store.plans import new_run_id
from pqlab.store.store import Store
from pqlab.store.tables import Base
from pqlab.system import executables
from pqlab.system.errors import InputError

RUNS, RECORDED, TIMES = 1000, 10, 7
MAX_MEMORY_MB = 1000
OVER_LIMITS = {
    "a file of 900 kB": "#" * 900_000,
    "100,000 levels of nesting": "[" * 100_000,
    "a billion aliases": "a0: &a0 [x]\n"
    + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 10}]\n" for n in range(9)),
    "25 million cells": f"matrix: {{link.mtu: {list(range(600, 5600))}, tcp.mss: {list(range(600, 5600))}}}",
    "a billion queries": "settings: {workload.queries: 1000000000}",
}


def sweep(cells: int, repetitions: int) -> str:
    return f"repetitions: {repetitions}\nmatrix: {{link.mtu: {list(range(1000, 1000 + cells))}}}"


def copy(store: Store, run_id: str) -> None:
    new = new_run_id()
    with store.writing() as session:
        for name, key in (("runs", "id"), ("tags", "run_id"), ("cells", "run_id"), ("trials", "run_id")):
            table = Base.metadata.tables[name]
            rows = select(*(literal(new) if column.name == key else column for column in table.c))
            session.execute(insert(table).from_select(table.c.keys(), rows.where(table.c[key] == run_id)))
    shutil.copytree(store.run_folder(run_id), store.run_folder(new))


def main() -> int:
    with tempfile.TemporaryDirectory() as folder:
        store = Store(Path(folder))
        ten = [record(store, sweep(cells=5, repetitions=2), queries=1000) for _ in range(RECORDED)]
        for index in range(RUNS - RECORDED):
            copy(store, ten[index % RECORDED])
        large = record(store, sweep(cells=500, repetitions=1), queries=2000)
        store.close()
        cases = [
            ("list 50 of 1,001 runs", "/runs", {}, 200),
            ("search them", "/runs", {"search": f"{TAG} 1003", "tag": TAG}, 200),
            ("compare ten runs", "/compare", {"select": ten}, 1000),
            ("open 500 trials, a million samples", f"/runs/{large}", {}, 2000),
        ]
        command, missed = (
            [str(executables.require("pqlab")), "serve", "--port=0", f"--data={folder}", "--log-format=text"],
            False,
        )
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as service:
            try:
                assert service.stdout
                with connect(service.stdout.readline().split()[-1]) as client:
                    for name, path, params, target_ms in cases:
                        times_ms = []
                        for _ in range(TIMES):
                            started = time.perf_counter()
                            client.request("GET", path, params=params)
                            times_ms.append((time.perf_counter() - started) * 1000)
                        missed |= (median_ms := statistics.median(times_ms)) > target_ms
                        print(f"{name:36}{median_ms:7.0f} ms (median of {TIMES}); target {target_ms} ms")
                    for name, text in OVER_LIMITS.items():
                        started = time.perf_counter()
                        try:
                            client.request("POST", "/runs", json={"yaml": text})
                            sys.exit(f"{name}: it was accepted")
                        except InputError:
                            missed |= (took_ms := (time.perf_counter() - started) * 1000) > 1000
                        print(f"{'refuse ' + name:36}{took_ms:7.0f} ms; target 1000 ms")
                status = Path(f"/proc/{service.pid}/status").read_text()
            finally:
                service.terminate()
    peak_mb = int(status.partition("VmHWM:")[2].split()[0]) * 1024 / 1e6
    print(f"{'peak memory of the service':36}{peak_mb:7.0f} MB; target {MAX_MEMORY_MB} MB")
    return int(missed or peak_mb > MAX_MEMORY_MB)


if __name__ == "__main__":
    sys.exit(main())
