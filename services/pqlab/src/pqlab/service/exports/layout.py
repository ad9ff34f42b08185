"""Where a bundle keeps an experiment's files, so that `pqlab run experiment.yaml` finds them once it is unzipped."""

import posixpath
from collections.abc import Collection, Mapping
from typing import Any

import yaml

from pqlab.experiment.describe import describe_settings
from pqlab.kinds.registry import kind_of
from pqlab.parsing.document import Node, parse_document
from pqlab.service.experiments.staging import places_below
from pqlab.system.errors import InputError

MANIFEST, EXPERIMENT, TRIALS = "manifest.json", "experiment.yaml", "trials"


def _stays(name: str) -> bool:
    """Whether the name leads to a place inside the bundle that is free."""
    top = posixpath.normpath(name).split("/")[0]
    leaves = name.startswith(("/", "~")) or ".." in name.split("/")
    return not leaves and top not in (".", MANIFEST, EXPERIMENT, TRIALS)


def places_of(names: Collection[str]) -> dict[str, str]:
    """Under their own names if all allow it. Else all move together, which keeps each `$INCLUDE` right."""
    if all(map(_stays, names)):
        return {name: posixpath.normpath(name) for name in names}
    return {name: f"files/{place}" for name, place in places_below(names).items()}


def runnable_text(text: str, kind_id: str, places: Mapping[str, str]) -> str:
    """The experiment, with each file setting naming its file's place."""
    if all(map(_stays, places)):
        return text
    settings = tuple(
        f".{key}" for key, each in describe_settings(kind_of(kind_id)).items() if each.kind == "file"
    )

    def moved(node: Node, path: str) -> Any:
        if isinstance(node.value, dict):
            return {key: moved(child, f"{path}.{key}") for key, child in node.value.items()}
        if isinstance(node.value, list):
            return [moved(child, path) for child in node.value]
        return places.get(node.value, node.value) if node.value and path.endswith(settings) else node.value

    try:
        return yaml.safe_dump(moved(parse_document(text, ""), ""), sort_keys=False, allow_unicode=True)
    except InputError:
        # An imported run's text may be anything.
        return text
