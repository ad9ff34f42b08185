"""Finds the ready experiments. `chosen` is the folder of --presets."""

from pathlib import Path

from pqlab.system.shipped import shipped


def _folder(chosen: Path | None) -> Path:
    return chosen or shipped("experiments")


def papers_folder(chosen: Path | None) -> Path:
    return _folder(chosen) / "papers"


def preset_files(chosen: Path | None) -> dict[str, Path]:
    """By name, with the one to start from first."""
    files = sorted(_folder(chosen).glob("*.yaml"), key=lambda path: (path.stem != "first-look", path))
    return {file.stem: file for file in files}
