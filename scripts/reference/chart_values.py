"""The Helm charts' values: their meaning from values.schema.json, and their defaults from values.yaml."""

import json

import yaml

from .schema import Schema
from .source import ROOT


def _table(chart: str) -> str:
    folder = ROOT / "charts" / chart
    schema = json.loads((folder / "values.schema.json").read_text())
    # Helm passes it to every chart.
    del schema["properties"]["global"]
    return Schema(schema).table(yaml.safe_load((folder / "values.yaml").read_text()))


def facts() -> dict[str, object]:
    return {"platform": _table("pqlab"), "testbed": _table("testbed")}
