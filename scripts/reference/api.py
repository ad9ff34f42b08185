"""The service's routes from its OpenAPI description, and the Python client's public methods."""

import ast
import inspect
from collections.abc import Iterator

from pqlab import client
from pqlab.service.app import openapi_schema

from .markup import code, prose, table


def _routes() -> dict[str, str]:
    by_tag: dict[str, list[list[str]]] = {}
    for path, operations in openapi_schema()["paths"].items():
        for method, operation in operations.items():
            meaning = prose(
                operation.get("description", "").partition("\n\n")[0] or f"{operation['summary']}."
            )
            query = [each["name"] for each in operation.get("parameters", []) if each["in"] == "query"]
            row = [code(f"{method.upper()} {path}"), meaning, code(*query)]
            by_tag.setdefault(operation["tags"][0], []).append(row)
    return {tag: table(["Route", "What it does", "Query parameters"], rows) for tag, rows in by_tag.items()}


def _calls(body: list[ast.stmt]) -> Iterator[list[str]]:
    for each in body:
        if isinstance(each, ast.FunctionDef) and not each.name.startswith("_"):
            for node in ast.walk(each.args):
                if isinstance(node, ast.arg):
                    node.annotation = None
            arguments = ast.unparse(each.args).removeprefix("self").removeprefix(", ")
            returned = ast.unparse(each.returns or ast.Constant(None)).strip("'")
            shown = "" if returned == "None" else code(returned)
            yield [code(f"{each.name}({arguments})"), shown, prose(ast.get_docstring(each) or "")]


def facts() -> dict[str, object]:
    module = ast.parse(inspect.getsource(client)).body
    [methods] = (each.body for each in module if isinstance(each, ast.ClassDef) and each.name == "Client")
    return {
        "routes": _routes(),
        "functions": table(
            ["Function", "What it opens"], ([call, words] for call, _, words in _calls(module))
        ),
        "errors": prose(client.Client.__doc__ or ""),
        "methods": table(["Method", "Returns", "What it does"], _calls(methods)),
    }
