"""Each user flow, in Chromium, against the real service and real trials. One module, so that they share both."""

import csv
import re
import shlex
import subprocess
from xml.etree import ElementTree

import pytest
from dashboard_steps import RUNNER_TOKEN, VIEWER_TOKEN, exported, follow, run_status, serious_violations
from playwright.sync_api import expect

from pqlab.analysis.statistics import show_figure
from support.browser import environment, serving, settled
from support.lab import write_experiment
from support.programs import PQLAB

HTML = "<img src=x onerror=alert(1)><b>bold</b>"
VIEWS = ["Latency", "Bytes and packets", "One query", "Failures", "Links", "Trials and logs", "Provenance"]


def metric(run, cell, id_):
    return run["cells"][cell]["figures"]["metrics"][id_]["value"]


def add_to_axis(page, key, value):
    page.get_by_role("textbox", name=key, exact=True).fill(value)
    page.get_by_role("option", name=value).click()
    page.keyboard.press("Escape")


def test_run_launched_from_the_form_is_measured_as_the_form_said(open_page, api):
    page = open_page("/launch")
    page.get_by_role("link", name="Blank experiment").click()
    page.get_by_label("Name", exact=True).fill("from-the-form")
    page.get_by_label("Delay", exact=True).fill("15")
    page.get_by_label("Queries", exact=True).fill("3")
    page.get_by_role("button", name="Measurement").click()
    page.get_by_label("Tolerance").fill("10s")
    page.get_by_role("textbox", name="Vary another setting").fill("delivery")
    page.get_by_role("option", name="delivery", exact=True).click()
    add_to_axis(page, "delivery", "arrf-parallel")
    expect(page.get_by_role("region", name="Plan")).to_contain_text(re.compile(r"2 trials\s*about \d+ s"))
    expect(page.get_by_label("Experiment as YAML")).to_have_value(re.compile(r"link.delay: 15ms"))

    page.reload()
    expect(page.get_by_label("Delay", exact=True)).to_have_value("15")
    page.get_by_role("button", name="Launch").click()
    expect(run_status(page)).to_have_text("Done")
    expect(page.get_by_text("all 6 answers were secure")).to_be_visible()
    expect(page.get_by_role("cell")).to_contain_text(["3 round trips", "2 round trips"])
    follow(page, "Links")
    expect(page.get_by_role("cell", name=re.compile(r"^15 ms → \d"))).to_have_count(8)


def test_run_fills_in_live_survives_a_reload_and_keeps_its_results_when_cancelled(open_page):
    page = open_page("/launch/edit")
    # With a rate of queries, each trial runs alone. The seed puts the short one first; the other never ends in time.
    page.get_by_label("Experiment as YAML").fill(
        "name: watched\nsettings: {measurement: {tolerance: 10s}, workload: {queries_per_second: 2}}\n"
        "matrix: {workload.queries: [10000, 2]}\n"
    )
    expect(page.get_by_label("Name", exact=True)).to_have_value("watched")
    page.get_by_role("button", name="Launch").click()
    progress = page.get_by_role("region", name="Progress")
    expect(progress).to_contain_text("1 of 2 trials ended")
    expect(page.get_by_role("cell")).to_contain_text(["Pending", " ms"])

    page.reload()
    expect(progress).to_contain_text(re.compile(r"Trial 1: .*\d+ of 10,000 queries"))
    assert serious_violations(page) == []
    follow(page, "Runs")
    page.get_by_role("region", name="Queue").get_by_role("link", name="watched").click()
    expect(run_status(page)).to_have_text("Running")
    page.get_by_role("button", name="Cancel").click()
    expect(run_status(page)).to_have_text("Cancelled")
    expect(page.get_by_role("cell")).to_contain_text(["Cancelled", " ms"])


def test_refused_input_is_explained_at_its_field_until_it_is_mended(open_page, tmp_path):
    page = open_page("/launch")
    page.get_by_role("link", name="What does a post-quantum signature add").click()
    launch, loss = page.get_by_role("button", name="Launch"), page.get_by_label("Loss", exact=True)
    expect(launch).to_be_enabled()
    loss.fill("150")
    expect(loss).to_have_accessible_description(re.compile("0% to 100%"))
    expect(launch).to_be_disabled()
    assert serious_violations(page) == []
    loss.fill("1.5")
    expect(launch).to_be_enabled()

    def upload(text):
        (tmp_path / "names.txt").write_text(text)
        with page.expect_file_chooser() as chooser:
            page.get_by_label("Query file").click()
        chooser.value.set_files(tmp_path / "names.txt")

    upload("test0.example.test. A\ntest1.example.test. NOSUCHTYPE\n")
    expect(page.get_by_role("group", name="workload")).to_contain_text("names.txt:2:")
    expect(launch).to_be_disabled()
    upload("test0.example.test. A\n")
    expect(launch).to_be_enabled()

    page.get_by_label("Experiment as YAML").fill("name: broken\nsettings: [\n")
    expect(page.get_by_role("alert")).to_contain_text("Line ")
    expect(launch).to_be_disabled()


