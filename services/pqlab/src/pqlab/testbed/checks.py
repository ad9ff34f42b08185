"""What a check of this machine found."""

from dataclasses import dataclass, replace

from pqlab.programs.program import PROGRAMS
from pqlab.system import executables
from pqlab.system.errors import PqlabError


@dataclass(frozen=True)
class Check:
    subject: str
    detail: str
    # None when all is well.
    remedy: str | None = None


def program_check(name: str, remedy: str) -> Check:
    path = executables.find(name)
    return Check(name, str(path)) if path else Check(name, "not found", remedy)


def server_check(id_: str) -> Check:
    program = PROGRAMS[id_]
    return replace(program_check(program.executable, program.remedy), subject=f"{program.role}: {id_}")


def require_all(checks: list[Check]) -> None:
    faults = [f"{found.subject}: {found.detail}; {found.remedy}" for found in checks if found.remedy]
    if faults:
        raise PqlabError("\n".join(faults))
