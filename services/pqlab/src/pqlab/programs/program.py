"""What a program's file says."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Literal

from pydantic import AfterValidator, Field

from pqlab.parsing.quantities import Count, Microseconds, between, lasting
from pqlab.parsing.sections import Section
from pqlab.programs.templates import fill, variables_in

OWN_RESOLVER = "pqlab"
# What an experiment may ask of a program.
Condition = Literal[
    "minimal", "compression", "sidecar", "aggressive_denial", "qname_minimisation", "denials", "own_root"
]
_Words = Annotated[list[str], Field(min_length=1)]


def _inside(name: str) -> str:
    if Path(name).is_absolute() or ".." in Path(name).parts or not Path(name).parts:
        raise ValueError("use a name inside the folder, such as main.conf")
    return name


def _pattern(text: str) -> str:
    try:
        re.compile(text)
    except re.error as error:
        raise ValueError(f"that is no regular expression: {error}") from error
    return text


def _image(text: str) -> str:
    if not re.fullmatch(r"[\w][\w./:@-]{0,499}", text):
        raise ValueError("write an image's name, such as example.org/resolver:1.2")
    return text


_Inside = Annotated[str, AfterValidator(_inside)]


class Ready(Section):
    """With neither of the first two, a resolver is ready once it replies. A server must always serve its zones."""

    # A text that it then prints.
    log: Annotated[str, Field(min_length=1)] | None = None
    # A zone that a resolver then answers for by itself.
    zone: str | None = None
    within_us: Annotated[Microseconds, lasting("1s", "30min")] = Field("30s", alias="within")  # type: ignore[assignment]


class Rejection(Section):
    """For a server that runs on without a zone that it rejects: what its log then says, and what marks the causes."""

    text: str
    causes: list[str] = Field(default_factory=list)


class Unsupported(Section):
    when: dict[Condition, bool]
    because: str


class Control(Section):
    """A resolver's remote control. Each action is a list of commands. Where it has none, it is restarted."""

    forget_everything: list[_Words] = Field(default_factory=list)
    # With `name` and `type`.
    forget_answer: list[_Words] = Field(default_factory=list)
    # Ends the queries in progress. With `status` and without this, the resolver must give up on them by itself.
    abandon: list[_Words] = Field(default_factory=list)
    status: _Words | None = None
    # A pattern that `status` prints once no query is in progress.
    idle: Annotated[str, AfterValidator(_pattern)] = ""

    @property
    def commands(self) -> list[list[str]]:
        return [*self.forget_everything, *self.forget_answer, *self.abandon, *filter(None, [self.status])]


@dataclass(frozen=True)
class Invocation:
    """It runs in a folder of its own, which holds these files and texts."""

    command: list[str]
    files: Mapping[str, Path | str]
    # The program's own, of which it gets copies.
    brought: Mapping[str, Path]
    environment: Mapping[str, str]


class Daemon(Section):
    """One process."""

    command: _Words
    environment: dict[str, str] = Field(default_factory=dict)
    # Templates, by the names of the files that they make.
    files: dict[_Inside, str] = Field(default_factory=dict)
    # Files and folders beside the program's file. One that a command calls ./NAME needs no mention.
    include: list[_Inside] = Field(default_factory=list)
    ready: Ready = Field(default_factory=Ready)
    # AppArmor confines the installed path to the system's folders, so it runs from a copy.
    run_from_copy: bool = False

    @property
    def executable(self) -> str:
        return self.command[0]

    @property
    def commands(self) -> list[list[str]]:
        return [self.command]

    def uses(self, variable: str) -> bool:
        texts = [*self.command, *self.environment.values(), *self.files.values()]
        return any(variable in variables_in(text) for text in texts)

    def own_files(self, folder: Path) -> dict[str, Path]:
        """Single files, by their names in its working folder. Python writes `__pycache__` as it runs."""
        called = (word[2:] for command in self.commands for word in command if word.startswith("./"))
        paths = [folder / name for name in called if ".." not in Path(name).parts]
        for included in (folder / name for name in self.include):
            paths += [included, *included.rglob("*")]
        found = {path.relative_to(folder): path for path in paths if path.is_file()}
        made = set(map(Path, self.files))
        return {
            str(name): path
            for name, path in sorted(found.items())
            if name not in made and "__pycache__" not in name.parts
        }

    def invocation(self, values: Mapping[str, object], folder: Path) -> Invocation:
        """A word that comes out empty is left out."""
        texts = {name: fill(text, values).removesuffix("\n") + "\n" for name, text in self.files.items()}
        return Invocation(
            filled(self.command, values),
            texts,
            self.own_files(folder),
            {name: fill(text, values) for name, text in self.environment.items()},
        )


def filled(command: Sequence[str], values: Mapping[str, object]) -> list[str]:
    return [command[0], *filter(None, (fill(word, values) for word in command[1:]))]


class Origin(Section):
    """Where a program's description comes from. The file itself cannot say this."""

    folder: Path
    text: str
    is_shipped: bool


class _Described(Section):
    id: str
    origin: Origin
    # On Kubernetes. Without one, it runs in pqlab's image of name servers.
    image: Annotated[str, AfterValidator(_image)] | None = None


class Program(_Described, Daemon):
    role: Literal["server", "resolver"]
    # Of those that pqlab ships: the Debian package, unless pqlab builds it, and the option that prints a version.
    package: str | None = None
    version_option: str | None = None
    # The least and the most that it can be set to.
    udp_sizes: tuple[Annotated[Count, between(256, 65_507)], Annotated[Count, between(256, 65_507)]] = (
        512,
        65_507,
    )
    has_metrics: bool = False
    rejection: Rejection | None = None
    unsupported: list[Unsupported] = Field(default_factory=list)
    control: Control = Field(default_factory=Control)
    # The post-quantum algorithms that a resolver validates, if that is known.
    validates: list[str] | None = None

    @property
    def commands(self) -> list[list[str]]:
        return [self.command, *self.control.commands]

    @property
    def daemons(self) -> Sequence[Daemon]:
        return [self]

    def udp_size_for(self, wanted: int) -> int:
        return max(self.udp_sizes[0], min(wanted, self.udp_sizes[1]))

    def refusal(self, **asked: bool) -> str | None:
        """Why it cannot work under these conditions."""
        return next((each.because for each in self.unsupported if each.when.items() <= asked.items()), None)

    @property
    def remedy(self) -> str:
        """For a machine that lacks it."""
        if self.package:
            return f"sudo apt-get install {self.package}"
        return "run make build" if self.origin.is_shipped else "install it, or mend the command in its file"


class Proxies(_Described):
    """A delivery: a proxy at each end of a link. Each takes or makes ordinary DNS over TCP on its other side."""

    role: Literal["delivery"]
    summary: str = "Two proxies of your own."
    resolver: Daemon
    server: Daemon

    @property
    def daemons(self) -> Sequence[Daemon]:
        return [self.resolver, self.server]


AnyProgram = Program | Proxies


def files_of(program: AnyProgram) -> Iterator[tuple[str, Path]]:
    for daemon in program.daemons:
        yield from daemon.own_files(program.origin.folder).items()
