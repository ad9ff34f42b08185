"""What a cell's flat settings say of its links. A stored run has only these, so they are read as text."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import cast

from pqlab.experiment.path_text import parse_paths
from pqlab.experiment.settings import LEVELS
from pqlab.parsing.quantities import parse_share

LINKS = ("client", *LEVELS)
# `link` sets these only towards the name servers.
_SPARE_THE_CLIENT = ("loss", "reorder", "duplicate", "block")


@dataclass(frozen=True)
class LinkPath:
    link: str
    # Of the link's servers.
    share: float
    own: Mapping[str, str]
    settings: Mapping[str, str]

    def get(self, key: str, default: str = "") -> str:
        """The path's own value, or else its link's, or else that of all links."""
        spared = self.link == "client" and key in _SPARE_THE_CLIENT
        shared = default if spared else self.settings.get(f"link.{key}", default)
        return self.own.get(key) or self.settings.get(f"links.{self.link}.{key}", shared)


def _text(settings: Mapping[str, str], link: str) -> str:
    return settings.get(f"zones.{link}.paths") or (settings.get("leaves.paths", "") if link == "leaf" else "")


def has_paths(settings: Mapping[str, str]) -> bool:
    return any(_text(settings, level) for level in LEVELS)


def paths_on(settings: Mapping[str, str], *links: str) -> list[LinkPath]:
    """Of all links, if none is named. A link without paths has one that changes nothing.

    Raises `ValueError` for what an imported run of another version may hold.
    """
    found = []
    for link in links or LINKS:
        paths = cast(list[dict[str, str]], parse_paths(_text(settings, link))) or [{}]
        found += [
            LinkPath(link, parse_share(path["share"]) if "share" in path else 1 / len(paths), path, settings)
            for path in paths
        ]
    return found


def any_path_sets(settings: Mapping[str, str], key: str, default: str = "") -> bool:
    """Whether `key` has another value than `default` anywhere. Paths that cannot be read may have one."""
    try:
        return any(path.get(key, default) != default for path in paths_on(settings))
    except (ValueError, ArithmeticError):
        return True
