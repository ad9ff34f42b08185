import os
import socket
from pathlib import Path

import pytest


def pytest_sessionstart(session):
    # Tests serve zones that name real hosts, and take port 53.
    if "lo" not in (names := [name for _, name in socket.if_nameindex()]) or not os.getenv("PQLAB_ISOLATED"):
        pytest.exit(f"run the tests under scripts/isolated.sh (interfaces here: {names})", 2)


@pytest.fixture(scope="session")
def outside_data():
    """The folder of real zones and vectors that belong to others, and so are not in the repository."""
    folder = os.getenv("PQLAB_TEST_DATA")
    if not folder:
        pytest.skip("PQLAB_TEST_DATA is not set")
    return Path(folder)
