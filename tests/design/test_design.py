"""What docs/architecture.md says of the code, and the facts that must stand in more than one file."""

import ast
import json
import re
import tomllib

import yaml

from pqlab.catalogue import load_catalogue
from pqlab.results import charts
from support.programs import ROOT, pqdns

PACKAGE = ROOT / "services/pqlab/src/pqlab"
# Lowest first. A module imports only from its own package and from earlier lines.
LAYERS = """
    __init__ errors tasks private shipped kind_registry
    files programs presets
    pqdns installed
    catalogue servers resolvers
    checks
    experiment
    measure zones
    backends
    results
    runner
    kinds
    store reproduce
    service
    client
    cli
"""
LAYER_OF = {name: number for number, line in enumerate(LAYERS.splitlines()) for name in line.split()}


def imports(file):
    for node in ast.walk(ast.parse(file.read_text())):
        if isinstance(node, ast.Import | ast.ImportFrom):
            for each in node.names:
                parts = f"{getattr(node, 'module', '')}.{each.name}".strip(".").split(".")
                if parts[0] == "pqlab":
                    yield parts[1]


def test_imports_run_one_way():
    pairs = {
        (file.relative_to(PACKAGE).parts[0].removesuffix(".py"), imported)
        for file in PACKAGE.rglob("*.py")
        for imported in imports(file)
    }
    upward = {(own, other) for own, other in pairs if own != other and LAYER_OF[other] >= LAYER_OF[own]}
    # For a type alone.
    assert upward == {("kind_registry", "kinds")}


def test_there_is_one_version():
    version = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["version"]
    assert pqdns("--version").stdout.split()[1] == version
    for name in ("pqlab", "testbed"):
        chart = yaml.safe_load((ROOT / "charts" / name / "Chart.yaml").read_text())
        assert chart["version"] == chart["appVersion"] == version


def test_the_dashboard_draws_in_the_colours_and_strokes_of_the_exports():
    source = (ROOT / "dashboard/src/charts/look.ts").read_text()

    def texts(name):
        [value] = re.findall(rf"const {name}\b[^=]*= ([^;]*);", source)
        return [word or json.loads(quoted) for word, quoted in re.findall(r'(\w+):|("(?:\\.|[^"])*")', value)]

    assert texts("COLOURS") == [text for pair in charts._COLOURS.items() for text in pair]
    assert texts("OTHER_COLOUR") == [charts._OTHER_COLOUR]
    assert (texts("HATCHES"), texts("DASHES")) == (charts.HATCHES, charts._DASHES)


def test_no_two_deliveries_are_drawn_alike():
    for patterns in (charts.HATCHES, charts._DASHES):
        assert len(set(patterns)) == len(patterns) >= len(load_catalogue().deliveries)
