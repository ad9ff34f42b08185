"""How the benchmarks start processes, and find them again."""

import os
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

from pqlab.system import executables

LOG = "pqlab.log"


def start_pqlab(folder: Path, *arguments: str) -> subprocess.Popen[bytes]:
    """The folder gets its zone cache, its store as `data`, and its output as LOG."""
    own = {"PQLAB_ZONE_CACHE": str(folder / "zones"), "PQLAB_DATA": str(folder / "data")}
    command = [str(executables.require("pqlab")), *arguments]
    with (folder / LOG).open("w") as log:
        return subprocess.Popen(command, cwd=folder, env=os.environ | own, stdout=log, stderr=log)


def run_pqlab(folder: Path, *arguments: str, cells_may_fail: bool = False) -> None:
    """Ends the benchmark with the command's output if it fails."""
    status, output = start_pqlab(folder, *arguments).wait(), (folder / LOG).read_text()
    if status and not (cells_may_fail and "Results are in" in output):
        sys.exit(output)


def family(pid: int) -> list[int]:
    """The process and its descendants."""
    children: list[str] = []
    with suppress(OSError):
        for file in Path(f"/proc/{pid}/task").glob("*/children"):
            children += file.read_text().split()
    return [pid, *(member for child in children for member in family(int(child)))]


def isolate() -> None:
    """Starts this script again in namespaces with no route out, unless it is there already."""
    if not os.getenv("PQLAB_ISOLATED"):
        isolated = str(Path(__file__).parents[1] / "scripts/isolated.sh")
        os.execv(isolated, [isolated, sys.executable, *sys.argv])
