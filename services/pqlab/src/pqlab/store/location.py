"""Where the store is."""

import os
from pathlib import Path


def default_data_folder() -> Path:
    base = Path(os.getenv("XDG_DATA_HOME") or Path.home() / ".local/share")
    return Path(os.getenv("PQLAB_DATA") or base / "pqlab").absolute()
