"""Reads an experiment file into its cells and trials."""

import itertools
import json
import math
import re
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

from pydantic import BaseModel, Field, ValidationError, create_model

from pqlab.experiment.algorithms import SECTION
from pqlab.experiment.cases import Choice, case_axes
from pqlab.experiment.conflict import Conflict
from pqlab.experiment.describe import describe_settings, flat_settings
from pqlab.experiment.expect import MAX_EXPECTATIONS, Expectation, WrittenExpectation
from pqlab.experiment.invalid import explain_invalid, keys_of, shortened
from pqlab.experiment.model import HEAD_KEYS, Cell, Experiment
from pqlab.experiment.paths_file import read_paths
from pqlab.experiment.precision import MAX_TRIALS, Precision, precision_mistakes
from pqlab.experiment.settings import paths_text
from pqlab.experiment.vocabulary import DEFAULT_KIND, Vocabulary
from pqlab.parsing.document import Node, read_document
from pqlab.parsing.mistakes import Mistakes, Place
from pqlab.parsing.quantities import Count, between
from pqlab.parsing.sections import Section, choices, one_of
from pqlab.system.errors import InputError

MAX_FILE_BYTES = 256 * 1024
MAX_CELLS = 2_000
_BOUNDS = ("at_most", "at_least")
_PATHS_FILE = "leaves.paths_file"
_NO_NODE = Node(None, Place(1))
# `1,2%` or `100 200`: as an axis's only value, it is more likely a list that lacks its brackets or commas.
RUN_TOGETHER = re.compile(r"[\d.][^,]*,|\d+ +\d")


class _Head(Section):
    version: Annotated[str, one_of(lambda: ["1"])] = "1"
    name: Annotated[str, Field(min_length=1, max_length=200)] | None = None
    description: Annotated[str, Field(max_length=4000)] = ""
    kind: str = DEFAULT_KIND
    seed: Annotated[Count, between(0, 2**63 - 1)] = 1
    repetitions: Annotated[Count, between(1, 1000)] = 1
    precision: Precision | None = None
    algorithms: dict[str, Any] = Field(default_factory=dict)
    expect: list[WrittenExpectation] = Field(default_factory=list, max_length=MAX_EXPECTATIONS)
    settings: dict[str, Any] = Field(default_factory=dict)
    matrix: dict[str, Any] = Field(default_factory=dict)
    cases: dict[str, Any] = Field(default_factory=dict)


