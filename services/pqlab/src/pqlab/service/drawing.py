"""Draws in a process of its own: vl-convert holds Python's lock while it draws, which would stop the whole service."""

import subprocess
import sys
import threading
from collections.abc import Sequence

_DRAWING = threading.Lock()


def drawn(module: str, arguments: Sequence[str], description: str) -> bytes:
    """What the module writes when it is run as a program, and reads that."""
    command = [sys.executable, "-P", "-m", module, *arguments]
    with _DRAWING:
        return subprocess.run(command, input=description.encode(), stdout=subprocess.PIPE, check=True).stdout
