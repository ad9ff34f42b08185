"""The keys of a JSON schema, as rows of a table."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from .markup import code, number, prose, table

_TYPES = {
    "string": "text",
    "integer": "a whole number",
    "number": "a number",
    "boolean": "`true` or `false`",
    "array": "a list",
    "object": "a mapping",
}
Node = dict[str, Any]


@dataclass(frozen=True)
class Schema:
    root: Node

    def resolved(self, node: Node) -> Node:
        """What a reference, or a choice between one thing and null, stands for. The node's own words win."""
        choices = [each for each in node.get("anyOf", []) if each.get("type") != "null"]
        own = {key: value for key, value in node.items() if key not in ("$ref", "anyOf")}
        if "$ref" in node:
            _, group, name = node["$ref"].split("/")
            return self.resolved(self.root[group][name]) | own
        return self.resolved(choices[0]) | own if len(choices) == 1 else node

    def values(self, node: Node) -> str:
        node = self.resolved(node)
        if "anyOf" in node:
            return ", or ".join(filter(None, map(self.values, node["anyOf"])))
        if "enum" in node or "const" in node:
            return code(*node.get("enum") or [node["const"]])
        if "minimum" in node:
            low = number(node["minimum"])
            return f"{low} to {number(node['maximum'])}" if "maximum" in node else f"at least {low}"
        if choices := self.resolved(node.get("items") or {}).get("enum"):
            return f"a list of {code(*choices)}"
        types = node.get("type", [])
        return " or ".join(
            _TYPES[each] for each in ([types] if isinstance(types, str) else types) if each != "null"
        )

    def _rows(self, parent: Node, defaults: Any, prefix: str, seen: dict[str, str]) -> Iterator[list[str]]:
        for name, written in parent["properties"].items():
            node, key = self.resolved(written), prefix + name
            default = defaults.get(name) if isinstance(defaults, dict) else None
            meaning = prose(node.get("description", ""))
            nested, nested_key = node, key
            if "items" in node:
                nested, nested_key = self.resolved(node["items"]), f"{key}[]"
            first = seen.setdefault(json.dumps(nested.get("properties")), key)
            if "properties" in nested and first != key:
                yield [code(key), _shown(default), f"The keys of {code(first)}", meaning]
                continue
            if "properties" not in node:
                is_required = default is None and name in parent.get("required", [])
                values = self.values(node)
                shown = (
                    "Required" if is_required else _shown(node.get("default") if default is None else default)
                )
                yield [code(key), shown, values[:1].upper() + values[1:], meaning]
            elif meaning:
                yield [code(key), "", "", meaning]
            if "properties" in nested:
                yield from self._rows(nested, default, f"{nested_key}.", seen)

    def table(self, defaults: Any = None) -> str:
        """Keys that repeat those of an earlier mapping are not listed again."""
        return table(["Key", "Default", "Values", "Meaning"], self._rows(self.root, defaults, "", {}))


def _shown(default: object) -> str:
    if default in (None, "", [], {}):
        return ""
    return code(default if isinstance(default, str) else re.sub(r'"([\w.-]+)"', r"\1", json.dumps(default)))
