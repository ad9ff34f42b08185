"""Marks each release with its runner, and removes those whose runner is gone.

The marks are on Helm's own record of the release, which is made first and removed last.
"""

import asyncio
import contextlib
import hashlib
import os
import re
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

from pqlab.backends.kubernetes import removal
from pqlab.backends.kubernetes.cluster import Cluster, Refused
from pqlab.system.tasks import together

_PROCESS, _OWNER, _HEARTBEAT = "pqlab-process", "pqlab-owner", "pqlab-heartbeat"
_HEARTBEAT_S = 60
# Allows for missed beats, and for clocks that differ.
_SILENCE = timedelta(minutes=10)

# The releases that this process is using.
in_use: set[str] = set()


def _short(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:16]


def _process_table() -> str:
    return _short(
        Path("/proc/sys/kernel/random/boot_id").read_text() + str(Path("/proc/self/ns/pid").readlink())
    )


def _process_mark(pid: str) -> str | None:
    """None if it has ended. The start time tells it from a later process with the same id (proc(5))."""
    try:
        state, *fields = Path("/proc", pid, "stat").read_text().rpartition(")")[2].split()
    except OSError:
        return None
    return None if state == "Z" else f"{_process_table()}.{pid}.{fields[18]}"


def labels(owner: str | None) -> str:
    return f"{_PROCESS}={_process_mark(str(os.getpid()))}" + (f",{_OWNER}={_short(owner)}" if owner else "")


async def keep_alive(cluster: Cluster, release: str) -> None:
    while True:
        await asyncio.sleep(_HEARTBEAT_S)
        beat = f"{_HEARTBEAT}={datetime.now(UTC).isoformat()}"
        with contextlib.suppress(Refused):
            await cluster.kubectl(
                "annotate", "secrets", f"--selector=owner=helm,name={release}", "--overwrite", beat
            )


def _is_abandoned(record: Any, owner: str | None) -> bool:
    marks: dict[str, str] = record["labels"]
    table, _, rest = marks[_PROCESS].partition(".")
    if table == _process_table():
        pid = rest.partition(".")[0]
        return pid == str(os.getpid()) or _process_mark(pid) != marks[_PROCESS]
    if owner and marks.get(_OWNER) == _short(owner):
        return True
    heard = record.get("annotations", {}).get(_HEARTBEAT, record["creationTimestamp"])
    return datetime.now(UTC) - datetime.fromisoformat(heard) > _SILENCE


async def has_neighbours(cluster: Cluster, release: str) -> bool:
    """Whether any runner has another release in the namespace, or the pods of one that is going."""
    others = f"app.kubernetes.io/name=pqlab-testbed,app.kubernetes.io/instance!={release}"
    instances = (
        pod["metadata"]["labels"]["app.kubernetes.io/instance"]
        for pod in await cluster.items("pods", f"--selector={others}")
    )
    # Not a chart that somebody installed by itself, which may stay for ever.
    return any(re.fullmatch(r"pqlab-\w+-[0-9a-f]{8}", name) for name in instances)


async def orphans(cluster: Cluster, owner: str | None) -> list[str]:
    """A release has a record per revision, and lives while any of them does."""
    abandoned: dict[str, bool] = {}
    for secret in await cluster.items("secrets", f"--selector=owner=helm,{_PROCESS}"):
        release = secret["metadata"]["labels"]["name"]
        abandoned[release] = abandoned.get(release, True) and _is_abandoned(secret["metadata"], owner)
    return [release for release, gone in abandoned.items() if gone and release not in in_use]


async def remove_orphans(cluster: Cluster, owner: str | None, *, chaos: bool) -> None:
    await together(*(removal.remove(cluster, each, chaos=chaos) for each in await orphans(cluster, owner)))
