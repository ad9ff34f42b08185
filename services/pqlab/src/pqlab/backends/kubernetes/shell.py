"""Commands and files for a pod. charts/testbed/files/control.sh is the other end."""

import asyncio
import base64
import contextlib
import io
import json
import shlex
import tarfile
import tempfile
from asyncio.subprocess import Process
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import IO, Any

from pqlab.backends.kubernetes import faults
from pqlab.backends.kubernetes.cluster import Cluster, end, plain
from pqlab.backends.kubernetes.watch import ShellLost
from pqlab.system.errors import PqlabError

_DONE = "pqlab-done "
_CHUNK_BYTES = 1 << 20


class Shell:
    """One `kubectl exec` for a pod's whole life. Starting one per command would disturb the measurement."""

    def __init__(self, pod: str, process: Process) -> None:
        assert process.stdin and process.stdout and process.stderr
        self.pod = pod
        self._process, self._input, self._output = process, process.stdin, process.stdout
        self._complaints = asyncio.create_task(process.stderr.read())

    @staticmethod
    async def open(cluster: Cluster, pod: str, container: str) -> "Shell":
        process = await cluster.stream("exec", "--stdin", pod, f"--container={container}", "--", "bash")
        shell = Shell(pod, process)
        # containerd ends the input as soon as either output closes, so descriptor 9 holds on to one.
        shell._input.write(b"exec 9>&2 2>&1; source /testbed/control.sh\n")
        return shell

    async def close(self) -> None:
        self._complaints.cancel()
        await asyncio.gather(self._complaints, return_exceptions=True)
        await end(self._process)

    async def _run(
        self, command: str, on_line: Callable[[str], object], data: IO[bytes] | None = None
    ) -> int:
        # A broken pipe shows below, as the end of the output.
        with contextlib.suppress(ConnectionError):
            source = "" if data else " </dev/null"
            self._input.write(f"{{ {command}; }}{source}; printf '\\n{_DONE}%d\\n' $?\n".encode())
            while data and (chunk := data.read(_CHUNK_BYTES)):
                self._input.write(chunk)
                await self._input.drain()
            await self._input.drain()
        while (raw := await self._output.readline()).endswith(b"\n"):
            line = raw.decode(errors="replace").rstrip()
            if line.startswith(_DONE):
                return int(line.removeprefix(_DONE))
            if line:
                on_line(line)
        cause = faults.refusal(plain(await asyncio.shield(self._complaints)))
        raise ShellLost(f"lost the connection to {self.pod}: {cause or 'it was closed'}")

    def _require(self, status: int, messages: list[str]) -> None:
        if status:
            killed = status > 128
            cause = " ".join(messages[-3:]) or f"a command ended with status {status}"
            raise (ShellLost if killed else PqlabError)(f"in {self.pod}: {cause}")

    async def lines(self, *command: str) -> list[str]:
        lines: list[str] = []
        self._require(await self._run(shlex.join(command), lines.append), lines)
        return lines

    async def events(self, *command: str, on_event: Callable[[Any], object] | None = None) -> list[Any]:
        """The JSON lines that it prints."""
        events: list[Any] = []
        messages: list[str] = []

        def take(line: str) -> None:
            if not line.startswith("{"):
                messages.append(line)
                return
            events.append(json.loads(line))
            if on_event:
                on_event(events[-1])

        self._require(await self._run(shlex.join(command), take), messages)
        return events

    async def upload(self, files: Mapping[str, Path | str]) -> None:
        """Each is a file to copy, or its text."""
        messages: list[str] = []
        with tempfile.TemporaryFile() as archive:
            await asyncio.to_thread(_pack, files, archive)
            size = archive.tell()
            archive.seek(0)
            # `cat` takes what tar leaves unread, which the shell would otherwise run as commands.
            unpack = "tar --extract --gzip --no-same-owner --touch; status=$?; cat >/dev/null; exit $status"
            self._require(await self._run(f"head -c {size} | ({unpack})", messages.append, archive), messages)

    async def download_records(self, folder: Path) -> None:
        messages: list[str] = []
        with tempfile.TemporaryFile() as archive:

            def take(line: str) -> None:
                if " " in line:
                    messages.append(line)
                else:
                    archive.write(base64.b64decode(line))

            self._require(await self._run("records", take), messages)
            archive.seek(0)
            await asyncio.to_thread(_unpack, archive, folder)


def _pack(files: Mapping[str, Path | str], archive: IO[bytes]) -> None:
    with tarfile.open(fileobj=archive, mode="w:gz", compresslevel=1) as tar:
        for name, content in files.items():
            with content.open("rb") if isinstance(content, Path) else io.BytesIO(content.encode()) as source:
                member = tarfile.TarInfo(name)
                member.size = source.seek(0, io.SEEK_END)
                source.seek(0)
                tar.addfile(member, source)


def _unpack(archive: IO[bytes], folder: Path) -> None:
    """Plain files only, and all into the one folder, whatever the archive says."""
    folder.mkdir(parents=True)
    with tarfile.open(fileobj=archive) as tar:
        for member in tar:
            if member.isfile() and (source := tar.extractfile(member)):
                with (folder / Path(member.name).name).open("wb") as target:
                    while chunk := source.read(_CHUNK_BYTES):
                        target.write(chunk)
