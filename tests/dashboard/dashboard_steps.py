"""What several browser tests do."""

from playwright.sync_api import expect

from support.browser import settled
from support.programs import ROOT

RUNNER_TOKEN = "a-runner's-token-for-tests"
VIEWER_TOKEN = "a-viewer's-token-for-tests"
_AXE = ROOT / "dashboard/node_modules/axe-core/axe.min.js"


def serious_violations(page):
    settled(page)
    if not page.evaluate("'axe' in window"):
        page.evaluate(_AXE.read_text())
    found = page.evaluate("axe.run({resultTypes: ['violations']}).then((results) => results.violations)")
    return [
        f"{page.url}: {violation['id']}: {node['html'][:200]}: {node['failureSummary']}"
        for violation in found
        if violation["impact"] in ("serious", "critical")
        for node in violation["nodes"][:3]
    ]


def follow(page, name):
    """Follows one of the tabs, at the top or of a run."""
    link = page.get_by_role("navigation").get_by_role("link", name=name, exact=True)
    link.click()
    expect(link).to_have_attribute("aria-current", "page")
    settled(page)


def exported(page, of, group, entry):
    page.get_by_role("button", name=f"Export {of}", exact=True).click()
    with page.expect_download() as download:
        page.get_by_role("menu").get_by_role("group", name=group).get_by_role("menuitem", name=entry).click()
    return download.value.path()


def run_status(page):
    return page.get_by_role("status", name="Status of the run")
