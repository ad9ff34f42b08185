"""The backend: checks a cluster once, and says what it cannot measure there."""

import asyncio
import json
import threading
from dataclasses import dataclass
from pathlib import Path

from pqlab.backends.checks import program_check, require_all
from pqlab.backends.contract import Blueprint, Platform
from pqlab.backends.kubernetes import chaos, faults, ownership, removal
from pqlab.backends.kubernetes.cluster import Cluster, Refused
from pqlab.backends.kubernetes.job import KubernetesWorkspace
from pqlab.backends.kubernetes.networks import unsupported_hosts, unsupported_impairment
from pqlab.backends.kubernetes.options import read_options
from pqlab.backends.kubernetes.preflight import Survey, survey
from pqlab.backends.kubernetes.testbed import KubernetesTestbed
from pqlab.backends.kubernetes.workloads import unsupported_workload
from pqlab.experiment.levels import plan_zones
from pqlab.experiment.settings import LinkName, Settings, Tcp
from pqlab.pqdns.catalogue import load_catalogue
from pqlab.system.errors import PqlabError
from pqlab.system.tasks import together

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
        self.shaper = self._options.shaper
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

    def unsupported(self, settings: Settings) -> str | None:
        """What depends on the cluster is not known before a check."""
        if reason := unsupported_workload(settings) or unsupported_hosts(settings):
            return reason
        if not self._checked:
            return None
        names: list[LinkName] = ["client", *(zone.level for zone in plan_zones(settings))]
        for name in names:
            if reason := self._unsupported_link(name, settings, self._checked.survey):
                return reason
        if not self._options.restricted:
            return None
        if settings.tcp != Tcp():
            return f"{_RESTRICTED}, the tcp settings cannot be applied"
        if settings.measurement.pcap:
            return f"{_RESTRICTED}, packets cannot be captured"
        for zone in plan_zones(settings):
            by_http = load_catalogue().key_delivery(zone.signing.key_delivery).needs_web_server
            fetches = by_http and settings.workload.cache != "warm"
            over_tcp = load_catalogue().delivery(zone.delivery).over_tcp
            if (fetches or over_tcp) and settings.link_to(zone.level).loss:
                return f"{_RESTRICTED}, segmentation offload stays on, so TCP would not lose single packets"
        return None

    def _unsupported_link(self, name: LinkName, settings: Settings, found: Survey) -> str | None:
        link = settings.link_to(name)
        if link.mtu > found.mtu or (self._options.restricted and link.mtu != found.mtu):
            fixed = f", which cannot be changed {_RESTRICTED}" * self._options.restricted
            return f"this cluster's pod network has an MTU of {found.mtu}{fixed}; set link.mtu to that"
        if reason := unsupported_impairment(link, found.shaper):
            return reason
        if found.shaper == "chaos-mesh":
            return chaos.unsupported(name, link, settings.workload.clients)
        if found.shaper == "none" and (link.delay_us or link.rate_bps or link.loss):
            cause = f" ({_RESTRICTED}, and {found.passed_over})" if found.passed_over else ""
            return f"there is no shaper{cause}, so links can have no delay, rate or loss"
        return None

    @property
    def _cluster(self) -> Cluster:
        if not self._checked:
            raise PqlabError("the cluster has not passed its check")
        return self._checked.cluster

    def testbed(self, blueprint: Blueprint) -> KubernetesTestbed:
        return KubernetesTestbed(blueprint, self._cluster, self._options, self.shaper)

    def check_workspaces(self) -> None:
        """The same preflight finds the images' versions, and the nodes' CPU."""
        self.check()

    def workspace(self, folder: Path, limit_s: float) -> KubernetesWorkspace:
        return KubernetesWorkspace(self._cluster, self._options, limit_s)
