"""One Helm release of the testbed chart, from its install to an agent in each of its pods."""

import asyncio
import json
import secrets
import tempfile
from asyncio.subprocess import Process
from collections.abc import Awaitable, Callable, Mapping
from pathlib import Path
from typing import Any, TypeVar

from pqlab.backends.kubernetes import chaos, faults, ownership, removal
from pqlab.backends.kubernetes.cluster import Cluster, Refused, end, plain
from pqlab.backends.kubernetes.node import ran_out_of_memory
from pqlab.backends.kubernetes.options import Options
from pqlab.backends.kubernetes.watch import PodWatch
from pqlab.system.errors import PqlabError
from pqlab.system.tasks import together
from pqlab.testbed.agent import Agent, ProcessFault
from pqlab.testbed.limits import STEP_LIMIT_S

_T = TypeVar("_T")
_REPORT_LIMIT_S = 60


def _prepare_runs(pod: Any) -> bool:
    statuses = faults.containers(pod)
    return bool(pod["status"].get("podIP") and statuses and "running" in statuses[0]["state"])


def _all_run(pod: Any) -> bool:
    others = (row for row in faults.containers(pod) if row["name"] != "prepare")
    return pod["status"]["phase"] == "Running" and all("running" in row["state"] for row in others)


class Release:
    def __init__(self, cluster: Cluster, options: Options, purpose: str) -> None:
        self.name = f"pqlab-{purpose}-{secrets.token_hex(4)}"
        # With its place, and the `kubectl exec` that it runs under.
        self._agents: dict[Agent, tuple[str, Process]] = {}
        self._cluster, self._options = cluster, options
        self._values: dict[str, Any] = {}
        self._watch = PodWatch(cluster, self.name, removal.selector(self.name))
        self._heartbeat = asyncio.create_task(ownership.keep_alive(cluster, self.name))
        self._helm: asyncio.Task[None] | None = None
        self._has_chaos = False

    @property
    def pods(self) -> Mapping[str, Any]:
        return self._watch.pods

    async def guard(self, work: Awaitable[_T], what: str, limit_s: float = STEP_LIMIT_S) -> _T:
        try:
            return await self._watch.guard(work, what, limit_s)
        except ProcessFault as fault:
            # Under cgroup v1 the kernel kills only the process, and the pod's status says nothing.
            if await self._watch.guard(ran_out_of_memory(fault.agent), what, STEP_LIMIT_S):
                raise PqlabError(faults.out_of_memory(self._agents[fault.agent][0])) from fault
            raise

    async def _apply(self, *command: str) -> None:
        async def apply() -> None:
            with tempfile.TemporaryDirectory(prefix="pqlab-") as folder:
                files = {"site.yaml": self._options.values, "trial.json": json.dumps(self._values)}
                for name, text in files.items():
                    Path(folder, name).write_text(text)
                try:
                    await self._cluster.helm(
                        *command,
                        self.name,
                        str(self._options.chart),
                        *(f"--values={folder}/{name}" for name in files),
                        f"--labels={ownership.labels(self._options.owner)}",
                        "--disable-openapi-validation",
                    )
                except Refused as error:
                    raise PqlabError(faults.refusal(str(error))) from error

        # Never cut short: an object still on its way to the API server would arrive after the clean-up.
        self._helm = asyncio.create_task(apply())
        await asyncio.shield(self._helm)

    async def install(self, values: dict[str, Any]) -> None:
        self._values = values
        ownership.in_use.add(self.name)
        await self._apply("install")

    async def until(self, roles: list[str], holds: Callable[[Any], object]) -> None:
        await self._watch.until(roles, holds)

    async def until_scheduled(self, roles: list[str]) -> None:
        scheduled = self.until(roles, lambda pod: pod["spec"].get("nodeName"))
        await self.guard(scheduled, "scheduling", self._options.patience_s)

    async def until_preparing(self, hosts: list[str]) -> None:
        await self.until(hosts, _prepare_runs)

    async def prepare(self, host: str, wiring: str) -> None:
        """Gives the init container what it waits for, and returns once the other containers run."""
        sending = ["sh", "-c", 'printf %s "$0" >wiring.new && mv wiring.new wiring', wiring]
        try:
            await self._cluster.kubectl(
                "exec", self.pods[host]["metadata"]["name"], "--container=prepare", "--", *sending
            )
        except Refused as error:
            # The container ends on seeing the file, and may take the command with it.
            try:
                await asyncio.wait_for(
                    self.until([host], lambda pod: not _prepare_runs(pod)), _REPORT_LIMIT_S
                )
            except TimeoutError:
                raise PqlabError(faults.refusal(str(error))) from None
        await self.until([host], _all_run)

    async def attach(self, agent: Agent, host: str, container: str, folder: str = ".") -> None:
        """One `kubectl exec` for the container's whole life. Starting one per command would disturb the measurement."""

        async def explain_loss() -> str:
            assert process.stderr
            cause = faults.refusal(plain(await process.stderr.read()))
            return f"lost the connection to {pod}: {cause or 'it was closed'}"

        pod, command = self.pods[host]["metadata"]["name"], ["pqdns", "agent", f"--folder={folder}"]
        process = await self._cluster.stream(
            "exec", "--stdin", pod, f"--container={container}", "--", *command
        )
        self._agents[agent] = f"container {container} of {pod}", process
        agent.attach(process, explain_loss)

    async def inject(self, *, loss: bool) -> None:
        """Returns once Chaos Mesh says that it has. Only probes can tell whether that is true."""
        patience_s = self._options.patience_s
        if self._has_chaos:
            withdrawn = chaos.withdraw_lossy(self._cluster, self.name, patience_s)
            await self.guard(withdrawn, "lifting chaos", patience_s + STEP_LIMIT_S)
        self._has_chaos = True
        self._values["chaos"] = {"enabled": True, "loss": loss}
        await self._apply("upgrade", "--history-max=2")
        injected = chaos.until_injected(self._cluster, self.name, patience_s)
        await self.guard(injected, "injecting chaos", patience_s + STEP_LIMIT_S)

    async def close(self) -> None:
        self._heartbeat.cancel()
        await self._watch.close()
        await together(*(agent.detach() for agent in self._agents))
        await together(*(end(process) for _, process in self._agents.values()))
        self._agents.clear()
        if self._helm:
            await asyncio.gather(self._helm, return_exceptions=True)
            self._helm = None
            try:
                await removal.remove(self._cluster, self.name, chaos=self._has_chaos)
            finally:
                ownership.in_use.discard(self.name)