def test_impossible_choice_is_disabled_with_its_reason(open_page):
    page = open_page("/launch/edit")
    expect(page.get_by_role("button", name="Launch")).to_be_enabled()
    algorithm = page.get_by_role("textbox", name="Algorithm", exact=True)
    algorithm.click()
    too_large = page.get_by_role("option", name=re.compile("^uov-ip Not possible"))
    expect(too_large).to_contain_text("a DNS message holds 65,535")
    too_large.dispatch_event("click")
    expect(algorithm).to_have_value("")
    page.get_by_role("option", name="falcon-512").click()
    expect(algorithm).to_have_value("falcon-512")


def test_run_shows_the_services_own_figures_and_links_to_grafana(open_page, measured):
    page = open_page(f"/runs/{measured['id']}")
    expect(page.get_by_text(measured["headline"])).to_be_visible()
    medians = [f"{show_figure(metric(measured, cell, 'latency_p50_ms'))} ms" for cell in (0, 1)]
    expect(page.get_by_role("cell").locator("strong")).to_have_text(medians)
    expect(page.get_by_role("link", name="Grafana")).to_have_attribute("href", measured["grafana_url"])
    page.get_by_role("button", name="Actions for").click()
    page.get_by_role("menuitem", name="Edit and run again").click()
    expect(page.get_by_label("Experiment as YAML")).to_have_value(measured["yaml"])


def test_two_queries_side_by_side_show_three_round_trips_and_one(open_page, measured):
    page = open_page(f"/runs/{measured['id']}/query")
    diagram = page.get_by_role("img", name="Packets of tcp-fallback and qbf-1rtt")
    expect(diagram).to_contain_text(re.compile("3 round trips.*truncated reply.*SYN-ACK.*1 round trip"))
    with exported(page, "Packets of one query", "Table", "CSV").open() as file:
        packets = [row for row in csv.DictReader(file) if row["Round trip"]]
    first_of_each = {(row["Query"], row["Round trip"]): row["Packet"] for row in reversed(packets)}
    assert {key: name for key, name in first_of_each.items() if key[0] == "tcp-fallback"} == {
        ("tcp-fallback", "1"): "A query",
        ("tcp-fallback", "2"): "SYN",
        ("tcp-fallback", "3"): "ACK",
    }
    assert {row["Round trip"] for row in packets if row["Query"] == "qbf-1rtt"} == {"1"}


def test_packets_are_drawn_between_whatever_hosts_a_trace_has(open_page, measured):
    def with_other_hosts(route):
        trace = route.fetch().json()
        paths = [("stub", "forwarder"), ("forwarder", "resolver-2")]
        paths += [("resolver-2", f"server-{number}") for number in range(1, 5)]
        paths += [(server, asker) for asker, server in reversed(paths)]
        packets = [
            trace["packets"][0]
            | {"from": sender, "to": to, "sent_ms": 10 * index, "arrived_ms": 10 * index + 10}
            for index, (sender, to) in enumerate(paths)
        ]
        route.fulfill(json=trace | {"packets": packets})

    page = open_page("/runs")
    page.route("**/traces/*", with_other_hosts)
    page.goto(f"/runs/{measured['id']}/query?b=none")
    diagram = page.get_by_role("img", name="Packets of")
    expect(diagram).to_contain_text("stubforwarderresolver-2server-1server-2server-3server-4")
    expect(diagram).not_to_contain_text("client")
    expect(diagram.locator("title", has_text="A query")).to_have_count(6)


def test_lost_packets_and_their_retransmissions_are_drawn(open_page, api):
    run = api.run(
        "settings: {delivery: qbf-1rtt, link: {loss: 20%}, workload: {queries: 8}, measurement: {tolerance: 10s}}"
    )
    samples = api.ask("GET", f"/runs/{run['id']}/trials/1/samples")["items"]
    lossy = next(
        each for each in samples if each["sample"]["lost_packets"] and each["sample"]["retransmissions"]
    )
    page = open_page(f"/runs/{run['id']}/trials/1")
    page.get_by_role("link", name=f"{lossy['sample']['name']} A").click()
    diagram = page.get_by_role("img", name="Packets of")
    expect(diagram.locator("title", has_text=re.compile(", lost$"))).to_have_count(
        lossy["sample"]["lost_packets"]
    )
    expect(diagram).to_contain_text("sent again")