class Loader:
    """Of one file. `uploads`, if given, are the only files that it may name."""

    def __init__(
        self, kinds: Mapping[str, Vocabulary[Any]], path: Path, uploads: Mapping[str, Path] | None
    ) -> None:
        self._kinds = kinds
        self._path = path
        self._uploads = uploads
        self._files: dict[str, Path] = {}
        self._paths: dict[Path, str] = {}
        self._mistakes = Mistakes(str(path))
        # The settings of some cell, as they are written.
        self._example = _NO_NODE
        self._flat_settings: dict[int, dict[str, str]] = {}

    def load(self, text: str) -> Experiment:
        """Raises `DocumentError`, with every mistake that no other hides."""
        document = read_document(text, self._mistakes)
        if not isinstance(document.value, dict):
            cause = "expected an experiment: version, name, settings and matrix"
            raise self._mistakes.ending_at(document.place, cause)
        if garbled := next((node for node in document.scalars() if "\ufffd" in str(node.value)), None):
            cause = "a letter here is not UTF-8; save the file as UTF-8"
            raise self._mistakes.ending_at(garbled.place, cause)
        head = self._head(document, document.value)
        before = len(self._mistakes)
        base = self._nested(document.value.get("settings", _NO_NODE) if head.settings else _NO_NODE)
        if head.algorithms:
            defined = self._nested(Node({SECTION: document.value[SECTION]}, base.place))
            base = self._joined([defined, base] if head.settings else [defined], base.place)
        axes = self._choices(head.kind, document.value)
        count = math.prod(map(len, axes.values()))
        if count > MAX_CELLS or count * head.repetitions > MAX_TRIALS:
            matrix = document.value.get("matrix") or document.value.get("cases", _NO_NODE)
            limits = f"the limits are {MAX_CELLS:,} cells and {MAX_TRIALS:,} trials"
            cause = f"the matrix has {count:,} cells, each run {head.repetitions} times; {limits}"
            raise self._mistakes.ending_at(matrix.place, cause, "matrix")
        # The rules between settings would blame others for the absence of one that was left out.
        cells = self._cells(head.kind, base, axes, with_rules=len(self._mistakes) == before)
        if head.precision:
            node, columns = document.value["precision"], self._kinds[head.kind].columns
            for key, cause in precision_mistakes(head.precision, columns, head.repetitions, count):
                self._mistakes.add(node.find((key,)).place, cause, f"precision.{key}")
        written = document.value["expect"].value if head.expect and cells else None
        nodes = written if isinstance(written, list) else []
        expect = [
            self._expectation(each, node, cells) for each, node in zip(head.expect, nodes, strict=False)
        ]
        self._mistakes.raise_any()
        about = head.model_dump(include=set(HEAD_KEYS))
        about["name"] = head.name or self._path.stem
        return Experiment(
            **about,
            precision=head.precision,
            expect=expect,
            text=text,
            cells=cells,
            files=self._files,
            folder=self._path.parent.absolute(),
        )

    def _head(self, document: Node, sections: dict[str, Node]) -> _Head:
        """A wrong key takes its default, so that the rest can be checked. Without a kind, nothing can."""
        kind = Annotated[str, one_of(lambda: self._kinds)]
        model = create_model("Head", __base__=_Head, kind=(kind, DEFAULT_KIND))
        try:
            return model.model_validate(document.plain())
        except ValidationError as error:
            self._add_invalid(model, document, error)
            wrong = {detail["loc"][0] for detail in error.errors()}
        if "kind" in wrong:
            self._mistakes.raise_any()
        rest = {key: node for key, node in sections.items() if key not in wrong}
        return model.model_validate(Node(rest, document.place).plain())

    def _choices(self, kind_id: str, sections: dict[str, Node]) -> dict[str, list[Choice]]:
        """The axes of the matrix and of the cases, in the file's order."""
        kind, axes = self._kinds[kind_id], dict[str, list[Choice]]()
        for section, node in sections.items():
            if section == "cases":
                axes |= case_axes(node, {*keys_of(kind.settings), *kind.columns}, self._mistakes)
            for key, values in self._axes(node).items() if section == "matrix" else []:
                axes[key] = [Choice(_label(value), Node({key: value}, value.place)) for value in values]
        return axes

    def _axes(self, matrix: Node) -> dict[str, list[Node]]:
        axes: dict[str, list[Node]] = {}
        for key, node in matrix.value.items() if isinstance(matrix.value, dict) else []:
            if isinstance(node.value, dict):
                found = {f"{key}.{inner}": values for inner, values in self._axes(node).items()}
            else:
                items = node.value if isinstance(node.value, list) else [node]
                found = {key: [replace(item, key_place=node.key_place) for item in items]}
            for name, values in found.items():
                if name in axes:
                    self._mistakes.add(node.key_place or node.place, f"the matrix varies {name} twice", name)
                elif usable := self._values(name, values, node.place):
                    axes[name] = usable
        return axes

    def _values(self, axis: str, values: list[Node], place: Place) -> list[Node]:
        """Those of an axis that can be checked as settings."""
        usable: dict[str, Node] = {}
        if not values or any(value.value is None for value in values):
            self._mistakes.add(place, f"matrix.{axis} lacks a value; write a list, such as [a, b]", axis)
        for value in values:
            label = _label(value)
            if len(values) == 1 and RUN_TOGETHER.match(label):
                # The parser may have said so already.
                if not self._mistakes.has(value.place, None):
                    advice = "write a list, such as [a, b], with no comma or space inside a number"
                    cause = (
                        f"matrix.{axis} is {shortened(label)}, which could be one value or several; {advice}"
                    )
                    self._mistakes.add(value.place, cause, axis)
            elif label in usable:
                cause = f"matrix.{axis} repeats a value; to run it again, set repetitions"
                self._mistakes.add(value.place, cause, axis)
            elif value.value is not None:
                usable[label] = value
        return list(usable.values())

    def _cells(
        self, kind_id: str, base: Node, axes: dict[str, list[Choice]], *, with_rules: bool
    ) -> list[Cell]:
        cells: list[Cell] = []
        kind, beyond_limits = self._kinds[kind_id], []
        files = [
            tuple(key.split(".")) for key, each in describe_settings(kind).items() if each.kind == "file"
        ]
        for values in itertools.product(*axes.values()):
            varied = self._joined((self._nested(value.settings) for value in values), base.place)
            tree = self._with_files(_overlay(base, varied), files)
            try:
                settings, self._example = _validated(kind, tree), tree
            except ValidationError as error:
                self._add_invalid(kind.settings, tree, error)
                continue
            if not with_rules:
                continue
            if contradictions := list(kind.mistakes(settings)):
                self._add_conflicts(tree, contradictions)
                continue
            if limits := list(kind.out_of_range(settings)):
                beyond_limits.append((tree, limits))
            labels = dict(zip(axes, (value.label for value in values), strict=True))
            cells.append(Cell(len(cells) + 1, labels, settings, kind_id))
        if len(beyond_limits) == math.prod(map(len, axes.values())):
            for tree, limits in beyond_limits:
                self._add_conflicts(tree, limits)
        return cells

    def _expectation(self, written: WrittenExpectation, node: Node, cells: list[Cell]) -> Expectation:
        kind, mistakes = self._kinds[cells[0].kind], len(self._mistakes)
        if written.metric not in (known := kind.bounded):
            cause = f"expect.metric is {shortened(written.metric)}; {choices(written.metric, sorted(known))}"
            self._mistakes.add(node.find(("metric",)).place, cause, "expect")
        elif unfit := kind.bound_mistake(written.metric, [node.find((key,)).value for key in _BOUNDS]):
            self._mistakes.add(node.place, f"expect: {unfit}", "expect")
        where = node.find(("where",))
        every = cells
        for key, values in self._axes(where).items() if written.where else []:
            chosen: set[int] = set()
            for value in values:
                chosen |= (found := self._cells_with(kind, every, key, value))
                if not found and not self._mistakes:
                    cause = f"expect.where: {key} is {shortened(_label(value))}, which matches no cell"
                    self._mistakes.add(value.place, cause, "expect")
            cells = [cell for cell in cells if cell.number in chosen]
        # With another mistake, some cells may be missing.
        if not cells and not mistakes + len(self._mistakes):
            self._mistakes.add(
                where.place, "expect.where matches no cell, so it could never be missed", "expect"
            )
        numbers = [cell.number for cell in cells]
        return Expectation.model_construct(**written.model_dump(exclude={"where"}), cells=numbers)

    def _cells_with(self, kind: Vocabulary[Any], cells: list[Cell], key: str, value: Node) -> set[int]:
        """The numbers of those with the value, as an axis writes it or as the setting means it."""
        tree, meant = _overlay(self._example, self._nested(Node({key: value}, value.place))), None
        try:
            meant = flat_settings(_validated(kind, tree)).get(key)
        except ValidationError as error:
            if not any(key in cell.labels for cell in cells):
                self._add_invalid(kind.settings, tree, error)
        return {
            cell.number
            for cell in cells
            if cell.labels.get(key) == _label(value) or (meant and self._flat(cell).get(key) == meant)
        }

    def _flat(self, cell: Cell) -> dict[str, str]:
        if cell.number not in self._flat_settings:
            self._flat_settings[cell.number] = flat_settings(cell.settings)
        return self._flat_settings[cell.number]

    def _add_conflicts(self, tree: Node, conflicts: list[Conflict]) -> None:
        for conflict in conflicts:
            node = tree.find(tuple(conflict.setting.split(".")))
            value = f" is {shortened(node.value)};" if isinstance(node.value, str) else ":"
            self._mistakes.add(node.place, f"{conflict.setting}{value} {conflict.cause}", conflict.setting)

    def _nested(self, node: Node) -> Node:
        """Turns `link.delay: x` into `link: {delay: x}`, at every level."""
        if not isinstance(node.value, dict):
            return node
        branches = []
        for key, child in node.value.items():
            branch = self._nested(child)
            for part in reversed(key.split(".", 7)):
                branch = Node({part: branch}, child.place, key_place=child.key_place)
            branches.append(branch)
        return replace(self._joined(branches, node.place), key_place=node.key_place)

    def _joined(self, branches: Iterable[Node], place: Place) -> Node:
        tree = Node({}, place)
        for branch in branches:
            if twice := _shared_setting(tree, branch):
                node = branch.find(tuple(twice.split(".")))
                self._mistakes.add(node.key_place or node.place, f"{twice} is set twice", twice)
            tree = _overlay(tree, branch)
        return tree

    def _with_files(self, tree: Node, settings: list[tuple[str, ...]]) -> Node:
        for path in settings:
            node, key = tree.find(path), ".".join(path)
            if node is tree.find(path[:-1]) or not isinstance(node.value, str):
                continue
            if (file := self._locate(node.value)) is None:
                where = "beside the experiment" if self._uploads is None else "among the uploads; upload it"
                cause = f"{key} is {shortened(node.value)}; there is no such file {where}"
                self._mistakes.add(node.place, cause, key)
                continue
            self._files[node.value] = file
            tree = _overlay(tree, self._nested(Node({key: replace(node, value=str(file))}, node.place)))
            if key == _PATHS_FILE:
                tree = self._with_paths(tree, node, file)
        return tree

    def _with_paths(self, tree: Node, node: Node, file: Path) -> Node:
        """The rows become `leaves.paths`, so that the compiler reads no file, and stored settings hold them."""
        if "paths" in tree.find(("leaves",)).plain():
            self._mistakes.add(
                node.place, f"{_PATHS_FILE}: leaves.paths is set too; remove one of them", _PATHS_FILE
            )
        if self._mistakes.has(node.place, _PATHS_FILE):
            return tree
        try:
            if file not in self._paths:
                self._paths[file] = paths_text(read_paths(file))
        except InputError as error:
            cause = str(error).replace(str(file), str(node.value), 1)
            self._mistakes.add(node.place, f"{_PATHS_FILE}: {cause}", _PATHS_FILE)
            return tree
        paths = Node({"leaves.paths": replace(node, value=self._paths[file])}, node.place)
        return _overlay(tree, self._nested(paths))

    def _locate(self, name: str) -> Path | None:
        if self._uploads is not None:
            return self._uploads.get(name)
        try:
            file = (self._path.parent / Path(name).expanduser()).absolute()
            return file if file.is_file() else None
        except (OSError, ValueError, RuntimeError):
            return None

    def _add_invalid(self, model: type[BaseModel], tree: Node, error: ValidationError) -> None:
        for detail in error.errors():
            node, setting = tree.find(detail["loc"]), ".".join(map(str, detail["loc"]))
            place = node.key_place if node.key_place and detail["type"] == "extra_forbidden" else node.place
            # Finding a close spelling is too slow to repeat for each cell.
            if not self._mistakes.has(place, setting):
                cause = explain_invalid(model, detail, self._kinds, is_head=issubclass(model, _Head))
                self._mistakes.add(place, cause, setting)


def _validated(kind: Vocabulary[Any], tree: Node) -> Any:
    """The settings are their own context, as one may name a stand-in that another defines."""
    written = tree.plain() or {}
    return kind.settings.model_validate(written, context=written if isinstance(written, dict) else None)


def _overlay(base: Node, top: Node) -> Node:
    if not (isinstance(base.value, dict) and isinstance(top.value, dict)):
        return top
    merged = dict(base.value)
    for key, node in top.value.items():
        merged[key] = _overlay(merged[key], node) if key in merged else node
    return Node(merged, base.place, key_place=base.key_place)


def _shared_setting(first: Node, second: Node) -> str | None:
    if not (isinstance(first.value, dict) and isinstance(second.value, dict)):
        return ""
    for key, node in second.value.items():
        if key in first.value and (rest := _shared_setting(first.value[key], node)) is not None:
            return f"{key}.{rest}".rstrip(".")
    return None


def _label(node: Node) -> str:
    if isinstance(node.value, list) and all(isinstance(item.value, str) for item in node.value):
        return "+".join(node.plain()) or "none"
    return node.value if isinstance(node.value, str) else json.dumps(node.plain(), ensure_ascii=False)
