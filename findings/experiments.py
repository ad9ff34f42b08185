"""The experiments behind the findings: ready ones, and variations of `internet-mix`."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml

ROOT = Path(__file__).parents[1]
Tree = dict[str, Any]
Variations = dict[str, tuple[Tree, tuple[str, ...]]]

WITH_TCP = ("falcon-512", "tcp-fallback-reuse", "tcp-reuse", "tcp-fast-open", "sl-dnssec")
# The approaches that the findings call better or worse than another.
CONTENDERS = (*WITH_TCP, "quic", "qbf-1rtt", "parity")
TODAY, UNCHANGED = "ecdsa-p256", "unchanged"
_SLOWER = {"workload.queries_per_second": 25}
# Each changes one thing, for the approaches on which it bears.
VARIATIONS: Variations = {
    "25 queries a second": (_SLOWER, CONTENDERS),
    "50% missing": ({"workload.missing": "50%"}, CONTENDERS),
    "BIND's timers": ({"transport.timers": "bind"}, CONTENDERS),
    "CUBIC": ({"tcp.congestion_control": "cubic"}, WITH_TCP),
    "BBR": ({"tcp.congestion_control": "bbr"}, WITH_TCP),
    "all connections kept": (
        {"transport.kept_connections": 100},
        ("tcp-fallback-reuse", "tcp-reuse", "quic"),
    ),
}
# What the variations are set against: no change, and today's algorithm under each change that bears on all.
BASELINES: Variations = {UNCHANGED: ({}, (TODAY, *CONTENDERS))} | {
    variation: (change, (TODAY,)) for variation, (change, names) in VARIATIONS.items() if names == CONTENDERS
}
# Stock resolvers fetch a zone's keys only if it also has a classical signature.
BESIDE_STOCK: dict[str, Tree] = {
    "Unbound": {"resolver": "unbound"},
    "tcp-fallback-reuse": {"delivery": "tcp-fallback-reuse"},
    "BIND": {"resolver": "bind"},
    "tcp-fallback": {"transport.timers": "bind"},
}


def _ready(name: str) -> Tree:
    tree: Tree = yaml.safe_load((ROOT / f"experiments/{name}.yaml").read_text())
    return tree


def _mix(**workload: object) -> Tree:
    """To vary. It has three repetitions, since a `precision` would take hours more."""
    mix = _ready("internet-mix")
    del mix["precision"]
    mix["settings"]["workload"] |= workload
    mix["settings"]["measurement"] = {"tolerance": "4ms"}
    return mix


def _cpu() -> Tree:
    """Trials that measure CPU run alone, so time runs five times as fast in these."""
    mix = _mix(queries_per_second=500, warm_up="3s", duration="3s")
    mix["settings"] |= {
        "ttl": {"hosts": "2s", "leaf_keys": "12s"},
        "measurement": {"cpu": True, "tolerance": "20ms"},
    }
    # Two cores cannot carry large keys at this rate. Their CPU is measured in `mix`.
    approaches = mix["cases"]["approach"]
    mix["cases"]["approach"] = {name: case for name, case in approaches.items() if "key_delivery" not in case}
    return mix


def _varied(variations: Variations, more_cases: Tree) -> Tree:
    mix = _mix(warm_up="10s", duration="30s")
    approaches = mix["cases"]["approach"]
    cases = {
        f"{variation}: {name}": approaches[name] | change
        for variation, (change, names) in variations.items()
        for name in names
    }
    return mix | {"cases": {"case": cases | more_cases}}


def _variations() -> Tree:
    hybrid = {"hybrid": TODAY} | _SLOWER
    return _varied(VARIATIONS, {f"hybrid: {name}": hybrid | case for name, case in BESIDE_STOCK.items()})


@dataclass(frozen=True)
class Experiment:
    tree: Callable[[], Tree]
    # As many as two cores take.
    jobs: int


EXPERIMENTS = {
    "mix": Experiment(lambda: _ready("internet-mix"), 16),
    "cpu": Experiment(_cpu, 18),
    "variations": Experiment(_variations, 18),
    "baselines": Experiment(lambda: _varied(BASELINES, {}), 18),
    "loss": Experiment(lambda: _ready("parity"), 12),
    "denials": Experiment(lambda: _ready("denials"), 15),
    "ttls": Experiment(lambda: _ready("longer-ttls"), 10),
}
