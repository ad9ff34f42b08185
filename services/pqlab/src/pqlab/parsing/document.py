"""YAML as a tree of text, with the place of everything in it.

Scalars stay text, and the settings give them their types, so `name: no` and `name: 1.10` mean what they say.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any

import yaml

from pqlab.parsing.mistakes import Mistakes, Place

MAX_DEPTH = 16
MAX_NODES = 20_000
LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
# As YAML counts lines.
LINE_END = re.compile("\r\n?|[\n\x85\u2028\u2029]")
_WITH_UNIT = re.compile(r"\d+\s*[^\d\s.,]\D*")
_ZERO = re.compile(r"0\D*")


@dataclass(frozen=True)
class Node:
    value: "str | list[Node] | dict[str, Node] | None"
    # Its key's, if it does not start on the key's line.
    place: Place
    # With aliases expanded, which is what the limits are on.
    size: int = 1
    depth: int = 0
    start: int = 0
    end: int = 0
    key_place: Place | None = None

    @property
    def line(self) -> int:
        return self.place.line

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
        if path and isinstance(self.value, list) and isinstance(path[0], int) and path[0] < len(self.value):
            return self.value[path[0]].find(path[1:])
        return self


def parse_document(text: str, source: str) -> Node:
    mistakes = Mistakes(source)
    document = read_document(text, mistakes)
    mistakes.raise_any()
    return document


def read_document(text: str, mistakes: Mistakes) -> Node:
    """Adds to `mistakes` those that it can read past, and raises at any other."""
    try:
        return _Parser(yaml.parse(text, Loader=LOADER), mistakes).document()
    except yaml.MarkedYAMLError as error:
        marks = [mark for mark in (error.problem_mark, error.context_mark) if mark]
        place = Place(marks[0].line + 1, marks[0].column + 1) if marks else Place(1)
        cause = f"{error.problem}"
        if error.context and error.context_mark:
            cause += f" ({error.context} that starts on line {error.context_mark.line + 1})"
        if re.match(r" *\t", "".join(LINE_END.split(text)[place.line - 1 : place.line])):
            cause = "a tab is used to indent; use spaces"
        raise mistakes.ending_at(place, f"this is not valid YAML: {cause}") from error
    except yaml.reader.ReaderError as error:
        line = text.encode().count(b"\n", 0, error.position) + 1
        raise mistakes.ending_at(Place(line), "remove the control character from this line") from error
    except UnicodeDecodeError as error:
        # libyaml lets any bytes through in a tag's escapes, and its binding then fails with no place.
        tag = re.search(r"!\S*%", text)
        line = text.count("\n", 0, tag.start() if tag else 0) + 1
        raise mistakes.ending_at(Place(line), "a tag's % escapes are not UTF-8; remove the tag") from error


def _place(first: Any, last: Any) -> Place:
    """From the start of one event to the end of another."""
    start, end = first.start_mark, last.end_mark
    return Place(start.line + 1, start.column + 1, end.column + 1 if end.line == start.line else None)


class _Parser:
    def __init__(self, events: Iterator[Any], mistakes: Mistakes) -> None:
        self._events = events
        self._mistakes = mistakes
        self._error = mistakes.ending_at
        self._anchors: dict[str, Node] = {}

    def document(self) -> Node:
        found: Node | None = None
        for event in self._events:
            if isinstance(event, yaml.NodeEvent) and (node := self._node(event, 0)).value is not None:
                if found:
                    raise self._error(node.place, "a second YAML document starts here; keep one per file")
                found = node
        return found or Node(None, Place(1))

    def _node(self, event: Any, depth: int) -> Node:
        place = _place(event, event)
        if isinstance(event, yaml.AliasEvent):
            if (node := self._anchors.get(event.anchor or "")) is None:
                raise self._error(place, f"*{event.anchor} has no anchor before it; quote it if it is text")
        elif isinstance(event, yaml.ScalarEvent):
            empty = not event.style and event.value in ("", "~", "null", "Null", "NULL")
            start, end = event.start_mark.index, event.end_mark.index  # type: ignore[union-attr]
            node = Node(None if empty else event.value.strip(), place, start=start, end=end)
        else:
            node = self._collection(event, depth)
        if depth + node.depth > MAX_DEPTH:
            raise self._error(place, f"nesting is over the limit of {MAX_DEPTH} levels")
        if event.anchor:
            self._anchors[event.anchor] = node
        return node

    def _collection(self, start: Any, depth: int) -> Node:
        if depth >= MAX_DEPTH:
            raise self._error(_place(start, start), f"nesting is over the limit of {MAX_DEPTH} levels")
        children, size = [], 1
        while not isinstance(event := next(self._events), yaml.CollectionEndEvent):
            children.append(self._node(event, depth + 1))
            if (size := size + children[-1].size) > MAX_NODES:
                raise self._error(children[-1].place, f"the file is over the limit of {MAX_NODES:,} values")
        value = self._mapping(children) if isinstance(start, yaml.MappingStartEvent) else self._list(children)
        return Node(value, _place(start, event), size, 1 + max((each.depth for each in children), default=0))

    def _list(self, items: list[Node]) -> list[Node]:
        """Where the other commas have a space after them, one without may be part of a number."""
        spaced = any(after.start > before.end + 1 for before, after in pairwise(items))
        zeros = sum(isinstance(item.value, str) and bool(_ZERO.fullmatch(item.value)) for item in items)
        joined: list[Node] = []
        for item in items:
            if not (joined and (number := _rejoin(joined[-1], item, unit_needed=not spaced))):
                joined.append(item)
                continue
            # 0 needs no unit, so `0,5%` is also a good pair of values, unless the list has its 0 already.
            is_pair_too = str(item.value)[-1].isdecimal() or (joined[-1].value == "0" and zeros == 1)
            if is_pair_too or not spaced:
                advice = "put a space after the comma, or write one number without it"
                self._mistakes.add(number.place, f"{number.value} could be one value or two; {advice}")
            joined[-1] = number
        return joined

    def _mapping(self, children: list[Node]) -> dict[str, Node]:
        merged: dict[str, Node] = {}
        own: dict[str, Node] = {}
        for key, node in zip(children[::2], children[1::2], strict=True):
            last = next(reversed(own), "")
            if not isinstance(key.value, str):
                self._mistakes.add(key.place, "a key must be a word")
            elif own and node.value is None and (decimal := _rejoin(own[last], key, unit_needed=False)):
                own[last] = decimal
            elif key.value == "<<":
                for base in reversed(node.value) if isinstance(node.value, list) else [node]:
                    if not isinstance(base.value, dict):
                        raise self._error(key.place, "<< takes a mapping, or a list of them")
                    merged |= base.value
            elif key.value in own:
                self._mistakes.add(key.place, f"{key.value} is already set on line {own[key.value].line}")
            else:
                is_beside = node.value is not None and node.line == key.line
                own[key.value] = replace(node, place=(node if is_beside else key).place, key_place=key.place)
        return merged | own


def _rejoin(whole: Node, fraction: Node, *, unit_needed: bool) -> Node | None:
    """Inside brackets or braces, YAML splits `0,5%` at its decimal comma."""
    if not (isinstance(whole.value, str) and isinstance(fraction.value, str)):
        return None
    digits = _WITH_UNIT.fullmatch(fraction.value) or (not unit_needed and fraction.value.isdecimal())
    if whole.value.isdecimal() and fraction.start == whole.end + 1 and digits:
        place = replace(whole.place, end_column=fraction.place.end_column)
        return replace(whole, value=f"{whole.value},{fraction.value}", place=place, end=fraction.end)
    return None
