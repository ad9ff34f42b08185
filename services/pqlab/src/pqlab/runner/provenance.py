"""What a reader needs to judge a run, or to run it again."""

import os
import platform
from collections.abc import Mapping
from importlib.metadata import version
from pathlib import Path
from typing import Any

from pqlab.analysis.stand_ins import StandIns
from pqlab.backends.cpu import describe_cpu
from pqlab.backends.local.preflight import host_sysctls
from pqlab.experiment.describe import flat_settings
from pqlab.experiment.levels import carrier_of, plan_zones
from pqlab.experiment.model import Cell, Experiment
from pqlab.kinds.registry import kind_of
from pqlab.pqdns.catalogue import load_catalogue
from pqlab.programs.program import AnyProgram, Program
from pqlab.programs.registry import shipped_programs
from pqlab.programs.versions import installed_version, program_hash
from pqlab.runner.folder import timestamp
from pqlab.testbed.backend import Backend, Platform
from pqlab.zones.inputs import Inputs

FORMAT = 1


def describe_run(experiment: Experiment, inputs: Inputs, backend: Backend, jobs: int) -> dict[str, Any]:
    kind = kind_of(experiment.kind)
    used = {each.id: each for cell in experiment.cells for each in kind.programs(cell.settings)}
    stand_ins = StandIns.of(flat_settings(cell.settings) for cell in experiment.cells)
    elsewhere = backend.platform
    return {
        "format": FORMAT,
        **experiment.head,
        **({"precision": experiment.precision.model_dump()} if experiment.precision else {}),
        "started": timestamp(),
        "finished": None,
        "backend": backend.name,
        "shaper": backend.shaper if kind.sampled else "none",
        "jobs": jobs,
        "versions": {
            "pqlab": version("pqlab"),
            "python": platform.python_version(),
            **load_catalogue().versions,
            **_testbed_versions(dict(sorted(used.items())), elsewhere),
        },
        "machine": elsewhere.machine if elsewhere else describe_machine(),
        "cluster": elsewhere.cluster if elsewhere else None,
        "sysctls": _sysctls(experiment, elsewhere) if kind.sampled else {},
        "input_sha256": {str(path): digest for path, digest in inputs.sha256.items()},
        "warnings": [*inputs.warnings, *stand_ins.notes, *(elsewhere.warnings if elsewhere else [])],
        "cells": [_describe_cell(cell) for cell in experiment.cells],
    }


def _sysctls(experiment: Experiment, elsewhere: Platform | None) -> dict[str, str]:
    """As they take effect. Each link's route names its congestion control, whatever the host's default is."""
    used = dict.fromkeys(cell.settings.tcp.congestion_control for cell in experiment.cells)
    by_route = {"net.ipv4.tcp_congestion_control": " ".join(used)}
    found = by_route | (elsewhere.sysctls if elsewhere else host_sysctls())
    zones = ((cell.settings, zone) for cell in experiment.cells for zone in plan_zones(cell.settings))
    if any(carrier_of(*each).needs_fast_open for each in zones):
        found["net.ipv4.tcp_fastopen"] += ", but on where a delivery needs it"
    return found


def _testbed_versions(used: Mapping[str, AnyProgram], elsewhere: Platform | None) -> dict[str, str]:
    shipped = {each.id for each in shipped_programs()}
    parts = {
        part: text for part, text in (elsewhere.versions if elsewhere else {}).items() if part not in shipped
    }
    return parts | {id_: _version_of(program, elsewhere) for id_, program in used.items()}


def _version_of(program: AnyProgram, elsewhere: Platform | None) -> str:
    if isinstance(program, Program) and program.origin.is_shipped:
        return elsewhere.versions[program.id] if elsewhere else installed_version(program)
    hashed = program_hash(program, with_executables=not elsewhere)
    digest = elsewhere and elsewhere.images.get(program.image or "")
    return f"{hashed} in {digest}" if digest else hashed


def describe_machine() -> dict[str, Any]:
    cpu = describe_cpu(Path("/proc/cpuinfo").read_text(), platform.machine())
    return cpu | {"cores": len(os.sched_getaffinity(0)), "kernel": platform.release()}


def _describe_cell(cell: Cell) -> dict[str, Any]:
    schemes = kind_of(cell.kind).schemes(cell.settings)
    settings = cell.settings.model_dump(mode="json", by_alias=True, exclude_none=True)
    return {"matrix": cell.labels, "settings": settings, "algorithms": schemes}
