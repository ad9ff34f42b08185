import fcntl
import os
from pathlib import Path

import pytest

from support.cluster import new_namespace


@pytest.fixture(scope="session")
def cluster():
    if not os.getenv("PQLAB_TEST_CLUSTER"):
        pytest.skip("needs a cluster; scripts/test-kubernetes.sh starts one")


@pytest.fixture(autouse=True)
def turn(request):
    """Tests run side by side, but none beside one that makes the whole cluster seem to have Chaos Mesh."""
    if not os.getenv("PQLAB_TEST_CLUSTER"):
        yield
        return
    with Path(os.environ["KUBECONFIG"]).open() as shared:
        fcntl.flock(shared, fcntl.LOCK_EX if "chaos_type" in request.fixturenames else fcntl.LOCK_SH)
        yield


@pytest.fixture
def namespace(cluster):
    with new_namespace() as made:
        yield made


@pytest.fixture
def restricted_namespace(cluster):
    with new_namespace(**{"pod-security.kubernetes.io/enforce": "restricted"}) as made:
        yield made
