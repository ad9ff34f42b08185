"""One Helm release of the testbed chart, from its install to a shell in each of its pods."""

import asyncio
import json
import secrets
import tempfile
from collections.abc import Awaitable, Callable, Mapping
from pathlib import Path
from typing import Any, TypeVar

from pqlab.backends.kubernetes import chaos, faults, ownership, removal
from pqlab.backends.kubernetes.cluster import Cluster, Refused
from pqlab.backends.kubernetes.options import Options
from pqlab.backends.kubernetes.shell import Shell
from pqlab.backends.kubernetes.watch import PodWatch, ShellLost
from pqlab.system.errors import PqlabError
from pqlab.system.tasks import together

_T = TypeVar("_T")
RESOLVER = "resolver"
Files = Mapping[str, Path | str]
# Pulling images, and sending a TLD, take minutes. These only end a testbed that hangs.
START_LIMIT_S = 1800
STEP_LIMIT_S = 300
_CONTAINERS_LIMIT_S = 600
_REPORT_LIMIT_S = 60


def _shell_container(role: str) -> str:
    return "control" if role == RESOLVER else "client" if role.startswith("client") else "server"


def _prepare_runs(pod: Any) -> bool:
    statuses = faults.containers(pod)
    return bool(pod["status"].get("podIP") and statuses and "running" in statuses[0]["state"])


def _all_run(pod: Any) -> bool:
    others = (row for row in faults.containers(pod) if row["name"] != "prepare")
    return pod["status"]["phase"] == "Running" and all("running" in row["state"] for row in others)


class Release:
    def __init__(self, cluster: Cluster, options: Options, purpose: str) -> None:
        self.name = f"pqlab-{purpose}-{secrets.token_hex(4)}"
        self.shells: dict[str, Shell] = {}
        self._cluster, self._options = cluster, options
        self._values: dict[str, Any] = {}
        self._watch = PodWatch(cluster, self.name, removal.selector(self.name))
        self._heartbeat = asyncio.create_task(ownership.keep_alive(cluster, self.name))
        self._helm: asyncio.Task[None] | None = None
        self._has_chaos = False

    @property
    def pods(self) -> Mapping[str, Any]:
        return self._watch.pods

    def address(self, role: str) -> str:
        return str(next(row["ip"] for row in self.pods[role]["status"]["podIPs"] if "." in row["ip"]))

    async def guard(self, work: Awaitable[_T], what: str, limit_s: float = STEP_LIMIT_S) -> _T:
        return await self._watch.guard(work, what, limit_s)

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

    async def start(self, values: dict[str, Any], files: Mapping[str, Files]) -> None:
        """`files` has an entry per role, with what that pod's working folder is to hold."""
        roles = list(files)
        await self.install(values)
        await self.until_scheduled(roles)
        await self.guard(self._watch.until(roles, _prepare_runs), "starting the pods", _CONTAINERS_LIMIT_S)
        if not all("." in json.dumps(self.pods[role]["status"]["podIPs"]) for role in roles):
            raise PqlabError("this cluster gives pods no IPv4 address, which testbeds need")
        addresses = "".join(f"{role} {self.address(role)}\n" for role in roles)
        starts = (self._start_pod(role, {**files[role], "addresses": addresses}) for role in roles)
        await self.guard(together(*starts), "starting the containers", START_LIMIT_S)

    async def _start_pod(self, role: str, files: Files) -> None:
        pod = f"{self.name}-{role}"
        shell = await Shell.open(self._cluster, pod, "prepare")
        try:
            await shell.upload(files)
            await self._let_start(role, shell)
        finally:
            await shell.close()
        await self._watch.until([role], _all_run)
        self.shells[role] = await Shell.open(self._cluster, pod, _shell_container(role))

    async def _let_start(self, role: str, shell: Shell) -> None:
        try:
            await shell.lines("touch", "uploaded")
        except ShellLost as lost:
            # The container ends on seeing the file, and may take the shell with it before that has replied.
            try:
                await asyncio.wait_for(
                    self._watch.until([role], lambda pod: not _prepare_runs(pod)), _REPORT_LIMIT_S
                )
            except TimeoutError:
                raise lost from None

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
        await together(*(shell.close() for shell in self.shells.values()))
        self.shells.clear()
        if self._helm:
            await asyncio.gather(self._helm, return_exceptions=True)
            self._helm = None
            try:
                await removal.remove(self._cluster, self.name, chaos=self._has_chaos)
            finally:
                ownership.in_use.discard(self.name)
