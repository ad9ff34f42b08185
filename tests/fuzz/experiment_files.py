"""Fuzzes experiment and query files under atheris. scripts/fuzz/run.sh starts it.

An input's first byte says which of the two it is.
"""

import math
import os
import random
import re
import signal
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["pqlab.experiment", "pqlab.kinds"]):
    from pqlab.experiment.describe import describe_settings
    from pqlab.experiment.queries import read_query_file
    from pqlab.kinds.registry import KINDS, kind_of, load_experiment
    from pqlab.system.errors import InputError
    from pqlab.zones.inputs import Inputs

    SETTINGS = {kind: list(describe_settings(KINDS[kind]).values()) for kind in KINDS}

HANG_CPU_SECONDS = 60
EXPERIMENTS = Path(__file__).parents[2] / "experiments"
FILE = Path(tempfile.mkdtemp(), "input")
QUERY_SEEDS = [
    "a.test A\n; note\nb.test. IN TYPE28 # note\n",
    'sep=;\r\nType;"Query name"\r\nMX;\\001.test\r\n',
    "  3 a.test A\n 12 test AXFR\n",
    'name,type,count\na.test,A,"1,200"\n',
]
ODD_VALUES = [
    "0",
    "-1",
    "1e99",
    "nan",
    "0%",
    "100%",
    "0,5%",
    "1h",
    ".",
    "a.b",
    "[]",
    "{}",
    "[[a]]",
    "~",
    "file",
]
# Pieces of YAML, of names and of Unicode that byte mutations would take long to spell.
TOKENS = [
    *(
        "\\999",
        "\\",
        "xn--",
        "TYPE0",
        "*name",
        "&name ",
        "<<: ",
        "? ",
        "!",
        "!%ff ",
        "---\n",
        "|\n",
        '"\\0"',
        "[",
        "{",
    ),
    *("\u2028" * 9, "\x85", "\u0663", "\u00b2", "\u00df", "\U0001f600", "9" * 30, ",", "\t"),
]
counts: Counter[tuple[str, bool]] = Counter()


class AnyUpload(dict[str, Path]):
    """Every name is an upload, so that no input makes the loader look at the disk."""

    def get(self, name, default=None):
        return FILE


def check_experiment() -> None:
    """What `pqlab check` prints for a cell must read back as the same settings."""
    experiment = load_experiment(FILE, AnyUpload())
    for cell in experiment.cells[:8]:
        kind_of(cell.kind).unsupported(cell.settings)
    settings = experiment.cells[-1].settings
    printed = settings.model_dump(mode="json", by_alias=True, exclude_none=True)
    again = type(settings).model_validate(printed).model_dump(mode="json", by_alias=True, exclude_none=True)
    assert again == printed, f"{printed} reads back as {again}"


def check_queries() -> None:
    """Each name and type must be one word of a line for the client. A testbed reads the same, or refuses."""
    queries, times, *_ = read_query_file(FILE)
    assert times is None or (len(times) == len(queries) and min(times) > 0), times
    assert all(
        query.name.isascii() and query.name.isprintable() and " " not in query.name for query in queries
    )
    assert all(re.fullmatch(r"[A-Z][A-Z0-9-]*", query.type) for query in queries), queries
    assert Inputs().queries(FILE) == queries


def is_query_file(data: bytes) -> bool:
    return data.startswith(b"q")


def check(data: bytes) -> None:
    FILE.write_bytes(data[1:])
    signal.setitimer(signal.ITIMER_PROF, HANG_CPU_SECONDS)
    parser, is_accepted = "query-file" if is_query_file(data) else "experiment", True
    try:
        check_queries() if is_query_file(data) else check_experiment()
    except InputError as refusal:
        assert re.match(rf"{re.escape(str(FILE))}:\d+: ", str(refusal)), f"it names no line: {refusal}"
        is_accepted = False
    counts[parser, is_accepted] += 1


def mutate(data: bytes, max_size: int, seed: int) -> bytes:
    """Python runs few inputs a second, so most changes are ones that keep the YAML valid."""
    draw = random.Random(seed)
    if draw.random() < 0.15:
        at = draw.randint(1, len(data) or 1)
        return (data[:at] + draw.choice(TOKENS).encode() + data[at:])[:max_size]
    if is_query_file(data) or draw.random() < 0.2:
        return atheris.Mutate(data, max_size)
    kind = next((kind for kind in KINDS if f"kind: {kind}".encode() in data), "resolution")
    setting = draw.choice(SETTINGS[kind])
    known = [*(setting.choices or []), setting.default, setting.minimum, setting.maximum, "true"]
    value = draw.choice([*filter(None, known)] if draw.random() < 0.7 else ODD_VALUES).encode()
    if draw.random() < 0.3:
        value = atheris.Mutate(value, 40)
    if b"\nsettings:\n" not in data:
        data += b"\nsettings:\n"
    line = b"\nsettings:\n  %s: %s\n" % (setting.key.encode(), value)
    return data.replace(b"\nsettings:\n", line, 1)[:max_size]


def write_seeds(folder: Path) -> None:
    for index, path in enumerate(sorted(EXPERIMENTS.rglob("*.yaml"))):
        (folder / f"experiment-{index}").write_bytes(b"e" + path.read_bytes())
    for kind in KINDS:
        (folder / kind).write_text(f"ekind: {kind}\nname: &name a\ndescription: *name\n<<: {{seed: 2}}\n")
    for index, text in enumerate(QUERY_SEEDS):
        for encoding in ("utf-8", "utf-16"):
            (folder / f"queries-{index}-{encoding}").write_bytes(b"q" + text.encode(encoding))


def main(folder: str, cpu_seconds: str, *flags: str) -> None:
    def hung(*_: object) -> None:
        raise TimeoutError(f"one input has taken {HANG_CPU_SECONDS} s of CPU time")

    def check_until_spent(data: bytes) -> None:
        nonlocal end
        check(data)
        if time.process_time() >= end:
            end = math.inf
            for parser in ("experiment", "query-file"):
                accepted, refused = counts[parser, True], counts[parser, False]
                print(f"parser {parser}: {accepted + refused} inputs, {accepted} accepted", file=sys.stderr)
            # libFuzzer answers by printing its figures and ending.
            os.kill(os.getpid(), signal.SIGUSR1)

    write_seeds(Path(folder, "seeds"))
    end = time.process_time() + int(cpu_seconds)
    signal.signal(signal.SIGPROF, hung)
    atheris.Setup([sys.argv[0], *flags], check_until_spent, custom_mutator=mutate)
    atheris.Fuzz()


if __name__ == "__main__":
    main(*sys.argv[1:])
