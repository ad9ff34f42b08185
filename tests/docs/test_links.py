"""What `mkdocs build --strict`, in scripts/lint.sh, does not check."""

import re

from manual import BLOCK, OUTSIDE_THE_SITE, PAGES

from support.programs import ROOT


def prose(page):
    return BLOCK.sub("", page.read_text())


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


def links(page):
    """The file and the anchor of each link within the repository."""
    found = re.findall(r"\]\((?!https?:)([^)#\s]*)#?([^)\s]*)[^)]*\)", prose(page))
    return [((page.parent / path).resolve() if path else page, anchor) for path, anchor in found]


def broken(page):
    return [
        f"{page.name} links to {file.name}#{anchor}"
        for file, anchor in links(page)
        if not file.exists() or (anchor and anchor not in anchors(file))
    ]


def test_every_link_of_the_readme_and_the_changelog_leads_somewhere():
    assert [link for page in OUTSIDE_THE_SITE for link in broken(page)] == []


def test_an_anchor_within_the_manual_also_works_on_a_code_host():
    """MkDocs makes other anchors of a heading that is repeated, or has a dash beside a space."""
    found = {link for page in (ROOT / "docs").rglob("*.md") for link in links(page) if link[1]}
    assert [(file.name, anchor) for file, anchor in found if anchor not in anchors(file)] == []


def test_a_missing_page_and_a_missing_heading_are_noticed(tmp_path):
    page = tmp_path / "a.md"
    page.write_text("# A `b`\n[here](#a-b) [no heading](a.md#c) [no page](b.md)\n")
    assert broken(page) == ["a.md links to a.md#c", "a.md links to b.md#"]


def test_every_picture_is_linked_to():
    linked = {file for page in PAGES for file, _ in links(page)}
    assert set((ROOT / "docs/images").iterdir()) - linked == set()
