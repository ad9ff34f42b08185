"""Reads a text file as people save it."""

import gzip
import re
import zlib
from pathlib import Path

import webencodings

from pqlab.system.errors import InputError

# What word processors and web pages put in place of a space, or add unseen. 0x1A ends a DOS file.
_SPACES = str.maketrans({"\u00a0": " ", "\u202f": " ", "\u2009": " ", "\u200b": "", "\ufeff": "", "\x1a": ""})


def read_start(path: Path, size: int) -> bytes:
    """At most so many bytes, unpacked if the file is gzip."""
    try:
        with path.open("rb") as file:
            return (gzip.GzipFile(fileobj=file) if file.peek().startswith(b"\x1f\x8b") else file).read(size)
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise InputError(f"{path}: the gzip data is damaged ({error}); fetch the file again") from error
    except OSError as error:
        raise InputError(f"{path}: cannot read it: {error.strerror}") from error


def read_text(path: Path, max_bytes: int) -> str:
    data = read_start(path, max_bytes + 1)
    if len(data) > max_bytes:
        raise InputError(f"{path}: the file is over the limit of {max_bytes:,} bytes")
    text, _ = webencodings.decode(data, "utf-8")
    text = re.sub(r"\r+\n?", lambda end: "\n" if end[0][-1] == "\n" else "\n" * len(end[0]), text)
    if "\0" in text:
        line = text.count("\n", 0, text.index("\0")) + 1
        raise InputError(
            f"{path}:{line}: this is not text, or is UTF-16 without a byte-order mark; save it as UTF-8"
        )
    return plain_spaces(text)


def plain_spaces(text: str) -> str:
    return text.translate(_SPACES)
