"""What `pqlab doctor --backend kubernetes` finds out about a cluster, by trying it."""

import json
from collections.abc import AsyncIterator
from dataclasses import replace

import yaml

from pqlab.backends.kubernetes import chaos, faults, ownership, preflight
from pqlab.backends.kubernetes.cluster import Cluster, Refused
from pqlab.backends.kubernetes.options import Options
from pqlab.backends.kubernetes.release import rendered
from pqlab.backends.kubernetes.room import room_for
from pqlab.backends.kubernetes.values import driven_values
from pqlab.system.errors import PqlabError
from pqlab.testbed.checks import Check
from pqlab.testbed.plan import Impairment, Network, Tcp

_OLDEST_MINOR = 29
_MANAGE = ("get", "list", "watch", "create", "update", "patch", "delete")
# By group and resource.
_RIGHTS = {
    **{("", resource): _MANAGE for resource in ("pods", "configmaps", "secrets")},
    ("networking.k8s.io", "networkpolicies"): _MANAGE,
    ("batch", "jobs"): _MANAGE,
    ("", "pods/exec"): ("get", "create"),
    ("", "events"): ("list",),
}
_ON_NODES = "have an administrator run on every node: modprobe --all"
_MORE_ROOM = "raise the quota, add a node, or lower resources in the values"
_TC_MODULES = "sch_ingress cls_u32 act_mirred"
# By what a pod's fault says. They come from the kubelet and from wire.sh, as text.
_REMEDIES = {
    "image pull error": "push them with scripts/build-images.sh, and name them in the values",
    "kernel lacks sch_ingress": f"{_ON_NODES} {_TC_MODULES}",
    "Pending pod": "set nodeSelector and tolerations in the testbed's values, so that a node takes them",
}


def _failed(subject: str, error: PqlabError, remedy: str) -> Check:
    if isinstance(error, faults.Named):
        return Check(subject, error.cause, error.remedy)
    known = (cure for words, cure in _REMEDIES.items() if words in str(error))
    return Check(subject, str(error), next(known, remedy))


