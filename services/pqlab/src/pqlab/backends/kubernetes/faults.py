"""Names what went wrong, from a pod's status or the API server's refusal."""

import re
from typing import Any

from pqlab.system.errors import PqlabError

ROLE_REMEDY = "docs/getting-started/shared-cluster.md lists the Role that pqlab needs"
_PULL_FAILURES = ("ErrImagePull", "ImagePullBackOff", "ErrImageNeverPull", "InvalidImageName")
# The kubelet tries again, and a registry may only be limiting rates. But these will not change.
_FOR_GOOD = re.compile(r"ErrImageNeverPull|InvalidImageName|: not found|manifest unknown|pull access denied")
_START_FAILURES = ("CreateContainerConfigError", "CreateContainerError", "RunContainerError")
_REFUSALS = {
    r"(?:exceeded|failed) quota: [^;]*?(?= pods \"| server-side |;|$)": (
        "quota refusal",
        "run fewer trials at once, or raise the quota",
    ),
    r"violates PodSecurity \"[^\"]*\"": (
        "Pod Security refusal",
        "set podSecurity: restricted in the testbed's values, or use a namespace that allows NET_ADMIN",
    ),
    r"User \"[^\"]*\" cannot \w+ resource \"[^\"]*\"": (
        "missing right",
        ROLE_REMEDY,
    ),
}


class Named(PqlabError):
    def __init__(self, cause: str, remedy: str) -> None:
        super().__init__(f"{cause}; {remedy}")
        self.cause, self.remedy = cause, remedy


class NoRoom(Named):
    """Other testbeds may be the cause, so that their end would mend it."""


def refusal(text: str) -> PqlabError:
    for pattern, (name, remedy) in _REFUSALS.items():
        if found := re.search(pattern, text):
            kind = NoRoom if found.group().startswith("exceeded quota") else Named
            return kind(f"{name}: {found.group().strip()}", remedy)
    return PqlabError(text)


def containers(pod: Any) -> list[Any]:
    status = pod["status"]
    return [*status.get("initContainerStatuses", []), *status.get("containerStatuses", [])]


def pod_fault(pod: Any) -> str | None:
    """Why this pod will never serve a trial, if it will not."""
    name, status = pod["metadata"]["name"], pod["status"]
    for condition in status.get("conditions", []):
        if condition["type"] == "DisruptionTarget" and condition["status"] == "True":
            return f"evicted pod: {name}: {condition.get('message') or condition.get('reason')}"
    if pod["metadata"].get("deletionTimestamp"):
        return deleted(name)
    if status.get("phase") == "Failed" and status.get("reason"):
        return f"failed pod: {name}: {status['reason']}: {status.get('message', '')}"
    if (failure := pull_failure(pod)) and _FOR_GOOD.search(failure):
        return failure
    faults = [fault for container in containers(pod) if (fault := _container_fault(name, container))]
    # One container's end brings others down, and the kill is then the cause.
    return min(faults, key=lambda fault: not fault.startswith("OOM"), default=None)


def pull_failure(pod: Any) -> str | None:
    for container in containers(pod):
        waiting = container["state"].get("waiting", {})
        if (reason := waiting.get("reason")) in _PULL_FAILURES:
            place = f"container {container['name']} of {pod['metadata']['name']}"
            return (
                f"image pull error: {container['image']}, for {place}: {reason}: {waiting.get('message', '')}"
            )
    return None


def deleted(name: str) -> str:
    return f"deleted pod: {name} was deleted during the trial"


def out_of_memory(place: str) -> str:
    return f"OOM kill: {place} ran out of memory; raise its limit under resources in the testbed's values"


def _container_fault(pod: str, container: Any) -> str | None:
    place = f"container {container['name']} of {pod}"
    waiting = container["state"].get("waiting", {})
    if (reason := waiting.get("reason")) in _START_FAILURES:
        return f"{place} cannot start: {reason}: {waiting.get('message', '')}"
    ended = container["state"].get("terminated") or container.get("lastState", {}).get("terminated")
    if not ended or (container["name"] == "prepare" and ended["exitCode"] == 0):
        return None
    if ended.get("reason") == "OOMKilled":
        return out_of_memory(place)
    last_words = " ".join(ended.get("message", "").strip().splitlines()[-3:])
    return f"{place} ended with status {ended['exitCode']}: {last_words or ended.get('reason')}"


def unscheduled(pod: Any) -> PqlabError | None:
    if pod["spec"].get("nodeName"):
        return None
    conditions = pod["status"].get("conditions", [])
    cause = next((row.get("message") for row in conditions if row["type"] == "PodScheduled"), None)
    text = f"Pending pod: no node takes {pod['metadata']['name']}: {cause or 'no scheduler has looked at it'}"
    if re.search("Insufficient|Too many pods", text):
        return NoRoom(text, "add a node, or lower resources in the testbed's values")
    return PqlabError(text)
