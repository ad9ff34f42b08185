"""The backend: checks a cluster once, and says what it cannot measure there."""

import asyncio
import json
import threading
from dataclasses import dataclass
from pathlib import Path

from pqlab.backends.kubernetes import chaos, faults, ownership, removal
from pqlab.backends.kubernetes.cluster import Cluster, Refused
from pqlab.backends.kubernetes.deployment import KubernetesDeployment
from pqlab.backends.kubernetes.job import KubernetesWorkspace
from pqlab.backends.kubernetes.options import read_options
from pqlab.backends.kubernetes.preflight import Survey, survey
from pqlab.pqdns.catalogue import load_catalogue
from pqlab.system.errors import PqlabError
from pqlab.system.tasks import together
from pqlab.testbed.backend import Platform
from pqlab.testbed.checks import program_check, require_all
from pqlab.testbed.plan import Impairment, Network, Tcp

_RESTRICTED = "under podSecurity: restricted"


@dataclass(frozen=True)
class _Checked:
    cluster: Cluster
    survey: Survey


class KubernetesBackend:
    """`shaper` and `platform` are settled by the first `check` that passes, and then never change."""

    name = "kubernetes"

    def __init__(self) -> None:
        self._options = read_options()
        self.shaper, self.has_metrics = self._options.shaper, self._options.metrics
        self.platform: Platform | None = None
        self._checked: _Checked | None = None
        self._checking = threading.Lock()

    def check(self) -> None:
        """Also removes the releases of runners that are gone."""
        require_all(
            [program_check(name, f"install {name}, and put it on the path") for name in ("kubectl", "helm")]
        )
        with self._checking:
            try:
                asyncio.run(self._check())
            except Refused as error:
                raise PqlabError(
                    f"cannot use the Kubernetes cluster: {faults.refusal(str(error))}"
                ) from error

    async def remove_orphans(self, trials_folder: Path) -> None:
        """Those of any folder: a release is marked with its runner, which tells as much."""
        await self._sweep()

    async def _sweep(self) -> tuple[Cluster, str | None]:
        """The cluster, and why it has no NetworkChaos."""
        cluster = self._checked.cluster if self._checked else await Cluster.find(self._options)
        absence = await chaos.absence(cluster)
        orphans = await ownership.orphans(cluster, self._options.owner)
        await together(*(removal.remove(cluster, release, chaos=not absence) for release in orphans))
        return cluster, absence

    async def _check(self) -> None:
        cluster, absence = await self._sweep()
        if self._checked:
            return
        found = await survey(cluster, self._options, absence)
        ours = load_catalogue().versions
        for part in ("pqdns", "liboqs"):
            if found.versions[part] != ours[part]:
                cause = f"the images have {part} {found.versions[part]}, but zones are signed here with {ours[part]}"
                raise PqlabError(f"{cause}; build the images from this checkout")
        kubernetes = json.loads(await cluster.kubectl("get", "--raw=/version"))["gitVersion"]
        details = {
            "namespace": cluster.namespace,
            "pod_security": "restricted" if self._options.restricted else "privileged",
            "pod_mtu": found.mtu,
            "not_chaos_mesh_because": found.passed_over,
        }
        self.shaper, self._checked = found.shaper, _Checked(cluster, found)
        self.platform = Platform(
            found.machine, found.versions | {"kubernetes": kubernetes}, found.sysctls, details
        )

    def unsupported(self, network: Network) -> str | None:
        """What depends on the cluster is not known before a check."""
        if not self._checked:
            return None
        if network.ipv6:
            has_ipv6 = self._checked.survey.has_ipv6
            cause = (
                "pods are wired over IPv4 alone" if has_ipv6 else "this cluster gives pods no IPv6 address"
            )
            return f"ip_version: {cause}; use the local backend"
        for link in network.links:
            if reason := self._unsupported_link(link.name, link.impairment, self._checked.survey):
                return reason
        return _needs_capabilities(network) if self._options.restricted else None

    def _unsupported_link(self, name: str, link: Impairment, found: Survey) -> str | None:
        if link.mtu > found.mtu or (self._options.restricted and link.mtu != found.mtu):
            fixed = f", which cannot be changed {_RESTRICTED}" if self._options.restricted else ""
            return f"this cluster's pod network has an MTU of {found.mtu}{fixed}; set link.mtu to that"
        if found.shaper != "builtin" and link.beyond_plain_loss:
            return f"link.{link.beyond_plain_loss[0]} needs the built-in shaper, and this cluster's is {found.shaper}"
        if found.shaper == "chaos-mesh":
            return chaos.unsupported(name, link)
        if found.shaper == "none" and (link.delay_us or link.rate_bps or link.loss):
            cause = f" ({_RESTRICTED}, and {found.passed_over})" if found.passed_over else ""
            return f"there is no shaper{cause}, so links can have no delay, rate or loss"
        return None

    @property
    def _cluster(self) -> Cluster:
        if not self._checked:
            raise PqlabError("the cluster has not passed its check")
        return self._checked.cluster

    def deployment(self, network: Network, folder: Path) -> KubernetesDeployment:
        purpose = f"trial{network.labels.get('pqlab/trial', '')}"
        return KubernetesDeployment(network, folder, self._cluster, self._options, self.shaper, purpose)

    def check_workspaces(self) -> None:
        """The same preflight finds the images' versions, and the nodes' CPU."""
        self.check()

    def workspace(self, folder: Path, limit_s: float) -> KubernetesWorkspace:
        return KubernetesWorkspace(self._cluster, self._options, limit_s)


def _needs_capabilities(network: Network) -> str | None:
    if network.tcp != Tcp():
        return f"{_RESTRICTED}, the tcp settings cannot be applied"
    if network.pcap or network.logs_payloads:
        return f"{_RESTRICTED}, packets cannot be captured"
    if any(host.aliases or host.known_as or host.refuses_strays for host in network.hosts):
        return f"{_RESTRICTED}, a pod cannot be given other addresses or routes"
    if any(link.carries_tcp and link.impairment.loss for link in network.links):
        return f"{_RESTRICTED}, segmentation offload stays on, so TCP would not lose single packets"
    return None
