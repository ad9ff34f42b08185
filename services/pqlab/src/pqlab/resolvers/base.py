"""What every stock resolver is given, and how it is made to forget.

Each keeps its defaults, timers above all, but for what pqlab's own resolver leaves out too: QNAME minimisation,
answers made up from cached denials, and telemetry.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from pqlab.installed import InstalledProgram, unconfined

# Each answers for it from a built-in zone, and so without a packet.
BUILT_IN_ZONE = "127.in-addr.arpa."
# The range that both allow.
SMALLEST_EDNS_SIZE, LARGEST_EDNS_SIZE = 512, 4096


@dataclass(frozen=True)
class ResolverSpec:
    address: str
    root_address: str
    # The root's DS records, a zone-file line each.
    anchor: str
    # The testbed's zones and those above them, escaped: none may be answered from a built-in zone.
    zones: list[str]
    edns_size: int
    work_dir: Path

    @property
    def is_ipv6(self) -> bool:
        return ":" in self.address


class StockResolver(InstalledProgram, ABC):
    role = "resolver"

    def prepare(self, spec: ResolverSpec) -> list[str]:
        """Fills the work directory. The command returned becomes the resolver, in the foreground."""
        options = self._configure(spec)
        return self._in_folder(spec.work_dir, [str(unconfined(self._installed(), spec.work_dir)), *options])

    def forget(self, work_dir: Path, question: tuple[str, str] | None) -> list[list[str]]:
        """Commands for its host, after which it has forgotten one name and type, or with None everything."""
        return [self._control(work_dir, words) for words in self._forgetting(question)]

    def abandon(self, work_dir: Path) -> list[list[str]]:
        """Commands that end the queries in progress. One that has none must give up on them by itself."""
        return [self._control(work_dir, words) for words in self._abandoning]

    def status(self, work_dir: Path) -> list[str]:
        """A command whose output `is_resolving` reads."""
        return self._control(work_dir, self._status)

    @abstractmethod
    def is_resolving(self, status: str) -> bool: ...

    def _control(self, work_dir: Path, words: Sequence[str]) -> list[str]:
        return self._in_folder(work_dir, [str(self._installed().with_name(self._control_name)), *words])

    _control_name: str
    _status: Sequence[str]
    _abandoning: Sequence[Sequence[str]] = ()

    @abstractmethod
    def _configure(self, spec: ResolverSpec) -> list[str]:
        """Writes the configuration, and returns the program's options."""

    @abstractmethod
    def _forgetting(self, question: tuple[str, str] | None) -> list[list[str]]: ...
