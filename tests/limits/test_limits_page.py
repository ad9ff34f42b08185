"""docs/limits.md against the code.

A row's `code` link has, as its title, the constants or bits of source that hold its figures, in order. Its `test`
links have the names of tests. The ranges of settings and options are tried here, at both ends.
"""

import json
import re
import socket
import subprocess
from functools import cache
from importlib import import_module

import click
import pytest

from pqlab.experiment.describe import describe_settings
from pqlab.kinds.registry import KINDS, parse_experiment
from pqlab.parsing.quantities import parse_duration_us
from pqlab.system.errors import InputError
from support.programs import PQDNS, ROOT

PAGE = ROOT / "docs/limits.md"
PACKAGE = ROOT / "services/pqlab/src"
SOURCES = [
    *ROOT.glob("services/pqdns/*/src/**/*.rs"),
    *PACKAGE.rglob("*.py"),
    *ROOT.glob("services/coredns/*/*.go"),
]
ROWS = [
    line[2:-2].split(" | ")
    for line in PAGE.read_text().replace("| |", "|  |").splitlines()
    if line[:2] == "| "
]
UNITS = {"": 1, "KiB": 2**10, "MiB": 2**20, "GiB": 2**30, "hours": 3600, "%": 0.01}
# What Rust's constants are written with. Times come out in seconds.
RUST = {
    r"Duration::from_secs": "",
    r"\.saturating_add": "+",
    r"\.saturating_sub": "-",
    r" as \w+": "",
    r"u16::MAX": "65535",
    r"i32::MAX": "2147483647",
    r"\bSECOND\b": "1",
}
LOOKS_LIKE_A_LIMIT = re.compile(r"^_?(MAX|MIN)_|^max[A-Z]|_LIMIT|TIMEOUT|PATIENCE|SILENCE|_LIFE")
# By file: constants that only look so. They size work, or repeat a figure that the page has from elsewhere.
NOT_LIMITS = {
    "link/src/calibration/*": "MAX_PACKET_BYTES MAX_ARRIVALS MAX_PACKETS MIN_GROUPS MAX_ROUNDS TIME_LIMIT",
    "calibration/rate.rs": "MAX_TRAIN_BYTES MAX_TRAIN_PACKETS MIN_TRAIN_PACKETS MIN_PACKET_BYTES",
    "calibration/loss.rs": "MIN_PINGS MIN_SPACING",
    "shaper/daemon.rs": "DRAIN_LIMIT",
    "cookie.rs": "MAX_OPTION_BYTES",
    "transport/handshake.rs": "MAX_SESSIONS",
    "quic/server.rs": "MAX_STREAMS",
    "arrf/mod.rs": "MIN_UDP_SIZE",
    "sl_dnssec/requester.rs": "REFUSAL_LIFE",
    "zone/src/*": "MAX_THREADS MAX_SCALE MAX_ATTRIBUTE_BYTES",
    "zone/src/*/*": "MAX_CHUNK_NODES MAX_BUFFER_BYTES",
    "keyfile.rs": "MAX_ZONE_TEXT_BYTES",
    "kubernetes/deployment.py": "_LOGS_LIMIT_S",
    "testbed/*": "SETTLE_LIMIT_S MAX_LINE_BYTES",
    "rdata/check.rs": "MIN_ZONE_DIGEST_BYTES",
    "rdata/patterns.rs": "MAX_REPEATS",
    "capture/roles.rs": "MAX_OWN_ADDRESSES",
    "primitives.rs": "MAX_SECONDS",
    "front.rs": "MAX_UDP_BYTES",
    "wire/src/*": "MAX_POINTER MAX_NAME_BYTES",
    "sidecar/src/resolver/*": "MAX_COMMAND_BYTES MAX_BIND_ATTEMPTS MAX_WAITING_BATCHES MAX_SERVERS",
    "fuzz/src/*/*": "MAX_EVENTS",
    "pack.go": "maxPointer",
    "sizes/trials.py": "_MAX_ANSWERS _MAX_CASES",
    "experiment/*": "MAX_UDP_PAYLOAD MAX_LEAVES MAX_RATE MAX_CHUNK_BYTES",
    "analysis/*": "_MAX_REASONS MIN_REPETITIONS",
    "staging.py": "_MAX_CLIMB",
    "kubernetes/*": "_REPORT_LIMIT_S _SILENCE",
    "client.py": "_TIMEOUT",
    "cache.py": "MIN_VALIDITY_SECONDS",
}


def links(row, text):
    found = re.findall(rf'\[{text}\]\((\S+) "(.*?)"\)', row[-1])
    return [((PAGE.parent / path).resolve(), title) for path, title in found]


@cache
def constants(path):
    """Their names, and what each is set to."""
    if path.suffix == ".py":
        heads = re.findall(r"^((?:[A-Z_, ]+ = )+)", path.read_text(), re.MULTILINE)
        return dict.fromkeys(re.findall(r"\w+", " ".join(heads)))
    pattern = r"const (\w+): [\w:]+ = (.*?);" if path.suffix == ".rs" else r"(?m)^(?:const |\t)(\w+) += (\d+)"
    return dict(re.findall(pattern, path.read_text()))


