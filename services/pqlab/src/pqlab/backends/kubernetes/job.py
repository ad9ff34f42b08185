"""A workspace in the pod of a Job, which is a release of the testbed chart and so is cleaned up like one."""

import asyncio
import base64
import json
import math
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from pqlab.backends.kubernetes import faults
from pqlab.backends.kubernetes.cluster import Cluster
from pqlab.backends.kubernetes.options import Options
from pqlab.backends.kubernetes.release import START_LIMIT_S, Release
from pqlab.backends.kubernetes.shell import Shell
from pqlab.backends.kubernetes.watch import ShellLost
from pqlab.system.errors import PqlabError

_ROLE = "job"
_INPUTS = "inputs"
# In base64, because a reply may be one line of many megabytes.
_CALL = (
    'pqdns "$@" >reply 2>messages || { status=$?; tail -n 3 messages; exit $status; }; base64 -w 65536 reply'
)
_REFUSAL_PERIOD_S = 3
# The runner's own timeout comes first, and says more. The Job's deadline is for a runner that is gone.
_DEADLINE_MARGIN_S = 300


class KubernetesWorkspace:
    def __init__(self, cluster: Cluster, options: Options, limit_s: float) -> None:
        self._cluster, self._options = cluster, options
        self._limit_s = math.ceil(limit_s) + _DEADLINE_MARGIN_S
        self._release = Release(cluster, options, _ROLE)
        self.where = {"job": self._release.name}

    async def start(self, files: Sequence[Path], texts: Mapping[str, str]) -> None:
        release = self._release
        values = {"runner": {"enabled": True}, "job": {"enabled": True, "deadlineSeconds": self._limit_s}}
        await release.install(values | {"shaper": "none"})
        await release.guard(self._until_created(), "creating the Job's pod", self._options.patience_s)
        await release.until_scheduled([_ROLE])
        running = release.until([_ROLE], lambda pod: pod["status"]["phase"] == "Running")
        await release.guard(running, "starting the Job's pod", START_LIMIT_S)
        pod = release.pods[_ROLE]
        self.where["node"] = pod["spec"]["nodeName"]
        shell = release.shells[_ROLE] = await Shell.open(self._cluster, pod["metadata"]["name"], _ROLE)
        # Under their whole paths, so that an `$INCLUDE` finds what it found here.
        sent: dict[str, Path | str] = {self.place(path): path for path in files}
        await release.guard(shell.upload(sent | dict(texts)), "sending the files", START_LIMIT_S)

    async def _until_created(self) -> None:
        """The Job's controller makes the pod, so a quota or Pod Security refuses it only in an event."""
        while True:
            try:
                return await asyncio.wait_for(self._release.until([_ROLE], bool), _REFUSAL_PERIOD_S)
            except TimeoutError:
                if "FailedCreate" in (warnings := await self._cluster.warnings(self._release.name)):
                    raise PqlabError(faults.refusal(warnings)) from None

    def place(self, path: Path) -> str:
        """A file that is a symbolic link keeps its own place, as its includes are looked for beside that."""
        return f"{_INPUTS}{path.resolve() if path.is_dir() else path.parent.resolve() / path.name}"

    async def call(self, *args: str) -> Any:
        what = f"pqdns {args[0]}"
        try:
            lines = await self._lines(what, "bash", "-c", _CALL, "call", *args)
        except ShellLost as lost:
            # Under cgroup v1 the kernel kills only the process, and the pod's status says nothing.
            if "status 137" in str(lost) or "Killed" in str(lost):
                remedy = "raise resources.job in the testbed's values"
                raise PqlabError(f"OOM kill: {what} was killed, most likely for memory; {remedy}") from lost
            raise
        return json.loads(base64.b64decode("".join(lines)))

    async def read(self, path: str) -> str:
        return "\n".join(await self._lines(f"reading {path}", "cat", path))

    async def _lines(self, what: str, *command: str) -> list[str]:
        return await self._release.guard(self._release.shells[_ROLE].lines(*command), what, self._limit_s)

    async def close(self) -> None:
        await self._release.close()
