"""The programs that this process may start: those that pqlab ships, and those of one folder.

Only the command line names that folder. No experiment, upload or bundle can add a program.
"""

from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from pqlab.programs.program import OWN_RESOLVER, AnyProgram, Origin, Program, Proxies
from pqlab.programs.reading import read_program
from pqlab.system.errors import InputError

MAX_PROGRAMS = 200


@dataclass(frozen=True, eq=False)
class Programs:
    servers: Mapping[str, Program]
    resolvers: Mapping[str, Program]
    deliveries: Mapping[str, Proxies]

    @classmethod
    def of(cls, programs: Collection[AnyProgram]) -> "Programs":
        plain = [each for each in programs if isinstance(each, Program)]
        return cls(
            {each.id: each for each in plain if each.role == "server"},
            {each.id: each for each in plain if each.role == "resolver"},
            {each.id: each for each in programs if isinstance(each, Proxies)},
        )

    def __iter__(self) -> Iterator[AnyProgram]:
        """BIND comes twice, as it has two roles."""
        yield from (*self.servers.values(), *self.resolvers.values())
        yield from self.deliveries.values()


@cache
def shipped_programs() -> Programs:
    """Our own server comes first."""
    files = sorted(Path(__file__).parent.glob("*.yaml"), key=lambda file: (file.stem != "coredns", file.name))
    return Programs.of(list(filter(None, (read_program(file, is_shipped=True) for file in files))))


_offered: list[Programs] = []


def programs() -> Programs:
    return _offered[-1] if _offered else shipped_programs()


def offer(own: Iterable[AnyProgram]) -> None:
    """Beside those that pqlab ships, and in place of any offered before."""
    _offered[:] = [Programs.of([*shipped_programs(), *own])]


def read_folder(folder: Path, deliveries: Collection[str]) -> list[AnyProgram]:
    """`deliveries` are pqlab's own, whose names are taken."""
    files = sorted(
        file
        for file in folder.iterdir()
        if file.suffix.lower() in (".yaml", ".yml") and not file.name.startswith(".")
    )
    if len(files) > MAX_PROGRAMS:
        raise InputError(f"{folder}: it has {len(files):,} YAML files; the limit is {MAX_PROGRAMS}")
    taken = dict.fromkeys([OWN_RESOLVER, *deliveries, *(each.id for each in shipped_programs())], "pqlab")
    found = []
    for file in files:
        if program := read_program(file):
            if program.id in taken:
                cause = f"{taken[program.id]} already has a program or delivery called {program.id}"
                raise InputError(f"{file}: {cause}; rename the file, or set another id")
            taken[program.id] = file.name
            found.append(program)
    return found


def known_by_name(id_: str, role: str) -> AnyProgram:
    """One that a service has. It lets an experiment for that service be read here, and is never started."""
    daemon = {"command": ["false"]}
    said = {"id": id_, "role": role, "origin": Origin(folder=Path(), text="", is_shipped=False)}
    if role == "delivery":
        return Proxies.model_validate(said | {"resolver": daemon, "server": daemon})
    return Program.model_validate(said | daemon)
