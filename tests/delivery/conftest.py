import pytest
from sidecar_bed import name_server, sign


@pytest.fixture(autouse=True)
def _for_every_delivery(fast_open):
    pass


@pytest.fixture(scope="module")
def ml_dsa_zone(tmp_path_factory):
    return sign(tmp_path_factory.mktemp("zone"), "ml-dsa-44")


@pytest.fixture(scope="module")
def ml_dsa_server(ml_dsa_zone, tmp_path_factory):
    """The address of CoreDNS, which gives full answers."""
    with name_server("coredns", ml_dsa_zone, tmp_path_factory.mktemp("server"), minimal=False) as address:
        yield address
