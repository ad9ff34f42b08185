"""A workspace in the pod of a Job, which is a release of the testbed chart and so is cleaned up like one."""

import asyncio
import io
import json
import math
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from pqlab.backends.kubernetes import faults, ownership
from pqlab.backends.kubernetes.cluster import Cluster
from pqlab.backends.kubernetes.options import Options
from pqlab.backends.kubernetes.release import Release
from pqlab.system.errors import PqlabError
from pqlab.testbed.agent import Agent
from pqlab.testbed.limits import START_LIMIT_S

_ROLE = "job"
_INPUTS = "inputs"
# Through a file, because a reply may be one line of many megabytes.
_CALL = ["sh", "-c", 'exec pqdns "$@" >reply', "pqdns"]
_REFUSAL_PERIOD_S = 3
# The runner's own timeout comes first, and says more. The Job's deadline is for a runner that is gone.
_DEADLINE_MARGIN_S = 300


class KubernetesWorkspace:
    def __init__(self, cluster: Cluster, options: Options, limit_s: float) -> None:
        self._cluster, self._options = cluster, options
        self._limit_s = math.ceil(limit_s) + _DEADLINE_MARGIN_S
        self._release = Release(cluster, options, _ROLE)
        self._agent = Agent({})
        self.where: dict[str, str] = {}

    async def start(self, files: Sequence[Path], texts: Mapping[str, str]) -> None:
        release = self._release
        await release.install({"job": {"enabled": True, "deadlineSeconds": self._limit_s}})
        self.where["job"] = release.name
        await release.guard(self._until_created(), "creating the Job's pod", self._options.patience_s)
        await release.until_scheduled([_ROLE])
        running = release.until([_ROLE], lambda pod: pod["status"]["phase"] == "Running")
        await release.guard(running, "starting the Job's pod", START_LIMIT_S)
        pod = release.pods[_ROLE]
        self.where["node"] = pod["spec"]["nodeName"]
        await release.attach(self._agent, _ROLE, _ROLE)
        # Under their whole paths, so that an `$INCLUDE` finds what it found here.
        sent: dict[str, Path | str] = {self.place(path): path for path in files}
        await release.guard(self._agent.put(sent | dict(texts)), "sending the files", START_LIMIT_S)

    async def _until_created(self) -> None:
        """The Job's controller makes the pod, so a quota or Pod Security refuses it only in an event."""
        while True:
            try:
                return await asyncio.wait_for(self._release.until([_ROLE], bool), _REFUSAL_PERIOD_S)
            except TimeoutError:
                if "FailedCreate" in (warnings := await self._cluster.warnings(self._release.name)):
                    refusal = faults.refusal(warnings)
                    if isinstance(refusal, faults.NoRoom) and await ownership.has_neighbours(
                        self._cluster, self._release.name
                    ):
                        # The controller tries again by itself.
                        return await self._release.until([_ROLE], bool)
                    raise refusal from None

    def place(self, path: Path) -> str:
        """A file that is a symbolic link keeps its own place, as its includes are looked for beside that."""
        return f"{_INPUTS}{path.resolve() if path.is_dir() else path.parent.resolve() / path.name}"

    async def call(self, *args: str) -> Any:
        async def work() -> Any:
            await self._agent.run("pqdns", [*_CALL, *args], name=what)
            await self._agent.get("reply", reply := io.BytesIO())
            return json.loads(reply.getvalue())

        what = f"pqdns {args[0]}"
        return await self._release.guard(work(), what, self._limit_s)

    async def read(self, path: str) -> str:
        [text] = await self._release.guard(self._agent.call("read", paths=[path]), f"reading {path}")
        if text is None:
            raise PqlabError(f"the Job's pod cannot read {path}")
        return str(text)

    async def close(self) -> None:
        await self._release.close()