def test_comparison_opens_the_same_from_a_copied_url(open_page, measured):
    page = open_page("/runs")
    page.get_by_role("searchbox").fill("tcp-against")
    expect(page.get_by_role("article")).to_have_count(1)
    page.get_by_label("Select tcp-against-qbf").check()
    page.get_by_role("button", name="Compare 1 selected").click()
    page.get_by_label("Metric").select_option("upstream_round_trips")
    rows = page.get_by_role("region", name="What differs").get_by_role("row")
    expect(rows).to_contain_text(["delivery", "baseline", "\N{MINUS SIGN}2 (\N{MINUS SIGN}66.7%)"])
    page.get_by_label("Baseline", exact=True).select_option(label="qbf-1rtt")
    expect(rows).to_contain_text(["delivery", "+2 (+200%)", "baseline"])

    copy = open_page(page.url)
    expect(copy.get_by_role("region", name="What differs").get_by_role("row")).to_have_text(
        rows.all_text_contents()
    )
    expect(copy.get_by_role("img", name="Round trips per query against Delivery")).to_be_visible()


def test_single_trials_are_compared_with_a_warning_that_noise_is_unknown(open_page, measured):
    page = open_page(f"/compare?select={measured['id']}.t1")
    page.get_by_role("textbox", name="Add a run").fill("tcp-against")
    page.get_by_role("option", name="tcp-against-qbf,").click()
    page.get_by_label("Part of the run").select_option(label="Trial 3 · qbf-1rtt")
    page.get_by_role("button", name="Add", exact=True).click()
    expect(page.get_by_role("row", name="trial 3")).to_contain_text("noise unknown")
    expect(page.get_by_role("note")).to_contain_text("one repetition has no interval")


def test_exports_hold_the_runs_figures(open_page, measured):
    page = open_page(f"/runs/{measured['id']}", color_scheme="dark")
    settled(page)
    chart = ElementTree.parse(exported(page, "Latency at the client", "Chart", "SVG")).getroot()
    assert {"tcp-fallback", "qbf-1rtt"} <= set(chart.itertext())
    assert chart[0].get("fill") == "#fff"
    assert exported(page, "Latency at the client", "Chart", "PNG").read_bytes().startswith(b"\x89PNG")
    with exported(page, "Latency at the client", "Table", "CSV").open() as file:
        medians = [float(row["Median latency (ms)"]) for row in csv.DictReader(file)]
    assert medians == [metric(measured, cell, "latency_p50_ms") for cell in (0, 1)]
    assert len(exported(page, "the run", "A row per query", "CSV").read_text().splitlines()) == 1 + 16

    page.get_by_role("main").get_by_role("link", name="Compare").click()
    assert "\\begin{tabular}" in exported(page, "the comparison", "Table", "LaTeX").read_text()
    assert exported(page, "the comparison", "Plot, as PDF", "Latency").read_bytes().startswith(b"%PDF")


def test_run_named_with_html_shows_as_text_through_tagging_export_deletion_and_import(
    open_page, api, tmp_path
):
    run = api.run(f"name: '{HTML}'\ndescription: '{HTML}'\nsettings: {{algorithm: uov-ip}}")
    page = open_page(f"/runs/{run['id']}")
    expect(page.get_by_role("heading", level=1)).to_have_text(HTML)
    expect(page.get_by_role("cell")).to_have_text("Unsupported")
    bundle = exported(page, "the run", "The whole run", "Bundle")
    page.get_by_role("button", name="Actions for").click()
    page.get_by_role("menuitem", name="Edit tags").click()
    page.get_by_role("textbox", name="Tags").fill("<i>tag</i>")
    page.keyboard.press("Enter")
    page.get_by_role("button", name="Save tags").click()
    expect(page.get_by_role("dialog")).to_have_count(0)

    follow(page, "Runs")
    page.get_by_label("Tag", exact=True).select_option("<i>tag</i>")
    expect(page.get_by_role("article")).to_contain_text([HTML])
    expect(page.get_by_role("article")).to_have_count(1)
    expect(page.locator("main img, main b, main i")).to_have_count(0)
    page.get_by_role("button", name="Actions for").click()
    page.get_by_role("menuitem", name="Delete").click()
    page.get_by_role("button", name="Delete run").click()
    expect(page.get_by_role("heading", name="No run matches")).to_be_visible()

    (tmp_path / "not-a-bundle").write_text("text")
    page.locator("input[type=file]").set_input_files(tmp_path / "not-a-bundle")
    expect(
        page.get_by_role("dialog", name="The bundle was not imported").get_by_role("alert")
    ).to_be_visible()
    page.keyboard.press("Escape")
    page.locator("input[type=file]").set_input_files(bundle)
    expect(page.get_by_role("heading", level=1)).to_have_text(HTML)


