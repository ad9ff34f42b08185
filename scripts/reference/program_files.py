"""The keys of a program file, from the models that read it."""

from pydantic import BaseModel

from pqlab.programs.program import Program, Proxies

from .schema import Schema

# The reader fills these in.
_NOT_WRITTEN = ("id", "origin")


def _table(model: type[BaseModel]) -> str:
    schema = model.model_json_schema()
    keys = {key: node for key, node in schema["properties"].items() if key not in _NOT_WRITTEN}
    # A class's docstring is for whoever reads the code.
    for definition in schema["$defs"].values():
        definition.pop("description", None)
    return Schema(schema | {"properties": {"role": keys["role"]} | keys}).table()


def facts() -> dict[str, object]:
    return {"program": _table(Program), "proxies": _table(Proxies)}
