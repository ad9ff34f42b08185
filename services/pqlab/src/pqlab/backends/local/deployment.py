"""The namespaces of one testbed, with an agent in each.

Process 1 of the testbed reads a pipe from us. When that closes, because we close it or because we are
killed, it ends, and the kernel ends every other process and frees the namespaces.
"""

import asyncio
import contextlib
import os
import shutil
import signal
import tempfile
from asyncio.subprocess import PIPE, Process
from collections.abc import Awaitable, Mapping, Sequence
from pathlib import Path
from typing import TypeVar

from pqlab.backends import shaper
from pqlab.backends.local.network import addresses_of, setup_script
from pqlab.backends.local.workspace import scratch_prefix
from pqlab.system import executables
from pqlab.system.errors import PqlabError
from pqlab.system.tasks import together
from pqlab.testbed.agent import MAX_LINE_BYTES, Agent, AgentLost
from pqlab.testbed.backend import LinkRecords, Session
from pqlab.testbed.limits import STEP_LIMIT_S
from pqlab.testbed.plan import Files, Network, Relay

_T = TypeVar("_T")
_NICENESS = -15
_PULSE_S = 0.5
# Takes a resolv.conf, a working folder and a command. It stays, to turn a signal's number into a status.
_VISIT = 'mount --bind "$1" /etc/resolv.conf; cd "$2" || exit; shift 2; trap : INT QUIT; "$@"; exit'
UNSHARE = ["--user", "--map-root-user", "--net", "--mount-proc", "--pid", "--fork", "--kill-child"]


def environment() -> dict[str, str]:
    return os.environ | {"PATH": f"{os.getenv('PATH', os.defpath)}:/usr/sbin:/sbin"}


def link_files(folder: Path, files: Files) -> None:
    for name, content in files.items():
        (path := folder / name).parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, str):
            path.write_text(content)
        else:
            path.symlink_to(content.resolve(strict=True))


