import os
from pathlib import Path

import pytest
from sidecar_bed import name_server, sign


@pytest.fixture(scope="session", autouse=True)
def _fast_open():
    """Only in namespaces of the tests' own."""
    if os.getenv("PQLAB_ISOLATED"):
        Path("/proc/sys/net/ipv4/tcp_fastopen").write_text("3")


@pytest.fixture(scope="module")
def ml_dsa_zone(tmp_path_factory):
    return sign(tmp_path_factory.mktemp("zone"), "ml-dsa-44")


@pytest.fixture(scope="module")
def ml_dsa_server(ml_dsa_zone, tmp_path_factory):
    """The address of CoreDNS, which gives full answers."""
    with name_server("coredns", ml_dsa_zone, tmp_path_factory.mktemp("server"), minimal=False) as address:
        yield address
