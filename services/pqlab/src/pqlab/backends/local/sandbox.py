"""The namespaces of one testbed, and the processes in them.

Process 1 of the testbed reads a pipe from us. When that closes, because we close it or because we are
killed, it ends, and the kernel ends every other process and frees the namespaces.
"""

import asyncio
import contextlib
import json
import os
import signal
import time
from asyncio.subprocess import PIPE, Process
from collections.abc import Awaitable, Sequence
from pathlib import Path
from typing import Any, TypeVar

from pqlab.backends.local import vitals
from pqlab.system import executables
from pqlab.system.errors import PqlabError

_T = TypeVar("_T")
_NICENESS = -15
_PULSE_S = 0.5
# For the status of a process that is seen to be ending.
_ENDING_S = 5
UNSHARE = ["--user", "--map-root-user", "--net", "--mount-proc", "--pid", "--fork", "--kill-child"]


def environment() -> dict[str, str]:
    return os.environ | {"PATH": f"{os.getenv('PATH', os.defpath)}:/usr/sbin:/sbin"}


def _favour(session: int) -> None:
    """Puts a process ahead of the machine's other work, where we may: that takes root."""
    with contextlib.suppress(OSError):
        os.setpriority(os.PRIO_PGRP, session, _NICENESS)
        # Where the kernel schedules by session, only the session's own niceness counts.
        Path(f"/proc/{session}/autogroup").write_text(str(_NICENESS))


async def ask_socket(path: Path, command: str) -> bytes:
    """One line to a process's control socket, and the one that it answers."""
    reader, writer = await asyncio.open_unix_connection(path)
    writer.write(f"{command}\n".encode())
    reply = await reader.readline()
    writer.close()
    return reply


class Child:
    """A process of the testbed. `process` is the nsenter that waits for it."""

    def __init__(self, name: str, process: Process, log: Path) -> None:
        self.name = name
        self.process = process
        self._log = log
        self.workers: set[int] = set()

    async def failure(self) -> PqlabError:
        status = await self.process.wait()
        how = f"was ended by {signal.Signals(-status).name}" if status < 0 else f"ended with status {status}"
        last = " ".join(self._log.read_text(errors="replace").strip().split("\n")[-3:])[-500:]
        return PqlabError(f"{self.name} {how}" + (f": {last}" if last else ""))

    def was_paused(self) -> bool:
        """nsenter stops with its child, and stays so. Other people's programs may also have workers."""
        if self.process.returncode is not None:
            return False
        pid, is_ours = self.process.pid, self.process.stdout is not None
        return vitals.was_paused(pid) or (not is_ours and vitals.has_paused_descendant(pid))

    def lost_a_worker(self) -> bool:
        """NSD replaces one that dies, and goes on."""
        return bool(self.workers) and not self.workers <= set(vitals.descendants(self.process.pid))

    def is_ending(self) -> bool:
        return self.process.returncode is not None or not vitals.has_live_child(self.process.pid)

    async def event(self) -> Any:
        assert self.process.stdout
        if not (line := await self.process.stdout.readline()).endswith(b"\n"):
            raise await self.failure()
        return json.loads(line)

    async def until(self, event: str) -> Any:
        while (found := await self.event())["event"] != event:
            pass
        return found

    async def ask(self, command: dict[str, object], reply: str) -> Any:
        assert self.process.stdin
        self.process.stdin.write(json.dumps(command).encode() + b"\n")
        return await self.until(reply)

    async def finished(self) -> None:
        if await self.process.wait() != 0:
            raise await self.failure()

    async def output(self) -> str:
        assert self.process.stdout
        printed = await self.process.stdout.read()
        await self.finished()
        return printed.decode(errors="replace")

    def inner_pid(self) -> int:
        pid = self.process.pid
        # Once it has been waited for, its number may be another program's.
        if self.process.returncode is not None:
            raise PqlabError(f"{self.name} is no longer running")
        try:
            return int(Path(f"/proc/{pid}/task/{pid}/children").read_text())
        except (OSError, ValueError) as error:
            raise PqlabError(f"{self.name} is no longer running") from error

    async def operations(self) -> Any:
        """A sidecar's cryptographic operations so far."""
        os.kill(self.inner_pid(), signal.SIGUSR1)
        return (await self.until("operations"))["operations"]

    async def stop(self) -> Any:
        """Its closing statistics. nsenter passes on no signals."""
        os.kill(self.inner_pid(), signal.SIGTERM)
        return await self.until("stats")


