"""The backend: checks a cluster once, and says what it cannot measure there."""

import asyncio
import copy
import json
import threading
import time
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from pqlab.backends.kubernetes import chaos, faults, ownership
from pqlab.backends.kubernetes.cluster import Cluster, Refused
from pqlab.backends.kubernetes.deployment import KubernetesDeployment
from pqlab.backends.kubernetes.job import KubernetesWorkspace
from pqlab.backends.kubernetes.options import read_options
from pqlab.backends.kubernetes.preflight import image_digests, survey, tool_checks
from pqlab.backends.kubernetes.release import rendered
from pqlab.backends.kubernetes.room import MOST_TESTBEDS, room_for
from pqlab.backends.kubernetes.support import Support
from pqlab.backends.kubernetes.values import driven_values
from pqlab.system.errors import PqlabError
from pqlab.testbed.backend import Platform
from pqlab.testbed.checks import require_all
from pqlab.testbed.plan import Network

_PREFLIGHT_PAUSE_S = 2


class KubernetesBackend:
    """`shaper` and `platform` are settled by the first `check` that passes. Each run has a copy, which never changes."""

    name = "kubernetes"

    def __init__(self) -> None:
        self._options = read_options()
        self.shaper, self.has_metrics = self._options.shaper, self._options.metrics
        self.platform: Platform | None = None
        self._checked: Cluster | None = None
        self._support: Support | None = None
        self._checking = threading.Lock()

    def check(self, *, anew: bool = False) -> None:
        """Also removes the releases of runners that are gone."""
        require_all(tool_checks())
        with self._checking:
            try:
                asyncio.run(self._check(anew=anew))
            except Refused as error:
                raise PqlabError(
                    f"cannot use the Kubernetes cluster: {faults.refusal(str(error))}"
                ) from error

    async def remove_orphans(self, trials_folder: Path) -> None:
        """Those of any folder: a release is marked with its runner, which tells as much."""
        await self._sweep()

    async def _sweep(self) -> tuple[Cluster, str | None]:
        """The cluster, and why it has no NetworkChaos."""
        cluster = self._checked or await Cluster.find(self._options)
        absence = await chaos.absence(cluster)
        await ownership.remove_orphans(cluster, self._options.owner, chaos=not absence)
        return cluster, absence

    async def _check(self, *, anew: bool) -> None:
        cluster, absence = await self._sweep()
        if self._checked and not anew:
            return
        found = await survey(cluster, self._options, absence)
        kubernetes = json.loads(await cluster.kubectl("get", "--raw=/version"))["gitVersion"]
        details = {
            "namespace": cluster.namespace,
            "pod_security": "restricted" if self._options.restricted else "privileged",
            "pod_mtu": found.mtu,
            "not_chaos_mesh_because": found.passed_over,
        }
        self._support = Support(found, found.shapers, self._options.restricted)
        self.shaper, self._checked = found.shapers[0], cluster
        self.platform = Platform(
            found.machine, found.versions | {"kubernetes": kubernetes}, found.sysctls, details
        )

    def for_run(self, networks: Sequence[Network], shaper: str | None) -> "KubernetesBackend":
        # After a reboot the service may be up before Chaos Mesh is, which the run that it carries on needs.
        deadline = time.monotonic() + self._options.patience_s
        may_come = (shaper, self._options.shaper) == ("chaos-mesh", "auto")
        while may_come and self.shaper != shaper and time.monotonic() < deadline:
            time.sleep(_PREFLIGHT_PAUSE_S)
            self.check(anew=True)
        assert self._support and self.platform
        ours, details = copy.copy(self), dict(self.platform.cluster)
        ours.shaper, passed_over = self._support.choose(networks, shaper)
        ours._support = replace(self._support, shapers=[ours.shaper])
        details["not_chaos_mesh_because"] = details["not_chaos_mesh_because"] or passed_over
        details["default_mtu"] = mtu = self._support.default_mtu
        warnings = []
        if any(self.fitted(network) != network for network in networks):
            warnings.append(
                f"links without an mtu of their own have {mtu:,}, as this cluster's pod network does"
            )
        guests = sorted(
            {image for network in networks for host in network.hosts for image in host.guest_images}
        )
        images = asyncio.run(image_digests(self._cluster, self._options, guests)) if guests else {}
        ours.platform = replace(self.platform, cluster=details, warnings=warnings, images=images)
        return ours

    def fitted(self, network: Network) -> Network:
        return self._support.fitted(network) if self._support else network

    def unsupported(self, network: Network) -> str | None:
        """What depends on the cluster is not known before a check."""
        return self._support.unsupported(network) if self._support else None

    def room(self, network: Network) -> int:
        async def count() -> int:
            objects = await rendered(self._cluster, self._options, driven_values(network, self.shaper))
            return await room_for(self._cluster, objects)

        return min(asyncio.run(count()), MOST_TESTBEDS)

    @property
    def _cluster(self) -> Cluster:
        if not self._checked:
            raise PqlabError("the cluster has not passed its check")
        return self._checked

    def deployment(self, network: Network, folder: Path) -> KubernetesDeployment:
        purpose = f"trial{network.labels.get('pqlab/trial', '')}"
        digests = self.platform.images if self.platform else None
        return KubernetesDeployment(
            network, folder, self._cluster, self._options, self.shaper, purpose, digests
        )

    def check_workspaces(self) -> None:
        """The same preflight finds the images' versions, and the nodes' CPU."""
        self.check()

    def workspace(self, folder: Path, limit_s: float) -> KubernetesWorkspace:
        return KubernetesWorkspace(self._cluster, self._options, limit_s)
