"""The kubernetes backend's options, and whose releases it may remove. Needs no cluster."""

import asyncio
from datetime import UTC, datetime, timedelta

import pytest

from pqlab.backends.kubernetes import ownership
from pqlab.backends.kubernetes.options import read_options
from pqlab.system.errors import InputError


@pytest.mark.parametrize(
    ("variables", "values", "complaint"),
    [
        ({"SHAPER": "netem"}, "", "SHAPER is netem; use one of"),
        ({"PATIENCE": "2m"}, "", "PATIENCE is 2m; use seconds"),
        ({"CHART": "/nowhere"}, "", "no chart at /nowhere"),
        ({}, "- a list", "write a mapping"),
        ({}, "resolverSidecar: {retries: 0}", "resolverSidecar does not describe a cluster"),
        ({}, "a: [", "values.yaml"),
        ({"SHAPER": "builtin"}, "podSecurity: restricted", "needs NET_ADMIN"),
    ],
)
def test_bad_options_are_refused(monkeypatch, tmp_path, variables, values, complaint):
    (tmp_path / "values.yaml").write_text(values)
    for name, text in (variables | {"VALUES": str(tmp_path / "values.yaml")}).items():
        monkeypatch.setenv(f"PQLAB_KUBERNETES_{name}", text)
    with pytest.raises(InputError, match=complaint):
        read_options()


def record(release, owner, made_minutes_ago, heard_minutes_ago=None):
    """Helm's record of a release whose runner is on another machine."""

    def ago(minutes):
        return (datetime.now(UTC) - timedelta(minutes=minutes)).isoformat()

    labels = dict(pair.split("=") for pair in ownership.labels(owner).split(","))
    metadata = {
        "labels": labels | {"name": release, "pqlab-process": "elsewhere.1.1"},
        "creationTimestamp": ago(made_minutes_ago),
    }
    if heard_minutes_ago is not None:
        metadata["annotations"] = {"pqlab-heartbeat": ago(heard_minutes_ago)}
    return {"metadata": metadata}


def test_another_machines_release_is_an_orphan_only_if_silent_or_our_predecessors():
    class Listing:
        async def items(self, *_):
            return [
                record("new", None, 1),
                record("beating", "theirs", 90, 1),
                record("upgraded", None, 90),
                record("upgraded", None, 1),
                record("silent", "theirs", 90, 30),
                record("never-heard", None, 30),
                record("predecessors", "ours", 1),
            ]

    assert asyncio.run(ownership.orphans(Listing(), "ours")) == ["silent", "never-heard", "predecessors"]