class Sandbox:
    def __init__(self, scratch: Path, logs: Path) -> None:
        self._scratch = scratch
        self._logs = logs
        self._init: Child | None = None
        self._children: list[Child] = []
        self.daemons: dict[str, Child] = {}
        self._launches: list[asyncio.Task[Child]] = []
        self._deaths: list[asyncio.Task[PqlabError]] = []

    async def open(self, setup_script: str) -> None:
        script = f'{setup_script}\necho \'{{"event":"ready"}}\'\nexec cat'
        self._init = await self._launch(
            "network", [executables.require("unshare"), *UNSHARE, "sh", "-c", script]
        )
        await self._init.until("ready")

    async def spawn(
        self, name: str, host: str | None, command: Sequence[str], *, events: bool = True
    ) -> Child:
        """In a host's network namespace, or with `None` in the shaper's."""
        assert self._init
        proc = f"/proc/{self._init.process.pid}"
        net = f"{proc}/root{self._scratch}/{host}" if host else f"{proc}/ns/net"
        enter = [f"--user={proc}/ns/user", f"--pid={proc}/ns/pid_for_children", f"--net={net}"]
        nsenter = [str(executables.require("nsenter")), "--preserve-credentials", *enter]
        return await self._launch(name, [*nsenter, *command], events=events)

    async def daemon(
        self, name: str, host: str | None, command: Sequence[str], *, events: bool = True
    ) -> Child:
        """A process whose end, from now on, fails whatever `watching` waits for."""
        child = await self.spawn(name, host, command, events=events)
        self.daemons[name] = child
        self._deaths.append(asyncio.create_task(child.failure(), name=name))
        if events:
            await child.until("ready")
        return child

    async def retire(self, name: str) -> None:
        """Ends a daemon, so that another can take its name."""
        death = next(death for death in self._deaths if death.get_name() == name)
        os.kill(self.daemons[name].inner_pid(), signal.SIGTERM)
        self._deaths.remove(death)
        await death

    async def watching(self, work: Awaitable[_T], doing: str, limit_s: float) -> _T:
        """Awaits `work`, unless a daemon ends, a process is paused, or the time is up."""
        task, deadline = asyncio.ensure_future(work), time.monotonic() + limit_s
        try:
            while not task.done():
                if time.monotonic() > deadline:
                    raise PqlabError(f"{doing} did not end within {limit_s:.0f} s")
                waited: list[asyncio.Future[Any]] = [task, *self._deaths]
                await asyncio.wait(waited, timeout=_PULSE_S, return_when=asyncio.FIRST_COMPLETED)
                if paused := next(filter(Child.was_paused, self._children), None):
                    raise PqlabError(f"{paused.name} was paused by a signal during {doing}")
                if maimed := next(filter(Child.lost_a_worker, self.daemons.values()), None):
                    raise PqlabError(f"a worker process of {maimed.name} ended during {doing}")
                if death := next((death for death in self._deaths if death.done()), None):
                    raise death.result()
            return task.result()
        except (PqlabError, OSError):
            await self.check_alive()
            raise
        finally:
            task.cancel()
            await asyncio.gather(task, return_exceptions=True)

    async def check_alive(self) -> None:
        """Raises the end of a watched daemon, which its victims' failures may have overtaken."""
        watched = [self.daemons[death.get_name()] for death in self._deaths]
        ending = [child for child in (self._init, *watched) if child and child.is_ending()]
        with contextlib.suppress(TimeoutError):
            await asyncio.wait_for(asyncio.gather(*(child.process.wait() for child in ending)), _ENDING_S)
        # Process 1 takes all others with it. Short of that, a signal is a cause and a status may be its effect.
        if ended := [child for child in ending if child.process.returncode is not None]:
            cause = min(
                ended, key=lambda child: (child is not self._init, (child.process.returncode or 0) >= 0)
            )
            raise await cause.failure()

    def watch_workers(self) -> None:
        """From now on, no process of a daemon may end. Some do while it starts."""
        for child in self.daemons.values():
            child.workers = set(vitals.descendants(child.inner_pid()))

    def stop_watching(self) -> None:
        for child in self.daemons.values():
            child.workers = set()
        while self._deaths:
            self._deaths.pop().cancel()

    async def close(self) -> None:
        self.stop_watching()
        await asyncio.gather(*self._launches, return_exceptions=True)
        if self._init:
            # Closing the pipe would not end a process 1 that is still setting up, or has been stopped.
            with contextlib.suppress(PqlabError, ProcessLookupError):
                os.kill(self._init.inner_pid(), signal.SIGKILL)
        for child in self._children:
            assert child.process.stdin
            child.process.stdin.close()
        ended = asyncio.gather(*(child.process.wait() for child in self._children))
        while not ended.done():
            # nsenter stops itself when its child is stopped, and may be about to.
            for child in self._children:
                with contextlib.suppress(ProcessLookupError):
                    if child.process.returncode is None:
                        os.kill(child.process.pid, signal.SIGCONT)
            await asyncio.wait([ended], timeout=_PULSE_S)
        for log in self._logs.glob("*.log"):
            if log.name == "network.log" or log.stat().st_size == 0:
                log.unlink()

    async def _launch(self, name: str, command: Sequence[str | Path], *, events: bool = True) -> Child:
        # Never cancelled. asyncio would kill nsenter, then wait for ever on the pipes that its child still holds.
        self._launches.append(launch := asyncio.create_task(self._start(name, command, events=events)))
        return await asyncio.shield(launch)

    async def _start(self, name: str, command: Sequence[str | Path], *, events: bool) -> Child:
        log = self._logs / f"{name}.log"
        with log.open("ab") as file:
            # A session of its own, so that Ctrl-C reaches the runner alone.
            process = await asyncio.create_subprocess_exec(
                *command,
                stdin=PIPE,
                stdout=PIPE if events else file,
                stderr=file,
                cwd=self._scratch,
                env=environment(),
                start_new_session=True,
            )
        _favour(process.pid)
        self._children.append(Child(name, process, log))
        return self._children[-1]
