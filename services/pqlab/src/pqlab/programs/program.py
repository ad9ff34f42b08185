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

    log: Annotated[str, Field(min_length=1)] | None = Field(
        None,
        description=(
            "A text that the program prints, and flushes, once it is ready. A delivery's proxies "
            "must give one."
        ),
    )
    zone: str | None = Field(
        None,
        description="A zone that a resolver serves by itself. pqlab then waits for an answer from it, and not for `version.bind`.",
    )
    within_us: Annotated[Microseconds, lasting("1s", "30min")] = Field(  # type: ignore[assignment]
        "30s", alias="within", description="How long it may take to get ready. After that, the trial fails."
    )


class Rejection(Section):
    """For a server that runs on without a zone that it rejects: what its log then says, and what marks the causes."""

    text: str = Field(description="A text that the server's log has if it rejected a zone.")
    causes: list[str] = Field(
        default_factory=list, description="Texts that mark the lines of the log which say why."
    )


class Unsupported(Section):
    when: dict[Condition, bool] = Field(
        description=(
            "The conditions that must all hold, each as true or false. `minimal` and "
            "`compression` are the settings under `answers`, and `aggressive_denial` and "
            "`qname_minimisation` those of the same names. `sidecar` means that it runs behind "
            "pqlab's sidecar, `denials` that the workload may ask for what does not exist, and "
            "`own_root` that the root is a zone file."
        )
    )
    because: str = Field(description="The reason, which the results show for such a cell.")


class Control(Section):
    """A resolver's remote control. Each action is a list of commands. Where it has none, it is restarted."""

    forget_everything: list[_Words] = Field(
        default_factory=list,
        description=(
            "Commands that empty the cache, before each query with a `cold` cache. Without them, "
            "the resolver is restarted before each."
        ),
    )
    forget_answer: list[_Words] = Field(
        default_factory=list,
        description=(
            "Commands that drop one answer, before a query that is repeated with a `warm` cache. "
            "They get the variables `name` and `type`. Without them, the resolver is restarted, "
            "and pqlab asks for each zone's SOA so that it fetches the keys again."
        ),
    )
    abandon: list[_Words] = Field(
        default_factory=list,
        description=(
            "Commands that end the queries in progress, after the client gave up on one. Without "
            "these commands, pqlab restarts the resolver. If `status` is set, it waits for the queries to "
            "end instead."
        ),
    )
    status: _Words | None = Field(
        None,
        description=(
            "One command that shows whether a query is in progress. Without it, pqlab waits only "
            "for the links to fall quiet."
        ),
    )
    idle: Annotated[str, AfterValidator(_pattern)] = Field(
        "",
        description="A regular expression that matches the output of `status` once no query is in progress.",
    )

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

    command: _Words = Field(
        description=(
            "The command, as a list of words. The first is a name on the path, an absolute path, "
            "or `./NAME`. The others are Jinja templates, and one that comes out empty is left "
            "out. If a word is `./NAME`, pqlab copies that file from beside the program file into "
            "the program's folder."
        )
    )
    environment: dict[str, str] = Field(
        default_factory=dict, description="Environment variables to set. Their values are templates."
    )
    files: dict[_Inside, str] = Field(
        default_factory=dict,
        description="Files to make in the program's folder: a template for each file's name.",
    )
    include: list[_Inside] = Field(
        default_factory=list,
        description=(
            "More files and folders to bring along from beside the program file. The program gets "
            "copies. A run records a SHA-256 hash over the program file, all that it brings and "
            "the executable, and a comparison warns if those differ. A trial fails if they change "
            "during the run."
        ),
    )
    ready: Ready = Field(
        default_factory=Ready,
        description=(
            "How pqlab knows that the program is ready. By default a resolver is ready once it "
            "replies to a query for `version.bind`. A name server must always serve its zones. Once "
            "the program is ready, pqlab sends a test query that must be answered within 30 s. It skips "
            "this if the experiment has a middlebox."
        ),
    )
    run_from_copy: bool = Field(
        False, description="Runs a copy of the executable. Set it where AppArmor confines the installed one."
    )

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
    id: str = Field(description="The name by which experiments choose it. By default, the file's name.")
    origin: Origin
    image: Annotated[str, AfterValidator(_image)] | None = Field(
        None,
        description=(
            "The container image to run it in on Kubernetes; the local backend ignores it. The "
            "image needs nothing of pqlab's, not even a shell, and its entry point is not used. "
            "The program runs as user 65532 with no capabilities, and can write only to its "
            "folder and `/tmp`. A trial fails if the image's digest changes during the run. "
            "Without an image, it runs in pqlab's image of name servers, which has Debian's C "
            "library but no Python."
        ),
    )


class Program(_Described, Daemon):
    role: Literal["server", "resolver"] = Field(
        description=(
            "What the program is. The templates of both get `address`, `port`, `ipv6` and "
            "`udp_size`. A `server` also gets `zones` (pairs of an origin and a file's name), "
            "`minimal` and `compression` (the settings under `answers`), and `tcp_connections` "
            "(how many it must allow at once). Behind pqlab's sidecar, its address is on "
            "loopback. A `resolver` also gets `root_hints`, `root_addresses`, `trust_anchor`, "
            "`anchors`, `zones`, `aggressive_denial` and `qname_minimisation`. It sends its own "
            "packets, unless the experiment sets `resolver_sidecar: true`."
        )
    )
    package: str | None = Field(None, description="The Debian package to suggest if the program is missing.")
    version_option: str | None = Field(
        None, description="For the programs that come with pqlab: the option that prints the version."
    )
    udp_sizes: tuple[Annotated[Count, between(256, 65_507)], Annotated[Count, between(256, 65_507)]] = Field(
        (512, 65_507), description="The least and the most that the variable `udp_size` may be."
    )
    has_metrics: bool = Field(
        False, description="Whether a name server serves Prometheus metrics, as pqlab's CoreDNS does."
    )
    rejection: Rejection | None = Field(
        None,
        description=(
            "For a name server that keeps running without a zone that it rejects: how its log shows that."
        ),
    )
    unsupported: list[Unsupported] = Field(
        default_factory=list,
        description=(
            "What the program cannot do, such as a value of `aggressive_denial` that it has no "
            "option for. Such a cell is reported as `unsupported`, and is not run."
        ),
    )
    control: Control = Field(
        default_factory=Control,
        description=(
            "Commands that make a resolver forget, which is quicker than a restart and lets it "
            "keep what it knows of the servers. If it still answers from its cache, the trial "
            "fails."
        ),
    )
    validates: list[str] | None = Field(
        None,
        description=(
            "The post-quantum algorithms that a resolver validates, if that is known. It changes "
            "only the wording of `outcome_reason`."
        ),
    )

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

    role: Literal["delivery"] = Field(
        description=(
            "A pair of proxies. Their templates get `address`, `port`, `upstream_address`, "
            "`upstream_port`, `udp_size` and `ipv6`."
        )
    )
    summary: str = Field(
        "Two proxies of your own.", description="The delivery's description in the dashboard."
    )
    resolver: Daemon = Field(
        description="The proxy beside the resolver. It takes DNS over TCP, and asks the other proxy."
    )
    server: Daemon = Field(
        description=(
            "The proxy beside the name server. It takes your protocol, and asks the name server over TCP."
        )
    )

    @property
    def daemons(self) -> Sequence[Daemon]:
        return [self.resolver, self.server]


AnyProgram = Program | Proxies


def files_of(program: AnyProgram) -> Iterator[tuple[str, Path]]:
    for daemon in program.daemons:
        yield from daemon.own_files(program.origin.folder).items()
