"""Carries an experiment's comments over to the text that its form writes, each beside its setting."""

from collections import defaultdict
from collections.abc import Iterator

import yaml

from pqlab.parsing.document import LINE_END, LOADER, Node, parse_document
from pqlab.parsing.text import plain_spaces


def with_comments(text: str, earlier: str) -> str:
    """`text` is the form's. A comment whose setting is gone moves to its section, or else to the end."""
    if "#" not in earlier:
        return text
    earlier = plain_spaces(earlier)
    old_keys = _keys_by_line(earlier, "comments_from")
    keys, lines = _keys_by_line(text, "experiment.yaml"), LINE_END.split(text)
    places: dict[str, int] = {}
    for line, key in keys.items():
        for part in _and_sections(key):
            places.setdefault(part, line)
    end, comments = len(lines), _comments(earlier)
    above: defaultdict[int, list[str]] = defaultdict(list)
    waiting: list[str] = []
    for count, old_line in enumerate(sorted(old_keys.keys() | comments.keys())):
        if old_line not in old_keys:
            waiting.append(comments[old_line])
            continue
        line = next((places[part] for part in _and_sections(old_keys[old_line]) if part in places), end)
        is_heading = count == len(waiting)
        above[1 if is_heading else line] += waiting
        waiting = []
        if comment := comments.get(old_line):
            # A value that goes on in the next line would take the comment for a part of itself.
            if (line + 1 in keys or line + 1 == end) and "#" not in lines[line - 1] and line in keys:
                lines[line - 1] += f"  {comment}"
            else:
                above[line].append(comment)
    above[end] += waiting
    written = []
    for line, content in enumerate(lines, 1):
        indent = " " * (len(content) - len(content.lstrip(" ")))
        written += [*(indent + comment for comment in above[line]), content]
    return "\n".join(written)


def _and_sections(key: str) -> list[str]:
    """`a.b.c`, `a.b`, `a`."""
    return [key.rsplit(".", cut)[0] for cut in range(key.count(".") + 1)]


def _keys_by_line(text: str, source: str) -> dict[int, str]:
    """The first dotted key on each line that has any. A list's items go by the list's key."""

    def walk(node: Node, key: str) -> Iterator[tuple[int, str]]:
        if isinstance(node.value, dict):
            for name, child in node.value.items():
                yield child.line, (inner := f"{key}.{name}".removeprefix("."))
                yield from walk(child, inner)
        elif isinstance(node.value, list):
            yield from ((item.line, key) for item in node.value)

    found: dict[int, str] = {}
    for line, key in walk(parse_document(text, source), ""):
        found.setdefault(line, key)
    return found


def _comments(text: str) -> dict[int, str]:
    """By line. The scanner skips comments, so they are what follows a line's last token."""
    lines = LINE_END.split(text)
    token_ends: defaultdict[int, int] = defaultdict(int)
    for token in yaml.scan(text, Loader=LOADER):
        start, end = token.start_mark, token.end_mark
        if start.index == end.index:
            continue
        token_ends |= {line: len(lines[line]) for line in range(start.line, end.line)}
        token_ends[end.line] = end.column
        if isinstance(token, yaml.ScalarToken) and token.style in ("|", ">"):
            token_ends[start.line] = start.column
    rests = (line[token_ends[number] :].partition("#") for number, line in enumerate(lines))
    return {line: (mark + rest).rstrip() for line, (_, mark, rest) in enumerate(rests, 1) if mark}
