"""Starts a plan's daemons, waits until they are ready, and starts them afresh."""

from collections.abc import Mapping, Sequence

from pqlab.parsing.quantities import show_duration
from pqlab.system.errors import PqlabError
from pqlab.testbed.agent import Agent, ProcessFault
from pqlab.testbed.plan import Process

_WAIT_FAILED = "ended with status 1: pqdns: "


async def start(process: Process, own: Agent, host: Agent) -> None:
    """`own` supervises the process. It is not its `host`'s agent if the process has an image of its own."""
    await own.start(process)
    if not (readiness := process.readiness):
        return
    if text := readiness.log:
        timeout_ms = readiness.within_us // 1000
        if not await own.call("await", name=process.name, text=text, timeout_ms=timeout_ms):
            cause = f"it did not print {text!r} within {show_duration(readiness.within_us)}"
            raise await _with_last_lines(f"{process.name} did not get ready: {cause}", {process.name: own})
    if readiness.command:
        await ask(host, readiness.command, f"{process.name} did not get ready", {process.name: own})


async def ask(agent: Agent, command: Sequence[str], failure: str, asked: Mapping[str, Agent]) -> None:
    """Runs `pqdns wait`. If that fails, the error has the last lines of the daemons that were `asked`."""
    try:
        await agent.run("wait", command)
    except ProcessFault as fault:
        cause = str(fault).rpartition(_WAIT_FAILED)[2]
        raise await _with_last_lines(f"{failure}: {cause}", asked) from fault


async def _with_last_lines(text: str, daemons: Mapping[str, Agent]) -> PqlabError:
    for name, agent in daemons.items():
        lines = await agent.call("quote", name=name)
        text += f"; the last lines of {name}: {lines}" if lines else f"; {name} printed nothing"
    return PqlabError(text)


class Daemons:
    def __init__(self, hosts: Mapping[str, Agent], guests: Mapping[tuple[str, str], Agent]) -> None:
        self._hosts, self._guests = hosts, guests

    def agent_of(self, process: Process) -> Agent:
        return self._guests.get((process.host, process.image or ""), self._hosts[process.host])

    async def start(self, process: Process) -> None:
        await start(process, self.agent_of(process), self._hosts[process.host])

    async def restart(self, process: Process) -> None:
        """In a new folder, as a cache may be on disk."""
        await self.agent_of(process).call("discard", name=process.name, folder=process.folder)
        await self.start(process)
