"""Reads a program's file, and names the line of each mistake in it."""

import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, get_args

import dns.exception
import dns.name
from jinja2 import TemplateSyntaxError
from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from pqlab.parsing.document import Node, read_document
from pqlab.parsing.mistakes import Mistakes, Place
from pqlab.parsing.sections import choices
from pqlab.parsing.text import read_text
from pqlab.programs.configure import ProxySpec, ResolverSpec, ServerSpec
from pqlab.programs.program import AnyProgram, Daemon, Origin, Program, Proxies
from pqlab.programs.templates import fill, variables_in
from pqlab.system.validation import explain, shown

MAX_PROGRAM_BYTES = 256 * 1024
_MODELS: dict[str, type[Program] | type[Proxies]] = {
    "resolver": Program,
    "server": Program,
    "delivery": Proxies,
}
_EXPERIMENTS_KEYS = {"settings", "matrix", "cases", "algorithms"}
# Templates are tried with these, so that a mistake shows before any testbed is built.
_EXAMPLES: dict[str, dict[str, object]] = {
    "resolver": ResolverSpec("192.0.2.53", ["192.0.2.1"], ". 60 IN DS 1 13 2 00", "example.test.").values,
    "server": ServerSpec({"example.test.": Path()}, "192.0.2.3", 53).values,
    "delivery": ProxySpec("192.0.2.3", 53, "192.0.2.4", 53).values,
}
_Path = tuple[str | int, ...]


def read_program(path: Path, *, is_shipped: bool = False) -> AnyProgram | None:
    """None for an experiment, which may lie beside the programs that it tests."""
    text, mistakes = read_text(path, MAX_PROGRAM_BYTES), Mistakes(str(path))
    document = read_document(text, mistakes)
    if not isinstance(document.value, dict):
        raise mistakes.ending_at(document.place, "expected a program: its role and its command")
    said = document.plain()
    if "role" not in said and said.keys() & _EXPERIMENTS_KEYS:
        return None
    if (role := str(said.get("role", "")).lower()) not in _MODELS:
        cause = f"role is {shown(said.get('role'))}; {choices(role, _MODELS)}"
        raise mistakes.ending_at(document.find(("role",)).place, cause)
    if "origin" in said:
        raise mistakes.ending_at(document.find(("origin",)).place, "origin is not known; leave it out")
    origin = Origin(folder=path.parent.absolute(), text=text, is_shipped=is_shipped)
    try:
        program = _MODELS[role].model_validate(
            {"id": path.stem.lower(), **said, "role": role, "origin": origin}
        )
    except ValidationError as error:
        for detail in error.errors():
            mistakes.add(document.find(detail["loc"]).place, _explain(_MODELS[role], detail))
        mistakes.raise_any()
        raise
    # Trying templates takes time, and tests try those that pqlab ships.
    if not is_shipped:
        for place, cause in _Checks(program, document).mistakes():
            mistakes.add(place, cause)
    mistakes.raise_any()
    return program


def _keys_of(model: Any, path: _Path) -> list[str]:
    for part in (each for each in path if isinstance(each, str)):
        annotation = model.model_fields[part].annotation
        model = next(iter(get_args(annotation)), annotation)
    return [field.alias or name for name, field in model.model_fields.items() if name != "origin"]


def _explain(model: type[BaseModel], detail: ErrorDetails) -> str:
    path, kind = detail["loc"], detail["type"]
    # People count a list's items from 1.
    key = shown(
        ".".join(str(part + 1 if isinstance(part, int) else part) for part in path if part != "[key]")
    )
    if kind == "extra_forbidden":
        return f"{key} is not known; {choices(str(path[-1]), _keys_of(model, path[:-1]))}"
    if kind == "list_type" and ("command" in path or "control" in path):
        example = "[program, --option]" if path[-1] in ("command", "status") else "[[program, --option]]"
        return f"{key} is {shown(detail['input'])}; write a list of words, as in {example}"
    if kind == "string_type" and isinstance(detail["input"], dict):
        return f"{key} is a mapping; put quotes around a word that holds {{{{ or a colon"
    return explain(key, detail)


