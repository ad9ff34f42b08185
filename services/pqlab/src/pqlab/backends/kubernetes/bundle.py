"""For pods that nobody drives: an archive with a folder per host, which holds its files and its agent's script."""

import io
import json
import tarfile
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from pqlab.backends.kubernetes.deployment import TAP
from pqlab.backends.kubernetes.wiring import Wiring
from pqlab.testbed import daemons
from pqlab.testbed.agent import Agent
from pqlab.testbed.plan import Files, Plan, Process

# The pod that `helm test` starts.
_TEST = "test"


class _Script(Agent):
    """Writes down what it is asked."""

    def __init__(self, addresses: Mapping[str, str], archive: tarfile.TarFile, folder: str) -> None:
        super().__init__(addresses)
        self._archive, self._folder = archive, folder
        self._requests: list[str] = []

    def _log(self, name: str) -> str:
        """For `kubectl logs`."""
        return "/dev/stderr"

    async def call(self, action: str, on_line: Callable[[str], object] = bool, **fields: object) -> Any:
        self._requests.append(json.dumps({"id": 0, "action": action, **fields}) + "\n")
        return True

    async def put(self, files: Files) -> None:
        for name, content in files.items():
            path = f"{self._folder}/{Path(name)}"
            if isinstance(content, Path):
                self._archive.add(content, path, filter=_shared)
            else:
                member = tarfile.TarInfo(path)
                member.size = len(data := content.encode())
                self._archive.addfile(_shared(member), io.BytesIO(data))

    async def follow(self, processes: list[Process]) -> None:
        for process in processes:
            await daemons.start(process, self, self)
        await self.call("put", pieces=[("ready", "")])
        await self.put({"script.jsonl": "".join(self._requests)})


def _shared(member: tarfile.TarInfo) -> tarfile.TarInfo:
    """A pod's containers run as two users of one group."""
    member.mode = 0o775 if member.isdir() else 0o664
    return member


async def write_bundle(
    target: Path, plan: Plan, wiring: Wiring, addresses: Mapping[str, str], queries: str
) -> None:
    common = {
        "addresses": "".join(f"{host} {address}\n" for host, address in addresses.items()),
        "queries": queries,
    }
    with tarfile.open(target, "w", dereference=True) as archive:
        await _Script(addresses, archive, _TEST).put(common)
        for host in plan.network.hosts:
            script = _Script(addresses, archive, host.name)
            await script.put(common | {"wiring": wiring.variables(host, addresses)})
            await script.follow([process for process in plan.processes if process.host == host.name])
            tap = _Script(addresses, archive, f"{host.name}/{TAP}")
            if wiring.shaped_links(host.name):
                await tap.follow([wiring.shaping(host.name)])
            elif wiring.observed_links(host.name):
                await tap.follow([wiring.observing(host.name)])
