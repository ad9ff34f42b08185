"""Removes a release, and does not return until the API server has none of its objects."""

import contextlib

from pqlab.backends.kubernetes.cluster import Cluster, Refused
from pqlab.system.errors import PqlabError

CHAOS = "networkchaos.chaos-mesh.org"
# Chaos Mesh then lets an object go without recovering its pods, which are about to go too.
_FORCE_CHAOS = "chaos-mesh.chaos-mesh.org/cleanFinalizer=forced"
_CHAOS_GRACE_S, _POD_GRACE_S = 10, 60


def selector(release: str) -> str:
    return f"app.kubernetes.io/name=pqlab-testbed,app.kubernetes.io/instance={release}"


async def remove(cluster: Cluster, release: str, *, chaos: bool) -> None:
    """Helm's record goes only after the chaos, so that the next sweep can finish a removal cut short."""
    try:
        if chaos:
            await remove_chaos(cluster, release)
        # Whatever stops Helm, the objects can still go by their labels.
        try:
            await cluster.helm("uninstall", release, "--no-hooks", "--ignore-not-found")
        except Refused:
            await _delete(cluster, "pods,configmaps,networkpolicies", release, _POD_GRACE_S)
            await cluster.kubectl("delete", "secrets", f"--selector=owner=helm,name={release}")
        await _delete(cluster, "pods", release, _POD_GRACE_S)
    except Refused as error:
        raise PqlabError(
            f"could not remove the release {release}; the next run tries again: {error}"
        ) from error


async def remove_chaos(cluster: Cluster, release: str) -> None:
    with contextlib.suppress(Refused):
        await cluster.kubectl(
            "annotate", CHAOS, f"--selector={selector(release)}", "--overwrite", _FORCE_CHAOS
        )
    await _delete(cluster, CHAOS, release, _CHAOS_GRACE_S)


async def _delete(cluster: Cluster, kinds: str, release: str, grace_s: int) -> None:
    chosen = f"--selector={selector(release)}"
    delete = ["delete", kinds, chosen, "--ignore-not-found", f"--timeout={grace_s}s"]
    try:
        await cluster.kubectl(*delete)
    except Refused:
        # A finalizer that nobody will lift, or a node that is gone.
        for name in (await cluster.kubectl("get", kinds, chosen, "--output=name")).split():
            with contextlib.suppress(Refused):
                await cluster.kubectl(
                    "patch", name, "--type=merge", '--patch={"metadata":{"finalizers":null}}'
                )
        await cluster.kubectl(*delete, "--force", "--grace-period=0")
