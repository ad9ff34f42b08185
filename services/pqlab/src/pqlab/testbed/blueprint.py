"""What a plan is compiled from."""

import hashlib
from dataclasses import dataclass
from pathlib import Path

from pqlab.experiment.model import Trial
from pqlab.experiment.population import plan_hosts
from pqlab.experiment.settings import Link, Settings
from pqlab.zones.hierarchy import ServedZone


@dataclass(frozen=True)
class Blueprint:
    trial: Trial[Settings]
    zones: list[ServedZone]
    # For logs, and whatever else outlives the testbed.
    folder: Path
    # Labels its metrics.
    run_id: str | None = None

    @property
    def settings(self) -> Settings:
        return self.trial.cell.settings

    @property
    def links(self) -> dict[str, Link]:
        servers = {host.name: host.link for host in plan_hosts(self.settings)}
        return {"client": self.settings.link_to("client"), **servers}

    @property
    def traffic_seed(self) -> str:
        """The same in every cell of a repetition, so that cells differ by their settings alone."""
        return f"{self.trial.seed}/{self.trial.repetition}"

    def link_seed(self, name: str) -> int:
        return int.from_bytes(hashlib.sha256(f"{self.traffic_seed}/{name}".encode()).digest()[:6])