class _Checks:
    """What the model alone cannot see."""

    def __init__(self, program: AnyProgram, document: Node) -> None:
        self._program, self._document = program, document

    def _at(self, *path: str | int) -> Place:
        return self._document.find(path).place

    def mistakes(self) -> Iterator[tuple[Place, str]]:
        program = self._program
        if not re.fullmatch(r"[a-z0-9][a-z0-9-]{0,39}", program.id):
            advice = "name the file, or set id, with up to 40 small letters, digits and -"
            yield self._at("id"), f"the program would be called {shown(program.id)}; {advice}"
        if isinstance(program, Proxies):
            for end, daemon in (("resolver", program.resolver), ("server", program.server)):
                yield from self._of_daemon(daemon, (end,))
                if not daemon.ready.log:
                    advice = "give the text that this proxy prints once it listens"
                    yield self._at(end, "ready"), f"{end}.ready.log is missing; {advice}"
            return
        yield from self._of_daemon(program, ())
        yield from self._of_control(program)

    def _of_daemon(self, daemon: Daemon, at: _Path) -> Iterator[tuple[Place, str]]:
        if "/" in (name := daemon.executable) and (
            not name.startswith(("/", "./")) or ".." in Path(name).parts
        ):
            advice = "write a name on the path, a whole path, or ./NAME for a file in this folder"
            yield self._at(*at, "command"), f"the command is {shown(name)}; {advice}"
        for number, name in enumerate(daemon.include):
            if not (self._program.origin.folder / name).exists():
                yield self._at(*at, "include", number), f"there is no {shown(name)} beside this file"
        try:
            dns.name.from_text(daemon.ready.zone or ".")
        except dns.exception.DNSException:
            yield self._at(*at, "ready", "zone"), "ready.zone is no domain name"
        for key in ("command", "environment", "files"):
            yield from self._of_templates((*at, key), _EXAMPLES[self._program.role])

    def _of_control(self, program: Program) -> Iterator[tuple[Place, str]]:
        control = program.control
        if control.commands and program.role != "resolver":
            yield self._at("control"), "only a resolver has a control; leave it out"
        if bool(control.status) != bool(control.idle):
            yield self._at("control"), "control.status and control.idle go together; give both or neither"
        for key in ("forget_everything", "abandon", "status"):
            yield from self._of_templates(("control", key), {})
        yield from self._of_templates(("control", "forget_answer"), {"name": "example.", "type": "A"})

    def _of_templates(self, path: _Path, values: Mapping[str, object]) -> Iterator[tuple[Place, str]]:
        if (node := self._document.find(path)) is self._document.find(path[:-1]):
            return
        for each in node.scalars():
            if isinstance(each.value, str) and (found := _template_mistake(each.value, values)):
                source = self._program.origin.text
                # A block's text starts below its key, after any empty lines.
                first = source.find(each.value.partition("\n")[0], each.start, each.end)
                line = source.count("\n", 0, first) + 1 if first >= 0 else each.line
                yield Place(line + found[0] - 1), found[1]


def _template_mistake(text: str, values: Mapping[str, object]) -> tuple[int, str] | None:
    """Its line in the template, and its cause."""
    try:
        if unknown := min(variables_in(text) - values.keys(), default=None):
            use = re.search(rf"\{{[{{%][^}}]*?\b{re.escape(unknown)}\b", text)
            advice = choices(unknown, values) if values else "there are none here"
            return text.count("\n", 0, use.end() if use else 0) + 1, f"{unknown} is no variable; {advice}"
        fill(text, values)
    except TemplateSyntaxError as error:
        return error.lineno, f"this is not a valid template: {error.message}"
    except Exception as error:  # noqa: BLE001
        # A template can fail in any way that an expression can.
        return 1, f"this template cannot be filled in: {error}"
    return None
