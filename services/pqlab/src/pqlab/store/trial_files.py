"""What is kept of a trial's folder, besides its samples."""

import re
from pathlib import Path

TRACES = "traces.jsonl"
PCAP = "packets.pcap"
KEPT = re.compile(r"traces\.jsonl|packets\.pcap|logs/[A-Za-z0-9][A-Za-z0-9._-]{0,100}\.log")


def kept_files(folder: Path) -> dict[str, Path]:
    found = {str(path.relative_to(folder)): path for path in [*folder.glob("*"), *folder.glob("logs/*")]}
    return {name: path for name, path in sorted(found.items()) if KEPT.fullmatch(name)}
