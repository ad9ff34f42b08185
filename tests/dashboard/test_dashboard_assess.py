"""An operator's way from a zone file to a report."""

import re

from dashboard_steps import exported, run_status, serious_violations
from playwright.sync_api import expect
from pypdf import PdfReader

from support.kinds import ZONE


def test_the_short_form_names_a_mistake_and_ends_in_a_report(open_page, tmp_path):
    (zone := tmp_path / "my.zone").write_text(ZONE.replace("$INCLUDE children.inc\n", ""))
    page = open_page("/launch")
    page.get_by_role("link", name="Assess a zone").click()
    with page.expect_file_chooser() as chooser:
        page.get_by_role("button", name="Zone file").click()
    chooser.value.set_files(zone)
    page.get_by_label("Zone name").fill("example.org")
    page.get_by_label("Churn").fill("150")
    page.get_by_role("textbox", name="Algorithms").fill("ecdsa-p256")
    page.get_by_role("option", name="ecdsa-p256").click()
    page.get_by_label("TCP share").fill("5")
    page.get_by_role("button", name="Assess").click()
    expect(page.get_by_label("Churn")).to_have_accessible_description(re.compile("use 0% to 100%"))
    assert serious_violations(page) == []

    page.get_by_label("Churn").fill("2")
    page.get_by_role("button", name="Assess").click()
    expect(run_status(page)).to_contain_text("Done", ignore_case=True)
    expect(page.get_by_role("region", name="Against the limits")).to_contain_text("queries over TCP 5%;")
    assert serious_violations(page) == []
    pages = PdfReader(exported(page, "the report", "To hand over", "PDF")).pages
    assert "would cost example.org" in pages[0].extract_text()
    assert (
        "Each day 2% of the names change" in exported(page, "the report", "To hand over", "HTML").read_text()
    )
