"""Figures in the units that a reader would choose."""

from collections.abc import Sequence

from pqlab.analysis.statistics import show_figure

# A unit, its size, and the least amount that is shown in it.
_Units = Sequence[tuple[str, float, float]]
_TIME: _Units = (("days", 86_400, 172_800), ("h", 3600, 7200), ("min", 60, 120), ("s", 1, 1), ("ms", 1e-3, 0))
_STORAGE: _Units = (("GB", 1e9, 1e9), ("MB", 1e6, 1e6), ("kB", 1e3, 0))


def _scaled(value: float, units: _Units, digits: int) -> str:
    name, size, _ = next(unit for unit in units if value >= unit[2])
    return f"{show_figure(float(f'{value / size:.{digits}g}'))} {name}"


def time(seconds: float) -> str:
    """Two digits: every time in an assessment is an estimate."""
    return _scaled(seconds, _TIME, 2)


def storage(size_bytes: float) -> str:
    return _scaled(size_bytes, _STORAGE, 3)


def percent(share: float) -> str:
    """Never 100% for nearly all."""
    return f"{show_figure(100 * share if share == 1 else min(100 * share, 99.9))}%"


def rate(mbit_s: float) -> str:
    return f"{show_figure(mbit_s)} Mbit/s"


def rough(value: float) -> str:
    return show_figure(float(f"{value:.2g}"))
