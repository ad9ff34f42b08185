"""Facts that must stand in more than one file."""

import re
import tomllib

import yaml

from pqlab.measure import survival
from support.programs import ROOT, pqdns


def test_there_is_one_version():
    version = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["version"]
    assert pqdns("--version").stdout.split()[1] == version
    for name in ("pqlab", "testbed"):
        chart = yaml.safe_load((ROOT / "charts" / name / "Chart.yaml").read_text())
        assert chart["version"] == chart["appVersion"] == version


def test_the_sidecar_words_its_failures_as_pqlab_reads_them():
    source = "".join(path.read_text() for path in (ROOT / "services/pqdns/sidecar/src").rglob("*.rs"))
    for failure in (survival._STOPPED, survival._FAILED_OVER):
        assert f'"{failure}"' in source


def test_the_services_image_has_the_kubectl_of_the_scripts():
    [version] = re.findall(r"^kubernetes_version=(.+)", (ROOT / "scripts/env.sh").read_text(), re.MULTILINE)
    assert f"/kubectl:v{version}\n" in (ROOT / "images/service/Dockerfile").read_text()
