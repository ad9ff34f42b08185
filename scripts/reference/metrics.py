"""The Prometheus series, from the calls that export them. tests/metrics holds this reading to real scrapes."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from .markup import code, table
from .source import ROOT, SOURCES

_PAGE = re.compile(r'(?:Page|Self)::new\("(pqdns_\w+)"\)(.*?)\n    \}', re.DOTALL)
_CALL = re.compile(r'\.(counters?|gauge|latency)\(\s*"(\w+)",\s+"(.*?)",(?:\s+"(\w+)",)?')
_OF_SERVICE = re.compile(r'(Histogram\(\s*)?"(pqlab_\w+)",\s+"(.*?)"(?:,\s+(?:labels=)?\[(.*?)\])?')
# By method of `Page`: the type, and what it adds to the name.
_TYPES = {"counter": ("counter", "_total"), "gauge": ("gauge", ""), "latency": ("histogram", "_seconds")}


class Series(NamedTuple):
    name: str
    type: str
    labels: list[str]
    meaning: str


def _of_page(prefix: str, calls: str) -> Iterator[Series]:
    for method, name, meaning, label in _CALL.findall(calls):
        type_, suffix = _TYPES[method.removesuffix("s")]
        yield Series(f"{prefix}_{name}{suffix}", type_, label.split(), f"{meaning}.")


def exported() -> dict[str, list[Series]]:
    """By process."""
    pages = [page for path in SOURCES if path.suffix == ".rs" for page in _PAGE.findall(path.read_text())]
    found = {
        prefix.replace("_", " ", 1).replace("_", "-"): list(_of_page(prefix, calls))
        for prefix, calls in pages
    }
    service = (ROOT / "services/pqlab/src/pqlab/service/monitoring.py").read_text()
    found["pqlab serve"] = [
        Series(name, "histogram" if histogram else "gauge", re.findall(r"\w+", labels), meaning)
        for histogram, name, meaning, labels in _OF_SERVICE.findall(service)
    ]
    return found


def facts() -> dict[str, object]:
    return {
        "processes": {
            process: table(
                ["Series", "Type", "Labels", "Meaning"],
                ([code(each.name), each.type, code(*each.labels), each.meaning] for each in series),
            )
            for process, series in exported().items()
        }
    }
