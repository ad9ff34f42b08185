"""The manual's pages, and the blocks of code in them."""

import re

from support.programs import ROOT

OUTSIDE_THE_SITE = [ROOT / "README.md", ROOT / "CHANGELOG.md"]
# The written ones. Those of the reference are made from the code.
PAGES = [
    *OUTSIDE_THE_SITE,
    *sorted(page for page in (ROOT / "docs").rglob("*.md") if page.parent.name != "reference"),
]
BLOCK = re.compile(r"^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)


def blocks(language):
    """Each page's name, with each of its blocks in that language."""
    found = ((page, *block) for page in PAGES for block in BLOCK.findall(page.read_text()))
    return [(page.name, code) for page, named, code in found if named == language]
