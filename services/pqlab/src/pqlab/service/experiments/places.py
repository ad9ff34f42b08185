"""Finds where in the YAML to mark a problem that was found after loading it, such as one in an upload."""

from collections.abc import Iterator

from pqlab.experiment.load import MAX_FILE_BYTES
from pqlab.parsing.document import Node, parse_document
from pqlab.parsing.mistakes import Place
from pqlab.parsing.text import plain_spaces
from pqlab.service.experiments.schemas import PlacedProblem
from pqlab.service.refusals import Problem
from pqlab.system.errors import InputError


def placed(problem: Problem, text: str) -> PlacedProblem:
    if isinstance(problem, PlacedProblem):
        return problem
    place = Place(problem.line) if problem.line and not problem.file else _find(problem, text)
    return PlacedProblem(**problem.model_dump(), place=place)


def _find(problem: Problem, text: str) -> Place | None:
    if not problem.field or len(text) > MAX_FILE_BYTES:
        return None
    try:
        document = parse_document(plain_spaces(text), "")
    except InputError:
        return None
    nodes = [node for key, node in _keys(document, "") if key.endswith(f".{problem.field}")]
    names = [name for node in nodes for name in node.scalars() if name.value == problem.file]
    return next((node.place for node in names + nodes), None)


def _keys(node: Node, key: str) -> Iterator[tuple[str, Node]]:
    yield key, node
    if isinstance(node.value, dict):
        for name, child in node.value.items():
            yield from _keys(child, f"{key}.{name}")
    elif isinstance(node.value, list):
        for item in node.value:
            yield from _keys(item, key)
