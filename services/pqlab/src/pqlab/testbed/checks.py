"""What a check of this machine found."""

from dataclasses import dataclass, replace

from pqlab.programs.program import Program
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


def installed_check(program: Program) -> Check:
    name = program.executable
    found = program_check(
        str(program.origin.folder / name) if name.startswith("./") else name, program.remedy
    )
    return replace(found, subject=f"{program.role}: {program.id}")


def require_all(checks: list[Check]) -> None:
    faults = [f"{found.subject}: {found.detail}; {found.remedy}" for found in checks if found.remedy]
    if faults:
        raise PqlabError("\n".join(faults))
