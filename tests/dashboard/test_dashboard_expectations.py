"""Stand-ins and `expect`, from the form to the run's page."""

from dashboard_steps import run_status, serious_violations
from playwright.sync_api import expect

EXPERIMENT = """
name: bounded
algorithms:
  snova-k: {public_key_bytes: 376, signature_bytes: 528}
settings:
  zones: {leaf: {name: example.}}
  workload: {queries: 2, timeout: 60s}
  measurement: {tolerance: 10s}
expect:
  - {metric: bogus, at_most: 0}
  - {metric: upstream_rx_bytes, at_most: 100, where: {delivery: tcp-fallback}}
"""


def test_a_stand_in_chosen_in_the_form_is_marked_and_what_it_missed_is_shown(open_page):
    page = open_page("/launch/edit")
    page.get_by_label("Experiment as YAML").fill(EXPERIMENT)
    page.get_by_role("textbox", name="Algorithm", exact=True).first.click()
    page.get_by_role("option", name="snova-k").click()
    expect(page.get_by_label("Experiment as YAML")).to_contain_text("algorithm: snova-k")
    page.get_by_role("button", name="Launch").click()

    expect(run_status(page)).to_contain_text("Done", ignore_case=True)
    expect(page.get_by_role("alert")).to_contain_text("It missed 1 of 2 expectations")
    expect(page.get_by_label("Missed expectations")).to_contain_text("expected at most 100")
    expect(page.get_by_role("rowheader", name="snova-k (stand-in)")).to_be_visible()
    assert serious_violations(page) == []
