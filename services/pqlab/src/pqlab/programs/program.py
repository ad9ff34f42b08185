"""What a program's file says."""

import re
import subprocess
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Literal

import yaml
from jinja2 import StrictUndefined, Template
from jinja2.sandbox import SandboxedEnvironment
from pydantic import BaseModel

from pqlab.system import executables
from pqlab.system.errors import PqlabError

OWN_RESOLVER = "pqlab"
_JINJA = SandboxedEnvironment(
    undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True, keep_trailing_newline=True
)


class _Part(BaseModel, frozen=True, extra="forbid"):
    pass


class Rejection(_Part, frozen=True):
    """For a server that runs on without a zone that it rejects: what its log then says, and what marks the causes."""

    text: str
    causes: list[str]


class Unsupported(_Part, frozen=True):
    when: dict[Literal["minimal", "compression", "sidecar"], bool]
    because: str


class Control(_Part, frozen=True):
    """A resolver's remote control. Each action is a list of commands, as the arguments that follow `arguments`."""

    executable: str
    arguments: list[str]
    forget_everything: list[list[str]]
    # With `name` and `type`.
    forget_answer: list[list[str]]
    # Ends the queries in progress. A resolver that cannot must give up on them by itself.
    abandon: list[list[str]] = []
    status: list[str]
    # A pattern that `status` prints once no query is in progress.
    idle: str

    def commands(self, action: Sequence[Sequence[str]], **values: str) -> list[list[str]]:
        return [
            [self.executable, *self.arguments, *(_fill(word, values) for word in words)] for words in action
        ]


@dataclass(frozen=True)
class Invocation:
    """It runs in a folder of its own, which holds these files and texts."""

    command: list[str]
    files: Mapping[str, Path | str]


class Program(_Part, frozen=True):
    id: str
    role: Literal["server", "resolver"]
    # The Debian package that has it. None if pqlab builds it.
    package: str | None = None
    image: str = "servers"
    executable: str
    version_option: str
    # AppArmor confines the installed path to the system's folders, so it runs from a copy.
    run_from_copy: bool = False
    environment: dict[str, str] = {}
    arguments: list[str]
    files: dict[str, str]
    # The least and the most that it can be set to.
    udp_sizes: tuple[int, int]
    has_metrics: bool = False
    rejection: Rejection | None = None
    unsupported: list[Unsupported] = []
    control: Control | None = None

    def invocation(self, values: Mapping[str, object], udp_size: int) -> Invocation:
        values = {**values, "udp_size": max(self.udp_sizes[0], min(udp_size, self.udp_sizes[1]))}
        arguments = filter(None, (_fill(word, values) for word in self.arguments))
        return Invocation(
            [self.executable, *arguments], {name: _fill(text, values) for name, text in self.files.items()}
        )

    def refusal(self, *, minimal: bool, compression: bool, sidecar: bool = True) -> str | None:
        """Why a server cannot answer this way. The sidecar fetches answers over TCP."""
        asked = {"minimal": minimal, "compression": compression, "sidecar": sidecar}
        return next((each.because for each in self.unsupported if each.when.items() <= asked.items()), None)

    @property
    def remedy(self) -> str:
        """For a machine that lacks it."""
        return f"sudo apt-get install {self.package}" if self.package else "run make build"

    def version_in(self, output: str) -> str:
        if not (number := re.search(r"\d+\.\d+\.\d+", output)):
            raise PqlabError(f"`{self.executable} {self.version_option}` gave no version: {output.strip()}")
        return number.group()

    def installed_version(self) -> str:
        command = [str(executables.require(self.executable)), self.version_option]
        done = subprocess.run(command, capture_output=True, text=True, timeout=60, check=False)
        return self.version_in(done.stdout + done.stderr)


@cache
def _template(text: str) -> Template:
    return _JINJA.from_string(text)


def _fill(text: str, values: Mapping[str, object]) -> str:
    return _template(text).render(values)


_ALL = [
    Program.model_validate(yaml.safe_load(file.read_text()))
    for file in sorted(Path(__file__).parent.glob("*.yaml"))
]
# Our own server first.
SERVERS = {
    each.id: each for each in sorted(_ALL, key=lambda each: bool(each.package)) if each.role == "server"
}
STOCK_RESOLVERS = {each.id: each for each in _ALL if each.role == "resolver"}
# BIND is both, and one program.
PROGRAMS = STOCK_RESOLVERS | SERVERS
