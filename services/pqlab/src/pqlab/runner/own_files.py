"""Tells the files that a run writes in its folder from the user's, which may have the same names."""

import csv
import json
import math
import mmap
from pathlib import Path
from typing import Any

from pqlab.analysis.handout.content import HANDOUT_MARK, HandoutFormat
from pqlab.analysis.report_files import CELLS_PER_PAGE, CHART_MARK, MAX_PAGES, chart_files
from pqlab.experiment.model import Experiment
from pqlab.kinds.registry import KINDS, kind_of

RUN, TRIALS, QUERIES, TRIAL_FOLDERS = "run.json", "trials.csv", "queries.csv", "trials"
_QUERY_CHARTS = ["latency", "bytes"]
_HANDOUTS = [form.file_name for form in HandoutFormat]
_START_BYTES = 2**16


def start_of(path: Path) -> str:
    """Empty for anything but a plain file that can be read."""
    try:
        if path.is_symlink() or not path.is_file():
            return ""
        with path.open("rb") as file:
            return file.read(_START_BYTES).decode(errors="replace")
    except OSError:
        return ""


def _headings(path: Path) -> set[str]:
    return set(next(csv.reader(start_of(path).splitlines()), []))


def _pages(chart_ids: list[str], count: int = MAX_PAGES) -> list[list[str]]:
    """The files of each page."""
    return [chart_files(id_, page) for id_ in chart_ids for page in range(1, min(count, MAX_PAGES) + 1)]


def _own_charts(folder: Path, page: list[str]) -> list[str]:
    """Those of 0.1.0 have no mark, and are known by coming from Matplotlib in both formats."""
    starts = {name: start_of(folder / name) for name in page}
    marked = [name for name, start in starts.items() if CHART_MARK in start]
    return page if not marked and all("Matplotlib" in start for start in starts.values()) else marked


def _is_own_handout(path: Path) -> bool:
    """A PDF has its metadata at the end."""
    if not start_of(path):
        return False
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
        return content.find(HANDOUT_MARK.encode()) >= 0


def names_of_run(experiment: Experiment, *, charts: bool) -> list[str]:
    """All that a run may write."""
    kind = kind_of(experiment.kind)
    report = kind.report([])
    names = [RUN, TRIALS, TRIAL_FOLDERS, *(f"{table.id}.csv" for table in report.tables)]
    pages = _pages([chart.id for chart in report.charts])
    if kind.has_handout:
        names += _HANDOUTS
    if kind.sampled:
        names.append(QUERIES)
        pages += _pages(_QUERY_CHARTS, math.ceil(len(experiment.cells) / CELLS_PER_PAGE))
    return names + [name for page in pages for name in page] if charts else names


def recorded_run(folder: Path) -> dict[str, Any] | None:
    """The content of run.json, if pqlab wrote it."""
    try:
        run = json.loads((folder / RUN).read_bytes()) if start_of(folder / RUN) else None
    except (ValueError, RecursionError):
        return None
    is_ours = isinstance(run, dict) and run.keys() >= {"format", "kind", "repetitions", "experiment"}
    return run if is_ours else None


def files_of_run(folder: Path) -> list[Path]:
    """What an earlier run wrote, known by name and content. The files that vouch for the others come last."""
    run, headings = recorded_run(folder), _headings(folder / TRIALS)
    has_trials = headings >= {"trial", "repetition", "status", "reason"}
    kinds = [
        kind
        for kind in map(kind_of, KINDS)
        if (run and run["kind"] == kind.id) or (has_trials and not headings.isdisjoint(kind.readings))
    ]
    names, drawn = [], []
    for kind in kinds:
        report = kind.report([])
        for table in report.tables:
            figures = {column.id for column in table.columns[table.text_columns :]}
            found = _headings(folder / f"{table.id}.csv")
            if found and (found & figures or not figures):
                names.append(f"{table.id}.csv")
        drawn += [chart.id for chart in report.charts]
        if run and kind.sampled:
            drawn += _QUERY_CHARTS
    names += [name for page in _pages(drawn) for name in _own_charts(folder, page)]
    names += [name for name in _HANDOUTS if _is_own_handout(folder / name)]
    if _headings(folder / QUERIES) >= {"trial", "name", "security", "latency_ms"}:
        names.append(QUERIES)
    if run:
        names += _trial_folders(folder / TRIAL_FOLDERS)
    if has_trials:
        names.append(TRIALS)
    if run:
        names.append(RUN)
    return [folder / name for name in dict.fromkeys(names)]


def _trial_folders(trials: Path) -> list[str]:
    if trials.is_symlink() or not trials.is_dir():
        return []
    entries = list(trials.iterdir())
    numbered = [each for each in entries if each.name.isdecimal() and each.is_dir()]
    return [trials.name] if numbered == entries else [f"{trials.name}/{each.name}" for each in numbered]
