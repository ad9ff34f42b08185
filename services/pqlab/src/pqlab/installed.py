"""Other people's programs that a testbed runs: name servers and stock resolvers."""

import os
import re
import shutil
import subprocess
from pathlib import Path

from pqlab.system import executables
from pqlab.system.errors import PqlabError


class InstalledProgram:
    role: str
    """The setting that chooses it."""
    id: str
    package: str | None
    """The Debian package that has the program; None if pqlab builds it."""
    program_name: str
    version_option: str

    def program(self) -> Path | None:
        """None if it is not installed."""
        return executables.find(self.program_name)

    def version(self) -> str:
        """The version number that the installed program reports."""
        command = [str(self._installed()), self.version_option]
        done = subprocess.run(command, capture_output=True, text=True, timeout=60, check=False)
        output = done.stdout + done.stderr
        if done.returncode != 0 or not (number := re.search(r"\d+\.\d+\.\d+", output)):
            raise PqlabError(f"`{' '.join(command)}` gave no version: {output.strip()}")
        return number.group()

    def _installed(self) -> Path:
        if program := self.program():
            return program.absolute()
        remedy = f"apt-get install {self.package}" if self.package else "make build"
        raise PqlabError(f"{self.role} {self.id} needs {self.program_name}; run `{remedy}`")

    def _in_folder(self, work_dir: Path, command: list[str]) -> list[str]:
        return ["sh", "-c", 'cd "$1" && shift && exec "$@"', self.id, str(work_dir.resolve()), *command]


def unconfined(program: Path, work_dir: Path) -> Path:
    """AppArmor confines an installed path to the system's directories; a copy can read the work directory."""
    if program.is_absolute() and not os.statvfs(work_dir).f_flag & os.ST_NOEXEC:
        return Path(shutil.copy(program, work_dir.resolve() / program.name))
    return program