def value_of(name, path):
    if path.suffix == ".py":
        return getattr(import_module(".".join(path.relative_to(PACKAGE).with_suffix("").parts)), name)
    if name not in constants(path):
        [path] = [source for source in SOURCES if source.suffix == ".rs" and name in constants(source)]
    expression = constants(path)[name]
    for pattern, python in RUST.items():
        expression = re.sub(pattern, python, expression)
    return eval(re.sub(r"\b[A-Z]\w+", lambda other: f"({value_of(other[0], path)})", expression))


def figures_in_code(part, path):
    if part.isidentifier():
        return [value_of(part, path) / {"_US": 10**6, "_MS": 10**3}.get(part[-3:], 1)]
    assert re.search(rf"{re.escape(part)}(?![\d_])", path.read_text()), f"{path} has no {part}"
    number = r"\d[\d_]*(?:\.\d+)?"
    return [eval(each, {"MIB": 2**20}) for each in re.findall(rf"{number}(?:\*\*\d+| - 1| \* MIB)*", part)]


def figures_on_page(cell):
    found = re.findall(r"(\d[\d,]*(?:\.\d+)?) ?(KiB|MiB|GiB|hours|%|)", cell)
    return [json.loads(digits.replace(",", "")) * UNITS[unit] for digits, unit in found]


def test_each_row_has_the_figures_of_the_code():
    rows = [row for row in ROWS if len(row) == 4 and row[0] != "What"]
    wrong = {}
    for row in rows:
        parts = [(part, path) for path, title in links(row, "code") for part in title.split("; ")]
        if (real := [figure for part in parts for figure in figures_in_code(*part)]) != figures_on_page(
            row[1]
        ):
            wrong[row[0]] = real
    assert len(rows) > 100 and wrong == {}


def test_each_refusal_names_a_test_that_exists():
    refusals = PAGE.read_text().partition("## Bounds that refuse nothing")[0]
    for row in ROWS:
        if len(row) == 4 and row[0] != "What" and " | ".join(row) in refusals:
            assert links(row, "test"), row[0]
        for path, name in links(row, "test"):
            assert re.search(rf"(def|fn|func) {name}\(", path.read_text()), f"{path} has no {name}"


def test_each_limit_of_the_code_is_on_the_page():
    listed = {
        (path, name) for row in ROWS for path, title in links(row, "code") for name in title.split("; ")
    }
    missing = [
        f"{path.relative_to(ROOT)}: {name}"
        for path in SOURCES
        for name in constants(path)
        if (LOOKS_LIKE_A_LIMIT.search(name) or path.name == "limits.rs") and (path, name) not in listed
        if not any(path.match(file) and name in names.split() for file, names in NOT_LIMITS.items())
    ]
    assert not missing, "\n".join(["Give each a row in docs/limits.md, or name it in NOT_LIMITS:", *missing])


RANGES = {
    name: (row[1].replace(",", ""), row[2].replace(",", ""))
    for row in ROWS
    if len(row) == 3
    for name in re.findall(r"`(.*?)`", row[0])
}


def just_outside(low, high):
    if high[-1].isalpha():
        return f"{parse_duration_us(low) - 1}us", f"{parse_duration_us(high) + 1}us"
    return str(float(low) / 2 if "." in low else int(low or 0) - 1), str(int(high) + 1)


def test_each_setting_has_its_range_and_is_refused_outside_it():
    seen = set()
    for kind in KINDS:
        for key, setting in describe_settings(KINDS[kind]).items():
            if setting.minimum is None:
                continue
            listed = f"{kind}:{key}" if f"{kind}:{key}" in RANGES else re.sub(r"^links\.\w+", "link", key)
            seen.add(listed)
            assert RANGES.get(listed) == (setting.minimum, setting.maximum), key
            for value in just_outside(*RANGES[listed]):
                with pytest.raises(InputError, match=rf"{key} is {value}; use \S+ to "):
                    parse_experiment(json.dumps({"kind": kind, "settings": {key: value}}), PAGE)
    assert seen == {name for name in RANGES if " " not in name}


def is_refused(program, command, option, value):
    if program == "pqlab":
        parameters = getattr(import_module(f"pqlab.cli.{command}"), command).params
        try:
            next(each for each in parameters if option in each.opts).type.convert(value, None, None)
        except click.BadParameter:
            return True
        return False
    # A sidecar checks its settings only when it starts, and then finds its port taken.
    with socket.create_server(("127.0.0.1", 0)) as taken:
        place = "{}:{}".format(*taken.getsockname())
        rest = {
            "server-sidecar": [f"--listen={place}", "--backend=127.0.0.1:53", "--delivery=atr"],
            "resolver-sidecar": [f"--listen={place}", "--server=127.0.0.1:53"],
        }.get(command, ["--help"])
        done = subprocess.run([PQDNS, command, f"{option}={value}", *rest], capture_output=True, check=False)
    return done.returncode == 2


@pytest.mark.parametrize("name", [name for name in RANGES if " " in name])
def test_each_option_takes_its_range_and_no_more(name):
    low, high = RANGES[name]
    values = [low or high, high, *just_outside(low, high)]
    assert [is_refused(*name.split(), value) for value in values] == [False, False, True, True]