class Doctor:
    """`needed` comes first, and ends at the first fault that makes the rest pointless."""

    def __init__(self, options: Options, usual: Network) -> None:
        self._options, self._usual = options, usual

    async def needed(self) -> AsyncIterator[Check]:
        for check in (tools := preflight.tool_checks()):
            yield check
        if any(check.remedy for check in tools):
            return
        steps = {
            "cluster": (self._reach, "set KUBECONFIG or PQLAB_KUBERNETES_CONTEXT, or run make kind"),
            "rights": (self._rights, "log in again"),
            "Pod Security and quota": (
                self._admission,
                "mend the testbed's values (PQLAB_KUBERNETES_VALUES)",
            ),
            "images": (self._images, "mend the testbed's values or PQLAB_KUBERNETES_SHAPER"),
            "shaper": (self._shaper, f"{_ON_NODES} {_TC_MODULES}"),
        }
        for subject, (step, remedy) in steps.items():
            try:
                yield Check(subject, await step())
            except PqlabError as error:
                yield _failed(subject, error, remedy)
                return

    async def _reach(self) -> str:
        self._cluster = await Cluster.find(self._options)
        version = json.loads(await self._cluster.kubectl("get", "--raw=/version"))
        if int(version["minor"].rstrip("+")) < _OLDEST_MINOR:
            raise faults.Named(f"Kubernetes {version['gitVersion']}", f"use 1.{_OLDEST_MINOR} or later")
        return f"Kubernetes {version['gitVersion']}, namespace {self._cluster.namespace}"

    async def _rights(self) -> str:
        asked = [(group, resource, verb) for (group, resource), verbs in _RIGHTS.items() for verb in verbs]
        reviews = [_review(self._cluster.namespace, *each) for each in asked]
        answers = await self._cluster.kubectl(
            "create",
            "--filename=-",
            "--validate=false",
            "--output=jsonpath={.status.allowed} ",
            stdin=yaml.safe_dump_all(reviews).encode(),
        )
        pairs = zip(asked, answers.split(), strict=True)
        if missing := [f"{verb} {resource}" for (_, resource, verb), allowed in pairs if allowed != "true"]:
            raise faults.Named(f"this account may not {', '.join(missing)}", faults.ROLE_REMEDY)
        return "all that trials need"

    async def _admission(self) -> str:
        shaper = "none" if self._options.restricted else "builtin"
        objects = await rendered(self._cluster, self._options, driven_values(self._usual, shaper))
        try:
            await self._cluster.kubectl(
                "create", "--dry-run=server", "--filename=-", stdin=yaml.safe_dump_all(objects).encode()
            )
        except Refused as error:
            raise faults.refusal(str(error)) from error
        self._room = await room_for(self._cluster, objects)
        if not self._room and not await ownership.has_neighbours(self._cluster, "none"):
            raise faults.Named("there is no room for a testbed", _MORE_ROOM)
        return f"the namespace admits {'restricted' if self._options.restricted else 'privileged'} testbeds"

    async def _images(self) -> str:
        self._survey = await preflight.survey(
            self._cluster, self._options, await chaos.absence(self._cluster)
        )
        return f"they start, with pqdns {self._survey.versions['pqdns']} on {self._survey.machine['architecture']}"

    async def _shaper(self) -> str:
        if list(self._survey.shapers) == ["none"] and self._options.shaper != "none":
            raise faults.Named(
                f"links can have no delay, rate or loss: {self._survey.passed_over}",
                "have an administrator set up Chaos Mesh, or allow privileged pods",
            )
        if "builtin" in self._survey.shapers:
            async with preflight.canary(self._cluster, self._options, "builtin") as pods:
                if cause := await preflight.why_no_delay(pods, "the built-in shaper"):
                    raise PqlabError(cause)
        return ", or else ".join(self._survey.shapers)

    async def optional(self) -> AsyncIterator[Check]:
        found, usual_mtu = self._survey, Impairment().mtu
        lower = f"; links take it in place of {usual_mtu:,}" if found.mtu < usual_mtu else ""
        yield Check("MTU", f"the pod network carries {found.mtu:,}{lower}")
        yield Check("room", f"{self._room} testbeds at once", None if self._room else _MORE_ROOM)
        if "chaos-mesh" in found.shapers:
            yield Check("Chaos Mesh", "it delays packets")
        elif found.passed_over:
            remedy = "have an administrator install it, allow NetworkChaos, and load sch_netem, sch_prio, sch_sfq and ipset"
            yield Check("Chaos Mesh", found.passed_over, remedy)
        if not self._options.restricted:
            async for check in self._kernel_modules():
                yield check

    async def _kernel_modules(self) -> AsyncIterator[Check]:
        plain = preflight.CANARY_NETWORK
        far, near = plain.hosts
        # An address from the range for documentation (RFC 5737).
        translating = replace(
            plain, hosts=[replace(far, known_as="192.0.2.1"), replace(near, image=far.image)]
        )
        uses = {
            f"tcp.congestion_control: {name}": (
                replace(plain, tcp=Tcp(congestion_control=name)),
                f"tcp_{name}",
            )
            for name in ("cubic", "bbr")
        } | {"stock resolvers": (translating, "nf_tables nft_chain_nat nft_nat")}
        for subject, (network, modules) in uses.items():
            try:
                async with preflight.canary(self._cluster, self._options, "builtin", network):
                    check = Check(subject, "available")
            except PqlabError as error:
                check = _failed(subject, error, f"{_ON_NODES} {modules}")
            yield check


def _review(namespace: str, group: str, resource: str, verb: str) -> dict[str, object]:
    name, _, part = resource.partition("/")
    attributes = {"namespace": namespace, "group": group, "resource": name, "subresource": part, "verb": verb}
    return {
        "apiVersion": "authorization.k8s.io/v1",
        "kind": "SelfSubjectAccessReview",
        "spec": {"resourceAttributes": attributes},
    }
