"""What a check of this machine found."""

from dataclasses import dataclass

from pqlab.installed import InstalledProgram
from pqlab.resolvers import STOCK_RESOLVERS
from pqlab.servers import SERVERS
from pqlab.system import executables
from pqlab.system.errors import PqlabError

# BIND is both, and one program.
PROGRAMS: dict[str, InstalledProgram] = {**STOCK_RESOLVERS, **SERVERS}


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
    server = PROGRAMS[id_]
    if path := server.program():
        return Check(f"{server.role}: {id_}", str(path))
    remedy = f"sudo apt-get install {server.package}" if server.package else "run make build"
    return Check(f"{server.role}: {id_}", "not found", remedy)


def require_all(checks: list[Check]) -> None:
    faults = [f"{found.subject}: {found.detail}; {found.remedy}" for found in checks if found.remedy]
    if faults:
        raise PqlabError("\n".join(faults))
