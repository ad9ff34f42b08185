"""What programs may rely on, as lines of text, so that what a later version lacks is a difference of sets."""

import inspect
import re

import click
import yaml

from pqlab import client
from pqlab.cli import pqlab
from pqlab.experiment.describe import describe_settings
from pqlab.kinds.registry import KINDS
from pqlab.runner.rows import QUERY_COLUMNS, trial_columns
from pqlab.service.app import openapi_schema
from support.programs import ROOT, pqdns


def commands():
    for name, command in pqlab.commands.items():
        yield f"pqlab {name}"
        for option in command.params:
            if isinstance(option, click.Option):
                ways = [*option.opts, *option.secondary_opts, *filter(None, [option.envvar])]
                yield from (f"pqlab {name} {way}" for way in ways)
    for name in set(re.findall(r"^  ([a-z][\w-]+)", pqdns("--help").stdout, re.MULTILINE)) - {"help"}:
        options = re.findall(r"^ +(?:-\w, )?(--[\w-]+)", pqdns(name, "--help").stdout, re.MULTILINE)
        yield from (f"pqdns {name} {option}" for option in options)


def experiments():
    yield from (f"queries.csv {column}" for column in QUERY_COLUMNS)
    for kind in KINDS:
        yield from (f"{kind} trials.csv {column}" for column in trial_columns([], kind))
        for key, setting in describe_settings(KINDS[kind]).items():
            yield f"{kind} {key} default={setting.default}"
            # Levels and links have the choices of the setting that they override.
            if not key.startswith(("zones.", "links.")):
                yield from (f"{kind} {key} {choice}" for choice in setting.choices or [])


def api():
    schema = openapi_schema()
    for path, operations in schema["paths"].items():
        for method, operation in operations.items():
            yield f"{method} {path}"
            yield from (f"{method} {path} {each['name']}" for each in operation.get("parameters", []))
    for name, model in schema["components"]["schemas"].items():
        yield from (f"{name} {value}" for value in model.get("enum", []))
        for key, field in model.get("properties", {}).items():
            yield f"{name} {key} {field.get('type', '')}".strip()


def python():
    functions = dict(inspect.getmembers(client.Client, inspect.isfunction))
    for name, function in (functions | {"connect": client.connect, "open_data": client.open_data}).items():
        if not name.startswith("_"):
            yield from (
                f"{name} {at} {each}" for at, each in enumerate(inspect.signature(function).parameters)
            )


def charts():
    def keys(tree, prefix):
        for key, value in tree.items():
            yield prefix + key
            yield from keys(value, f"{prefix}{key}.") if isinstance(value, dict) else []

    for name in ("pqlab", "testbed"):
        yield from keys(yaml.safe_load((ROOT / "charts" / name / "values.yaml").read_text()), f"{name} ")


PARTS = {part.__name__: part for part in (commands, experiments, api, python, charts)}
