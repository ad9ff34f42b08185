"""The backend's options. They describe a cluster, not an experiment, so they come from the environment."""

import os
from dataclasses import dataclass
from pathlib import Path

import yaml

from pqlab.system.errors import InputError
from pqlab.system.shipped import shipped

SHAPERS = ("auto", "builtin", "chaos-mesh", "none")
_PREFIX = "PQLAB_KUBERNETES_"
# Any other value would reach the pods beneath the trial's, and change the experiment unrecorded.
_SITE_KEYS = (
    "images",
    "resources",
    "nodeSelector",
    "tolerations",
    "priorityClassName",
    "labels",
    "podAnnotations",
    "podSecurity",
    "networkPolicy",
    "metrics",
)
_MAX_VALUES_BYTES = 1 << 20
_MAX_PATIENCE_S = 3000


@dataclass(frozen=True)
class Options:
    context: str | None
    namespace: str | None
    chart: Path
    # The text of a values file, read once so that every trial of a run gets the same.
    values: str
    restricted: bool
    metrics: bool
    shaper: str
    # Only one process at a time has a given owner, so whatever another left under that name is an orphan.
    owner: str | None
    # For a node to take a pod, for a registry that failed to give an image, and for Chaos Mesh to inject.
    patience_s: int


def _variable(name: str) -> str | None:
    return os.getenv(_PREFIX + name) or None


def read_options() -> Options:
    shaper = _variable("SHAPER") or "auto"
    if shaper not in SHAPERS:
        raise InputError(f"{_PREFIX}SHAPER is {shaper}; use one of: {', '.join(SHAPERS)}")
    patience = _variable("PATIENCE") or "120"
    if not patience.isdecimal() or not 1 <= int(patience) <= _MAX_PATIENCE_S:
        raise InputError(f"{_PREFIX}PATIENCE is {patience}; use seconds, from 1 to {_MAX_PATIENCE_S}")
    chart = Path(_variable("CHART") or shipped("charts") / "testbed").resolve()
    if not chart.exists():
        raise InputError(f"there is no chart at {chart}; set {_PREFIX}CHART to a copy of charts/testbed")
    file = _variable("VALUES")
    values, parsed = _read_values(Path(file)) if file else ("", {})
    restricted, metrics = parsed.get("podSecurity") == "restricted", parsed.get("metrics")
    if restricted and shaper == "builtin":
        cause = "the built-in shaper needs NET_ADMIN and NET_RAW, which podSecurity: restricted gives up"
        raise InputError(f"{file}: {cause}; set {_PREFIX}SHAPER to auto")
    return Options(
        context=_variable("CONTEXT"),
        namespace=_variable("NAMESPACE"),
        chart=chart,
        values=values,
        restricted=restricted,
        metrics=isinstance(metrics, dict) and metrics.get("enabled") is True,
        shaper=shaper,
        owner=_variable("OWNER"),
        patience_s=int(patience),
    )


def _read_values(path: Path) -> tuple[str, dict[str, object]]:
    try:
        with path.open() as file:
            text = file.read(_MAX_VALUES_BYTES + 1)
        if len(text) > _MAX_VALUES_BYTES:
            raise ValueError(f"the file is larger than {_MAX_VALUES_BYTES:,} bytes")
        values = yaml.safe_load(text) or {}
    except (OSError, ValueError, RecursionError, yaml.YAMLError) as error:
        raise InputError(f"{_PREFIX}VALUES: {path}: {error}") from error
    if not isinstance(values, dict):
        raise InputError(f"{_PREFIX}VALUES: {path}: write a mapping of the testbed chart's values")
    if others := [str(key) for key in values if key not in _SITE_KEYS]:
        cause = f"{others[0][:80]} does not describe a cluster; use only: {', '.join(_SITE_KEYS)}"
        raise InputError(f"{_PREFIX}VALUES: {path}: {cause}")
    return text, values