class LocalAgent(Agent):
    """Its folder is on this machine, so symbolic links take the place of copies."""

    def __init__(self, addresses: Mapping[str, str], folder: Path, logs: Path) -> None:
        super().__init__(addresses)
        self.folder = folder
        folder.mkdir(parents=True)
        self.keep("logs", logs)

    @property
    def _can_run_copies(self) -> bool:
        return not os.statvfs(self.folder).f_flag & os.ST_NOEXEC

    def _executable(self, name: str, copy_to: str | None) -> str:
        if name.startswith("./"):
            return name
        path = executables.require(name)
        if copy_to and self._can_run_copies:
            (self.folder / copy_to).mkdir(exist_ok=True)
            return str(shutil.copy(path, self.folder / copy_to))
        return str(path)

    async def put(self, files: Files) -> None:
        link_files(self.folder, files)

    async def copy(self, files: Mapping[str, Path]) -> None:
        for name, path in files.items():
            if os.access(path, os.X_OK) and not self._can_run_copies:
                link_files(self.folder, {name: path})
            else:
                (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
                shutil.copy(path, self.folder / name)

    def keep(self, name: str, target: Path) -> None:
        (self.folder / name).symlink_to(target.absolute())

    async def collect(self, folder: Path) -> None:
        pass


class LocalDeployment:
    observers = ()

    def __init__(self, network: Network, folder: Path) -> None:
        self._network, self._folder = network, folder
        self._scratch = Path(tempfile.mkdtemp(prefix=scratch_prefix(folder.parent))).resolve()
        self.addresses = addresses_of(network)
        self.agents = {
            host.name: LocalAgent(self.addresses, self._scratch / "hosts" / host.name, folder / "logs")
            for host in network.hosts
        }
        self._hub = LocalAgent(self.addresses, self._scratch / "links", folder / "logs")
        self.shapers = [self._hub] if network.shaped_links else []
        self.guests: dict[tuple[str, str], Agent] = {}
        # The first is process 1's parent.
        self._launches: list[asyncio.Task[Process]] = []

    async def open(self) -> None:
        await self.guard(self._open(), "building the network", STEP_LIMIT_S)

    async def _open(self) -> None:
        # In a file, as one argument holds only 128 KiB.
        (script := self._scratch / "network.sh").write_text(
            f"{setup_script(self._network)}\necho ready\nexec cat"
        )
        init = await self._launch("network", [executables.require("unshare"), *UNSHARE, "sh", script])
        assert init.stdout
        if not await init.stdout.readline():
            raise PqlabError(await self._ending("network", init))
        entering = [self._enter(agent, host) for host, agent in self.agents.items()]
        await together(*(self._enter(hub, None) for hub in self.shapers), *entering)
        for hub in self.shapers:
            for name in (shaper.PACKETS, shaper.PCAP):
                hub.keep(name, self._folder / name)
            await hub.start(shaper.shaper(self._network, self._network.shaped_links, shaper.SHAPER))

    def _nsenter(self, host: str | None) -> list[str]:
        """With no host, it enters the shaper's network."""
        proc = f"/proc/{self._launches[0].result().pid}"
        net = f"{proc}/root{self._scratch}/{host}.net" if host else f"{proc}/ns/net"
        # The mounts too, so that /proc numbers processes as the agent does.
        namespaces = [
            f"--user={proc}/ns/user",
            f"--pid={proc}/ns/pid_for_children",
            f"--mount={proc}/ns/mnt",
            f"--net={net}",
        ]
        return [str(executables.require("nsenter")), "--preserve-credentials", *namespaces]

    async def _enter(self, agent: LocalAgent, host: str | None) -> None:
        process = await self._launch(
            "agent", [*self._nsenter(host), executables.require("pqdns"), "agent", f"--folder={agent.folder}"]
        )
        agent.attach(process, lambda: self._ending("agent", process))

    async def _launch(self, name: str, command: Sequence[str | Path]) -> Process:
        async def launch() -> Process:
            with (self._folder / f"logs/{name}.log").open("ab") as log:
                # A session of its own, so that Ctrl-C reaches the runner alone.
                process = await asyncio.create_subprocess_exec(
                    *command,
                    stdin=PIPE,
                    stdout=PIPE,
                    stderr=log,
                    cwd=self._scratch,
                    env=environment(),
                    start_new_session=True,
                    limit=MAX_LINE_BYTES,
                )
            _favour(process.pid)
            return process

        # Never cancelled. asyncio would kill nsenter, then wait for ever on the pipes that its child still holds.
        self._launches.append(task := asyncio.create_task(launch()))
        return await asyncio.shield(task)

    async def _ending(self, name: str, process: Process) -> str:
        status = await process.wait()
        how = f"was ended by {signal.Signals(-status).name}" if status < 0 else f"ended with status {status}"
        last = " ".join(
            (self._folder / f"logs/{name}.log").read_text(errors="replace").strip().split("\n")[-3:]
        )[-500:]
        return f"{name} {how}: {last}" if last else f"{name} {how}"

    async def guard(self, work: Awaitable[_T], doing: str, limit_s: float) -> _T:
        try:
            return await asyncio.wait_for(work, limit_s)
        except TimeoutError:
            raise PqlabError(f"{doing} did not end within {limit_s:.0f} s") from None
        except AgentLost:
            # Process 1 takes all others with it, and is the last to go.
            with contextlib.suppress(TimeoutError):
                raise PqlabError(
                    await asyncio.wait_for(self._ending("network", self._launches[0].result()), 5)
                ) from None
            raise

    async def relay(self, relay: Relay) -> None:
        self.agents[relay.user].keep(relay.socket, self.agents[relay.owner].folder / relay.socket)

    async def visit(self, host: str, session: Session) -> int:
        folder = self.agents[host].folder
        (folder / "resolv.conf").write_text(f"nameserver {session.name_server}\noptions edns0 trust-ad\n")
        variables = {
            **session.variables,
            **{name: str(folder / file) for name, file in session.files.items()},
        }
        command = session.command or [os.getenv("SHELL") or "sh"]
        inside = ["env", "--default-signal=INT,QUIT", "unshare", "--mount", "sh", "-c", _VISIT, "pqlab"]
        # nsenter must outlive a Ctrl-C, which is for the command to act on.
        outside = ["env", "--ignore-signal=INT,QUIT", *self._nsenter(host)]
        words = [*outside, *inside, str(folder / "resolv.conf"), str(Path.cwd()), *command]
        starting = asyncio.create_subprocess_exec(*words, env=environment() | variables)
        self._launches.append(task := asyncio.create_task(starting))
        status = await (await asyncio.shield(task)).wait()
        return 128 - status if status < 0 else status

    async def settling(self, host: str) -> list[str]:
        self.agents[host].keep(shaper.SOCKET, self._hub.folder / shaper.SOCKET)
        return [f"--settle={shaper.SOCKET}"]

    async def drain(self) -> None:
        await shaper.tell(self.shapers, "drained", command="drain")

    async def phase(self, *, loss: bool, record: bool) -> bool:
        await shaper.tell(self.shapers, "phase", command="phase", loss=loss, record=record)
        return False

    async def finish(self, answered_ns: int, tolerance_us: int, queries: int) -> LinkRecords:
        stats = await shaper.stop(self.shapers)
        return LinkRecords(stats[0] if stats else {}, saw_packets=bool(stats))

    async def close(self) -> None:
        launched = await asyncio.gather(*self._launches, return_exceptions=True)
        processes = [each for each in launched if isinstance(each, Process)]
        await together(*(agent.detach() for agent in (*self.agents.values(), self._hub)))
        ended = asyncio.gather(*(process.communicate() for process in processes))
        while not ended.done():
            for process in (each for each in processes if each.returncode is None):
                with contextlib.suppress(OSError, ValueError):
                    # nsenter stops itself when its child is stopped. Closing the pipe would not end such a process 1.
                    os.kill(process.pid, signal.SIGCONT)
                    if process is launched[0]:
                        os.kill(
                            int(Path(f"/proc/{process.pid}/task/{process.pid}/children").read_text()),
                            signal.SIGKILL,
                        )
            await asyncio.wait([ended], timeout=_PULSE_S)
        (self._folder / "logs/network.log").unlink(missing_ok=True)
        shutil.rmtree(self._scratch, ignore_errors=True)


def _favour(session: int) -> None:
    """Puts a process ahead of the machine's other work, where we may: that takes root."""
    with contextlib.suppress(OSError):
        os.setpriority(os.PRIO_PGRP, session, _NICENESS)
        # Where the kernel schedules by session, only the session's own niceness counts.
        Path(f"/proc/{session}/autogroup").write_text(str(_NICENESS))
