"""Follows a release's pods, so that any step ends as soon as one of them fails, and says why."""

import asyncio
import json
from collections.abc import Awaitable, Callable
from typing import Any, TypeVar
from urllib.parse import quote

from pqlab.backends.kubernetes import faults
from pqlab.backends.kubernetes.cluster import Cluster, Refused, end
from pqlab.system.errors import PqlabError
from pqlab.testbed.agent import AgentLost

_T = TypeVar("_T")
# An agent notices its pod's end before the kubelet has reported the cause.
_VERDICT_WAIT_S = 20
_RECONNECT_S = 2


class PodWatch:
    def __init__(self, cluster: Cluster, release: str, selector: str, patience_s: float) -> None:
        self._cluster = cluster
        self._release, self._patience_s = release, patience_s
        # By role, for the pods whose image the kubelet is trying to pull again.
        self._pull_timers: dict[str, asyncio.TimerHandle] = {}
        self._path = f"/api/v1/namespaces/{cluster.namespace}/pods?labelSelector={quote(selector)}"
        # By role.
        self.pods: dict[str, Any] = {}
        self._changed = asyncio.Event()
        self._fault: asyncio.Future[str] = asyncio.get_running_loop().create_future()
        self._following = asyncio.create_task(self._follow())

    async def close(self) -> None:
        for timer in self._pull_timers.values():
            timer.cancel()
        self._following.cancel()
        await asyncio.gather(self._following, return_exceptions=True)

    async def _follow(self) -> None:
        # From whatever the server has cached: asking for the latest fails on an old etcd.
        version = "0"
        while True:
            await self._stream(f"{self._path}&watch=true&resourceVersion={version}")
            # The server ends every watch sooner or later, and a pod may go before the next begins.
            await asyncio.sleep(_RECONNECT_S)
            try:
                listing = json.loads(await self._cluster.kubectl("get", f"--raw={self._path}"))
            except Refused as error:
                if "Forbidden" in str(error):
                    self._fail(str(faults.refusal(str(error))))
                continue
            present = {pod["metadata"]["name"] for pod in listing["items"]}
            for name in {pod["metadata"]["name"] for pod in self.pods.values()} - present:
                self._fail(faults.deleted(name))
            for pod in listing["items"]:
                self._update(pod)
            version = listing["metadata"]["resourceVersion"]

    async def _stream(self, path: str) -> None:
        process = await self._cluster.stream("get", f"--raw={path}")
        try:
            while process.stdout and (line := await process.stdout.readline()).endswith(b"\n"):
                event = json.loads(line)
                if event["type"] == "ERROR":
                    return
                self._update(event["object"])
                if event["type"] == "DELETED":
                    self._fail(faults.deleted(event["object"]["metadata"]["name"]))
        finally:
            await end(process)

    def _update(self, pod: Any) -> None:
        role = pod["metadata"]["labels"]["app.kubernetes.io/component"]
        self.pods[role] = pod
        if faults.pull_failure(pod) and role not in self._pull_timers:
            self._pull_timers[role] = asyncio.get_running_loop().call_later(
                self._patience_s, self._give_up_pull, role
            )
        if fault := faults.pod_fault(pod):
            self._fail(fault)
        self._changed.set()
        self._changed = asyncio.Event()

    def _give_up_pull(self, role: str) -> None:
        del self._pull_timers[role]
        if failure := faults.pull_failure(self.pods[role]):
            self._fail(f"{failure} (tried for {self._patience_s} s)")

    def _fail(self, fault: str) -> None:
        if not self._fault.done():
            self._fault.set_result(fault)

    async def until(self, roles: list[str], holds: Callable[[Any], object]) -> None:
        while not all(role in self.pods and holds(self.pods[role]) for role in roles):
            await self._changed.wait()

    async def guard(self, work: Awaitable[_T], what: str, limit_s: float) -> _T:
        task = asyncio.ensure_future(work)
        try:
            either: list[asyncio.Future[Any]] = [task, self._fault]
            await asyncio.wait(either, timeout=limit_s, return_when=asyncio.FIRST_COMPLETED)
            if task.done() and isinstance(task.exception(), AgentLost):
                await asyncio.wait([self._fault], timeout=_VERDICT_WAIT_S)
            if self._fault.done():
                raise PqlabError(self._fault.result())
            if task.done():
                return task.result()
            if pending := next(filter(None, map(faults.unscheduled, self.pods.values())), None):
                raise pending
            raise PqlabError(
                f"{what} took over {limit_s:.0f} s: {await self._cluster.warnings(self._release)}"
            )
        finally:
            task.cancel()
            await asyncio.gather(task, return_exceptions=True)
