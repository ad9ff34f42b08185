"""The list from which docs/reference/limits.md is made is complete, and every range is refused just outside."""

import json
import re
import socket
import subprocess
from importlib import import_module
from pathlib import Path

import click
import pytest
from scripts.reference.limits import listed
from scripts.reference.source import SOURCES, constants, figures

from pqlab.experiment.describe import describe_settings
from pqlab.kinds.registry import KINDS, parse_experiment
from pqlab.parsing.quantities import parse_duration_us
from pqlab.system.errors import InputError
from support.programs import PQDNS, ROOT

LIMITS = [(section, limit) for section, limits in listed().sections.items() for limit in limits]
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


def test_a_figure_is_read_from_its_one_place_in_the_code(tmp_path):
    path = tmp_path / "limits.rs"
    path.write_text(
        "const A_MS: u64 = 2 * B_;\nconst B_: u64 = 1_500;\nrange(1..=1 << 4) range(2..=3)\n  last"
    )
    assert figures(path, "A_MS") == [3]
    assert figures(path, "range(#..=#) range") == [1, 16]
    assert figures(path, "const B_…=#) last") == [3]
    assert figures(path, "A_MS: u64 = #~ const B_") == [2 * 1500]
    for place in ("MAX_MISSING", "range(#", "nowhere #"):
        with pytest.raises(LookupError):
            figures(path, place)


def test_no_limit_is_written_as_a_figure():
    assert [limit.what for _, limit in LIMITS if re.search(r"\d", limit.limit)] == []


def test_each_refusal_names_a_test_that_exists():
    for section, limit in LIMITS:
        assert limit.tests or section == "Bounds that refuse nothing", limit.what
        for path, name in (test.split("::") for test in limit.tests):
            assert re.search(rf"(def|fn|func) {name}\(", (ROOT / path).read_text()), f"{path} has no {name}"


def test_each_limit_of_the_code_is_listed():
    known = {(ROOT / limit.file, place) for _, limit in LIMITS for place in limit.places}
    missing = [
        f"{path.relative_to(ROOT)}: {name}"
        for path in SOURCES
        for name in constants(path)
        if (LOOKS_LIKE_A_LIMIT.search(name) or path.name == "limits.rs") and (path, name) not in known
        if not any(path.match(file) and name in names.split() for file, names in NOT_LIMITS.items())
    ]
    assert not missing, "\n".join(["Add each to scripts/reference/limits.yaml, or to NOT_LIMITS:", *missing])


def just_outside(low, high):
    if high[-1].isalpha():
        return f"{parse_duration_us(low) - 1}us", f"{parse_duration_us(high) + 1}us"
    return str(float(low) / 2 if "." in low else int(low or 0) - 1), str(int(high) + 1)


@pytest.mark.parametrize("kind", KINDS)
def test_each_setting_is_refused_outside_its_range(kind):
    ranged = {key: each for key, each in describe_settings(KINDS[kind]).items() if each.minimum is not None}
    assert ranged
    for key, setting in ranged.items():
        for value in just_outside(setting.minimum, setting.maximum):
            with pytest.raises(InputError, match=rf"{key} is {value}; use \S+ to "):
                parse_experiment(json.dumps({"kind": kind, "settings": {key: value}}), Path("a.yaml"))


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


@pytest.mark.parametrize("listed_range", listed().options, ids=lambda each: each.option)
def test_each_option_takes_its_range_and_no_more(listed_range):
    low, high = ["", *(f"{end:.15g}" for end in listed_range.ends())][-2:]
    values = [low or high, high, *just_outside(low, high)]
    assert [is_refused(*listed_range.option.split(), value) for value in values] == [False, False, True, True]
