"""One namespace of one cluster, reached through kubectl and helm, which know every way of logging in."""

import asyncio
import contextlib
import json
import os
import signal
from asyncio.subprocess import PIPE, Process
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pqlab.backends.kubernetes.options import Options
from pqlab.system import executables
from pqlab.system.errors import PqlabError
from pqlab.testbed.agent import MAX_LINE_BYTES

_OWN_NAMESPACE = Path("/var/run/secrets/kubernetes.io/serviceaccount/namespace")
_CALL_LIMIT_S = 600


class Refused(PqlabError):
    """kubectl or helm failed. The text is theirs."""


async def spawn(program: str, *args: str) -> Process:
    """Ends with this process, however that ends, but is spared the terminal's Ctrl-C."""
    return await asyncio.create_subprocess_exec(
        executables.require("setpriv"),
        "--pdeathsig=KILL",
        executables.require(program),
        *args,
        stdin=PIPE,
        stdout=PIPE,
        stderr=PIPE,
        env=os.environ | {"HELM_DRIVER": "secret"},
        start_new_session=True,
        # Above the largest object that the API server stores, too.
        limit=MAX_LINE_BYTES,
    )


async def end(process: Process) -> None:
    if process.returncode is None:
        with contextlib.suppress(ProcessLookupError):
            # Not `process.kill`, which polls first, and so may reap the child behind asyncio's back.
            os.kill(process.pid, signal.SIGKILL)
    # Unread output would keep the pipes, and so the wait, open.
    await process.communicate()


async def _call(program: str, *args: str, stdin: bytes = b"") -> str:
    process = await spawn(program, *args)
    try:
        output, messages = await asyncio.wait_for(process.communicate(stdin), _CALL_LIMIT_S)
    except TimeoutError:
        raise Refused(f"{program} did not finish in {_CALL_LIMIT_S} s") from None
    finally:
        await end(process)
    if process.returncode:
        raise Refused(plain(messages) or f"{program} ended with status {process.returncode}")
    return output.decode()


def plain(messages: bytes) -> str:
    """On one line, without the client library's own logging."""
    lines = messages.decode(errors="replace").splitlines()
    kept = (line.strip() for line in lines if not (line[:5][1:].isdecimal() or line.startswith("level=")))
    return " ".join(dict.fromkeys(filter(None, kept)))[-2000:]


@dataclass(frozen=True)
class Cluster:
    # None inside a pod, whose service account is then used.
    context: str | None
    namespace: str

    @staticmethod
    async def find(options: Options) -> "Cluster":
        """Fixed from here on: switching contexts in another terminal must not send a clean-up elsewhere."""
        config = json.loads(await _call("kubectl", "config", "view", "--output=json"))
        name = options.context or config.get("current-context")
        contexts = {row["name"]: row["context"] for row in config.get("contexts") or []}
        if name in contexts:
            return Cluster(name, options.namespace or contexts[name].get("namespace", "default"))
        if name:
            raise PqlabError(f"the kubeconfig has no context {name}; it has: {', '.join(contexts) or 'none'}")
        if not _OWN_NAMESPACE.exists():
            raise PqlabError("there is no current Kubernetes context; set KUBECONFIG, or run make kind")
        return Cluster(None, options.namespace or _OWN_NAMESPACE.read_text().strip())

    def _scope(self, context_option: str) -> list[str]:
        context = [f"{context_option}={self.context}"] if self.context else []
        return [f"--namespace={self.namespace}", *context]

    async def kubectl(self, *args: str, stdin: bytes = b"") -> str:
        return await _call("kubectl", *self._scope("--context"), *args, stdin=stdin)

    async def helm(self, *args: str) -> str:
        return await _call("helm", *self._scope("--kube-context"), *args)

    async def stream(self, *args: str) -> Process:
        return await spawn("kubectl", *self._scope("--context"), *args)

    async def attended(self, *args: str) -> int:
        """The status of a kubectl that has this process's terminal, and ends with it."""
        command = [str(executables.require("kubectl")), *self._scope("--context"), *args]
        process = await asyncio.create_subprocess_exec(
            executables.require("setpriv"), "--pdeathsig=KILL", *command
        )
        try:
            status = await process.wait()
        finally:
            await end(process)
        return 128 - status if status < 0 else status

    async def items(self, kinds: str, *selectors: str) -> list[Any]:
        return list(json.loads(await self.kubectl("get", kinds, *selectors, "--output=json"))["items"])

    async def warnings(self, prefix: str) -> str:
        """The latest warning events about objects whose names start so."""
        try:
            events = await self.items("events", "--field-selector=type=Warning")
        except Refused as error:
            return f"no events ({error})"
        ours = [event for event in events if event["involvedObject"].get("name", "").startswith(prefix)]
        ours.sort(key=lambda event: event["metadata"]["creationTimestamp"])
        texts = dict.fromkeys(f"{event['reason']}: {event.get('message', '')[:300]}" for event in ours)
        return "; ".join(list(texts)[-3:]) or "no warning events"
