import os
import socket
from pathlib import Path

import pytest


def pytest_sessionstart(session):
    # Tests serve zones that name real hosts, and take port 53.
    if "lo" not in (names := [name for _, name in socket.if_nameindex()]) or not os.getenv("PQLAB_ISOLATED"):
        pytest.exit(f"run the tests under scripts/isolated.sh (interfaces here: {names})", 2)


@pytest.fixture(scope="session", autouse=True)
def own_folders(tmp_path_factory):
    """Keeps the tests out of the user's own runs and zones."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PQLAB_ZONE_CACHE", str(tmp_path_factory.mktemp("zones")))
        patch.setenv("PQLAB_DATA", str(tmp_path_factory.mktemp("data")))
        # Charts add a second to a small run. The tests that are about them ask for them.
        patch.setenv("PQLAB_CHARTS", "0")
        yield


@pytest.fixture(scope="session")
def fast_open():
    """Lets servers in the tests' own network namespace take TCP Fast Open."""
    Path("/proc/sys/net/ipv4/tcp_fastopen").write_text("3")


@pytest.fixture(scope="session")
def outside_data():
    """The folder of real zones and vectors that belong to others, and so are not in the repository."""
    folder = os.getenv("PQLAB_TEST_DATA")
    if not folder:
        pytest.skip("PQLAB_TEST_DATA is not set")
    return Path(folder)
