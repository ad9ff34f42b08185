import pytest


@pytest.fixture(scope="package", autouse=True)
def own_folders(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PQLAB_ZONE_CACHE", str(tmp_path_factory.mktemp("zones")))
        patch.setenv("PQLAB_DATA", str(tmp_path_factory.mktemp("data")))
        yield
