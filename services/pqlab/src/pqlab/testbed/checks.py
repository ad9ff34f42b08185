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


def remedy_on(backend_name: str, program: Program) -> str | None:
    """How to get a program that the backend lacks. A cluster's are in its images, not on this machine."""
    return installed_check(program).remedy if backend_name == "local" else None


def require_all(checks: list[Check]) -> None:
    faults = [f"{found.subject}: {found.detail}; {found.remedy}" for found in checks if found.remedy]
    if faults:
        raise PqlabError("\n".join(faults))