def test_sign_in_by_keyboard_rejects_a_wrong_token_and_then_opens_the_page_asked_for(open_page, measured):
    page = open_page(f"/runs/{measured['id']}/latency", token=None)
    token = page.get_by_label("Token", exact=True)
    expect(token).to_be_focused()
    page.keyboard.type("wrong\n")
    expect(page.get_by_role("alert")).to_have_text("The service does not know this token.")
    assert serious_violations(page) == []
    token.fill(RUNNER_TOKEN)
    page.keyboard.press("Enter")
    expect(page.get_by_role("heading", name="Latency distribution")).to_be_visible()
    page.reload()
    page.get_by_role("button", name="Sign out").press("Enter")
    expect(token).to_be_visible()


def test_viewer_reads_runs_and_is_offered_no_change(open_page, measured):
    page = open_page("/runs", token=VIEWER_TOKEN)
    expect(page.get_by_role("link", name=measured["name"])).to_be_visible()
    expect(page.get_by_role("button", name=re.compile("Import|Actions for"))).to_have_count(0)
    page.goto("/launch/edit")
    expect(page.get_by_role("heading", name="You cannot launch runs")).to_be_visible()


def test_missing_run_and_silent_service_are_said_in_words(open_page):
    page = open_page("/runs/000000000000")
    expect(page.get_by_text("There is no run 000000000000.")).to_be_visible()
    page.route("**/api/v1/runs?*", lambda route: route.abort())
    page.get_by_role("link", name="See all runs").click()
    expect(page.get_by_role("alert")).to_contain_text("The service does not answer")


@pytest.mark.parametrize(("theme", "width"), [("light", 1280), ("dark", 375)])
def test_every_page_passes_axe_and_fits_the_screen(open_page, measured, theme, width):
    page = open_page(f"/runs/{measured['id']}", color_scheme=theme, viewport={"width": width, "height": 800})
    found = []

    def inspect():
        found.extend(serious_violations(page))
        if page.evaluate("document.documentElement.scrollWidth") > width:
            found.append(f"{page.url} is wider than the screen")

    inspect()
    for name in VIEWS:
        follow(page, name)
        inspect()
    for path in (
        f"/runs/{measured['id']}/trials/1",
        f"/compare?select={measured['id']}",
        "/launch/edit?preset=slow-links",
    ):
        page.goto(path)
        inspect()
    for name in ("Runs", "Algorithms", "Launch"):
        follow(page, name)
        inspect()
    assert found == []


def test_command_that_a_run_prints_opens_that_run(open_page, tmp_path):
    experiment = write_experiment(tmp_path, name="from-the-command-line")
    command = [PQLAB, "run", experiment, "--out", tmp_path / "out"]
    done = subprocess.run(command, env=environment(tmp_path), capture_output=True, text=True, check=True)
    [printed] = re.findall(r"pqlab (serve .*)", done.stdout)
    with serving(tmp_path, *shlex.split(printed)) as url:
        page = open_page(url)
        expect(page.get_by_role("heading", level=1)).to_have_text("from-the-command-line")
        expect(page.get_by_text("all 4 answers were secure")).to_be_visible()


def test_paper_shows_each_figure_beside_its_run(open_page, api):
    [launched] = api.ask("POST", "/papers/sl-dnssec/runs", json={"tables": ["table-15"]})
    page = open_page("/papers/sl-dnssec")
    table = page.get_by_role("region", name="Table 15")
    expect(table.get_by_role("row", name=re.compile("Reproduced"))).to_have_count(8)
    expect(table.get_by_role("row", name=re.compile("kyber-1024 Ciphertext"))).to_contain_text("1,5681,568")
    expect(page.get_by_role("region", name="Table 16")).to_contain_text("Not run yet")
    assert serious_violations(page) == []
    assert (
        "Table 15 of Quantum-safe"
        in exported(page, "the comparison", "A row per figure", "LaTeX").read_text()
    )
    table.get_by_role("link", name="Run and plots").click()
    expect(page).to_have_url(re.compile(launched["id"]))
