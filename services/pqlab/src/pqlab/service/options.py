"""How one service is set up."""

from dataclasses import dataclass, field
from pathlib import Path

from pqlab.service.policy import Policy

MIB = 1024 * 1024


@dataclass(frozen=True)
class Options:
    policy: Policy = field(default_factory=Policy)
    backend: str = "local"
    # None follows the backend's room.
    jobs: int | None = 1
    max_runs: int = 4
    max_queued_per_user: int = 200
    max_upload_bytes: int = 1024 * MIB
    presets: Path | None = None
    grafana_url: str | None = None
    public_metrics: bool = False
