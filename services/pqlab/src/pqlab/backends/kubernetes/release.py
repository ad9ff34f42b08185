"""One Helm release of the testbed chart, from its install to an agent in each of its pods."""

import asyncio
import itertools
import json
import logging
import os
import random
import secrets
import tempfile
import time
from asyncio.subprocess import Process
from collections.abc import Awaitable, Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, TypeVar

import yaml

from pqlab.backends.kubernetes import chaos, faults, ownership, removal
from pqlab.backends.kubernetes.cluster import Cluster, Refused, end, plain
from pqlab.backends.kubernetes.node import ran_out_of_memory
from pqlab.backends.kubernetes.options import Options
from pqlab.backends.kubernetes.watch import PodWatch
from pqlab.measure.verdict import Disturbed
from pqlab.system.errors import PqlabError
from pqlab.system.tasks import despite_cancellation, together
from pqlab.testbed.agent import Agent, ProcessFault
from pqlab.testbed.limits import STEP_LIMIT_S

_T = TypeVar("_T")
_REPORT_LIMIT_S = 60
# For other runners' testbeds to leave room in the quota.
_QUOTA_LIMIT_S = 3600
# Between tries. By chance, so that two runners do not each take half of the room again.
_QUOTA_PAUSE_S = (2, 10)
_log = logging.getLogger("pqlab.kubernetes")


async def _helm(cluster: Cluster, options: Options, values: dict[str, Any], *args: str) -> str:
    """The chart and the values come after `args`."""
    with tempfile.TemporaryDirectory(prefix="pqlab-") as folder:
        files = {"site.yaml": options.values, "trial.json": json.dumps(values)}
        for name, text in files.items():
            Path(folder, name).write_text(text)
        try:
            return await cluster.helm(
                *args, str(options.chart), *(f"--values={folder}/{name}" for name in files)
            )
        except Refused as error:
            raise faults.refusal(str(error)) from error


async def rendered(cluster: Cluster, options: Options, values: dict[str, Any]) -> list[Any]:
    """The objects that a release would have."""
    return list(
        filter(None, yaml.safe_load_all(await _helm(cluster, options, values, "template", "pqlab-draft")))
    )


def _prepare_runs(pod: Any) -> bool:
    statuses = faults.containers(pod)
    return bool(pod["status"].get("podIP") and statuses and "running" in statuses[0]["state"])


def _all_run(pod: Any) -> bool:
    others = (row for row in faults.containers(pod) if row["name"] != "prepare")
    return pod["status"]["phase"] == "Running" and all("running" in row["state"] for row in others)


class Release:
    def __init__(self, cluster: Cluster, options: Options, purpose: str) -> None:
        # With its place, and the `kubectl exec` that it runs under.
        self._agents: dict[Agent, tuple[str, Process]] = {}
        self._cluster, self._options, self._purpose = cluster, options, purpose
        self._values: dict[str, Any] = {}
        self._helm: asyncio.Task[str] | None = None
        self._has_chaos = False
        self._take_name()

    def _take_name(self) -> None:
        self.name = f"pqlab-{self._purpose}-{secrets.token_hex(4)}"
        self._watch = PodWatch(
            self._cluster, self.name, removal.selector(self.name), self._options.patience_s
        )
        self._heartbeat = asyncio.create_task(ownership.keep_alive(self._cluster, self.name))

    def place_of(self, agent: Agent) -> str:
        return self._agents[agent][0]

    @property
    def pods(self) -> Mapping[str, Any]:
        return self._watch.pods

    async def guard(self, work: Awaitable[_T], what: str, limit_s: float = STEP_LIMIT_S) -> _T:
        try:
            return await self._watch.guard(work, what, limit_s)
        except ProcessFault as fault:
            # Under cgroup v1 the kernel kills only the process, and the pod's status says nothing.
            if await self._watch.guard(ran_out_of_memory(fault.agent), what, STEP_LIMIT_S):
                raise PqlabError(faults.out_of_memory(self.place_of(fault.agent))) from fault
            raise

    async def _apply(self, *command: str) -> None:
        options = [f"--labels={ownership.labels(self._options.owner)}", "--disable-openapi-validation"]
        # Never cut short: an object still on its way to the API server would arrive after the clean-up.
        self._helm = asyncio.create_task(
            _helm(self._cluster, self._options, self._values, *command, *options, self.name)
        )
        await asyncio.shield(self._helm)

    async def install(self, values: dict[str, Any]) -> None:
        """While other runners' testbeds fill the quota, it waits, and holds none of it."""
        self._values, deadline, was_alone = values, time.monotonic() + _QUOTA_LIMIT_S, False
        for tries in itertools.count():
            ownership.in_use.add(self.name)
            try:
                await self._apply("install")
                return
            except faults.NoRoom as error:
                self._yield_to_our_others(error)
                if time.monotonic() > deadline:
                    raise
                # A quota counts pods for a moment after they have gone, so one refusal proves nothing.
                is_alone = not await ownership.has_neighbours(self._cluster, self.name)
                if is_alone and was_alone:
                    raise
                was_alone = is_alone
                if not (tries or is_alone):
                    _log.warning("Waiting for other runners' testbeds to leave room: %s", error.cause)
            await despite_cancellation(self.close())
            has_chaos = not await chaos.absence(self._cluster)
            await ownership.remove_orphans(self._cluster, self._options.owner, chaos=has_chaos)
            await asyncio.sleep(random.uniform(*_QUOTA_PAUSE_S))
            self._take_name()

    def _yield_to_our_others(self, error: faults.NoRoom) -> None:
        """They wait for this one to be built, so it must give up, and run after them."""
        if ownership.in_use - {self.name}:
            raise Disturbed(str(error)) from error

    async def until(self, roles: list[str], holds: Callable[[Any], object]) -> None:
        await self._watch.until(roles, holds)

    async def until_scheduled(self, roles: list[str]) -> None:
        scheduled = self.until(roles, lambda pod: pod["spec"].get("nodeName"))
        try:
            await self.guard(scheduled, "scheduling", self._options.patience_s)
        except faults.NoRoom as error:
            self._yield_to_our_others(error)
            raise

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
                raise faults.refusal(str(error)) from None
        await self.until([host], _all_run)

    async def attach(
        self, agent: Agent, host: str, container: str, folder: str = ".", pqdns: Sequence[str] = ("pqdns",)
    ) -> None:
        """One `kubectl exec` for the container's whole life. Starting one per command would disturb the measurement."""

        async def explain_loss() -> str:
            assert process.stderr
            cause = str(faults.refusal(plain(await process.stderr.read())))
            return f"lost the connection to {pod}: {cause or 'it was closed'}"

        pod, command = self.pods[host]["metadata"]["name"], [*pqdns, "agent", f"--folder={folder}"]
        process = await self._cluster.stream(
            "exec", "--stdin", pod, f"--container={container}", "--", *command
        )
        self._agents[agent] = f"container {container} of {pod}", process
        agent.attach(process, explain_loss)

    async def visit(self, host: str, container: str, command: Sequence[str]) -> int:
        """With this process's input and output. Gives the command's exit status."""
        options = [
            f"--container={container}",
            "--stdin",
            *(["--tty"] if os.isatty(0) and os.isatty(1) else []),
        ]
        return await self._cluster.attended(
            "exec", self.pods[host]["metadata"]["name"], *options, "--", *command
        )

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
