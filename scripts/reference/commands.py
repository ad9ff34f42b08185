"""The commands' own help: pqlab's from click, and pqdns's from what it prints."""

import inspect
import re
import subprocess
from dataclasses import dataclass

import click

from pqlab import pqdns
from pqlab.cli import pqlab

from .markup import code, number, prose, table

# pqlab drives its own processes with these, and they are free to change.
_INTERNAL = {"resolver", "client", "load", "capture", "wait", "agent", "link", "echo", "probe", "help"}
_HEADS = ["Option", "Default", "Meaning"]


@dataclass(frozen=True)
class Command:
    name: str
    usage: str
    # Paragraphs and tables.
    blocks: list[str]

    @property
    def anchor(self) -> str:
        return self.name.replace(" ", "-")


def _paragraph(text: str) -> str:
    """click leaves the lines after a backspace as they are, and clap those that are indented."""
    if text.startswith(("\b", "  ")) or "\n  " in text:
        return f"```text\n{text.removeprefix(chr(8)).strip(chr(10))}\n```"
    return _sentence(text)


def _sentence(text: str) -> str:
    return prose(text).removesuffix(".") + "." if text.strip() else ""


def _without_default(words: str) -> tuple[str, str]:
    """And the default that the words state in brackets."""
    if not (found := re.search(r"\[(default|assumed): (.*?)\]", words, re.DOTALL)):
        return words, ""
    default = prose(found[2]) if " " in found[2] else code(found[2])
    return words.replace(found[0], ""), f"{default} (assumed)" if found[1] == "assumed" else default


def _values(kind: object) -> str:
    if isinstance(kind, click.Choice):
        return f"One of {code(*kind.choices)}."
    if isinstance(kind, click.IntRange) and kind.min is not None and kind.max is not None:
        return f"From {number(kind.min)} to {number(kind.max)}."
    return ""


def _click_row(option: click.Option, context: click.Context) -> list[str]:
    names = " / ".join(", ".join(each) for each in (option.opts, option.secondary_opts) if each)
    value = "CHOICE" if isinstance(option.type, click.Choice) else option.make_metavar(context)
    # A default that is computed may depend on the machine.
    default = option.get_default(context, call=False)
    if option.secondary_opts:
        shown = (
            code((option.opts if default else option.secondary_opts)[0]) if isinstance(default, bool) else ""
        )
    elif isinstance(option.show_default, str):
        shown = prose(option.show_default)
    else:
        shown = code(default) if isinstance(default, str | int | float) and not option.is_flag else ""
    words, stated = _without_default(option.help or "")
    notes = [
        _sentence(words),
        _values(option.type),
        "It can be repeated." if option.multiple and "epeat" not in words else "",
        f"{code(option.envvar)} sets it too." if option.envvar else "",
    ]
    return [
        code(names if option.is_flag else f"{names} {value.replace('INTEGER RANGE', 'INTEGER')}"),
        "Required" if option.required else stated or shown,
        " ".join(filter(None, notes)),
    ]


def _of_click(name: str, command: click.Command) -> Command:
    context = click.Context(command)
    options = [each for each in command.params if isinstance(each, click.Option) and not each.hidden]
    before, after = (
        [_paragraph(each) for each in inspect.cleandoc(text or "").split("\n\n") if each]
        for text in (command.help, command.epilog)
    )
    return Command(
        f"pqlab {name}",
        " ".join(["pqlab", name, *command.collect_usage_pieces(context)]),
        [*before, table(_HEADS, (_click_row(each, context) for each in options)), *after],
    )


def _help(*command: str) -> str:
    return subprocess.check_output(pqdns.command(*command, "--help"), text=True)


def _clap_rows(section: str) -> list[list[str]]:
    """An entry's words follow on its line or, in long help, on further lines."""
    rows = []
    for entry in re.split(r"(?m)^ {2,6}(?=\S)", section)[1:]:
        name, words = re.split(r" {2,}|\n", entry + "\n", maxsplit=1)
        if name in ("-h, --help", "--algorithm-number <ID=N>"):
            continue
        words, shown = _without_default(words)
        meaning = " ".join(filter(None, map(_sentence, words.split("\n\n"))))
        rows.append([code(re.sub("[<>]", "", name)), shown, meaning])
    return rows


def _of_clap(name: str) -> Command:
    usage, blocks = "", []
    for section in re.split(r"\n\n(?=\S)", _help(name).strip()):
        head, _, body = section.partition("\n")
        if head.startswith("Usage:"):
            usage = "\n".join(line.strip() for line in section.removeprefix("Usage:").splitlines())
        elif head.endswith(":") and body.lstrip().startswith(("-", "<", "[")):
            title = {"Arguments:": "Argument", "Options:": "Option"}.get(head, head[:-1])
            blocks.append(table([title, *_HEADS[1:]], _clap_rows(body)))
        else:
            blocks.append(_paragraph(section))
    return Command(f"pqdns {name}", re.sub("[<>]", "", usage), blocks)


def facts() -> dict[str, object]:
    listed = re.findall(r"(?m)^  ([a-z][\w-]*) ", _help().partition("Commands:\n")[2].partition("\n\n")[0])
    return {
        "programs": {
            "pqlab": [_of_click(name, each) for name, each in pqlab.commands.items() if not each.hidden],
            "pqdns": [_of_clap(name) for name in listed if name not in _INTERNAL],
        }
    }
