"""Testbeds in this machine's namespaces, which need neither root nor Docker."""

import tempfile
from collections.abc import Sequence
from pathlib import Path

from pqlab.backends.local import preflight
from pqlab.backends.local.deployment import LocalDeployment
from pqlab.backends.local.workspace import LocalWorkspace, remove_scratch
from pqlab.testbed.backend import Platform
from pqlab.testbed.checks import program_check, require_all
from pqlab.testbed.plan import Network


class LocalBackend:
    name = "local"
    has_metrics = False
    shaper = "builtin"
    platform: Platform | None = None

    def check(self) -> None:
        require_all(preflight.checks())

    def for_run(self, networks: Sequence[Network], shaper: str | None) -> "LocalBackend":
        return self

    def fitted(self, network: Network) -> Network:
        return network

    def room(self, network: Network) -> None:
        return None

    def unsupported(self, network: Network) -> str | None:
        if network.ipv6 and (refusal := preflight.ipv6_refusal()):
            return refusal
        return preflight.congestion_control_refusal(network.tcp.congestion_control)

    def deployment(self, network: Network, folder: Path) -> LocalDeployment:
        return LocalDeployment(network, folder)

    def check_workspaces(self) -> None:
        require_all([program_check("setpriv", "sudo apt-get install util-linux")])

    def workspace(self, folder: Path, limit_s: float) -> LocalWorkspace:
        return LocalWorkspace(folder)

    async def remove_orphans(self, trials_folder: Path) -> None:
        """Processes and namespaces end with their runner, so only working folders are left."""
        remove_scratch(trials_folder, Path(tempfile.gettempdir()))
