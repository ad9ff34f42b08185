"""A name server's command, outside any testbed."""

import shutil
from dataclasses import dataclass
from pathlib import Path

from pqlab.backends.local.deployment import link_files
from pqlab.programs import configure
from pqlab.programs.registry import shipped_programs
from pqlab.system import executables

SERVERS = shipped_programs().servers


@dataclass(frozen=True)
class ServerSpec:
    origin: str
    zone_file: Path
    address: str
    port: int
    work_dir: Path
    minimal: bool
    compression: bool
    udp_size: int
    metrics_port: int | None = None


def prepare(server_id, spec):
    server = SERVERS[server_id]
    own = {key: value for key, value in vars(spec).items() if key not in ("origin", "zone_file", "work_dir")}
    invocation = configure.configure(server, configure.ServerSpec({spec.origin: spec.zone_file}, **own))
    link_files(spec.work_dir, invocation.files)
    path = executables.require(server.executable)
    path = shutil.copy(path, spec.work_dir.resolve()) if server.run_from_copy else path
    variables = [f"{name}={value}" for name, value in server.environment.items()]
    # Through the shell, because `env` takes a program's path for a variable if it has an equals sign.
    return [
        "env",
        "-C",
        spec.work_dir,
        *variables,
        "sh",
        "-c",
        'exec "$@"',
        "sh",
        path,
        *invocation.command[1:],
    ]
