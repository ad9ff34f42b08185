"""The dependencies' licences, from what each package says of itself."""

import json
import re
import subprocess
from collections.abc import Iterator
from importlib.metadata import distribution
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from .markup import table
from .source import ROOT

# Go modules declare none, so their texts are told apart by a phrase.
_PHRASES = {
    "Apache-2.0": "Apache License",
    "MPL-2.0": "Mozilla Public License",
    "MIT": "Permission is hereby granted, free of charge",
    "BSD-3-Clause": "endorse or promote",
    "BSD-2-Clause": "Redistributions in binary form",
}
Packages = Iterator[tuple[str, str]]


def _lines(*command: str) -> list[str]:
    return subprocess.check_output(command, cwd=ROOT, text=True).splitlines()


def _rust() -> Packages:
    options = ["--edges=normal", "--prefix=none", "--format={l}|{p}", "--target=x86_64-unknown-linux-gnu"]
    for line in _lines("scripts/cargo.sh", "tree", "--locked", "--package=pqdns", *options):
        licence, package = line.split("|")
        if not package.startswith("pqdns"):
            choices = licence.replace("/", " OR ").split(" OR ")
            yield package.split()[0], licence if "(" in licence else " OR ".join(sorted(choices))


def _go() -> Packages:
    template = "{{with .Module}}{{if not .Main}}{{.Path}} {{.Dir}}{{end}}{{end}}"
    for line in set(_lines("go", "-C", "services/coredns", "list", "-deps", "-f", template)):
        module, folder = line.split(" ", 1)
        files = sorted(
            each for each in Path(folder).iterdir() if re.match("(?i)licen[cs]e|copying", each.name)
        )
        text = " ".join(files[0].read_text().split())
        yield module, next(licence for licence, phrase in _PHRASES.items() if phrase in text)


def _npm() -> Packages:
    for path, package in json.loads((ROOT / "dashboard/package-lock.json").read_text())["packages"].items():
        if path and not package.get("dev") and not package.get("devOptional"):
            yield path.rsplit("node_modules/", 1)[1], package["license"]


def _needed_by(name: str, extras: set[str]) -> Iterator[str]:
    for each in map(Requirement, distribution(name).requires or []):
        if not each.marker or any(each.marker.evaluate({"extra": extra}) for extra in {"", *extras}):
            yield canonicalize_name(each.name)
            yield from _needed_by(each.name, each.extras)


def _python() -> Packages:
    for name in set(_needed_by("pqlab", set())):
        about = distribution(name).metadata
        classes = [each.split(" :: ")[-1] for each in about.get_all("Classifier", []) if "License ::" in each]
        stated = about.get_all("License-Expression") or sorted(classes) or about.get_all("License", [])
        yield name, " OR ".join(stated)


def _table(packages: Packages) -> str:
    under: dict[str, list[str]] = {}
    for name, licence in sorted(set(packages)):
        under.setdefault(licence, []).append(name)
    return table(["Licence", "Packages"], ([each, ", ".join(under[each])] for each in sorted(under)))


def facts() -> dict[str, object]:
    return {
        "parts": [
            ("pqdns", "services/pqdns/Cargo.lock", _table(_rust())),
            ("CoreDNS", "services/coredns/go.mod", _table(_go())),
            ("The Python package", "constraints.txt", _table(_python())),
            ("The dashboard", "dashboard/package-lock.json", _table(_npm())),
        ]
    }
