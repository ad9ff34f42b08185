"""YAML as a tree of text, with the line of everything in it.

Scalars stay text, and the settings give them their types, so `name: no` and `name: 1.10` mean what they say.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any

import yaml

from pqlab.system.errors import InputError

MAX_DEPTH = 16
MAX_NODES = 20_000
LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
# As YAML counts lines.
LINE_END = re.compile("\r\n?|[\n\x85\u2028\u2029]")
_WITH_UNIT = re.compile(r"\d+\s*[^\d\s.,]\D*")


@dataclass(frozen=True)
class Node:
    value: "str | list[Node] | dict[str, Node] | None"
    line: int
    # With aliases expanded, which is what the limits are on.
    size: int = 1
    depth: int = 0
    start: int = 0
    end: int = 0

    def plain(self) -> Any:
        """Empty values are left out of mappings, and so take their defaults."""
        if isinstance(self.value, dict):
            return {key: node.plain() for key, node in self.value.items() if node.value is not None}
        if isinstance(self.value, list):
            return [node.plain() for node in self.value]
        return self.value

    def scalars(self) -> Iterator["Node"]:
        if isinstance(self.value, dict | list):
            for node in self.value.values() if isinstance(self.value, dict) else self.value:
                yield from node.scalars()
        else:
            yield self

    def find(self, path: tuple[str | int, ...]) -> "Node":
        """The deepest node on the way to `path`."""
        if path and isinstance(self.value, dict) and path[0] in self.value:
            return self.value[str(path[0])].find(path[1:])
        return self


def parse_document(text: str, source: str) -> Node:
    try:
        return _Parser(yaml.parse(text, Loader=LOADER), source).document()
    except yaml.MarkedYAMLError as error:
        marks = [mark for mark in (error.problem_mark, error.context_mark) if mark]
        line = marks[0].line + 1 if marks else 1
        cause = f"{error.problem}"
        if error.context and error.context_mark:
            cause += f" ({error.context} that starts on line {error.context_mark.line + 1})"
        if re.match(r" *\t", "".join(LINE_END.split(text)[line - 1 : line])):
            cause = "a tab is used to indent; use spaces"
        raise InputError(f"{source}:{line}: this is not valid YAML: {cause}") from error
    except yaml.reader.ReaderError as error:
        line = text.encode().count(b"\n", 0, error.position) + 1
        raise InputError(f"{source}:{line}: remove the control character from this line") from error
    except UnicodeDecodeError as error:
        # libyaml lets any bytes through in a tag's escapes, and its binding then fails with no place.
        tag = re.search(r"!\S*%", text)
        line = text.count("\n", 0, tag.start() if tag else 0) + 1
        raise InputError(f"{source}:{line}: a tag's % escapes are not UTF-8; remove the tag") from error


class _Parser:
    def __init__(self, events: Iterator[Any], source: str) -> None:
        self._events = events
        self._source = source
        self._anchors: dict[str, Node] = {}

    def _error(self, line: int, cause: str) -> InputError:
        return InputError(f"{self._source}:{line}: {cause}")

    def document(self) -> Node:
        found: Node | None = None
        for event in self._events:
            if isinstance(event, yaml.NodeEvent) and (node := self._node(event, 0)).value is not None:
                if found:
                    raise self._error(node.line, "a second YAML document starts here; keep one per file")
                found = node
        return found or Node(None, 1)

    def _node(self, event: Any, depth: int) -> Node:
        line = event.start_mark.line + 1
        if isinstance(event, yaml.AliasEvent):
            if (node := self._anchors.get(event.anchor or "")) is None:
                raise self._error(line, f"*{event.anchor} has no anchor before it; quote it if it is text")
        elif isinstance(event, yaml.ScalarEvent):
            empty = not event.style and event.value in ("", "~", "null", "Null", "NULL")
            span = {"start": event.start_mark.index, "end": event.end_mark.index}  # type: ignore[union-attr]
            node = Node(None if empty else event.value.strip(), line, **span)
        else:
            node = self._collection(event, line, depth)
        if depth + node.depth > MAX_DEPTH:
            raise self._error(line, f"nesting is over the limit of {MAX_DEPTH} levels")
        if event.anchor:
            self._anchors[event.anchor] = node
        return node

    def _collection(self, start: Any, line: int, depth: int) -> Node:
        if depth >= MAX_DEPTH:
            raise self._error(line, f"nesting is over the limit of {MAX_DEPTH} levels")
        children, size = [], 1
        while not isinstance(event := next(self._events), yaml.CollectionEndEvent):
            children.append(self._node(event, depth + 1))
            if (size := size + children[-1].size) > MAX_NODES:
                raise self._error(children[-1].line, f"the file is over the limit of {MAX_NODES:,} values")
        value = self._mapping(children) if isinstance(start, yaml.MappingStartEvent) else self._list(children)
        return Node(value, line, size, 1 + max((child.depth for child in children), default=0))

    def _list(self, items: list[Node]) -> list[Node]:
        spaced = any(after.start > before.end + 1 for before, after in pairwise(items))
        joined: list[Node] = []
        for item in items:
            if not (joined and (decimal := _rejoin(joined[-1], item))):
                joined.append(item)
            elif spaced:
                joined[-1] = decimal
            else:
                cause = f"{decimal.value} could be one value or two; use a point, or a space after the comma"
                raise self._error(item.line, cause)
        return joined

    def _mapping(self, children: list[Node]) -> dict[str, Node]:
        merged: dict[str, Node] = {}
        own: dict[str, Node] = {}
        for key, node in zip(children[::2], children[1::2], strict=True):
            if not isinstance(key.value, str):
                raise self._error(key.line, "a key must be a word")
            last = next(reversed(own), "")
            if own and node.value is None and (decimal := _rejoin(own[last], key, unit_needed=False)):
                own[last] = decimal
            elif key.value == "<<":
                for base in reversed(node.value) if isinstance(node.value, list) else [node]:
                    if not isinstance(base.value, dict):
                        raise self._error(key.line, "<< takes a mapping, or a list of them")
                    merged |= base.value
            elif key.value in own:
                raise self._error(key.line, f"{key.value} is already set on line {own[key.value].line}")
            else:
                own[key.value] = replace(node, line=key.line)
        return merged | own


def _rejoin(whole: Node, fraction: Node, *, unit_needed: bool = True) -> Node | None:
    """Inside brackets or braces, YAML splits `0,5%` at its decimal comma."""
    if not (isinstance(whole.value, str) and isinstance(fraction.value, str)):
        return None
    digits = _WITH_UNIT.fullmatch(fraction.value) or (not unit_needed and fraction.value.isdecimal())
    if whole.value.isdecimal() and fraction.start == whole.end + 1 and digits:
        return replace(whole, value=f"{whole.value},{fraction.value}", end=fraction.end)
    return None
