"""Facts that must stand in more than one file."""

import json
import re
import tomllib

import yaml

from pqlab.analysis import charts
from pqlab.pqdns.catalogue import load_catalogue
from support.programs import ROOT, pqdns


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
