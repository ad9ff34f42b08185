"""Joins what several hosts and links recorded into a trial's one set of files."""

import json
from collections.abc import Mapping
from pathlib import Path

from pqlab.system.files import replace_text


def parts_of(file: Path, count: int) -> list[Path]:
    """Where so many writers keep their own. One alone writes the file itself."""
    return [file] if count == 1 else [file.with_name(f"{number}-{file.name}") for number in range(count)]


def join_lines(file: Path, count: int) -> None:
    """Lines that have an `index` were dealt to the writers in turn."""
    if count == 1:
        return
    with file.open("w") as joined:
        for turn, part in enumerate(parts_of(file, count)):
            with part.open() as lines:
                for record in map(json.loads, lines):
                    if "index" in record:
                        record["index"] = record["index"] * count + turn
                    joined.write(json.dumps(record, separators=(",", ":")) + "\n")
            part.unlink()


def label_links(packets: Path, labels: Mapping[str, str]) -> None:
    """The link's name is the packet log's first column."""
    if any(name != label for name, label in labels.items()):
        with packets.open() as lines:
            rows = (line.partition(",") for line in lines)
            replace_text(packets, (f"{labels.get(name, name)},{rest}" for name, _, rest in rows))
